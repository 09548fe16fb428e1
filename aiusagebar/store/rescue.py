"""Copies what can still be read from a damaged store into a new one."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from aiusagebar.model.bundles import bundled
from aiusagebar.model.logs import Log, LogState, Piece
from aiusagebar.model.usage import COPY
from aiusagebar.store import bundles, logs
from aiusagebar.store.database import DamageError
from aiusagebar.store.schema import HISTORY_TABLES, MIGRATIONS
from aiusagebar.system.files import is_full

_BY_THREAD = ("claims", "timelines")
_NAMING_THREADS = ("SELECT thread FROM timelines", "SELECT DISTINCT thread FROM bundles")
_NAMING_BUNDLES = ("SELECT bundle FROM call_keys", "SELECT number FROM bundles INDEXED BY bundles_by_thread")
# What the user has reset or cleared. The rest of `meta` is found again.
_CHOICES = "SELECT key, value FROM meta WHERE (key = 'cleared_at' OR key LIKE 'peak %') AND typeof(value) = 'integer'"
# Only where the logs are, so that a copy in another account is not taken for a move. All are read again.
_LOGS = """SELECT number, folder, path, account FROM logs
    WHERE typeof(folder) = 'integer' AND typeof(path) = 'blob' AND typeof(account) = 'integer' AND number < 1 << 32"""
_HEADER = 100
_PAGE_COUNT = slice(28, 32)  # in the header; with zero there, SQLite goes by the file's size


def rescue(damaged: str, db: sqlite3.Connection) -> None:
    if not _copy_history(damaged, db):
        try:
            _copy_with_a_sound_start(damaged, db)
        except OSError as error:
            if is_full(error):  # which can be mended, unlike a file that cannot be read
                raise
    _tie_loose_ends(db)


def _copy_with_a_sound_start(damaged: str, db: sqlite3.Connection) -> None:
    with TemporaryDirectory(dir=os.path.dirname(damaged)) as folder:
        copy = shutil.copyfile(damaged, os.path.join(folder, "copy"))
        for start in _sound_starts():
            with open(copy, "r+b") as file:
                file.write(start)
            if _copy_history(copy, db):
                break


def _sound_starts() -> tuple[bytes, bytes]:
    """A new store's header and first page. Without them nothing can be read, and they are much the same in all."""
    with closing(sqlite3.connect(":memory:")) as new:
        new.executescript("".join(MIGRATIONS))
        page = bytearray(new.serialize()[: new.execute("PRAGMA page_size").fetchone()[0]])
    page[_PAGE_COUNT] = bytes(4)
    return bytes(page[:_HEADER]), bytes(page)


def _copy_history(source: str, db: sqlite3.Connection) -> bool:
    """Whether it has any table that can be found."""
    with closing(sqlite3.connect(f"{Path(source).as_uri()}?mode=ro", uri=True)) as old:
        old.text_factory = lambda text: text.decode(errors="replace")
        with suppress(sqlite3.Error, UnicodeDecodeError):
            old.execute("PRAGMA writable_schema = ON")  # reads on even if the file is shorter than its header says
        if not list(_readable(old, "SELECT name FROM sqlite_master")):
            return False
        db.executemany("INSERT OR IGNORE INTO meta VALUES (?, ?)", _readable(old, _CHOICES))
        logs.save(db, (Piece(Log(*row), LogState()) for row in _readable(old, _LOGS)))
        for table in (name for name in HISTORY_TABLES if name != "call_keys"):
            columns = db.execute(f"PRAGMA table_info({table})").fetchall()
            key = min((column for column in columns if column[5]), key=lambda column: column[5], default=None)
            first = key[1] if key else "rowid"
            insert = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(columns))})"
            # From both ends, and for the large tables bit by bit: a bad page stops a read, not the rescue.
            queries = [f"ORDER BY {first}", f"ORDER BY {first} DESC"]
            if table in _BY_THREAD:
                queries += [f"WHERE thread = {number}" for (number,) in db.execute("SELECT number FROM threads")]
            elif table == "accounts":
                queries.append("ORDER BY service, folder")  # from its index, which holds every column
            elif table == "bundles":
                queries += [f"WHERE number = {number}" for number in _numbers(old, _NAMING_BUNDLES)]
            elif table == "threads":
                queries += [f"WHERE number = {number}" for number in _numbers(old, _NAMING_THREADS)]
            for query in queries:
                for row in _readable(old, f"SELECT * FROM {table} {query}"):
                    with suppress(sqlite3.IntegrityError, sqlite3.ProgrammingError):
                        db.execute(insert, row)
    return True


def _numbers(old: sqlite3.Connection, queries: tuple[str, ...]) -> set[int]:
    return {number for query in queries for (number,) in _readable(old, query) if isinstance(number, int)}


def _tie_loose_ends(db: sqlite3.Connection) -> None:
    lost = "NOT IN (SELECT number FROM threads)"
    # The time of a lost thread goes with it: if its log still exists, it would count twice.
    for table in ("timelines", "claims", "links"):
        db.execute(f"DELETE FROM {table} WHERE thread {lost}")
    db.execute("DELETE FROM timelines WHERE typeof(events) != 'blob' OR length(events) % 8")
    db.execute(f"UPDATE threads SET parent = NULL, parent_rank = 0 WHERE parent {lost}")
    db.execute("DELETE FROM logs WHERE account NOT IN (SELECT id FROM accounts)")
    db.execute("UPDATE threads SET log = NULL WHERE log NOT IN (SELECT number FROM logs)")
    # Or its id would go to the next new account, of whichever service.
    db.execute(
        """INSERT OR IGNORE INTO accounts
           SELECT DISTINCT account, service, CAST('lost-' || account AS BLOB) FROM threads"""
    )
    _bundle_anew(db)
    db.execute(
        f"""INSERT INTO threads (number, service, id, account)
            SELECT thread, coalesce(service, ''), 'lost-' || thread, account
            FROM bundles LEFT JOIN accounts ON accounts.id = account WHERE thread {lost} GROUP BY thread"""
    )


def _bundle_anew(db: sqlite3.Connection) -> None:
    """Leaves out what cannot be unpacked, and gives every call its key again."""
    take = """DELETE FROM bundles WHERE number = ?
        RETURNING calls, thread IN (SELECT number FROM threads), thread, account, edition"""
    for number in db.execute("SELECT number FROM bundles ORDER BY number").fetchall():
        packed, has_thread, *owner = db.execute(take, number).fetchone()
        with suppress(DamageError):
            calls = bundles.calls_of(packed)
            for call in () if has_thread else calls:  # as copies, so that a log that still exists takes them back
                call.flags, call.position = call.flags | COPY, 0
            for bundle in bundled(calls):
                for call in bundles.add(db, tuple(owner), bundle):
                    bundles.put(db, tuple(owner), call)


def _readable(old: sqlite3.Connection, query: str) -> Iterator[Any]:
    with suppress(sqlite3.Error, UnicodeDecodeError):
        yield from old.execute(query)
