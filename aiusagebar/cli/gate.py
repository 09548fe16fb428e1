"""The gate command: tells a script whether there is room to start work, or waits until there is."""

import time

from aiusagebar.analysis.gate import Answer, Rule, Verdict, decide, is_full, is_metered, pick_soonest_expiring, watched
from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.model.accounts import DEFAULT_ACCOUNT
from aiusagebar.model.limits import BlockReason, Status
from aiusagebar.model.problems import Code, Problem
from aiusagebar.model.time import LATEST, MINUTE, SECOND
from aiusagebar.monitor.core import PollReason
from aiusagebar.monitor.limits import next_poll
from aiusagebar.text import formats
from aiusagebar.text import limits as words
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain

_DEFAULT_MOST = 95
# How long a vendor gets to confirm a reset: enough for one 429's wait.
_CONFIRM = 6 * MINUTE
_SHORTEST_NAP = SECOND // 5
_LONGEST_NAP = 30 * SECOND  # short enough to notice a sleep, or another process's reading


def _ask(context: Context, poll_reason: PollReason) -> tuple[Verdict, list[Status], Rule]:
    options = context.options
    context.refresh(poll_reason, wait=False)
    found = context.statuses()
    rule = _rule(context, found)
    if not (options.service or options.account):
        found = [each for each in found if is_metered(each)]
    verdict = decide(found, rule, options.pick)
    if options.prefer == "expiring" and verdict.answer is Answer.ROOM:
        verdict = pick_soonest_expiring(found, rule, context.host.now())
    return verdict, found, rule


def _rule(context: Context, found: list[Status]) -> Rule:
    given = context.options.max
    most = [_DEFAULT_MOST, *(percent for typed, percent in given if not typed)][-1]
    labels = {words.label_for(typed, found).lower(): most for typed in context.options.window}
    for typed, percent in given:
        if typed:
            labels |= {label.lower(): percent for label in words.labels_for(typed, found)}
    return Rule(most, labels)


def gate(context: Context) -> int:
    options = context.options
    if options.mine:
        from aiusagebar.monitor.caller import calling_account

        account = calling_account(context.monitor, options.service)
        options.service, options.account = account.vendor.id, account.name
    waits = options.wait or options.timeout is not None
    deadline = LATEST if options.timeout is None else context.host.now() + options.timeout * SECOND
    verdict, found, rule = _ask(context, PollReason.USER_VIEWING)
    told = False
    while waits and verdict.answer is not Answer.ROOM and (until := _wait_until(context, found, rule)):
        if context.host.now() >= deadline:
            context.warn(_("The time to wait is up."))
            break
        if not told:
            context.warn(_("Waiting. {reason}").format(reason=_reason(context, verdict, rule)))
            told = True
        time.sleep(max(_SHORTEST_NAP, min(_LONGEST_NAP, min(until, deadline) - context.host.now())) / SECOND)
        context.monitor.reload_settings()
        # The store may be a new one by now.
        verdict, found, rule = context.monitor.attempt(lambda: _ask(context, PollReason.TIMER))
    _print(context, verdict, rule)
    return verdict.answer.value


def _wait_until(context: Context, found: list[Status], rule: Rule) -> int | None:
    """Returns the time of the next reset or poll that could make room, or None if waiting would not help."""
    monitor, now = context.monitor, context.host.now()
    moments = []
    for status in found:
        poll_at = next_poll(monitor, status.account) or LATEST
        if status.blocked and status.account.live:
            moments.append(poll_at)
        for gauge in watched(status, rule):
            reset, most = gauge.window.resets_at, rule.most_for(gauge)
            if is_full(gauge, rule):
                moments.append(min(poll_at, gauge.resets_at or LATEST))
            elif reset and gauge.window.used_percent >= most and reset <= now and poll_at <= reset + _CONFIRM:
                moments.append(poll_at)
    return min(moments, default=None)


def _reason(context: Context, verdict: Verdict, rule: Rule) -> str:
    status, gauge, now, zone = verdict.status, verdict.gauge, context.host.now(), context.host.zone
    if status is None:
        return _("No service is being metered. See usagectl status.")
    if status.blocked and status.blocked.reason is not BlockReason.LIMIT:
        return f"{plain(status.account.title)}: {words.blocked_line(status.blocked, now, zone)}"
    missing = set(rule.labels) - {each.label.lower() for each in status.gauges}
    if gauge is None and status.gauges and missing:
        return context.explain(Problem(Code.NO_SUCH_WINDOW, min(missing)))
    if gauge is None:
        facts = [words.balance_line(status, now, zone) or words.tier_name(None, now, zone)]
    else:
        used, most = gauge.used_percent or 0, rule.most_for(gauge)
        rounds_past = verdict.answer is Answer.ROOM and formats.whole_percent(used) >= most
        facts = [
            f"{words.window_name(gauge.window)} {f'{used:g}%' if rounds_past else words.figure(gauge)}",
            _("the threshold is {percent}").format(percent=f"{most:g}%") if is_full(gauge, rule) else "",
            words.resets(gauge, now, zone),
            words.tier_name(gauge, now, zone),
        ]
    problems = [context.explain(each, status.account) for each in status.problems if verdict.answer is Answer.UNKNOWN]
    return f"{plain(status.account.title)}: " + " · ".join(filter(None, facts + problems))


def _print(context: Context, verdict: Verdict, rule: Rule) -> None:
    account = verdict.status.account if verdict.status else None
    if account and not context.options.redact:  # a script needs the real name, even with names hidden on screen
        account = {each.id: each for each in context.accounts()}.get(account.id, account)
    if context.options.json:
        most = rule.most_for(verdict.gauge) if verdict.gauge else rule.most
        context.print_json(json.gate(verdict, account, most, context.explain))
        return
    answer = {Answer.ROOM: _("There is room."), Answer.FULL: _("There is no room."), Answer.UNKNOWN: _("Not known.")}
    line = f"{answer[verdict.answer]} {_reason(context, verdict, rule)}"
    if not context.options.pick:
        print(line)
    elif account and verdict.answer is Answer.ROOM:
        print(account.vendor.id if account.name == DEFAULT_ACCOUNT else f"{account.vendor.id} {plain(account.name)}")
    else:
        context.warn(line)
