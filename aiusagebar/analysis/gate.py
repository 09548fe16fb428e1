"""Whether there is room to start."""

from collections.abc import Collection, Sequence
from enum import IntEnum

from msgspec import Struct

from aiusagebar.model.limits import Gauge, Status, Tier
from aiusagebar.model.problems import Code


class Answer(IntEnum):
    """Each is the exit code."""

    ROOM = 0
    FULL = 1
    UNKNOWN = 3


class Verdict(Struct, frozen=True):
    answer: Answer
    status: Status | None = None
    gauge: Gauge | None = None  # the one that decides


def is_metered(status: Status) -> bool:
    """An account that the user does not meter, or that has no limits, cannot hold up the others."""
    if status.blocked or any(gauge.is_official for gauge in status.gauges):
        return True
    codes = {problem.code for problem in status.problems}
    return status.account.live and Code.API_KEY not in codes and not (status.answered and not codes)


def watched(status: Status, labels: Collection[str]) -> list[Gauge]:
    return [*status.blocking, *(gauge for gauge in status.gauges if gauge.label.lower() in labels)]


def is_full(gauge: Gauge, most: float) -> bool:
    return gauge.is_official and _used(gauge) >= most


def judge(status: Status, most: float, labels: Collection[str]) -> Verdict:
    gauges = watched(status, labels)
    if full := [gauge for gauge in gauges if is_full(gauge, most)]:
        return Verdict(Answer.FULL, status, max(full, key=lambda gauge: gauge.resets_at or 2**62))
    if status.blocked:
        return Verdict(Answer.FULL, status, status.blocked.gauge)
    doubtful = [gauge for gauge in gauges if gauge.tier is not Tier.LIVE]
    if doubtful or not gauges:
        return Verdict(Answer.UNKNOWN, status, next(iter(doubtful), None))
    return Verdict(Answer.ROOM, status, max(gauges, key=_used))


def decide(statuses: Sequence[Status], most: float, labels: Collection[str], pick: bool) -> Verdict:
    """For all the accounts together or, with `pick`, for the one with most room."""
    verdicts = [judge(status, most, labels) for status in statuses]
    known = {gauge.label.lower() for status in statuses for gauge in status.gauges}
    if not known.issuperset(labels):
        verdicts = [each if each.answer is Answer.FULL else Verdict(Answer.UNKNOWN, each.status) for each in verdicts]
    for answer in (Answer.ROOM, Answer.UNKNOWN, Answer.FULL) if pick else (Answer.FULL, Answer.UNKNOWN, Answer.ROOM):
        if alike := [verdict for verdict in verdicts if verdict.answer is answer]:
            return (min if pick else max)(alike, key=_fullness)
    return Verdict(Answer.UNKNOWN)


def _fullness(verdict: Verdict) -> float:
    return 100 if verdict.status and verdict.status.blocked else _used(verdict.gauge)


def _used(gauge: Gauge | None) -> float:
    return (gauge and gauge.used_percent) or 0
