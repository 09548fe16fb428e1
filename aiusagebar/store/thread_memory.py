"""Remembers what was read about each thread until its rows change, so a new line costs little in a large session.

Temporary triggers give a thread a new random stamp whenever this connection changes its rows. The stamps are in a
temporary table, so they roll back with those rows. A write by any other process makes everything be read again.
"""

import sqlite3
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from aiusagebar.store.sql import Db

T = TypeVar("T")
MANY_THREADS = 200  # fewer are quick to read
_MOST_THREADS = 20_000
_EVERY_THREAD = 0  # no thread has this number
# All that a remembered query may read: each table, with the column that names a row's thread.
_TABLES = {
    "threads": "number", "timelines": "thread", "claims": "thread", "calls": "thread", "usage": "thread",
    "payers": None, "sources": None,
}  # fmt: skip
_ROWS = {"INSERT": ("new",), "DELETE": ("old",), "UPDATE": ("old", "new")}


class RememberingDb(sqlite3.Connection):
    def start_remembering(self) -> None:
        """Call it once, outside any transaction."""
        self._answers: dict[object, dict[int, Any]] = {}
        self._stamps: set[tuple[int, int]] = set()
        self._data_version = None
        self.execute("PRAGMA recursive_triggers = ON")  # or a row that REPLACE removes would go unnoticed
        self.execute("CREATE TEMP TABLE thread_stamps (thread INTEGER PRIMARY KEY, stamp INT)")
        for table, column in _TABLES.items():
            for action, rows in _ROWS.items():
                stamps = ", ".join(f"({f'{row}.{column}' if column else _EVERY_THREAD}, random())" for row in rows)
                self.execute(
                    f"""CREATE TEMP TRIGGER {table}_{action} AFTER {action} ON main.{table} BEGIN
                        INSERT INTO thread_stamps VALUES {stamps} ON CONFLICT DO UPDATE SET stamp = excluded.stamp;
                    END"""
                )

    def answers_to(self, read: object) -> dict[int, Any]:
        """Returns a query's answers that still hold, by thread number. The caller adds to them."""
        (data_version,) = self.execute("PRAGMA data_version").fetchone()
        stamps = set(self.execute("SELECT thread, stamp FROM thread_stamps"))
        changed = {thread for thread, _ in stamps ^ self._stamps}
        for answers in self._answers.values():
            if data_version != self._data_version or _EVERY_THREAD in changed or len(answers) > _MOST_THREADS:
                answers.clear()
            for thread in changed:
                answers.pop(thread, None)
        self._stamps, self._data_version = stamps, data_version
        return self._answers.setdefault(read, {})


def by_thread(db: Db, read: Callable[[Db, Collection[int]], dict[int, T]], threads: Collection[int]) -> dict[int, T]:
    """Returns what `read` gives for these threads. The caller must not modify the values."""
    if len(threads) < MANY_THREADS or not isinstance(db, RememberingDb):
        return read(db, threads)
    answers = db.answers_to(read)
    missing = [thread for thread in threads if thread not in answers]
    answers |= dict.fromkeys(missing) | read(db, missing)
    return {thread: answer for thread in threads if (answer := answers[thread]) is not None}
