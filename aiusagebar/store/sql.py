"""The few SQL helpers that all of the store's modules share."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

import msgspec

from aiusagebar.system.suspend import not_suspended

T = TypeVar("T")
Db = sqlite3.Connection
# Tests a column against one parameter made by `as_list`, however long the list is.
IN_LIST = "IN (SELECT value FROM json_each(?))"


class DamageError(sqlite3.DatabaseError):
    """The store holds something that we cannot have written."""

    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


class StaleCacheError(Exception):
    """A derived value cannot be read, and has to be worked out again."""


def as_list(values: Iterable[object]) -> str:
    return msgspec.json.encode(list(values)).decode()


def decode_or_none(text: str, kind: type[T]) -> T | None:
    """Parses stored JSON, or returns None if it is damaged. It is for values too minor to rescue the store for."""
    try:
        return msgspec.json.decode(text, type=kind)
    except (ValueError, TypeError):
        return None


def error_code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def is_damage(error: sqlite3.Error) -> bool:
    broken_text = str(error).startswith("Could not decode to UTF-8")
    return broken_text or error_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@contextmanager
def closed_on_error(db: Db) -> Iterator[Db]:
    """Closes a new connection if preparing it fails. Otherwise it stays open."""
    try:
        yield db
    except BaseException:
        db.close()
        raise


@contextmanager
def transaction(db: Db, begin: str = "BEGIN IMMEDIATE") -> Iterator[Db]:
    """Runs the block in a transaction, or as part of the one that is open."""
    if db.in_transaction:
        yield db
        return
    with nullcontext() if begin == "BEGIN" else not_suspended():
        db.execute(begin)
        try:
            yield db
            db.commit()
        finally:
            db.rollback()


def run_script(db: Db, script: str) -> None:
    """Runs statements that each end a line with a semicolon. Unlike `executescript`, it commits nothing."""
    for statement in script.split(";\n"):
        db.execute(statement)


def columns_of(db: Db, table: str) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]


def get_meta(db: Db, key: str) -> Any:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def set_meta(db: Db, key: str, value: object) -> None:
    db.execute("REPLACE INTO meta (key, value) VALUES (?, ?)", (key, value))
