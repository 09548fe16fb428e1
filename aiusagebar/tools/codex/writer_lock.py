"""Tells whether a Codex thread's process lives, by the lock that it holds while it may write the log.

The holder is often a background server, which carries a turn on after its terminal has been killed.
"""

import os

from aiusagebar.model.live import Presence
from aiusagebar.system.processes import is_locked


def presence(folder: str, thread: str) -> Presence:
    """Without a lock file nothing is certain, as older releases keep none."""
    held = is_locked(os.path.join(folder, "thread-writer-locks", f"{os.path.basename(thread)}.lock"))
    return Presence.UNKNOWN if held is None else Presence.ALIVE if held else Presence.KILLED
