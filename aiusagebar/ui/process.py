"""Sets up the app's process to run for weeks: a log of limited size, signal handling and garbage collection."""

import contextlib
import gc
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from logging.handlers import RotatingFileHandler

from PySide6.QtCore import QObject, QSocketNotifier, qInstallMessageHandler

from aiusagebar.model.problems import ProblemError
from aiusagebar.system.files import create_private
from aiusagebar.system.host import Host

_LARGEST_LOG = 256 << 10
_log = logging.getLogger("aiusagebar")


class _PrivateLog(RotatingFileHandler):
    def doRollover(self) -> None:
        super().doRollover()
        create_private(self.baseFilename)


def prepare_environment(host: Host) -> None:
    """Sets the variables that Qt reads as it starts."""
    if host.platform == "darwin":  # or Qt would take the keyboard at every start, with no window to type in
        os.environ["QT_MAC_DISABLE_FOREGROUND_APPLICATION_TRANSFORM"] = "1"
    elif os.environ.get("QT_IM_MODULE", "").startswith("fcitx"):
        # PySide6 has no input module for Fcitx, which also serves the IBus protocol.
        # Unless it is told to use the portal, Qt's IBus module gives up where ibus-daemon is not installed.
        os.environ.update(QT_IM_MODULE="ibus", IBUS_USE_PORTAL="1")


def trim_launchd_logs(host: Host) -> None:
    """Empties launchd's logs when they are large. launchd never does, even in a crash loop."""
    for name in ("launchd.out.log", "launchd.err.log"):
        with contextlib.suppress(OSError):
            if os.path.getsize(path := os.path.join(host.log_dir, name)) > _LARGEST_LOG:
                os.truncate(path, 0)


def start_log(host: Host) -> None:
    path = host.app_log_path
    logging.raiseExceptions = False
    with contextlib.suppress(ProblemError):  # then it goes to stderr
        create_private(path)
        handler = _PrivateLog(path, maxBytes=_LARGEST_LOG, backupCount=1, encoding="utf-8", delay=True)
        logging.basicConfig(handlers=[handler], format="%(asctime)s %(levelname)s %(message)s")
    sys.excepthook = lambda *error: _log.error("Unexpected error", exc_info=error)
    qInstallMessageHandler(lambda _kind, _context, message: _log.warning("Qt: %s", message))


def calm_interpreter() -> None:
    """Tunes thread switching and garbage collection, so that the GUI stays responsive."""
    sys.setswitchinterval(0.0005)  # or painting would wait 5 ms for the worker at every call
    gc.freeze()
    gc.disable()  # the hub collects, on the GUI thread


class Signals(QObject):
    """Calls `stop` on SIGTERM or SIGINT. It uses a socket, because an idle Qt loop never runs Python's handlers."""

    def __init__(self, parent: QObject, stop: Callable[[], None]) -> None:
        super().__init__(parent)
        self._pair = socket.socketpair()
        self._pair[1].setblocking(False)
        signal.set_wakeup_fd(self._pair[1].fileno())
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: None)
        notifier = QSocketNotifier(self._pair[0].fileno(), QSocketNotifier.Type.Read, self)
        notifier.activated.connect(lambda: self._pair[0].recv(64))
        notifier.activated.connect(lambda: stop())
