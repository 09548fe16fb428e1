"""Runs all work on the store away from the GUI thread, one job at a time."""

import builtins
import logging
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeVar

from msgspec import Struct
from PySide6.QtCore import QObject, QThreadPool, Signal
from shiboken6 import isValid

from aiusagebar.model.problems import ProblemError
from aiusagebar.monitor.core import Monitor
from aiusagebar.system.host import Host

T = TypeVar("T")
_log = logging.getLogger(__name__)


class _Job(Struct, frozen=True):
    owner: QObject
    work: Callable[[Monitor], Any]
    then: Callable[[Any], object] | None
    failed: Callable[[Exception], object]
    guarded: bool


def _remove_pysides_import_hook() -> None:
    """The hook serves `from __feature__`, which the app does not use, and probes each new module's attributes.

    In PySide 6.12 it is not safe for two threads: if the GUI thread imports while the worker loads pydantic, such a
    probe can reach a half-loaded module and fail the import.
    """
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)


class Worker(QObject):
    _finished = Signal(object, object)

    def __init__(self, host: Host, parent: QObject) -> None:
        super().__init__(parent)
        _remove_pysides_import_hook()
        self._host = host
        self._monitor: Monitor | None = None
        # Two threads of Python would starve the GUI thread of the interpreter.
        self._pool = QThreadPool(self, maxThreadCount=1, expiryTimeout=-1)
        self._waiting: dict[Hashable, _Job] = {}
        self._running: tuple[Hashable, _Job] | None = None
        self._stopped = False
        self._finished.connect(self._deliver)

    @property
    def is_idle(self) -> bool:
        return self._running is None

    def ask(
        self,
        owner: QObject,
        work: Callable[[Monitor], T],
        then: Callable[[T], object] | None,
        failed: Callable[[Exception], object],
        *,
        topic: str | None = None,
        guarded: bool = True,
    ) -> None:
        """Queues a job, replacing a waiting one with the same owner and topic.

        Callbacks are skipped if the owner has been deleted. `work` must hold no Qt object. If `guarded` is false, it
        must handle the store's errors itself.
        """
        self._waiting[(id(owner), topic) if topic else object()] = _Job(owner, work, then, failed, guarded)
        self._start_next()

    def stop(self) -> None:
        """Finishes the jobs that change something, such as a setting typed just before Quit."""
        self._stopped = True
        self._pool.waitForDone()
        for key, job in self._waiting.items():
            if not isinstance(key, tuple):
                self._run(job.work, job.guarded)
        self._waiting.clear()
        if self._monitor:
            self._monitor.close()

    def _start_next(self) -> None:
        if self._running is None and self._waiting and not self._stopped:
            key = next(iter(self._waiting))
            job = self._waiting.pop(key)
            self._running = key, job
            self._pool.start(partial(self._run, job.work, job.guarded))

    def _make_monitor(self) -> Monitor:
        self._monitor = Monitor(self._host, wait_seconds=10)
        self._monitor.store.remembers_threads = True
        return self._monitor

    def _run(self, work: Callable[[Monitor], Any], guarded: bool) -> None:
        try:
            monitor = self._monitor or self._make_monitor()
            result = monitor.attempt(lambda: work(monitor)) if guarded else work(monitor)
        except Exception as error:  # the views say that it failed, and the app goes on
            if not isinstance(error, ProblemError):
                _log.exception("A job failed")
            self._finished.emit(None, error.with_traceback(None))
        else:
            self._finished.emit((result,), None)

    def _deliver(self, result: tuple[Any] | None, error: Exception | None) -> None:
        if self._running is None or self._stopped:
            return
        _, job = self._running
        try:
            if error and isValid(job.owner):
                job.failed(error)
            elif result and job.then and isValid(job.owner):
                job.then(result[0])
        finally:
            self._running = None
            self._start_next()
