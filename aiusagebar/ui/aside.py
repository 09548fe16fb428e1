"""Runs slow work in its own thread, so that it blocks neither the GUI nor the worker."""

import logging
import threading
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer

T = TypeVar("T")


def run_aside(owner: QObject, work: Callable[[], T], then: Callable[[T | None], object]) -> None:
    """Calls `then` on the GUI thread, with None if the work failed. No answer reaches an owner that is gone.

    `work` must hold no Qt object and must not use the store.
    """
    results: list[T] = []

    def run() -> None:
        try:
            results.append(work())
        except Exception:
            logging.getLogger(__name__).exception("A job failed")

    def check() -> None:
        if not thread.is_alive():
            timer.stop()
            timer.deleteLater()
            then(results[0] if results else None)

    thread, timer = threading.Thread(target=run, daemon=True), QTimer(owner, interval=30)
    timer.timeout.connect(check)
    thread.start()
    timer.start()
