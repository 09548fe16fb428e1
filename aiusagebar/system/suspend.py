"""Puts Ctrl-Z off until no write is under way. A process that is suspended in one would lock out all the others."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_writers: set[int] = set()  # threads
_suspend_requested = threading.Event()


def handle_ctrl_z() -> None:
    if sys.platform != "win32" and signal.getsignal(signal.SIGTSTP) is signal.SIG_DFL:
        signal.signal(signal.SIGTSTP, lambda *_: _suspend_when_idle(asked=True))


def _suspend_when_idle(asked: bool) -> None:
    if asked:
        _suspend_requested.set()
    if sys.platform != "win32" and _suspend_requested.is_set() and not _writers:
        _suspend_requested.clear()
        os.kill(os.getpid(), signal.SIGSTOP)


@contextmanager
def not_suspended() -> Iterator[None]:
    _writers.add(threading.get_ident())
    try:
        yield
    finally:
        _writers.discard(threading.get_ident())
        _suspend_when_idle(asked=False)
