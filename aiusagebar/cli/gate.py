"""gate."""

import time

from aiusagebar.analysis.gate import Answer, Verdict, decide, is_full, is_metered, watched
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

# How long a vendor gets to confirm a reset: enough for one 429's wait.
_CONFIRM = 6 * MINUTE
_SHORTEST_NAP = SECOND // 5
_LONGEST_NAP = 30 * SECOND  # short enough to notice a sleep, or another process's reading


def _ask(context: Context, poll_reason: PollReason) -> tuple[Verdict, list[Status]]:
    options = context.options
    context.refresh(poll_reason, wait=False)
    found = context.statuses()
    options.window = [words.label_for(typed, found) for typed in options.window]
    if not (options.service or options.account):
        found = [each for each in found if is_metered(each)]
    return decide(found, options.max, _labels(context), options.pick), found


def _labels(context: Context) -> set[str]:
    return {label.lower() for label in context.options.window}


def gate(context: Context) -> int:
    verdict, found = _ask(context, PollReason.USER_VIEWING)
    told = False
    while context.options.wait and verdict.answer is not Answer.ROOM and (until := _wait_until(context, found)):
        if not told:
            context.warn(_("Waiting. {reason}").format(reason=_reason(context, verdict)))
            told = True
        time.sleep(max(_SHORTEST_NAP, min(_LONGEST_NAP, until - context.host.now())) / SECOND)
        context.monitor.reload_settings()
        verdict, found = context.monitor.attempt(lambda: _ask(context, PollReason.TIMER))  # the store may be a new one
    _print(context, verdict)
    return verdict.answer.value


def _wait_until(context: Context, found: list[Status]) -> int | None:
    """The next reset or poll that could make room; None if waiting would not help."""
    monitor, now, most = context.monitor, context.host.now(), context.options.max
    moments = []
    for status in found:
        poll_at = next_poll(monitor, status.account) or LATEST
        if status.blocked and status.account.live:
            moments.append(poll_at)
        for gauge in watched(status, _labels(context)):
            reset = gauge.window.resets_at
            if is_full(gauge, most):
                moments.append(min(poll_at, gauge.resets_at or LATEST))
            elif reset and gauge.window.used_percent >= most and reset <= now and poll_at <= reset + _CONFIRM:
                moments.append(poll_at)
    return min(moments, default=None)


def _reason(context: Context, verdict: Verdict) -> str:
    status, gauge, now, zone = verdict.status, verdict.gauge, context.host.now(), context.host.zone
    if status is None:
        return _("No service is being metered. See usagectl status.")
    if status.blocked and status.blocked.reason is not BlockReason.LIMIT:
        return f"{plain(status.account.title)}: {words.blocked_line(status.blocked, now, zone)}"
    missing = _labels(context) - {each.label.lower() for each in status.gauges}
    if gauge is None and status.gauges and missing:
        return context.explain(Problem(Code.NO_SUCH_WINDOW, min(missing)))
    if gauge is None:
        facts = [words.tier_name(None, now, zone)]
    else:
        used = gauge.used_percent or 0
        rounds_past = verdict.answer is Answer.ROOM and formats.whole_percent(used) >= context.options.max
        facts = [
            f"{words.window_name(gauge.window)} {f'{used:g}%' if rounds_past else words.figure(gauge)}",
            words.resets(gauge, now, zone),
            words.tier_name(gauge, now, zone),
        ]
    problems = [context.explain(each, status.account) for each in status.problems if verdict.answer is Answer.UNKNOWN]
    return f"{plain(status.account.title)}: " + " · ".join(filter(None, facts + problems))


def _print(context: Context, verdict: Verdict) -> None:
    account = verdict.status.account if verdict.status else None
    if account and not context.options.redact:  # a script needs the real name, even with names hidden on screen
        account = {each.id: each for each in context.accounts()}.get(account.id, account)
    if context.options.json:
        context.print_json(json.gate(verdict, account, context.explain))
        return
    answer = {Answer.ROOM: _("There is room."), Answer.FULL: _("There is no room."), Answer.UNKNOWN: _("Not known.")}
    line = f"{answer[verdict.answer]} {_reason(context, verdict)}"
    if not context.options.pick:
        print(line)
    elif account and verdict.answer is Answer.ROOM:
        print(account.vendor.id if account.name == DEFAULT_ACCOUNT else f"{account.vendor.id} {plain(account.name)}")
    else:
        context.warn(line)
