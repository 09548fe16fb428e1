"""What the app shows at all times, and the upkeep that keeps it true."""

import time

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.limits import Status
from aiusagebar.model.offers import Offer
from aiusagebar.model.problems import Problem, ProblemError
from aiusagebar.model.time import DAY, MINUTE, SECOND
from aiusagebar.monitor.alert_command import start_alert_command
from aiusagebar.monitor.alerts import ShownAlert, as_message, raise_alerts, recent_alerts
from aiusagebar.monitor.core import PAIRED, Monitor, PollReason
from aiusagebar.monitor.limits import statuses
from aiusagebar.monitor.names import Names, shown_account, shown_statuses
from aiusagebar.monitor.offers import offers
from aiusagebar.monitor.quiet import quiet_accounts
from aiusagebar.monitor.watch import Sighting, Watch
from aiusagebar.settings.schema import Settings
from aiusagebar.store import logs

# A little under a minute, so that a tick that comes early does not put it off.
_ROUND = MINUTE - 5 * SECOND
# Recent logs are looked at every round. The more logs there are, the less often all of them are.
_LOGS_A_ROUND, _MOST_ROUNDS = 10_000, 5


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


class News(Struct, frozen=True):
    overview: Overview
    raised: list[ShownAlert]
    refresh_is_due: bool  # a poll, or more of the logs than the app should read itself
    sighting: Sighting
    logs_are_left: bool  # the app has not been able to read them all itself


def names_in_force(monitor: Monitor) -> Names:
    return Names(monitor, monitor.settings.hide_names)


class Upkeep:
    """Does the light work of one tick. All its times are wall-clock, so a jump either way counts as a wake."""

    def __init__(self) -> None:
        self._overview: Overview | None = None
        self._walked_at = self._glanced_at = 0
        self._between_walks = _ROUND
        self._scan_problem: Problem | None = None
        self._notice: Problem | None = None
        self._noticed_at = 0
        self._watch = Watch()

    def note_scan(self, now: int) -> None:
        """Another process has just read the logs. Our own walk stays due: it renews the folders that are watched."""
        self._glanced_at, self._scan_problem = now, None

    def note_poll(self) -> None:
        """Another process has just polled. An alert on its readings must know the latest calls."""
        self._glanced_at = 0

    def note_new_settings(self) -> None:
        """An account or a price may be new."""
        self._walked_at, self._scan_problem = 0, None

    def dismiss_notice(self) -> None:
        self._notice = None

    def tick(self, monitor: Monitor, scan: bool, watching: bool, poll_reason: PollReason) -> News:
        """While someone is `watching`, recent logs are read at every tick."""
        if hasattr(time, "tzset"):
            time.tzset()  # the user may have travelled
        monitor.reload_settings()
        now, put_off = monitor.host.now(), False
        whole = abs(now - self._walked_at) >= self._between_walks
        if scan and (whole or watching or abs(now - self._glanced_at) >= _ROUND):
            self._walked_at, self._glanced_at = now if whole else self._walked_at, now
            put_off = self._scan(monitor, whole)
        try:
            overview, raised = monitor.attempt(lambda: self._look(monitor, now, settled=scan))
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
        return News(replace(overview, problems=problems), raised, due, self.watch(monitor), put_off or bool(failure))

    def watch(self, monitor: Monitor) -> Sighting:
        """Does the little that is also done between ticks. The tick or the doctor reports what cannot be read."""
        try:
            return monitor.attempt(lambda: self._watch.look(monitor))
        except (ProblemError, OSError):
            return Sighting()

    def _scan(self, monitor: Monitor, whole: bool) -> bool:
        def work() -> bool:
            monitor.read_cached_replies()
            if whole:
                rounds = 1 + logs.how_many(monitor.store.db) // _LOGS_A_ROUND
                self._between_walks = min(rounds, _MOST_ROUNDS) * MINUTE - (MINUTE - _ROUND)
            return monitor.scan(wait=False, small=True, only_recent=not whole).put_off

        try:
            put_off, self._scan_problem = monitor.attempt(work), None
        except ProblemError as error:
            put_off, self._scan_problem = False, error.problem
        return put_off

    def _look(self, monitor: Monitor, now: int, settled: bool) -> tuple[Overview, list[ShownAlert]]:
        last = self._overview
        if last and last.revision == monitor.changes() and 0 <= now - last.at < _ROUND and not _has_reset(last, now):
            return last, []
        names, found = names_in_force(monitor), statuses(monitor, monitor.accounts(elsewhere=True))
        # Half-read logs could blame the wrong session.
        raised = raise_alerts(monitor, found, names) if settled and not self._scan_problem else []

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
        self._overview = overview if settled else replace(overview, at=0)
        return overview, [shown(each) for each in raised]


def _has_reset(overview: Overview, now: int) -> bool:
    return any(overview.at < (gauge.resets_at or 0) <= now for each in overview.statuses for gauge in each.gauges)
