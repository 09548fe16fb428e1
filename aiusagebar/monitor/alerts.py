"""Raises each alert once, and lists the recent ones."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from msgspec.structs import replace

from aiusagebar.analysis import alerts as rules
from aiusagebar.analysis.meter import Run, confirmed_readings, run_ending, runs
from aiusagebar.analysis.runaway import Runaway, comparison_period, new_or_doubled, runaway
from aiusagebar.model.accounts import Account
from aiusagebar.model.alerts import Alert, AlertKind, RunawayCause
from aiusagebar.model.figures import CLOCK_TOLERANCE
from aiusagebar.model.limits import Gauge, Reading, Status, Window, same_reset
from aiusagebar.model.query import Query
from aiusagebar.model.time import DAY, HOUR, LATEST, MINUTE, Period
from aiusagebar.monitor.agent_facts import REPEATING
from aiusagebar.monitor.agents import times_repeated
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.forecasts import habit_of
from aiusagebar.monitor.insight import calls_against, window_view
from aiusagebar.monitor.limits import models_of
from aiusagebar.monitor.names import Names
from aiusagebar.monitor.shown_alerts import ShownAlert, shown_alert
from aiusagebar.store import readings, threads, usage
from aiusagebar.store.polls import alerts_since, poll_state, raise_once

_CAP_HISTORY = _LONGEST_REFUSAL = 31 * DAY
_NO_WINDOW = Window(None, 100, None)  # for an alert about the whole account


def raise_alerts(monitor: Monitor, statuses: Sequence[Status], names: Names) -> list[ShownAlert]:
    """Records the alerts that are due, and returns those that had not been raised before."""
    raised = []
    for status in statuses:
        _note_refusal(monitor, status)
        warnings = [each for gauge in status.gauges for each in _warnings(monitor, status, gauge)]
        for detail, alert in (*_free_again(monitor, status), *_low_credits(monitor, status), *warnings):
            if raise_once(monitor.store.db, f"{alert.kind} {alert.window.label} {detail}", alert):
                raised.append(shown_alert(monitor, status.account, alert, names))
    return raised


def recent_alerts(monitor: Monitor, statuses: Sequence[Status], names: Names) -> list[ShownAlert]:
    """Returns each account's latest alert of each kind from the last hour, if it still applies."""
    now, shown = monitor.host.now(), []
    for status in statuses:
        account = status.account
        is_free = not status.blocked and all((each.used_percent or 0) < 100 for each in status.blocking)
        latest = {alert.kind: alert for alert in alerts_since(monitor.store.db, account.id, now - HOUR)}
        latest.pop(AlertKind.REFUSED, None)
        if not _has_low_credits(monitor, status):
            latest.pop(AlertKind.LOW_CREDITS, None)
        shown += [
            shown_alert(monitor, account, alert, names)
            for alert in latest.values()
            if (is_free if alert.kind is AlertKind.FREE_AGAIN else now < (alert.window.resets_at or LATEST))
        ]
    return shown


def _max_age(monitor: Monitor) -> int:
    return max(rules.MAX_ALERT_AGE, 3 * monitor.interval)


def _readings(monitor: Monitor, account: Account, window: Window) -> tuple[list[Reading], list[Run]]:
    """Returns the readings that are recent enough to raise an alert, and their runs."""
    if window.minutes is None:
        return [], []
    since = monitor.host.now() - window.minutes * MINUTE - _max_age(monitor)
    series = readings.series(monitor.store.db, account.id, window.label, since)
    series = [each for each in series if each.at <= monitor.host.now() + CLOCK_TOLERANCE]
    return series, runs(series, window.minutes)


def _alert(monitor: Monitor, account: Account, kind: AlertKind, window: Window, run: Run) -> Alert:
    about = replace(window, used_percent=run.used_percent, resets_at=run.resets_at)
    return Alert(kind, monitor.host.now(), account.id, about)


def _last_refusal_change(monitor: Monitor, account: Account) -> Alert | None:
    """Returns the later of the account's last refusal and its last "free again"."""
    found = alerts_since(monitor.store.db, account.id, monitor.host.now() - _LONGEST_REFUSAL)
    return next((each for each in reversed(found) if each.kind in (AlertKind.REFUSED, AlertKind.FREE_AGAIN)), None)


def _note_refusal(monitor: Monitor, status: Status) -> None:
    """Notes that the vendor refuses all use, as the reply that ends a refusal leaves no trace of it."""
    db, now, account = monitor.store.db, monitor.host.now(), status.account
    if monitor.settings.alerts.free_again and status.blocked and readings.refusal_of(db, account.id):
        last = _last_refusal_change(monitor, account)
        if last is None or last.kind is not AlertKind.REFUSED:
            raise_once(db, f"{AlertKind.REFUSED} {now}", Alert(AlertKind.REFUSED, now, account.id, _NO_WINDOW))


def _free_again(monitor: Monitor, status: Status) -> Iterator[tuple[object, Alert]]:
    """Yields a "free again" alert once the last of the account's refusals and full windows has ended."""
    if not monitor.settings.alerts.free_again or status.blocked:
        return
    now, last = monitor.host.now(), _last_refusal_change(monitor, status.account)
    if last and last.kind is AlertKind.REFUSED:
        yield last.at, Alert(AlertKind.FREE_AGAIN, now, status.account.id, _NO_WINDOW)
        return
    spent = []
    for gauge in (each for each in status.blocking if not each.window.has_overage):
        series, found = _readings(monitor, status.account, gauge.window)
        spent += [(at, gauge.window, run) for run in found if (at := rules.unblocked_at(run, series))]
    if spent:
        at, window, run = max(spent, key=lambda each: each[0])
        spent_at = max(each.at for each in run.readings if each.used_percent >= 100)
        if 0 <= now - at <= _max_age(monitor) and not (last and last.at > spent_at):
            yield "", _alert(monitor, status.account, AlertKind.FREE_AGAIN, window, run)


def _has_low_credits(monitor: Monitor, status: Status) -> bool:
    return status.balance is not None and status.balance.usd < monitor.settings.alerts.credits_usd


def _low_credits(monitor: Monitor, status: Status) -> Iterator[tuple[object, Alert]]:
    now, wanted = monitor.host.now(), monitor.settings.alerts
    if wanted.threshold and _has_low_credits(monitor, status):
        at = poll_state(monitor.store.db, status.account.id).ran_low_at
        if 0 <= now - at <= _max_age(monitor):
            yield at, Alert(AlertKind.LOW_CREDITS, now, status.account.id, _NO_WINDOW, wanted.credits_usd)


def _cap_warnings(monitor: Monitor, account: Account, window: Window) -> Iterator[tuple[object, Alert]]:
    """Yields a spending cap's threshold alert. It is keyed by the crossing's time, as a cap may have no reset."""
    now, wanted = monitor.host.now(), monitor.settings.alerts
    series = readings.series(monitor.store.db, account.id, window.label, now - _CAP_HISTORY)
    series = [each for each in series if each.at <= now and same_reset(each.resets_at, window.resets_at)]
    if not (wanted.threshold and series):
        return
    run = Run(series[0].at, window.resets_at or LATEST, series)
    if threshold := rules.crossed(run, wanted.thresholds, now, _max_age(monitor)):
        crossed_at = next(each.at for each in confirmed_readings(run) if each.used_percent >= threshold)
        yield f"{threshold} {crossed_at}", Alert(AlertKind.THRESHOLD, now, account.id, window, threshold)


def _warnings(monitor: Monitor, status: Status, gauge: Gauge) -> Iterator[tuple[object, Alert]]:
    """Yields a window's alerts, each with a key that tells it from others of its kind in that window."""
    account, window, wanted, now = status.account, gauge.window, monitor.settings.alerts, monitor.host.now()
    if window.minutes is None:
        yield from _cap_warnings(monitor, account, window)
        return
    run = run_ending(_readings(monitor, account, window)[1], gauge.resets_at) if gauge.is_official else None
    if run is None:
        return
    alert = partial(_alert, monitor, account, window=window, run=run)
    with_top = partial(_with_top_session, monitor, account, run=run)
    if wanted.threshold and (threshold := rules.crossed(run, wanted.thresholds, now, _max_age(monitor))):
        yield threshold, with_top(replace(alert(AlertKind.THRESHOLD), points=threshold))
    if wanted.running_out and gauge.forecast and gauge.forecast.runs_out:
        yield from _running_out(monitor, account, window, run)
    if wanted.unused and gauge in status.blocking and gauge.forecast and (left := gauge.forecast.unused_percent):
        yield "", replace(alert(AlertKind.UNUSED), points=left)
    shortest = min((each.window.minutes or LATEST for each in status.blocking), default=0)
    if wanted.runaway and window.account_wide and window.minutes == shortest:
        yield from _runaway(monitor, account, window, run)


def _running_out(monitor: Monitor, account: Account, window: Window, run: Run) -> Iterator[tuple[object, Alert]]:
    if _earlier_alerts(monitor, account, AlertKind.RUNNING_OUT, window, run):
        return
    habit, spent = habit_of(monitor, account.id, window, models_of(monitor, account, window))
    if ahead := rules.running_out(run, monitor.host.now(), habit, spent):
        alert = replace(
            _alert(monitor, account, AlertKind.RUNNING_OUT, window, run),
            until_at=ahead.runs_out_at,
            earliest_at=ahead.earliest_at,
            latest_at=ahead.latest_at,
            points_a_day=ahead.points_a_day,
        )
        yield "", _with_top_session(monitor, account, alert, run)


def _earlier_alerts(monitor: Monitor, account: Account, kind: AlertKind, window: Window, run: Run) -> list[Alert]:
    """Returns the alerts of one kind that were already raised for this window."""
    return [
        each
        for each in alerts_since(monitor.store.db, account.id, run.start)
        if (each.kind, each.window.label) == (kind, window.label) and same_reset(each.window.resets_at, run.resets_at)
    ]


def _with_top_session(monitor: Monitor, account: Account, alert: Alert, run: Run) -> Alert:
    if any(each.points == alert.points for each in _earlier_alerts(monitor, account, alert.kind, alert.window, run)):
        return alert  # it will not be raised again, and a split is slow
    view = window_view(monitor, account, alert.window, run.resets_at, Names(monitor, hide=False))
    parts = [session for repo in view.split.repos for session in repo.parts] if view else []
    top = max(parts, key=lambda part: part.points, default=None)
    return replace(alert, thread=top.number, top_points=top.points) if top and top.points >= 1 else alert


def _with_repeats(monitor: Monitor, found: Runaway) -> RunawayCause | None:
    if found.cause and found.cause.threads == 1 and (repeats := times_repeated(monitor, found.thread)) >= REPEATING:
        return replace(found.cause, repeats=repeats)
    return found.cause


def _runaway(monitor: Monitor, account: Account, window: Window, run: Run) -> Iterator[tuple[object, Alert]]:
    db, now = monitor.store.db, monitor.host.now()
    past = Query(period=comparison_period(now), payers=(account.id,))
    usual = cache(lambda by_session: usage.slot_weights(db, past, "session" if by_session else "thread"))
    recent = cache(lambda since: calls_against(monitor, account, window, Period(since)))
    if (found := runaway(run, now, monitor.interval, recent, usual)) is None:
        return
    earlier = _earlier_alerts(monitor, account, AlertKind.RUNAWAY, window, run)
    roots = threads.roots_of(db, [each.thread for each in earlier if each.thread is not None])
    alerted = [  # the first release stored no start
        Runaway(each.thread, roots[each.thread], each.points, each.since or each.at - each.minutes * MINUTE, each.at)
        for each in earlier
        if each.thread in roots
    ]
    if fresh := new_or_doubled(found, alerted, run, recent):
        count = sum(each.session == fresh.session for each in alerted)
        alert = replace(
            _alert(monitor, account, AlertKind.RUNAWAY, window, run),
            points=fresh.points,
            thread=fresh.thread,
            minutes=(fresh.until - fresh.since) // MINUTE,
            since=fresh.since,
            cause=_with_repeats(monitor, fresh),
        )
        yield f"{fresh.session} {count}" if count else fresh.session, alert
