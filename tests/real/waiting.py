"""Waits for something to happen in a real process."""

import time

DEADLINE = 60  # seconds; a busy machine is slow to start the real tools


def wait_for(condition, seconds=DEADLINE, explain=lambda: "it never happened"):
    """Returns the first true value of `condition()`, or fails with `explain()`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.05)
    return result
