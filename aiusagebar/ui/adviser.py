"""Works out much advice in a child, as replaying a heavy month takes seconds and would hold up every other view."""

import logging
import pickle
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import msgspec
from PySide6.QtCore import QObject, QProcess
from shiboken6 import isValid

from aiusagebar.monitor.selection import Selection
from aiusagebar.system.host import Host
from aiusagebar.text.safe import plain
from aiusagebar.ui import child_result
from aiusagebar.ui.refresher import start_usagectl

if TYPE_CHECKING:
    from aiusagebar.monitor.advice_page import AdvicePage

_log = logging.getLogger(__name__)


class Adviser(QObject):
    def __init__(self, host: Host, parent: QObject) -> None:
        super().__init__(parent)
        self._host = host
        self._process: QProcess | None = None

    @property
    def is_idle(self) -> bool:
        return self._process is None

    def ask(
        self,
        owner: QObject,
        selection: Selection,
        then: Callable[["AdvicePage"], object],
        failed: Callable[[str], object],
    ) -> None:
        """Starts a child, in place of any that is running. No answer reaches an owner that has been deleted."""
        self.stop()
        process = self._process = QProcess(self)
        process.setStandardInputFile(QProcess.nullDevice())
        process.stateChanged.connect(partial(self._state_changed, owner, then, failed))
        start_usagectl(process, self._host, ["advise", "--for-app", msgspec.json.encode(selection).decode()])

    def stop(self) -> None:
        """Kills the child, whose answer is no longer wanted."""
        if process := self._process:
            self._process = None
            process.blockSignals(True)
            process.kill()
            process.waitForFinished(2000)
            process.deleteLater()

    def _state_changed(
        self,
        owner: QObject,
        then: Callable[["AdvicePage"], object],
        failed: Callable[[str], object],
        state: QProcess.ProcessState,
    ) -> None:
        if state is not QProcess.ProcessState.NotRunning or (process := self._process) is None:
            return
        self._process = None
        process.deleteLater()
        if not isValid(owner):
            return
        try:
            page = pickle.loads(process.readAllStandardOutput().data())
        except Exception:  # there is no answer, or a newer version has been installed and gave it
            lines = child_result.error_lines(process)
            _log.warning("advise: %s", " ".join(map(plain, lines)) or "no readable answer")
            failed(" ".join(child_result.messages(lines)) or child_result.unexplained_failure())
        else:
            then(page)
