"""Works out each account's status: how much is left of each limit, and what is wrong."""

import os
from collections.abc import Callable, Sequence
from functools import cache, partial

from msgspec.structs import replace

from aiusagebar.analysis import tiers
from aiusagebar.model.accounts import Account
from aiusagebar.model.figures import CLOCK_TOLERANCE, Figure
from aiusagebar.model.limits import Balance, BlockReason, Gauge, LimitHit, Status, Tier, Window
from aiusagebar.model.payers import Evidence
from aiusagebar.model.problems import Code, Problem
from aiusagebar.model.sources import Source
from aiusagebar.model.threads import Outcome, Session
from aiusagebar.model.time import DAY, LATEST, WEEK, Period
from aiusagebar.monitor.accounts import folder_in_force
from aiusagebar.monitor.bar import with_bar_places
from aiusagebar.monitor.core import Monitor
from aiusagebar.services.registry import SERVICES
from aiusagebar.store import logs, payers, pricing, readings, usage
from aiusagebar.store.limit_hits import limit_hits
from aiusagebar.store.polls import poll_state
from aiusagebar.tools.registry import TOOLS

# This many unreadable lines with no good call after them mean that the log format has changed.
_FAILURES_IN_EMPTY_LOGS, _FAILURES_AFTER_A_CALL = 3, 10


def statuses(monitor: Monitor, accounts: Sequence[Account], forecasts: bool = True) -> list[Status]:
    sources = {account.id: source for account, source in monitor.configured()}
    with monitor.store.reading():
        found = [_status(monitor, account, sources.get(account.id), forecasts) for account in accounts]
        found = [
            each
            for each in found
            if not (_is_empty(each) and uses_another_accounts_key(monitor, each.account, accounts))
        ]
    return with_bar_places(found, monitor.settings.bar.accounts)


def _is_empty(status: Status) -> bool:
    has_nothing = not (status.gauges or status.answered or status.blocked)
    return has_nothing and all(each.code in (Code.SIGNED_OUT, Code.POLLING_OFF) for each in status.problems)


def uses_another_accounts_key(monitor: Monitor, account: Account, others: Sequence[Account]) -> bool:
    """Tells whether the settings in an account's folder point its tool at another account's key."""
    keyed = {each.id for each in others if each.keys and each.id != account.id}
    own = {source.id for each, source in monitor.configured() if each.id == account.id} if keyed else ()
    return bool(own) and any(
        rule.source in own and rule.payer in keyed and rule.evidence is Evidence.SETTINGS and rule.until == LATEST
        for rule in payers.rules(monitor.store.db)
    )


def logs_not_understood(monitor: Monitor, source: Source) -> bool:
    in_empty_logs, after_a_call = logs.recent_parse_failures(monitor.store.db, source.id)
    return in_empty_logs >= _FAILURES_IN_EMPTY_LOGS or in_empty_logs + after_a_call >= _FAILURES_AFTER_A_CALL


def models_of(monitor: Monitor, account: Account, window: Window) -> list[str] | None:
    """Returns the models that count against a window, or None if all do."""
    if not window.scope:
        return None
    counts = partial(SERVICES[account.vendor.id].counts_against, window)
    return list(filter(counts, pricing.rated_models(monitor.store.db)))


def _status(monitor: Monitor, account: Account, source: Source | None, forecasts: bool) -> Status:
    db, now = monitor.store.db, monitor.host.now()
    state, settings = poll_state(db, account.id), monitor.settings.service(account.vendor.id)
    windows, answered = readings.current_windows(db, account.id)
    format_changed = source is not None and logs_not_understood(monitor, source)
    slots = cache(lambda: usage.slots(db, usage.paid_by(account.id, Period(now - WEEK - DAY))))

    def estimate(window: Window) -> Gauge:
        return tiers.estimated(account, window, slots(), now)

    gauges, doubts = [], readings.doubts(db, account.id)
    for window, at in windows:
        since = min(at, window.resets_at or at)
        last_call_at = usage.last_call_at(
            db, usage.paid_by(account.id, Period(since), models_of(monitor, account, window))
        )
        fallback = partial(estimate, window) if tiers.can_estimate(account, window) and not format_changed else None
        gauge = tiers.observed(
            Figure(window, at, doubts.get(window.label)), last_call_at, now, monitor.interval, fallback
        )
        gauges.append(_with_forecast(monitor, account, gauge) if forecasts else gauge)
    # A limit hit in a log tells of one window only, so the other keeps its estimate.
    own = [window for window, _ in windows if window.account_wide]
    has_own = any(window.used_percent < 100 or window.minutes is None for window in own)
    needs_estimate = account.vendor.has_estimate and not (answered or has_own or format_changed)
    if needs_estimate and usage.last_call_at(db, usage.paid_by(account.id, Period())):
        gauges += [estimate(each) for each in tiers.ESTIMATED if all(each.label != known.label for known in own)]
        gauges.sort(key=lambda gauge: (gauge.window.order, gauge.window.minutes or 0))

    problems = [Problem(Code.LOGS_CHANGED)] if format_changed else []
    if account.is_elsewhere:
        pass  # its sign-in and its polls belong to another machine
    elif account.live and state.problem:
        problems.append(state.problem)
    elif not account.live and settings.live:
        problems.append(Problem(Code.SIGNED_OUT))
    elif not account.live and settings.live is None:
        problems.append(Problem(Code.NEEDS_CONSENT))
    elif not account.live and not windows:
        problems.append(Problem(Code.POLLING_OFF))
    if source and any(gauge.tier is Tier.ESTIMATE for gauge in gauges):
        problems += _unread_logs(monitor, source)[:1]
    problems += monitor.folder_problems(source) if source else []
    plan = state.plan or readings.plan_of(db, account.id)
    status = Status(account, plan, tuple(gauges), tiers.headline(gauges, settings.pin), tuple(problems), answered)
    if state.balance is not None:
        is_live = -CLOCK_TOLERANCE <= now - state.balance_at <= tiers.live_span(monitor.interval)
        status = replace(status, balance=Balance(state.balance, state.balance_at, is_live))
    if monitor.settings.check_outages:
        from aiusagebar.collect.outages import outage_of

        status = replace(status, outage=outage_of(db, monitor.settings, account, now))
    return replace(status, blocked=tiers.blocked(status, _refusal(monitor, account, gauges)))


def _refusal(monitor: Monitor, account: Account, gauges: Sequence[Gauge]) -> BlockReason | None:
    db, now = monitor.store.db, monitor.host.now()
    if (refusal := readings.refusal_of(db, account.id)) is None:
        return None
    cap_resets_at = next((gauge.window.resets_at for gauge in gauges if gauge.window.minutes is None), None)
    last_call_at = usage.last_call_at(db, usage.paid_by(account.id, Period(refusal.at)))
    stands = tiers.refusal_is_active(refusal, cap_resets_at, last_call_at, now, monitor.interval)
    return refusal.reason if stands else None


def _unread_logs(monitor: Monitor, source: Source) -> list[Problem]:
    """Returns a problem for each log or folder that cannot be read, and so may make an estimate too low."""
    roots = tuple(os.path.join(root, "") for root in (source.folder, *source.log_folders))
    folders = [each for each in monitor.unlisted_folders if os.path.join(each, "").startswith(roots)]
    faults = [
        fault.path for fault in logs.faults(monitor.store.db, [source.id]) if fault.problem == Code.LOG_UNREADABLE
    ]
    return [Problem(Code.LOG_UNREADABLE, path=path) for path in (*folders, *faults)]


def _with_forecast(monitor: Monitor, account: Account, gauge: Gauge) -> Gauge:
    from aiusagebar.monitor.forecasts import forecast_of

    return replace(gauge, forecast=forecast_of(monitor, account.id, gauge, models_of(monitor, account, gauge.window)))


def hits_for_sessions(monitor: Monitor) -> Callable[[Session], list[LimitHit]]:
    """Returns a function that gives the limit hits that could have stopped a session's threads."""

    @cache
    def of_source(source_id: int) -> list[LimitHit]:
        db, accounts = monitor.store.db, {each.id for each, source in monitor.configured() if source.id == source_id}
        accounts = accounts or {rule.payer for rule in payers.rules(db) if rule.source == source_id}
        return [hit for account in sorted(accounts) for hit in limit_hits(db, account)]

    return lambda session: (
        of_source(session.source) if any(t.outcome is Outcome.FAILED for t in session.threads) else []
    )


def next_poll(monitor: Monitor, account: Account) -> int | None:
    from aiusagebar.collect.schedule import next_poll_at

    due = next_poll_at(poll_state(monitor.store.db, account.id), monitor.interval)
    return max(due, monitor.host.now()) if account.live else None


def record_status_line(monitor: Monitor, content: bytes, name: str | None) -> None:
    from aiusagebar.collect import local_limits

    for account, _ in monitor.configured():
        service = SERVICES[account.vendor.id]
        # A status line command inherits its CLI's environment, and with it the account.
        ours = (
            account.name == name
            if name
            else account.folder == folder_in_force(TOOLS[account.vendor.id], monitor.host)[0]
        )
        if ours and (report := service.read_status_line(content, monitor.host.now())):
            local_limits.read_cached_reply(monitor.store, monitor.host, account)  # who is signed in
            local_limits.record_status_line(monitor.store, account, report)
