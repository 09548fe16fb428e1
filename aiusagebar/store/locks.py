"""Locks that processes share. Each is an empty SQLite file, which is portable and is freed by a crash.

Beside it, a note names the process that holds it, and that process touches the note whenever it makes progress.
"""

import math
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from aiusagebar.store.sql import error_code
from aiusagebar.system.files import create_private, read_small, stamp_of


def _path(store: str, name: str) -> str:
    return os.path.join(os.path.dirname(store), "locks", name)


def _note(store: str, name: str) -> str:
    return f"{_path(store, name)}.holder"


@contextmanager
def lock(store: str, name: str, wait: bool | float = True) -> Iterator[bool]:
    """Takes the lock of this name beside a store, and yields whether this process now holds it.

    `wait` can be a number of seconds: it then gives up once the holder has made no progress for that long.
    """
    path, note, patience = _path(store, name), _note(store, name), math.inf if wait is True else wait
    create_private(path)
    with suppress(OSError):
        if os.path.getsize(path):  # nothing is ever written to it, so this is garbage
            os.truncate(path, 0)
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as connection:
        seen, since = None, 0.0
        while not (held := _take(connection)):
            if (stamp := stamp_of(note)) != seen:
                seen, since = stamp, time.monotonic()
            if time.monotonic() - since >= patience:
                break
            time.sleep(0.05)  # not SQLite's own wait, which Ctrl-C cannot end
        if held and holder(store, name) == os.getpid():
            note_progress(store, name)
        elif held:
            with suppress(OSError):  # on a full disk the lock still works
                create_private(note)
                with open(note, "w", encoding="utf-8") as file:
                    file.write(str(os.getpid()))
        yield held


def _take(connection: sqlite3.Connection) -> bool:
    try:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error_code(error) != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True


def is_held(store: str, name: str) -> bool:
    """Tells whether any process holds the lock, and leaves no trace."""
    if not os.path.exists(path := _path(store, name)):
        return False
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as connection:
        return not _take(connection)


def holder(store: str, name: str) -> int | None:
    """Returns the id of the process that took the lock last."""
    try:
        return int(read_small(_note(store, name)))
    except (OSError, ValueError):
        return None


def seconds_since_progress(store: str, name: str) -> float:
    try:
        return abs(time.time() - os.path.getmtime(_note(store, name)))
    except OSError:
        return 0


def note_progress(store: str, name: str) -> None:
    with suppress(OSError):
        os.utime(_note(store, name))
