"""Remembers what has changed since each export. Nothing is kept before the first one.

A cursor names a mark: a revision and a random token. A store that has been erased, rescued or put back from a copy
lacks the mark, so all of it is sent again.
"""

import os
from collections.abc import Iterable, Mapping

from aiusagebar.model.time import HOUR
from aiusagebar.store.sql import Db

_MARKS_KEPT = 20_000


def _last_mark(db: Db) -> tuple[int, str] | None:
    mark: tuple[int, str] | None = db.execute("SELECT revision, token FROM marks ORDER BY 1 DESC LIMIT 1").fetchone()
    return mark


def note_changes(db: Db, threads: Iterable[tuple[int, int]]) -> None:
    """Notes that these threads have changed, each from a time on."""
    if mark := _last_mark(db):
        earliest = dict(sorted(threads, reverse=True))
        rows = [(thread, since - since % HOUR) for thread, since in earliest.items()]
        db.executemany("DELETE FROM thread_changes WHERE thread = ? AND since >= ?", rows)
        db.executemany(f"INSERT INTO thread_changes (thread, since, revision) VALUES (?, ?, {mark[0] + 1:d})", rows)


def set_mark(db: Db, digests: Mapping[str, int], now: int) -> tuple[int, str]:
    """Returns the mark for the store as it is now, given a digest of each part of it other than the threads."""
    mark, known = _last_mark(db), dict(db.execute("SELECT part, digest FROM part_changes"))
    changed = [(part, digest) for part, digest in digests.items() if known.get(part) != digest]
    if mark and not changed and not changed_threads(db, mark[0]):
        return mark
    mark = max(now, mark[0] + 1 if mark else 0), os.urandom(4).hex()
    db.executemany(f"REPLACE INTO part_changes (part, digest, revision) VALUES (?, ?, {mark[0]:d})", changed)
    db.execute("INSERT INTO marks (revision, token) VALUES (?, ?)", mark)
    oldest = f"SELECT revision FROM marks ORDER BY 1 DESC LIMIT 1 OFFSET {_MARKS_KEPT}"
    db.execute(f"DELETE FROM marks WHERE revision <= ({oldest})")
    return mark


def has_mark(db: Db, revision: int, token: str | None = None) -> bool:
    query = "SELECT 1 FROM marks WHERE revision = ? AND token = coalesce(?, token)"
    return db.execute(query, (revision, token)).fetchone() is not None


def changed_threads(db: Db, revision: int) -> dict[int, int]:
    """Maps each thread that has changed after a revision to the earliest time that the changes affect."""
    query = """SELECT thread, min(since) FROM thread_changes INDEXED BY thread_changes_by_revision
        WHERE revision > ? GROUP BY thread"""
    return dict(db.execute(query, (revision,)))


def changed_parts(db: Db, revision: int) -> set[str]:
    return {part for (part,) in db.execute("SELECT part FROM part_changes WHERE revision > ?", (revision,))}
