"""Decides whether the limits leave room to start work, for `usagectl gate`."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from math import prod

from msgspec import Struct

from aiusagebar.model.limits import Gauge, Status, Tier
from aiusagebar.model.problems import Code
from aiusagebar.model.time import LATEST

_LEAST_TIME_LEFT = 0.001  # of a window, so that a reset that is due does not divide by zero


class Answer(IntEnum):
    """The gate's answer. Each value is the command's exit code."""

    ROOM = 0
    FULL = 1
    UNKNOWN = 3


class Rule(Struct, frozen=True):
    """The percentages at or above which a window counts as full."""

    most: float
    labels: Mapping[str, float] = {}  # thresholds for single windows, by lower-case label

    def most_for(self, gauge: Gauge) -> float:
        return self.labels.get(gauge.label.lower(), self.most)


class Verdict(Struct, frozen=True):
    answer: Answer
    status: Status | None = None
    gauge: Gauge | None = None  # the one that decides


def is_metered(status: Status) -> bool:
    """Tells whether an account counts for the gate. One that is not polled, or has no limits, must not block others."""
    if status.blocked or any(gauge.is_official for gauge in status.gauges):
        return True
    codes = {problem.code for problem in status.problems}
    return status.account.live and Code.API_KEY not in codes and not (status.answered and not codes)


def watched(status: Status, rule: Rule) -> list[Gauge]:
    """Returns the windows that the gate checks: those that block all work, and those that the rule names."""
    named = [gauge for gauge in status.gauges if gauge.label.lower() in rule.labels and gauge not in status.blocking]
    return [*status.blocking, *named]


def is_full(gauge: Gauge, rule: Rule) -> bool:
    return gauge.is_official and _room(gauge, rule) <= 0


def judge(status: Status, rule: Rule) -> Verdict:
    gauges = watched(status, rule)
    if full := [gauge for gauge in gauges if is_full(gauge, rule)]:
        return Verdict(Answer.FULL, status, max(full, key=lambda gauge: gauge.resets_at or LATEST))
    if status.blocked:
        return Verdict(Answer.FULL, status, status.blocked.gauge)
    if not gauges and status.balance and status.balance.is_live and status.balance.usd > 0:
        return Verdict(Answer.ROOM, status)
    doubtful = [gauge for gauge in gauges if gauge.tier is not Tier.LIVE]
    if doubtful or not gauges:
        return Verdict(Answer.UNKNOWN, status, next(iter(doubtful), None))
    return Verdict(Answer.ROOM, status, min(gauges, key=lambda gauge: _room(gauge, rule)))


def decide(statuses: Sequence[Status], rule: Rule, pick: bool) -> Verdict:
    """Decides for all the accounts together or, with `pick`, for the one with most room."""
    verdicts = [judge(status, rule) for status in statuses]
    known = {gauge.label.lower() for status in statuses for gauge in status.gauges}
    if not known.issuperset(rule.labels):
        verdicts = [each if each.answer is Answer.FULL else Verdict(Answer.UNKNOWN, each.status) for each in verdicts]
    for answer in (Answer.ROOM, Answer.UNKNOWN, Answer.FULL) if pick else (Answer.FULL, Answer.UNKNOWN, Answer.ROOM):
        if alike := [verdict for verdict in verdicts if verdict.answer is answer]:
            return (max if pick else min)(alike, key=lambda verdict: _room_of_account(verdict, rule))
    return Verdict(Answer.UNKNOWN)


def pick_soonest_expiring(statuses: Sequence[Status], rule: Rule, now: int) -> Verdict:
    """Picks the account whose unused room expires soonest. At least one of the accounts must have room."""

    def urgency(status: Status) -> float:
        # A product, so that a short window that is about to reset does not use up a week that is scarce.
        return prod(_room_for_time(gauge, rule, now) for gauge in watched(status, rule))

    with_room = [status for status in statuses if judge(status, rule).answer is Answer.ROOM]
    return judge(max(with_room, key=urgency), rule)


def _room_for_time(gauge: Gauge, rule: Rule, now: int) -> float:
    """Returns the share of a window's room that is left, over the share of its time. That is 1 at an even pace."""
    time_left = max(1 - (gauge.pace(now) or 0) / 100, _LEAST_TIME_LEFT)
    return _room(gauge, rule) / rule.most_for(gauge) / time_left


def _room_of_account(verdict: Verdict, rule: Rule) -> float:
    if verdict.status and verdict.status.blocked:
        return rule.most - 100
    return _room(verdict.gauge, rule) if verdict.gauge else rule.most


def _room(gauge: Gauge, rule: Rule) -> float:
    return rule.most_for(gauge) - (gauge.used_percent or 0)
