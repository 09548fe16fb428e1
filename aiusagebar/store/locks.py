"""Locks that processes share. Each is an SQLite file, which is portable and is freed by a crash."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from aiusagebar.store.sql import error_code
from aiusagebar.system.files import create_private


@contextmanager
def lock(store: str, name: str, wait: bool = True) -> Iterator[bool]:
    """Takes the lock of this name beside a store, and yields whether this process now holds it."""
    path = os.path.join(os.path.dirname(store), "locks", name)
    create_private(path)
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as holder:
        while not (held := _take(holder)) and wait:
            time.sleep(0.05)  # not SQLite's own wait, which Ctrl-C cannot end
        yield held


def _take(holder: sqlite3.Connection) -> bool:
    try:
        holder.execute("PRAGMA journal_mode = OFF")
        holder.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error_code(error) != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True
