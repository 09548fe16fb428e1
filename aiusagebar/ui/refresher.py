"""Runs `usagectl refresh` as a child, which keeps tokens, forks and a large scan's memory out of the app."""

import logging

from PySide6.QtCore import QObject, QProcess, QProcessEnvironment, QTimer, Signal

from aiusagebar.model.problems import Code, Problem
from aiusagebar.model.time import MINUTE
from aiusagebar.monitor.core import PollReason
from aiusagebar.system.host import Host
from aiusagebar.system.shell import usagectl_command as usagectl
from aiusagebar.text.language import language
from aiusagebar.text.problems import explain
from aiusagebar.text.safe import plain
from aiusagebar.ui import child_result

_FLAGS = {PollReason.TIMER: ["--due"], PollReason.USER_VIEWING: ["--due", "--looking"], PollReason.REFRESH: []}
_LONGEST_SILENCE = 10 * MINUTE
_log = logging.getLogger(__name__)


def start_usagectl(process: QProcess, host: Host, arguments: list[str]) -> None:
    """Starts usagectl with the app's environment and language."""
    environment = QProcessEnvironment()
    for name, value in {**host.environ, "LANGUAGE": language()}.items():
        environment.insert(name, value)
    process.setProcessEnvironment(environment)
    program, *first = usagectl()
    process.start(program, [*first, *arguments])


class Refresher(QObject):
    changed = Signal()
    finished = Signal()
    permission_needed = Signal()  # the user has asked for a refresh, while no request may be sent

    def __init__(self, host: Host, parent: QObject) -> None:
        super().__init__(parent)
        self._host = host
        self.poll_reason: PollReason | None = None  # of the child that is running
        self.reads_logs = True  # whether the latest child does more than poll
        self.progress: float | None = None  # of a large scan
        self.failure: str | None = None
        self.rescan_is_wanted = False
        self.may_poll = True
        self._has_run = self._is_replaced = False
        self._again = False
        self._last_words = ""
        self._process = QProcess(self)
        self._process.setStandardInputFile(QProcess.nullDevice())
        self._process.setStandardOutputFile(QProcess.nullDevice())
        self._process.setReadChannel(QProcess.ProcessChannel.StandardError)
        self._process.readyReadStandardError.connect(self._listen)
        self._process.stateChanged.connect(self._state_changed)
        self._silence = QTimer(self, singleShot=True, interval=_LONGEST_SILENCE)
        self._silence.timeout.connect(self._process.kill)
        self._ended = QTimer(self, singleShot=True, interval=0)
        self._ended.timeout.connect(self._finish)

    def start(self, poll_reason: PollReason, reads_logs: bool = True) -> None:
        if not self.may_poll and self._has_run and not self.rescan_is_wanted:  # only one scan before the welcome
            if poll_reason is PollReason.REFRESH:
                self.permission_needed.emit()
            return
        if self.poll_reason is not None:
            self._again |= self.rescan_is_wanted or (
                poll_reason is PollReason.REFRESH and self.poll_reason is not PollReason.REFRESH
            )
            return
        self.poll_reason, self._last_words, self._has_run = poll_reason, "", True
        flags = _FLAGS[poll_reason] if self.may_poll else ["--logs-only"]
        flags = [*flags, "--rescan"] if self.rescan_is_wanted else flags
        self.reads_logs = reads_logs or self.rescan_is_wanted or not self.may_poll or self.failure is not None
        flags = flags if self.reads_logs else [*flags, "--polls-only"]
        self.rescan_is_wanted = False
        start_usagectl(self._process, self._host, ["refresh", "--progress-lines", *flags])
        self._silence.start()
        self.changed.emit()

    def allow_polls(self) -> None:
        """Allows polling, and polls at once.

        A running first scan could take minutes, so it is killed and the new child continues it.
        """
        self.may_poll = True
        if self.poll_reason is None:
            self.start(PollReason.REFRESH)
        else:
            self._is_replaced = True
            self._process.kill()

    def stop(self) -> None:
        """Kills the child. That is safe, as an interrupted scan loses nothing."""
        self._process.blockSignals(True)
        self._ended.stop()
        self._process.kill()
        self._process.waitForFinished(2000)

    def _listen(self) -> None:
        while self._process.canReadLine():
            line = bytes(self._process.readLine().data()).decode(errors="replace").strip()
            match line.split():
                case ["progress", done, total]:
                    self.progress = int(done) / max(1, int(total))
                    self._silence.start()
                    self.changed.emit()
                case _:
                    if said := child_result.messages([line]):
                        self._last_words = said[0]
                    _log.warning("refresh: %s", plain(line))

    def _state_changed(self, state: QProcess.ProcessState) -> None:
        if state is QProcess.ProcessState.NotRunning:  # also when it never started
            self._ended.start()

    def _finish(self) -> None:
        self._listen()
        self._silence.stop()
        if self._is_replaced:
            self.poll_reason, self._is_replaced = None, False
            self.start(PollReason.REFRESH)
            return
        failed = child_result.has_failed(self._process)
        self.failure = self._last_words or (explain(Problem(Code.SCAN_FAILED), self._host) if failed else None)
        self.poll_reason = self.progress = None
        self.finished.emit()
        self.changed.emit()
        if self._again:
            self._again = False
            self.start(PollReason.REFRESH)
