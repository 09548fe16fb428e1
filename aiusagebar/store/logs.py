"""How far each log has been read, and what could not be read in it."""

import os
from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct
from msgspec.structs import astuple

from aiusagebar.model.logs import Log, LogState, LogUpdate
from aiusagebar.store.sql import IN_LIST, Db, as_list

_STATE = ", ".join(LogState.__struct_fields__)
_COLUMNS = Log.__struct_fields__ + LogState.__struct_fields__
_SAVE = f"REPLACE INTO logs ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))})"
_HAS_FAULTS = "(unreadable > 0 OR problem != '')"

# A digest of a directory's listing, and the sum of the stamps in that listing. It saves a scan computing each stamp.
Tally = tuple[int, int]


class Fault(Struct, frozen=True):
    source: int
    path: str
    unreadable: int
    problem: str


def directory_sums(db: Db) -> dict[int, int]:
    """Returns the sum of each directory's stamps. If a sum is unchanged, so are the directory's logs."""
    return dict(db.execute("SELECT directory, sum(stamp) FROM logs GROUP BY directory"))


def directory_sum(db: Db, directory: int) -> int | None:
    total: int | None = db.execute("SELECT sum(stamp) FROM logs WHERE directory = ?", (directory,)).fetchone()[0]
    return total


def tallies(db: Db) -> dict[int, Tally]:
    """Returns each directory's latest tally."""
    rows = db.execute("SELECT directory, digest, stamps FROM tallies")
    return {directory: (digest, stamps) for directory, digest, stamps in rows}


def save_tallies(db: Db, by_directory: Mapping[int, Tally]) -> None:
    rows = [(directory, *tally) for directory, tally in by_directory.items()]
    db.executemany("REPLACE INTO tallies (directory, digest, stamps) VALUES (?, ?, ?)", rows)


def in_directory(db: Db, directory: int) -> dict[bytes, tuple[int, int]]:
    """Returns each log's number and stamp, by its path."""
    rows = db.execute("SELECT path, number, stamp FROM logs WHERE directory = ?", (directory,))
    return {path: (number, stamp) for path, number, stamp in rows}


def in_directories(db: Db, directories: Iterable[int], sources: Collection[int]) -> list[int]:
    query = f"SELECT number FROM logs INDEXED BY logs_by_directory WHERE directory {IN_LIST} AND source {IN_LIST}"
    return [number for (number,) in db.execute(query, (as_list(directories), as_list(sources)))]


def next_number(db: Db) -> int:
    return int(db.execute("SELECT coalesce(max(number), 0) + 1 FROM logs").fetchone()[0])


def prepare_for_bulk(db: Db) -> None:
    """Tunes SQLite for many inserts. Call keys are random, so their index needs a large cache and few checkpoints."""
    db.execute("PRAGMA cache_size = -16000")
    db.execute("PRAGMA wal_autocheckpoint = 16000")


def state_of(db: Db, log: int) -> LogState:
    return LogState(*db.execute(f"SELECT {_STATE} FROM logs WHERE number = ?", (log,)).fetchone())


def save(db: Db, updates: Iterable[LogUpdate]) -> None:
    db.executemany(_SAVE, [astuple(update.log) + astuple(update.state) for update in updates])


def forget(db: Db, gone: Collection[int]) -> None:
    numbers = (as_list(gone),)
    db.execute(f"DELETE FROM logs WHERE number {IN_LIST}", numbers)
    db.execute(f"UPDATE threads SET log = NULL WHERE log {IN_LIST}", numbers)
    db.execute("DELETE FROM tallies WHERE directory NOT IN (SELECT directory FROM logs)")


def how_many(db: Db) -> int:
    return int(db.execute("SELECT count(*) FROM logs").fetchone()[0])


def newest_change(db: Db) -> int:
    return int(db.execute("SELECT coalesce(max(modified_at), 0) FROM logs").fetchone()[0])


def read_again(db: Db) -> None:
    """Makes the next scan read every log from its start."""
    db.execute("UPDATE logs SET stamp = 0, offset = 0")


def path_of_thread(db: Db, thread: int) -> str | None:
    query = "SELECT path FROM threads JOIN logs ON logs.number = log WHERE threads.number = ?"
    row = db.execute(query, (thread,)).fetchone()
    return os.fsdecode(row[0]) if row else None


def faults(db: Db, sources: Collection[int]) -> list[Fault]:
    rows = db.execute(f"SELECT source, path, unreadable, problem FROM logs WHERE {_HAS_FAULTS}")
    return [Fault(source, os.fsdecode(path), *rest) for source, path, *rest in rows if source in sources]


def recent_parse_failures(db: Db, source: int) -> tuple[int, int]:
    """Returns two counts of unreadable lines, which can show that a log format has changed.

    The first is for the newest logs that have no usage at all. The second is for the lines after the last call of the
    newest log that has some.
    """
    in_empty_logs = 0
    newest = "SELECT records, unreadable_since_call FROM logs WHERE source = ? ORDER BY modified_at DESC LIMIT 50"
    for records, unreadable in db.execute(newest, (source,)).fetchall():
        if records:
            return in_empty_logs, unreadable
        in_empty_logs += unreadable
    return in_empty_logs, 0


def figures(db: Db, source: int) -> dict[str, int]:
    """Returns a source's counts for diagnostics."""
    logs = "SELECT count(*), total(offset), total(records), total(unreadable) FROM logs WHERE source = ?"
    kept = "SELECT total(calls), count(DISTINCT thread) FROM usage WHERE source = ?"
    values = db.execute(logs, (source,)).fetchone() + db.execute(kept, (source,)).fetchone()
    names = ("logs", "bytes", "records", "unreadable_lines", "calls", "threads")
    return dict(zip(names, map(int, values), strict=True))
