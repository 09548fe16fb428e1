"""The state that all views share: the latest overview, the timers that update it, and access to the worker."""

import gc
import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct
from PySide6.QtCore import QFileSystemWatcher, QObject, Qt, QTimer, Signal

from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.model.time import MINUTE, SECOND
from aiusagebar.monitor.core import Monitor, PollReason
from aiusagebar.monitor.login import LoginError
from aiusagebar.monitor.overview import Overview, TickResult, Upkeep
from aiusagebar.monitor.selection import Selection
from aiusagebar.monitor.shown_alerts import ShownAlert
from aiusagebar.monitor.usage import By
from aiusagebar.monitor.watch import WatchResult
from aiusagebar.settings.schema import KeyPath, Settings
from aiusagebar.system.host import Host
from aiusagebar.text.language import _
from aiusagebar.text.problems import explain
from aiusagebar.ui.adviser import Adviser
from aiusagebar.ui.refresher import Refresher
from aiusagebar.ui.syncer import Syncer
from aiusagebar.ui.worker import Worker

if TYPE_CHECKING:
    from aiusagebar.demo.stage import Demo

T = TypeVar("T")
_TICK, _WATCHING_TICK = 20 * SECOND, 3 * SECOND
_BETWEEN_TICKS = 2 * SECOND  # how often the app looks whether an agent needs the user
_AFTER_FAILURE = 2 * MINUTE


class Place(Struct):
    """The user's position in the window. The hub keeps it, because a new theme or language recreates the window."""

    selection: Selection = Selection()
    grouping: By = "repo"
    thread_in_now: int | None = None
    open_session: tuple[int, int] | None = None  # its root, and the selected thread


class Hub(QObject):
    changed = Signal()  # at every tick
    progressed = Signal()  # a refresh has started, advanced or ended
    alerted = Signal(object)  # a ShownAlert
    needed = Signal(object)  # the Waits that are due a notification
    intervened = Signal(object)  # the Interventions that hooks have just made
    focused = Signal(object)  # a Focused: how going to a terminal went
    said = Signal(str)  # a message for a dialog, as the click may have come from the tray
    # What one view asks of another.
    tab_wanted = Signal(str)
    limit_wanted = Signal(int, str)  # an account, and a window's label
    session_wanted = Signal(int, int)  # a root, and a thread of its session
    settings_wanted = Signal(str)  # a page
    popover_wanted = Signal()
    connection_wanted = Signal(object)  # a tool's Target
    quit_wanted = Signal()

    def __init__(self, host: Host, demo: "Demo | None" = None, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.host, self.demo = host, demo
        self.overview: Overview | None = None
        self.watch_result = WatchResult()
        self.has_read_logs = False
        self.place = Place()
        self._failure: Exception | None = None
        self._refusal = ""  # why the user's last action failed
        self._upkeep = Upkeep()
        self._watchers: set[int] = set()
        self._failed_at = 0
        self._worker = Worker(host, self)
        self.refresher = Refresher(host, self)
        self.refresher.changed.connect(self._refresh_changed)
        self.refresher.finished.connect(self._refresh_finished)
        self.syncer = Syncer(host, demo is not None, self)
        self.syncer.changed.connect(self._look_between_ticks)
        self.adviser = Adviser(host, self)
        self._timer = QTimer(self, interval=_TICK, timerType=Qt.TimerType.CoarseTimer)
        self._timer.timeout.connect(self.tick)
        self._pulse = QTimer(self, interval=_BETWEEN_TICKS, timerType=Qt.TimerType.CoarseTimer)
        self._pulse.timeout.connect(self._look_between_ticks)
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self.tick)
        self._files = QFileSystemWatcher(self)
        self._files.fileChanged.connect(self._settings_touched)
        self._files.directoryChanged.connect(self._settings_touched)

    @property
    def settings(self) -> Settings:
        return self.overview.settings if self.overview else Settings()

    @property
    def is_idle(self) -> bool:
        children_are_idle = self.refresher.poll_reason is None and self.adviser.is_idle
        return self.has_read_logs and self._worker.is_idle and children_are_idle

    @property
    def _is_resting(self) -> bool:
        return abs(self.host.now() - self._failed_at) < _AFTER_FAILURE

    def start(self) -> None:
        self._timer.start()
        self._pulse.start()
        self.tick()

    def stop(self) -> None:
        self._timer.stop()
        self._pulse.stop()
        self._soon.stop()
        self.refresher.stop()
        self.syncer.stop()
        self.adviser.stop()
        self._worker.stop()

    def ask(
        self,
        owner: QObject,
        work: Callable[[Monitor], T],
        then: Callable[[T], object] | None = None,
        failed: Callable[[str], object] | None = None,
        topic: str | None = None,
    ) -> None:
        """Runs `work` on the worker thread, then calls `then` with its result or `failed` with an error message.

        A waiting job with the same owner and `topic` is replaced.
        """

        def report(error: Exception) -> None:
            (failed or self._refuse)(self.explain(error))

        self._worker.ask(owner, work, then, report, topic=topic)

    def change_settings(self, changes: Mapping[KeyPath, object], failed: Callable[[str], object] | None = None) -> None:
        self.act(partial(Monitor.change_settings, changes=changes), failed)

    def act(self, work: Callable[[Monitor], object], failed: Callable[[str], object] | None = None) -> None:
        """Runs work that changes something, then updates the views."""
        self._refusal = ""
        self.ask(self, work, failed=failed)
        self._upkeep.note_new_settings()
        self.tick()

    def refresh(self) -> None:
        self._refusal = ""
        self._upkeep.dismiss_notice()
        self.tick() if self.demo else self.refresher.start(PollReason.REFRESH)

    def rescan(self) -> None:
        self.refresher.rescan_is_wanted = True
        self.refresh()

    def watch(self, view: QObject, watching: bool) -> None:
        """Records whether a view is visible. While any is, the logs are checked every few seconds."""
        (self._watchers.add if watching else self._watchers.discard)(id(view))
        self._timer.setInterval(_WATCHING_TICK if self._watchers else _TICK)
        if watching:
            self.tick(PollReason.USER_VIEWING)

    def explain(self, error: Exception) -> str:
        if isinstance(error, ProblemError):
            return self._explain_problem(error.problem)
        if isinstance(error, LoginError):
            return str(error)
        return _("Something went wrong. Press Refresh; if it lasts, see the log in {path}.").format(
            path=self.host.shorten(self.host.log_dir)
        )

    def _explain_problem(self, problem: Problem) -> str:
        hide = self.settings.hide_names and problem.code is not Code.BAD_SETTINGS  # or it could not be fixed
        return explain(problem, self.host, hide_names=hide)

    def alert_line(self, shown: ShownAlert) -> str:
        return shown.line(self.host)

    def troubles(self) -> list[str]:
        """Returns messages for the problems that affect the whole app."""
        problems = self.overview.problems if self.overview else []
        found = [self._explain_problem(each) for each in problems]
        if self._failure:
            found.append(self.explain(self._failure))
        return [*filter(None, dict.fromkeys([*(found or [self.refresher.failure or ""]), self._refusal]))]

    def tick(self, poll_reason: PollReason = PollReason.TIMER, may_refresh: bool = True) -> None:
        """Updates the overview on the worker thread, and starts a refresh if one is due."""
        if self.demo and self.overview:
            self.ask(self, self.demo.advance, self._demo_advanced, topic="demo")
        scan = self.has_read_logs and self.refresher.poll_reason is None
        work = partial(self._upkeep.tick, scan=scan, watching=bool(self._watchers), poll_reason=poll_reason)
        take = partial(self._take, poll_reason if may_refresh else None)
        self._worker.ask(self, work, take, self._fail, topic=f"tick {poll_reason} {may_refresh}", guarded=False)

    def _take(self, poll_reason: PollReason | None, news: TickResult) -> None:
        is_first = self.overview is None
        if self.overview and self.overview.problems and not news.overview.problems:  # fixed, so retry at once
            self.refresher.failure, self._failed_at = None, 0
        self.overview, self.watch_result, self._failure = news.overview, news.watch_result, None
        self._watch_settings()
        self.changed.emit()
        for alert in news.raised:
            self.alerted.emit(alert)
        self._announce(news.watch_result)
        if self.demo:
            if is_first:
                self.tick()
        elif poll_reason and (is_first or (news.refresh_is_due and not self._is_resting)):
            reads_logs = is_first or news.has_unread_logs or poll_reason is not PollReason.TIMER
            self.refresher.start(poll_reason, reads_logs)
        if not gc.isenabled() and gc.get_count()[0] > 1000:
            gc.collect()  # here, since a Qt object must not be finalised on the worker's thread

    def _look_between_ticks(self) -> None:
        if self.overview and not self._failure:
            self._worker.ask(
                self, self._upkeep.watch, self._take_watch_result, self._fail, topic="watch", guarded=False
            )

    def _take_watch_result(self, watch_result: WatchResult) -> None:
        before, self.watch_result = self.watch_result, watch_result
        if watch_result.display_key != before.display_key:
            self.changed.emit()
        self._announce(watch_result)
        self.syncer.start_due(watch_result.machines_due)
        if watch_result.refresh_is_due and not (self.demo or self._is_resting):
            self.refresher.start(PollReason.TIMER)

    def _announce(self, watch_result: WatchResult) -> None:
        if watch_result.due:
            self.needed.emit(watch_result.due)
        if watch_result.done:
            self.intervened.emit(watch_result.done)

    def _fail(self, error: Exception) -> None:
        self.overview = self.overview or Overview(self.host.now(), Settings())
        self._failure, self.has_read_logs = error, True
        self.changed.emit()

    def _refuse(self, why: str) -> None:
        self._refusal = why
        self.changed.emit()

    def _demo_advanced(self, _result: None) -> None:
        self.has_read_logs = True

    def _refresh_changed(self) -> None:
        self.progressed.emit()
        if self.refresher.poll_reason is not None and not self._soon.isActive():
            self._soon.start(SECOND)  # limits arrive before a large scan ends

    def _refresh_finished(self) -> None:
        self.has_read_logs = True
        self._failed_at = self.host.now() if self.refresher.failure else 0
        self._soon.stop()
        if not self.refresher.reads_logs:
            self._upkeep.note_poll()
        elif not self.refresher.failure:
            self._upkeep.note_scan(self.host.now())
        # Start no new refresh here: if the app was upgraded while running, one would always seem due, in a loop.
        self.tick(may_refresh=False)

    def _watch_settings(self) -> None:
        # Editors replace the file, which ends a watch on it.
        paths = {self.host.config_dir, self.host.settings_path} - {*self._files.files(), *self._files.directories()}
        if present := [path for path in paths if os.path.exists(path)]:
            self._files.addPaths(present)

    def _settings_touched(self, path: str) -> None:
        if path == self.host.settings_path or self.host.settings_path not in self._files.files():
            self._upkeep.note_new_settings()
            self._soon.start(100)
