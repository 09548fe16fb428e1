"""Builds the overview that the app shows at all times, and keeps it up to date."""

import time

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.limits import Status
from aiusagebar.model.offers import Offer
from aiusagebar.model.problems import Problem, ProblemError
from aiusagebar.model.time import DAY, MINUTE, SECOND
from aiusagebar.monitor.alert_command import start_alert_command
from aiusagebar.monitor.alerts import raise_alerts, recent_alerts
from aiusagebar.monitor.core import PAIRED, Monitor, PollReason
from aiusagebar.monitor.limits import statuses
from aiusagebar.monitor.names import names_for_app, shown_account, shown_statuses
from aiusagebar.monitor.offers import offers
from aiusagebar.monitor.quiet import quiet_accounts
from aiusagebar.monitor.shown_alerts import ShownAlert, as_message
from aiusagebar.monitor.watch import Watch, WatchResult
from aiusagebar.settings.schema import Settings
from aiusagebar.store import logs

# A little under a minute, so that a tick that comes early does not skip a scan.
_SCAN_INTERVAL = MINUTE - 5 * SECOND
# Recent logs are checked each minute. All logs are checked once a minute, plus a minute per 10,000 logs, up to five.
_LOGS_PER_EXTRA_MINUTE, _MOST_MINUTES = 10_000, 5


class Overview(Struct, frozen=True):
    at: int
    settings: Settings
    statuses: list[Status] = []
    alerts: list[ShownAlert] = []
    problems: list[Problem] = []  # of the app as a whole
    revision: object = None  # differs whenever the store or the settings do
    offers: list[Offer] = []  # those that await an answer
    quiet: frozenset[int] = frozenset()  # the accounts that a view may fold to a line
    has_tools: bool = False  # some tool was found, even if no plan was


class TickResult(Struct, frozen=True):
    overview: Overview
    raised: list[ShownAlert]
    refresh_is_due: bool  # a poll is due, or a scan that is too large for the app's own process
    watch_result: WatchResult
    has_unread_logs: bool  # the app has not been able to read them all itself


class Upkeep:
    """Does the light work of one tick. All its times are wall-clock, so a jump either way counts as a wake."""

    def __init__(self) -> None:
        self._overview: Overview | None = None
        self._full_scan_at = self._recent_scan_at = 0
        self._full_scan_interval = _SCAN_INTERVAL
        self._scan_problem: Problem | None = None
        self._notice: Problem | None = None
        self._noticed_at = 0
        self._watch = Watch()

    def note_scan(self, now: int) -> None:
        """Records that another process has scanned. Our full scan stays due, as it renews the watched folders."""
        self._recent_scan_at, self._scan_problem = now, None

    def note_poll(self) -> None:
        """Makes a scan due after another process has polled, since alerts on its readings need the latest calls."""
        self._recent_scan_at = 0

    def note_new_settings(self) -> None:
        """Makes a full scan due, since an account or a price may be new."""
        self._full_scan_at, self._scan_problem = 0, None

    def dismiss_notice(self) -> None:
        self._notice = None

    def tick(self, monitor: Monitor, scan: bool, watching: bool, poll_reason: PollReason) -> TickResult:
        """Scans if that is due, updates the overview and raises alerts. While `watching`, it scans at every tick."""
        if hasattr(time, "tzset"):
            time.tzset()  # the user may have travelled
        monitor.reload_settings()
        now, put_off = monitor.host.now(), False
        is_full = abs(now - self._full_scan_at) >= self._full_scan_interval
        if scan and (is_full or watching or abs(now - self._recent_scan_at) >= _SCAN_INTERVAL):
            self._full_scan_at, self._recent_scan_at = now if is_full else self._full_scan_at, now
            put_off = self._scan(monitor, is_full)
        try:
            overview, raised = monitor.attempt(lambda: self._build_overview(monitor, now, logs_are_read=scan))
            due = put_off or monitor.attempt(lambda: monitor.poll_is_due(poll_reason))
            failure = self._scan_problem
        except ProblemError as error:
            overview = replace(self._overview or Overview(now, monitor.settings), settings=monitor.settings)
            raised, due, failure = [], False, error.problem
        if notice := monitor.take_notice():
            self._notice, self._noticed_at = notice, now
        elif now - self._noticed_at > DAY:
            self._notice = None
        for alert in raised:
            start_alert_command(monitor.host, monitor.settings, as_message(alert, monitor.host))
        problems = [each for each in (monitor.settings_problem, failure, self._notice) if each]
        due = due and not monitor.settings_problem
        return TickResult(
            replace(overview, problems=problems), raised, due, self.watch(monitor), put_off or bool(failure)
        )

    def watch(self, monitor: Monitor) -> WatchResult:
        """Checks for waits and interventions. Errors are left for the tick or the doctor to report."""
        try:
            return monitor.attempt(lambda: self._watch.look(monitor))
        except (ProblemError, OSError):
            return WatchResult()

    def _scan(self, monitor: Monitor, is_full: bool) -> bool:
        def work() -> bool:
            monitor.read_cached_replies()
            if is_full:
                minutes = 1 + logs.how_many(monitor.store.db) // _LOGS_PER_EXTRA_MINUTE
                self._full_scan_interval = min(minutes, _MOST_MINUTES) * MINUTE - (MINUTE - _SCAN_INTERVAL)
            return monitor.scan(wait=False, small=True, only_recent=not is_full).put_off

        try:
            put_off, self._scan_problem = monitor.attempt(work), None
        except ProblemError as error:
            put_off, self._scan_problem = False, error.problem
        return put_off

    def _build_overview(self, monitor: Monitor, now: int, logs_are_read: bool) -> tuple[Overview, list[ShownAlert]]:
        last = self._overview
        if (
            last
            and last.revision == monitor.changes()
            and 0 <= now - last.at < _SCAN_INTERVAL
            and not _has_reset(last, now)
        ):
            return last, []
        names, found = names_for_app(monitor), statuses(monitor, monitor.accounts(elsewhere=True))
        # Half-read logs could blame the wrong session.
        raised = raise_alerts(monitor, found, names) if logs_are_read and not self._scan_problem else []

        def shown(alert: ShownAlert) -> ShownAlert:
            return replace(alert, account=shown_account(alert.account, names.hide))

        overview = Overview(
            now,
            monitor.settings,
            shown_statuses(found, names.hide),
            [shown(each) for each in recent_alerts(monitor, found, names)],
            revision=monitor.changes(),
            offers=offers(monitor),
            quiet=quiet_accounts(monitor, found),
            has_tools=bool(found) or any(each.tool.id not in PAIRED for each in monitor.local_sources()),
        )
        self._overview = overview if logs_are_read else replace(overview, at=0)
        return overview, [shown(each) for each in raised]


def _has_reset(overview: Overview, now: int) -> bool:
    return any(overview.at < (gauge.resets_at or 0) <= now for each in overview.statuses for gauge in each.gauges)
