"""Keeps the app to one instance per user, with a lock file. A socket carries a second start's request to the first."""

import contextlib
import os
import re
import sys

from PySide6.QtCore import QLockFile, QObject, Qt, QThread, QTimerEvent, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from aiusagebar.model.hashes import sha256
from aiusagebar.model.time import SECOND
from aiusagebar.system.host import Host

_QUIT = b"quit\n"
_SHOW_WITH_TOKEN = re.compile(rb"show ([!-~]+)\n")
# A Wayland compositor raises a window only for the token that the launcher gave to the new process.
_TOKEN_VARIABLE = "XDG_ACTIVATION_TOKEN"
_LONGEST_SOCKET_PATH = 100
_PATIENCE = 15 * SECOND
_BETWEEN_LOCK_CHECKS = 3 * SECOND


class Instance(QObject):
    show_wanted = Signal()
    quit_wanted = Signal()

    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self._lock_path = os.path.join(host.data_dir, "app.lock")
        self._lock = QLockFile(self._lock_path)
        self._lock.setStaleLockTime(0)  # stale only when its process is gone, however old
        self._held_file: int | None = None
        self._address = os.path.join(host.data_dir, "app.socket")
        if sys.platform == "win32" or len(os.fsencode(self._address)) > _LONGEST_SOCKET_PATH:
            self._address = f"aiusagebar-{sha256(os.fsencode(self._address)).hexdigest()[:16]}"
        self._server: QLocalServer | None = None
        self._lock_check = 0

    def claim(self, wait: int = 0) -> bool:
        """Takes the lock, and returns False if a running app has it.

        An unwritable folder does not prevent the start: the app reports that problem itself.
        """
        with contextlib.suppress(OSError):
            os.makedirs(self._host.data_dir, mode=0o700, exist_ok=True)
        if not self._lock.tryLock(0):
            self._remove_abandoned_lock()
            self._lock.tryLock(wait)
        self._held_file = self._lock_file()
        return self._lock.error() is not QLockFile.LockError.LockFailedError

    def listen(self) -> None:
        """Answers later starts, and from now on keeps the lock in place."""
        QLocalServer.removeServer(self._address)
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._answer)
        self._server.listen(self._address)
        # A file watcher would miss a move of the folder to the trash.
        self._lock_check = self.startTimer(_BETWEEN_LOCK_CHECKS, Qt.TimerType.VeryCoarseTimer)

    def release(self) -> None:
        if self._server:
            self.killTimer(self._lock_check)
            self._server.close()
            self._server.deleteLater()
            self._server = None
        self._lock.unlock()

    def show_other(self) -> None:
        """Asks the running app to show its window."""
        token = self._host.environ.get(_TOKEN_VARIABLE)
        self._tell(os.fsencode(f"show {token}\n" if token else "show\n"))

    def end_other(self) -> bool:
        """Asks the running app to quit, and returns whether none is running any more."""
        if not self.claim():
            self._tell(_QUIT)
            if not self.claim(_PATIENCE):
                return False
        self.release()
        return True

    def _tell(self, request: bytes) -> None:
        for _ in range(50):  # the other app may hold the lock and not be listening yet
            socket = QLocalSocket()
            socket.connectToServer(self._address)
            if socket.waitForConnected(1000):
                socket.write(request)
                socket.waitForBytesWritten(1000)
                socket.disconnectFromServer()
                return
            QThread.msleep(100)

    def _remove_abandoned_lock(self) -> bool:
        """Removes a lock file that no live process holds.

        By itself, Qt would respect for ever one that is empty or names another machine, as in a restored backup.
        """
        return QLockFile(self._lock_path).removeStaleLockFile()

    def _lock_file(self) -> int | None:
        try:
            return os.stat(self._lock_path).st_ino
        except OSError:
            return None

    def timerEvent(self, event: QTimerEvent) -> None:
        """Takes the lock again if its file was deleted or replaced. Quits if a later start was quicker."""
        found = self._lock_file()
        if found == self._held_file:
            return
        if found is None or self._remove_abandoned_lock():
            self.release()
            if self.claim():
                self.listen()
                return
        self.quit_wanted.emit()

    def _answer(self) -> None:
        while self._server and (socket := self._server.nextPendingConnection()):
            socket.readyRead.connect(lambda socket=socket: self._read(socket))
            socket.disconnected.connect(socket.deleteLater)
            self._read(socket)

    def _read(self, socket: QLocalSocket) -> None:
        if not socket.canReadLine():
            return
        request = bytes(socket.readLine().data())
        if token := _SHOW_WITH_TOKEN.fullmatch(request):
            os.environ[_TOKEN_VARIABLE] = token[1].decode()  # Qt reads it when a window is activated
        (self.quit_wanted if request == _QUIT else self.show_wanted).emit()
