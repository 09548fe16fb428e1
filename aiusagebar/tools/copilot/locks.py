"""Tells whether a Copilot CLI session's process lives, by the `inuse.<pid>.lock` file that it keeps beside the log."""

import os
import re
from contextlib import suppress
from datetime import datetime

from msgspec import Struct

from aiusagebar.model.live import PRESENCE_PRIORITY, LiveSession, Presence
from aiusagebar.model.time import EARLIEST, LATEST, SECOND
from aiusagebar.services.replies import epoch_seconds, try_decode
from aiusagebar.system.files import read_small, read_tail
from aiusagebar.system.processes import is_same_process
from aiusagebar.tools.copilot import OPEN_SESSIONS, SESSIONS

_LOCK = re.compile(r"inuse\.([1-9][0-9]{0,8})\.lock")
_SESSION_ID = re.compile(r"[\w-]+")


class _Open(Struct, rename="camel"):
    opened_at: datetime | None = None
    working: bool = False


def _open_sessions(folder: str) -> dict[str, _Open]:
    """Returns the sessions that are open in a terminal, or were when their process was killed."""
    with suppress(OSError):
        return try_decode(read_small(os.path.join(folder, OPEN_SESSIONS)), dict[str, _Open]) or {}
    return {}


def _locks_in(folder: str) -> list[str]:
    with suppress(OSError):
        return [os.path.join(folder, name) for name in os.listdir(folder) if _LOCK.fullmatch(name)]
    return []


def _holder(lock: str) -> tuple[int, Presence]:
    pid = int(os.path.basename(lock).split(".")[1])
    try:
        is_same = is_same_process(pid, os.stat(lock).st_mtime_ns // 1_000_000, None)
    except OSError:
        return pid, Presence.UNKNOWN
    return pid, Presence.UNKNOWN if is_same is None else Presence.ALIVE if is_same else Presence.KILLED


def locks_of_open_sessions(folder: str) -> list[str]:
    sessions = filter(_SESSION_ID.fullmatch, _open_sessions(folder))
    return [lock for session in sessions for lock in _locks_in(os.path.join(folder, SESSIONS, session))]


def read_lock(lock: str) -> LiveSession | None:
    sessions, session = os.path.split(os.path.dirname(lock))
    if (state := _open_sessions(os.path.dirname(sessions)).get(session)) is None:
        return None
    pid, presence = _holder(lock)
    opened_at = round((epoch_seconds(state.opened_at) or 0) * SECOND)
    opened_at *= EARLIEST <= opened_at <= LATEST
    return LiveSession(session, presence, pid, opened_at, state.working, None, opened_at)  # its log shows any prompt


def presence(folder: str, log: str) -> Presence:
    """With no lock, only a shutdown at the log's end is certain, as early releases keep none."""
    is_own = log.startswith(os.path.join(folder, SESSIONS, ""))  # a synced copy names another machine's pid
    holders = {_holder(lock)[1] for lock in _locks_in(os.path.dirname(log))}
    if holders:
        by_priority = (each for each in PRESENCE_PRIORITY if each in holders)
        return next(by_priority) if is_own else Presence.UNKNOWN
    with suppress(OSError):
        if b'"session.shutdown"' in read_tail(log).rstrip().rpartition(b"\n")[2][:100]:
            return Presence.EXITED
    return Presence.UNKNOWN
