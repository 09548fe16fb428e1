"""Copies what can still be read from a damaged store, in that store's own format and by the columns' names."""

import os
import re
import shutil
import sqlite3
import struct
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from aiusagebar.store import migrations
from aiusagebar.store.sql import Db, columns_of
from aiusagebar.system.databases import sqlite_uri

_UNREADABLE = (sqlite3.Error, UnicodeDecodeError)
_HEADER, _PAGE = 100, 4096
_INTERIOR, _LEAF = 5, 13  # a page's first byte
_MOST_LEAVES = 100
_DEFINITION = re.compile(rb"table(\w+)\1.{1,4}CREATE TABLE \1 ", re.DOTALL)
_PAGE_COUNT = slice(28, 32)  # in the header; with zero there, SQLite goes by the file's size
_NUMBERED = ("number", "thread", "id", "account")  # keys that count up from 1
_LEAST_ROW_BYTES = 64


def salvage(damaged: str, new: Db, backups: Sequence[Path]) -> None:
    """Gives the empty store `new` the damaged one's format and history. A backup fills the gaps."""
    with _opened_or_repaired(damaged) as (old, version):
        migrations.create(new, version)
        for table in migrations.FORMATS[version].HISTORY_TABLES:
            is_whole = old is not None and _copy_table(old, new, table, os.path.getsize(damaged))
            for backup in () if is_whole else backups:
                with _opened(str(backup)) as copy:
                    if _format_of(copy) == version and _copy_table(copy, new, table, backup.stat().st_size):
                        break
    migrations.FORMATS[version].drop_unreadable(new)


@contextmanager
def _opened(path: str) -> Iterator[Db]:
    with closing(sqlite3.connect(sqlite_uri(Path(path), "mode=ro"), uri=True)) as old:
        old.text_factory = lambda text: text.decode(errors="replace")
        with suppress(*_UNREADABLE):
            old.execute("PRAGMA writable_schema = ON")  # reads on even if the file is shorter than its header says
        yield old


def _format_of(db: Db) -> int | None:
    """Returns a store's format, judging by its tables, since the version in its header may be damaged."""
    names = set()
    with suppress(*_UNREADABLE):
        for (name,) in db.execute("SELECT name FROM sqlite_master"):
            names.add(name)
    known = [version for version, module in migrations.FORMATS.items() if module.OWN_TABLE in names]
    return max(known, default=None)


@contextmanager
def _opened_or_repaired(damaged: str) -> Iterator[tuple[Db | None, int]]:
    """Yields the store and its format. If its first page is damaged, it yields a copy with that page repaired."""
    with _opened(damaged) as old:
        if version := _format_of(old):
            yield old, version
            return
    with TemporaryDirectory(dir=os.path.dirname(damaged)) as folder:
        copy = shutil.copyfile(damaged, os.path.join(folder, "copy"))
        for start in _replacement_starts(damaged):
            with open(copy, "r+b") as file:
                file.write(start)
            with _opened(copy) as old:
                if version := _format_of(old):
                    yield old, version
                    return
    yield None, migrations.VERSION


def _replacement_starts(damaged: str) -> Iterator[bytes]:
    """Yields repairs to try: a valid header, then a whole first page that points to the pages that define tables."""
    with closing(sqlite3.connect(":memory:")) as new:
        new.execute("CREATE TABLE any (value)")
        header = bytearray(new.serialize()[:_HEADER])
    header[_PAGE_COUNT] = bytes(4)
    yield bytes(header)
    with open(damaged, "rb") as file:
        pages = enumerate(iter(lambda: file.read(_PAGE), b""), 1)
        leaves = [number for number, page in pages if page[0] == _LEAF and _DEFINITION.search(page)][:_MOST_LEAVES]
    if leaves:
        # An interior page of SQLite's file format: a header, the cells' offsets, and a cell for each leaf but the last.
        cells = b"".join(struct.pack(">IB", leaf, 0) for leaf in leaves[:-1])
        start = _PAGE - len(cells)
        top = struct.pack(">BHHHBI", _INTERIOR, 0, len(leaves) - 1, start, 0, leaves[-1])
        offsets = b"".join(struct.pack(">H", offset) for offset in range(start, _PAGE, 5))
        yield bytes(header + top + offsets).ljust(start, b"\0") + cells


def _copy_table(old: Db, new: Db, table: str, file_size: int) -> bool:
    """Copies a table's readable rows, and returns whether that was all of them.

    A bad page stops a read, so it also reads backwards, by each index and from each key.
    """
    columns = columns_of(new, table)
    names = ", ".join(columns)
    insert = f"INSERT OR IGNORE INTO {table} ({names}) VALUES ({', '.join('?' * len(columns))})"

    def copy(clause: str, *parameters: int) -> bool:
        rows = _rows(old, f"SELECT {names} FROM {table} {clause}", parameters)
        for row in rows:
            if row is None:
                return False
            with suppress(sqlite3.IntegrityError):
                new.execute(insert, row)
        return True

    keys = [name for (name,) in new.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", (table,))]
    forwards, backwards = (", ".join(f"{key} {way}" for key in keys or ["rowid"]) for way in ("ASC", "DESC"))
    if copy(f"ORDER BY {forwards}"):
        return True
    numbered = bool(keys) and keys[0] in _NUMBERED
    reached = new.execute(f"SELECT max({keys[0]}) FROM {table}").fetchone()[0] if numbered else None
    copy(f"ORDER BY {backwards}")
    for (index,) in new.execute("SELECT name FROM pragma_index_list(?) WHERE origin = 'u'", (table,)).fetchall():
        indexed = [name for (name,) in new.execute("SELECT name FROM pragma_index_info(?)", (index,))]
        copy(f"ORDER BY {', '.join(indexed)}")  # a small table's index can hold all its columns
    if numbered:
        for number in range(reached if isinstance(reached, int) else 1, file_size // _LEAST_ROW_BYTES):
            if copy(f"WHERE {keys[0]} >= ? ORDER BY {forwards}", number):
                break
            copy(f"WHERE {keys[0]} = ? ORDER BY {backwards}", number)
    return False


def _rows(old: Db, query: str, parameters: Sequence[int]) -> Iterator[tuple[object, ...] | None]:
    """Yields a query's rows, and then None if an error cut it short."""
    try:
        yield from old.execute(query, parameters)
    except _UNREADABLE:
        yield None
