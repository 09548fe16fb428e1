"""How far each log has been read, and what could not be read in it."""

import os
from collections.abc import Collection, Iterable

from msgspec import Struct
from msgspec.structs import astuple

from aiusagebar.model.logs import Log, LogState, Piece
from aiusagebar.store.database import IN_LIST, Db, as_list

_STATE = ", ".join(LogState.__struct_fields__)
_SAVE = f"REPLACE INTO logs VALUES ({', '.join('?' * len(Log.__struct_fields__ + LogState.__struct_fields__))})"
_HAS_FAULTS = "(unreadable > 0 OR problem != '')"


class Fault(Struct, frozen=True):
    account: int
    path: str
    unreadable: int
    problem: str


def folder_sums(db: Db) -> dict[int, int]:
    """The sum of each folder's stamps: while it holds, none of the folder's logs has changed."""
    return dict(db.execute("SELECT folder, sum(stamp) FROM logs GROUP BY folder"))


def folder_sum(db: Db, folder: int) -> int | None:
    total: int | None = db.execute("SELECT sum(stamp) FROM logs WHERE folder = ?", (folder,)).fetchone()[0]
    return total


def in_folder(db: Db, folder: int) -> dict[bytes, tuple[int, int]]:
    """Each log's number and stamp, by its path."""
    rows = db.execute("SELECT path, number, stamp FROM logs WHERE folder = ?", (folder,))
    return {path: (number, stamp) for path, number, stamp in rows}


def in_folders(db: Db, folders: Iterable[int], accounts: Collection[int]) -> list[int]:
    query = f"SELECT number FROM logs INDEXED BY logs_by_folder WHERE folder {IN_LIST} AND account {IN_LIST}"
    return [number for (number,) in db.execute(query, (as_list(list(folders)), as_list(list(accounts))))]


def next_number(db: Db) -> int:
    return int(db.execute("SELECT coalesce(max(number), 0) + 1 FROM logs").fetchone()[0])


def prepare_for_bulk(db: Db) -> None:
    """Call keys fall all over their table: keep it in memory, and copy it back from the WAL less often."""
    db.execute("PRAGMA cache_size = -16000")
    db.execute("PRAGMA wal_autocheckpoint = 16000")


def state_of(db: Db, log: int) -> LogState:
    return LogState(*db.execute(f"SELECT {_STATE} FROM logs WHERE number = ?", (log,)).fetchone())


def save(db: Db, pieces: Iterable[Piece]) -> None:
    db.executemany(_SAVE, [astuple(piece.log) + astuple(piece.state) for piece in pieces])


def forget(db: Db, gone: Collection[int]) -> None:
    numbers = (as_list(list(gone)),)
    db.execute(f"DELETE FROM logs WHERE number {IN_LIST}", numbers)
    db.execute(f"UPDATE threads SET log = NULL WHERE log {IN_LIST}", numbers)


def how_many(db: Db) -> int:
    return int(db.execute("SELECT count(*) FROM logs").fetchone()[0])


def read_again(db: Db) -> None:
    db.execute("UPDATE logs SET stamp = 0, offset = 0")


def path_of_thread(db: Db, thread: int) -> str | None:
    query = "SELECT path FROM threads JOIN logs ON logs.number = log WHERE threads.number = ?"
    row = db.execute(query, (thread,)).fetchone()
    return os.fsdecode(row[0]) if row else None


def faults(db: Db, accounts: Collection[int]) -> list[Fault]:
    rows = db.execute(
        f"SELECT account, path, unreadable, problem FROM logs INDEXED BY logs_with_faults WHERE {_HAS_FAULTS}"
    )
    return [Fault(account, os.fsdecode(path), *rest) for account, path, *rest in rows if account in accounts]


def unreadable_of_late(db: Db, account: int) -> tuple[int, int]:
    """Going back from the newest log to one with usage: unreadable lines in the logs before it, and at its end."""
    in_empty_logs = 0
    newest = "SELECT records, unreadable_since_call FROM logs WHERE account = ? ORDER BY modified_at DESC LIMIT 50"
    for records, unreadable in db.execute(newest, (account,)).fetchall():
        if records:
            return in_empty_logs, unreadable
        in_empty_logs += unreadable
    return in_empty_logs, 0


def figures(db: Db, account: int) -> dict[str, int]:
    logs = "SELECT count(*), total(offset), total(records), total(unreadable) FROM logs WHERE account = ?"
    kept = "SELECT total(calls), count(DISTINCT thread) FROM usage WHERE account = ?"
    values = db.execute(logs, (account,)).fetchone() + db.execute(kept, (account,)).fetchone()
    names = ("logs", "bytes", "records", "unreadable_lines", "calls", "threads")
    return dict(zip(names, map(int, values), strict=True))
