"""Shows other processes that this one is still running, and notices afterwards if it was not."""

import threading
import time
from collections.abc import Callable
from typing import Self

BEAT_SECONDS = 0.25
SILENCE_SECONDS = 3.0  # with no beat for this long, a process counts as suspended


class Heartbeat:
    """Calls `beat` from a thread of its own, for as long as the `with` block lasts."""

    def __init__(self, beat: Callable[[], None]) -> None:
        self._beat, self._stop = beat, threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        # The wall clock, since the monotonic one stands still while the computer sleeps.
        self._last_beat_at, self._longest_gap = time.time(), 0.0

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stop.set()
        self._thread.join()

    @property
    def was_suspended(self) -> bool:
        return max(time.time() - self._last_beat_at, self._longest_gap) >= SILENCE_SECONDS

    def _run(self) -> None:
        while not self._stop.wait(BEAT_SECONDS):
            now = time.time()
            self._longest_gap = max(self._longest_gap, now - self._last_beat_at)
            self._last_beat_at = now
            self._beat()
