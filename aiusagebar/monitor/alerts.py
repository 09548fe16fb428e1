"""Raises each alert once, and lists the recent ones."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.analysis import alerts as rules
from aiusagebar.analysis.meter import Run, believed, run_ending, runs
from aiusagebar.model.accounts import Account
from aiusagebar.model.figures import CLOCK_TOLERANCE
from aiusagebar.model.limits import Alert, AlertKind, Gauge, Reading, Status, Window, same_reset
from aiusagebar.model.query import Query
from aiusagebar.model.time import DAY, HOUR, LATEST, MINUTE, Period
from aiusagebar.monitor.alert_command import Message
from aiusagebar.monitor.control import Target
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.insight import calls_against
from aiusagebar.monitor.names import Names
from aiusagebar.store import readings, sessions, threads, usage
from aiusagebar.store.polls import alerts_since, raise_once
from aiusagebar.system.host import Host
from aiusagebar.text.limits import alert_line
from aiusagebar.tools.registry import TOOLS

_CAP_HISTORY = 31 * DAY


class ShownAlert(Struct, frozen=True):
    """An alert, with what names its thread: the runaway, or a limit's top session."""

    alert: Alert
    account: Account
    name: str | None = None
    session: int | None = None
    repo: str | None = None
    thread_id: str | None = None
    session_id: str | None = None
    tool: str | None = None

    @property
    def hold_target(self) -> Target | None:
        """Returns the thread to offer Hold for: a runaway whose tool has hooks."""
        if self.alert.kind is AlertKind.RUNAWAY and self.tool and self.thread_id and self.session_id:
            return Target(self.tool, self.thread_id, self.session_id) if TOOLS[self.tool].has_hooks else None
        return None

    def line(self, host: Host) -> str:
        return alert_line(self.alert, self.account, self.name, host.now(), host.zone, self.repo)


def as_message(shown: ShownAlert, host: Host) -> Message:
    """Returns the alert as the user's alert command gets it."""
    return Message(
        kind=shown.alert.kind,
        at=shown.alert.at,
        text=shown.line(host),
        service=shown.account.vendor.id,
        account=shown.account.name,
        repo=shown.repo,
        session=shown.session_id,
        thread=shown.thread_id,
    )


def raise_alerts(monitor: Monitor, statuses: Sequence[Status], names: Names) -> list[ShownAlert]:
    """Those that are new."""
    raised = []
    for status in statuses:
        warnings = [each for gauge in status.gauges for each in _warnings(monitor, status, gauge)]
        for detail, alert in (*_free_again(monitor, status), *warnings):
            if raise_once(monitor.store.db, f"{alert.kind} {alert.window.label} {detail}", alert):
                raised.append(_shown(monitor, status.account, alert, names))
    return raised


def recent_alerts(monitor: Monitor, statuses: Sequence[Status], names: Names) -> list[ShownAlert]:
    """For each account, the last of each kind that still holds."""
    now, shown = monitor.host.now(), []
    for status in statuses:
        account, is_free = (
            status.account,
            not status.blocked and all((each.used_percent or 0) < 100 for each in status.blocking),
        )
        latest = {alert.kind: alert for alert in alerts_since(monitor.store.db, account.id, now - HOUR)}
        shown += [
            _shown(monitor, account, alert, names)
            for alert in latest.values()
            if (is_free if alert.kind is AlertKind.FREE_AGAIN else now < (alert.window.resets_at or LATEST))
        ]
    return shown


def _shown(monitor: Monitor, account: Account, alert: Alert, names: Names) -> ShownAlert:
    db = monitor.store.db
    if alert.thread is None or (root := threads.roots_of(db, [alert.thread]).get(alert.thread)) is None:
        return ShownAlert(alert, account)
    headings = sessions.headings(db, [alert.thread, root])
    heading = headings[alert.thread]
    name = names.title(heading.title or heading.id[:8], alert.thread, root == alert.thread)
    repo = names.key("repo", headings[root].repo)
    return ShownAlert(alert, account, name, root, repo, heading.id, headings[root].id, threads.tool_of(db, root))


def _news(monitor: Monitor) -> int:
    return max(rules.NEWS, 3 * monitor.interval)


def _readings(monitor: Monitor, account: Account, window: Window) -> tuple[list[Reading], list[Run]]:
    """Those that can still be news."""
    if window.minutes is None:
        return [], []
    since = monitor.host.now() - window.minutes * MINUTE - _news(monitor)
    series = readings.series(monitor.store.db, account.id, window.label, since)
    series = [each for each in series if each.at <= monitor.host.now() + CLOCK_TOLERANCE]
    return series, runs(series, window.minutes)


def _alert(monitor: Monitor, account: Account, kind: AlertKind, window: Window, run: Run) -> Alert:
    about = replace(window, used_percent=run.used_percent, resets_at=run.resets_at)
    return Alert(kind, monitor.host.now(), account.id, about)


def _free_again(monitor: Monitor, status: Status) -> Iterator[tuple[object, Alert]]:
    """Of all the windows that were spent, only the last to reset frees the user."""
    if not monitor.settings.alerts.free_again or status.blocked:
        return
    spent = []
    for gauge in status.blocking:
        series, found = _readings(monitor, status.account, gauge.window)
        spent += [(at, gauge.window, run) for run in found if (at := rules.free_at(run, series))]
    if spent:
        at, window, run = max(spent, key=lambda each: each[0])
        if 0 <= monitor.host.now() - at <= _news(monitor):
            yield "", _alert(monitor, status.account, AlertKind.FREE_AGAIN, window, run)


def _cap_warnings(monitor: Monitor, account: Account, window: Window) -> Iterator[tuple[object, Alert]]:
    """A spending cap may have no reset time, so each crossing of a threshold is known by its own time."""
    now, wanted = monitor.host.now(), monitor.settings.alerts
    series = readings.series(monitor.store.db, account.id, window.label, now - _CAP_HISTORY)
    series = [each for each in series if each.at <= now and same_reset(each.resets_at, window.resets_at)]
    if not (wanted.threshold and series):
        return
    run = Run(series[0].at, window.resets_at or LATEST, series)
    if threshold := rules.crossed(run, wanted.thresholds, now, _news(monitor)):
        crossed_at = next(each.at for each in believed(run) if each.used_percent >= threshold)
        yield f"{threshold} {crossed_at}", Alert(AlertKind.THRESHOLD, now, account.id, window, threshold)


def _warnings(monitor: Monitor, status: Status, gauge: Gauge) -> Iterator[tuple[object, Alert]]:
    """Each with what tells it from others of its kind in the same window."""
    account, window, wanted, now = status.account, gauge.window, monitor.settings.alerts, monitor.host.now()
    if window.minutes is None:
        yield from _cap_warnings(monitor, account, window)
        return
    run = run_ending(_readings(monitor, account, window)[1], gauge.resets_at) if gauge.is_official else None
    if run is None:
        return
    alert = partial(_alert, monitor, account, window=window, run=run)
    if wanted.threshold and (threshold := rules.crossed(run, wanted.thresholds, now, _news(monitor))):
        yield threshold, replace(alert(AlertKind.THRESHOLD), points=threshold)
    if wanted.running_out and (until := rules.runs_out_at(run, now)):
        yield "", replace(alert(AlertKind.RUNNING_OUT), until_at=until)
    shortest = min((each.window.minutes or LATEST for each in status.blocking), default=0)
    if wanted.runaway and window.account_wide and window.minutes == shortest:
        past = partial(
            usage.slot_weights, monitor.store.db, Query(period=rules.usual_period(now), payers=(account.id,))
        )
        found = rules.runaway(
            run,
            now,
            monitor.interval,
            lambda since: calls_against(monitor, account, window, Period(since)),
            cache(lambda by_session: past("session" if by_session else "thread")),
        )
        if found:
            minutes = found.span // MINUTE
            yield (
                found.session,
                replace(alert(AlertKind.RUNAWAY), points=found.points, thread=found.thread, minutes=minutes),
            )
