"""The addresses at which SQLite opens a file."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import PurePath


def sqlite_uri(path: "PurePath", options: str) -> str:
    """Returns a file's address. SQLite refuses a host in it, so that of a Windows share or WSL goes into the path."""
    place = path.as_uri().removeprefix("file://")
    return f"file://{place if place.startswith('/') else f'//{place}'}?{options}"


def wal_of(path: str) -> str:
    """Returns where a database keeps its newest rows. For a link, that is beside the file itself."""
    return f"{os.path.realpath(path) if os.path.islink(path) else path}-wal"


def read_only_uri(path: str, is_in_use: bool | None = None) -> str:
    """Returns an address that leaves no -wal or -shm file behind: a database with no WAL is called immutable."""
    from pathlib import Path  # late: most commands only ask where a WAL is

    if is_in_use is None:
        is_in_use = os.path.exists(wal_of(path))
    return sqlite_uri(Path(path).absolute(), "mode=ro" if is_in_use else "immutable=1")


def error_code(error: Exception) -> int:
    """Returns SQLite's primary result code for an error, or 0 if it has none."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_busy(error: Exception) -> bool:
    """Tells whether an error was caused by another process's lock, so that a retry may succeed."""
    import sqlite3

    return error_code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)
