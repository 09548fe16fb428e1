"""Watches for threads that are blocked on the user, cheaply enough to run every few seconds."""

from msgspec import Struct

from aiusagebar.model.live import LiveSession
from aiusagebar.model.problems import ProblemError
from aiusagebar.model.sources import Source
from aiusagebar.model.threads import Reason, Wait
from aiusagebar.model.time import MINUTE, SECOND
from aiusagebar.monitor import remotes
from aiusagebar.monitor.agents import blocked_view
from aiusagebar.monitor.alert_command import Message
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.live import live_sessions
from aiusagebar.monitor.names import names_for_app
from aiusagebar.store import logs
from aiusagebar.store.ledger import Ledger
from aiusagebar.system.files import stamp_of
from aiusagebar.text.agents import needs_you_notice
from aiusagebar.tools.registry import TOOLS

GRACE = 10 * SECOND  # a user who is at the terminal answers sooner


class NeedsYou(Struct, frozen=True):
    waits: list[Wait] = []  # the longest first
    due: list[Wait] = []  # to announce now, in one notification; each is due only once
    refresh_is_due: bool = False  # the logs have too much that is new for the app to scan itself


class WaitWatcher:
    """Finds the blocked threads. Call `look` on the monitor's thread, through `Monitor.attempt`.

    While nothing waits it only looks at the dates of a few files, and reads no log.
    """

    def __init__(self) -> None:
        self._sources: list[Source] = []
        self._stamps: list[int] = []
        self._waiting: list[LiveSession] = []
        self._notes: object = None
        self._revision: object = None
        self._logs: dict[str, int] = {}  # those of the waiting threads, with their stamps
        self._checked_at = 0
        self._must_scan = False
        self._waits: list[Wait] = []
        self._notified: set[str] = set()

    def look(self, monitor: Monitor) -> NeedsYou:
        monitor.reload_settings()
        now = monitor.host.now()
        elsewhere = remotes.synced(monitor)
        is_outdated = self._revision != (monitor.changes(), elsewhere) or abs(now - self._checked_at) >= MINUTE
        if is_outdated:
            self._sources = monitor.local_sources()
        self._must_scan |= self._waits_changed(monitor) or self._logs_need_reading(now)
        # Other waits can end with no file changing: a command starts, or a process dies.
        has_file = {live.id for live in self._waiting}
        put_off = False
        may_end_unseen = any(wait.session not in has_file and not wait.machine for wait in self._waits)
        if self._must_scan or is_outdated or may_end_unseen:
            if self._must_scan:
                scanned = monitor.scan(wait=False, small=True, only_recent=True)
                self._must_scan, put_off = scanned.busy or scanned.put_off, scanned.put_off
            self._waits = blocked_view(monitor, names_for_app(monitor)).waits
            paths = [logs.path_of_thread(monitor.store.db, wait.thread.number) for wait in self._waits]
            self._logs = {path: stamp_of(path) for path in paths if path}
            self._revision, self._checked_at = (monitor.changes(), elsewhere), now
        return NeedsYou(self._waits, self._take_due(monitor, now), put_off)

    def _waits_changed(self, monitor: Monitor) -> bool:
        """Tells whether a wait has begun or ended, by the state files or by the hook's notes."""
        before = self._waiting, self._notes
        stamps = [stamp_of(path) for each in self._sources for path in TOOLS[each.tool.id].state_files(each)]
        if stamps != self._stamps or self._waiting:
            found = [live for source in self._sources for live in live_sessions(source, monitor.host).values()]
            self._stamps = stamps
            self._waiting = [live for live in found if live.waits_for and not live.presence.is_gone]
        ledger = Ledger(monitor.host)
        notes = (*ledger.stamp(), ledger.prompts_stamp())
        self._notes = notes if any(notes) else None
        return (self._waiting, self._notes) != before

    def _logs_need_reading(self, now: int) -> bool:
        """Tells whether a waiting thread's log has changed, or its wait is so new that the log may lag behind."""
        is_young = any(self._checked_at - wait.since < GRACE and wait.since <= now for wait in self._waits)
        return is_young or any(stamp_of(path) != stamp for path, stamp in self._logs.items())

    def _take_due(self, monitor: Monitor, now: int) -> list[Wait]:
        self._notified &= {wait.identity for wait in self._waits}
        # The hook announces its holds itself, but only on its own machine.
        notifiable = [wait for wait in self._waits if wait.machine or wait.reason is not Reason.HELD]
        pending = [wait for wait in notifiable if wait.identity not in self._notified]
        if not monitor.settings.alerts.needs_you:
            return []
        due = self._claim(monitor, [wait for wait in pending if now - wait.since >= GRACE])
        # Those that would follow within seconds go along, rather than in a notification of their own.
        return due + self._claim(monitor, [wait for wait in pending if now - wait.since < GRACE]) if due else []

    def _claim(self, monitor: Monitor, waits: list[Wait]) -> list[Wait]:
        """Returns the waits that have never been announced, and records them as announced."""
        identities = {wait.identity for wait in waits}
        self._notified |= identities
        try:
            new = {each for each in identities if Ledger(monitor.host).is_first_time(f"needs you {each}")}
        except ProblemError:  # on a full disk, it is better to tell again after a restart than never
            new = identities
        return [wait for wait in waits if wait.identity in new]


def alert_message(due: list[Wait], now: int) -> Message:
    """Returns the notification for the alert command. Its other fields are those of the longest wait."""
    title, body = needs_you_notice(due)
    first = due[0]
    return Message(
        kind="needs_you",
        at=now,
        text=f"{title}\n{body}",
        service=first.tool,
        account=first.account,
        repo=first.repo,
        session=first.session,
        thread=first.thread.id,
    )
