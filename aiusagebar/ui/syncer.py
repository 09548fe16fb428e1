"""Does all work with other machines in children of the app, so that one that hangs holds up nothing else."""

import time
from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import QObject, QProcess, Signal

from aiusagebar.system.host import Host
from aiusagebar.text.language import _
from aiusagebar.ui import child_result
from aiusagebar.ui.refresher import start_usagectl

# Pause between syncs: if a child crashes or cannot save its result, its machine is due again at once.
_REST_SECONDS, _REST_AFTER_FAILURE_SECONDS = 5, 60


class Syncer(QObject):
    changed = Signal()  # the user has asked for a sync, or a child has ended

    def __init__(self, host: Host, is_demo: bool, parent: QObject) -> None:
        super().__init__(parent)
        self._host, self._is_demo = host, is_demo
        self._syncing: dict[str, QProcess] = {}
        self._rests_until: dict[str, float] = {}
        self.asked_for: set[str] = set()  # the machines that are being synced at the user's wish

    def start_due(self, names: Iterable[str]) -> None:
        for name in names:
            if time.monotonic() >= self._rests_until.get(name, 0):
                self._sync(name, "--due")

    def start_now(self, name: str) -> None:
        self._sync(name)
        self.asked_for |= {name} & self._syncing.keys()
        self.changed.emit()

    def forward_order(self, verb: str, thread: str, say: Callable[[str], object]) -> None:
        """Holds, releases or stops a thread on another machine."""
        self._run_errand([verb, "--", thread], say)

    def remove(self, name: str, keep_history: bool, say: Callable[[str], object]) -> None:
        if process := self._syncing.get(name):
            process.terminate()
        self._run_errand(
            ["machines", "--keep-history" if keep_history else "--erase-history", "remove", "--", name], say
        )

    def stop(self) -> None:
        """Terminates the children, so that each can end its ssh, and kills slow ones.

        An interrupted sync loses nothing.
        """
        children = self.findChildren(QProcess)
        for process in children:
            process.blockSignals(True)
            process.terminate()
        for process in children:
            if not process.waitForFinished(500):
                process.kill()
                process.waitForFinished(1000)

    def _sync(self, name: str, *flags: str) -> None:
        if name not in self._syncing and not self._is_demo:
            process = self._syncing[name] = QProcess(self)
            self._start(process, ["machines", "sync", name, *flags], partial(self._synced, name))

    def _synced(self, name: str, has_failed: bool, _said: str) -> None:
        del self._syncing[name]
        self._rests_until[name] = time.monotonic() + (_REST_AFTER_FAILURE_SECONDS if has_failed else _REST_SECONDS)
        self.asked_for.discard(name)

    def _run_errand(self, arguments: list[str], say: Callable[[str], object]) -> None:
        def ended(has_failed: bool, said: str) -> None:
            if said or has_failed:
                say(said or child_result.unexplained_failure())

        if self._is_demo:
            say(_("The demo's other machine is made up, and cannot be changed."))
        else:
            self._start(QProcess(self), arguments, ended)

    def _start(self, process: QProcess, arguments: list[str], ended: Callable[[bool, str], object]) -> None:
        """Starts usagectl. When it exits, `ended` is called with whether it failed, and with its warnings."""

        def state_changed(state: QProcess.ProcessState) -> None:
            if state is QProcess.ProcessState.NotRunning:  # also when it never started
                said = " ".join(child_result.messages(child_result.error_lines(process)))
                ended(child_result.has_failed(process), said)
                process.deleteLater()
                self.changed.emit()

        process.setStandardInputFile(QProcess.nullDevice())
        process.setStandardOutputFile(QProcess.nullDevice())
        process.stateChanged.connect(state_changed)
        start_usagectl(process, self._host, arguments)
