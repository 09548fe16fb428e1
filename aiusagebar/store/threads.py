"""Merges what logs say about threads, and reads families back."""

import os
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence

from aiusagebar.model.events import KIND_MASK
from aiusagebar.model.logs import GIVEN, ThreadNews
from aiusagebar.model.threads import StoredThread
from aiusagebar.store.database import DamageError, Db, as_list

_COLUMNS = """service, id, account, parent, parent_rank, parent_link, folder, title, title_rank, model, effort,
    interactive, maybe_warm_up, log, opened_at, asked_at, last_at, copied_until"""
_INSERT = f"INSERT OR IGNORE INTO threads ({_COLUMNS}) VALUES ({', '.join('?' * 18)})"
# Each rule gives the same result in whichever order the news arrives.
_MERGE = """UPDATE threads SET
    account = iif(?17 > last_at, ?3, account),
    parent = iif(?5 > parent_rank, ?4, parent), parent_rank = max(parent_rank, ?5),
    parent_link = coalesce(parent_link, ?6),
    folder = iif(?7 IS NOT NULL AND ?15 > 0 AND (opened_at = 0 OR ?15 < opened_at), ?7, coalesce(folder, ?7)),
    title = iif(?8 IS NOT NULL AND (?9 > title_rank OR ?9 = title_rank AND (?9 > 1 OR ?15 <= opened_at)), ?8, title),
    title_rank = max(title_rank, ?9),
    model = iif(?17 >= last_at, coalesce(?10, model), coalesce(model, ?10)),
    effort = iif(?17 >= last_at AND ?10 IS NOT NULL, ?11, effort),
    interactive = interactive | ?12, maybe_warm_up = maybe_warm_up | ?13,
    log = iif(?17 > last_at OR ?17 = last_at AND ?3 = account, coalesce(?14, log), coalesce(log, ?14)),
    opened_at = iif(opened_at = 0 OR ?15 = 0, opened_at + ?15, min(opened_at, ?15)),
    asked_at = max(asked_at, ?16), last_at = max(last_at, ?17), copied_until = max(copied_until, ?18)
    WHERE service = ?1 AND id = ?2 RETURNING number"""


def pack(events: Sequence[int]) -> bytes:
    packed = array("q", events)
    if sys.byteorder == "big":
        packed.byteswap()
    return packed.tobytes()


def unpack(blob: bytes | None) -> "array[int]":
    try:
        events = array("q", blob or b"")
    except (ValueError, TypeError):
        raise DamageError from None
    if sys.byteorder == "big":
        events.byteswap()
    return events


class ThreadWriter:
    """For one transaction. `touched` is the threads whose sessions need working out again."""

    def __init__(self, db: Db) -> None:
        self._db = db
        self._numbers: dict[tuple[str, str], int] = {}
        self.touched: set[int] = set()
        self.new: set[int] = set()

    def follow_move(self, service: str, account: int, thread: str) -> int | None:
        """If its log has left another account's folder for this one's, so does the thread. Returns its number then."""
        find = """SELECT threads.number, path FROM threads LEFT JOIN logs ON logs.number = log
            WHERE service = ? AND id = ? AND threads.account != ?"""
        number, path = self._db.execute(find, (service, thread, account)).fetchone() or (None, None)
        if number is None or (path and os.path.exists(path)):
            return None
        for table, column in (("threads", "number"), ("bundles", "thread"), ("claims", "thread")):
            self._db.execute(f"UPDATE {table} SET account = ? WHERE {column} = ?", (account, number))
        return int(number)

    def merge(self, service: str, account: int, news: ThreadNews, log: int) -> int:
        db = self._db
        parent = self._number(service, account, news.parent) if news.parent and news.parent != news.id else None
        row = (
            service, news.id, account, parent, news.parent_rank if parent else 0, news.parent_link, news.folder,
            news.title, news.title_rank, news.model, news.effort, int(news.interactive), int(news.maybe_warm_up),
            log if news.own_log else None, news.opened_at, news.asked_at, news.last_at, news.copied_until,
        )  # fmt: skip
        inserted = None if (service, news.id) in self._numbers else db.execute(_INSERT, row)
        is_new = inserted is not None and inserted.rowcount == 1
        number: int = inserted.lastrowid if inserted and is_new else db.execute(_MERGE, row).fetchone()[0]  # type: ignore[assignment]
        self._numbers[service, news.id] = number
        self.touched.add(number)
        if is_new:
            self.new.add(number)
        if news.events:
            self._merge_events(number, news.events, is_new)
        if news.offered_links or news.parent_link:
            self._link(number, news)
        return number

    def _number(self, service: str, account: int, thread: str) -> int:
        """A parent gets its row when it is first named, whether or not its own log ever turns up."""
        if (number := self._numbers.get((service, thread))) is None:
            find = "SELECT number FROM threads WHERE service = ? AND id = ?"
            make = "INSERT INTO threads (service, id, account) VALUES (?, ?, ?) RETURNING number"
            row = self._db.execute(find, (service, thread)).fetchone()
            number = self._numbers[service, thread] = (
                row or self._db.execute(make, (service, thread, account)).fetchone()
            )[0]
        return number

    def _merge_events(self, thread: int, events: list[int], is_new: bool) -> None:
        """New events replace those stored for their stretch of time, so reading a log twice changes nothing."""
        find = "SELECT events FROM timelines WHERE thread = ?"
        if not is_new and (row := self._db.execute(find, (thread,)).fetchone()):
            stored = unpack(row[0])
            first, last = bisect_left(stored, events[0] & ~KIND_MASK), bisect_right(stored, events[-1] | KIND_MASK)
            stored[first:last] = array("q", events)
            self._db.execute("UPDATE timelines SET events = ? WHERE thread = ?", (pack(stored), thread))
        else:
            self._db.execute("INSERT INTO timelines VALUES (?, ?)", (thread, pack(events)))

    def _link(self, thread: int, news: ThreadNews) -> None:
        self._db.executemany(
            "INSERT OR IGNORE INTO links VALUES (?, ?)", [(link, thread) for link in news.offered_links]
        )
        adopt = """UPDATE threads SET parent = links.thread, parent_rank = ? FROM links
            WHERE link = parent_link AND link = ? AND parent IS NULL RETURNING number"""
        for link in (*news.offered_links, news.parent_link):
            self.touched.update(number for (number,) in self._db.execute(adopt, (GIVEN, link)).fetchall())


def roots_of(db: Db, threads: Collection[int]) -> dict[int, int]:
    """Each thread's root. In a cycle of parents, that is the one whose log began first."""
    rows = db.execute(
        """WITH RECURSIVE line(number) AS (
                SELECT value FROM json_each(?) UNION SELECT parent FROM threads JOIN line USING (number))
            SELECT number, parent, opened_at, id FROM line JOIN threads USING (number)""",
        (as_list(list(threads)),),
    ).fetchall()
    known = {row[0]: row for row in rows}
    roots: dict[int, int] = {}
    for number in known:
        path: dict[int, None] = {}
        while number not in roots and number not in path and known[number][1] in known:
            path[number] = None
            number = known[number][1]
        if number in path:
            cycle = list(path)[list(path).index(number) :]
            root = min(cycle, key=lambda member: known[member][2:])
        else:
            root = roots.setdefault(number, number)
        roots.update(dict.fromkeys(path, root))
    return roots


def families(db: Db, roots: Collection[int]) -> dict[int, list[StoredThread]]:
    rows = db.execute(
        """WITH RECURSIVE family(root, member) AS (
               SELECT value, value FROM json_each(?)
               UNION ALL SELECT root, number FROM family JOIN threads ON parent = member WHERE number != root)
           SELECT root, events, number, parent, id, service, account, folder, title, model, effort, interactive,
               maybe_warm_up, opened_at, asked_at, last_at,
               max(copied_until, coalesce((SELECT max(position) FROM claims WHERE thread = member AND lost = 1), 0))
           FROM family CROSS JOIN threads ON number = member LEFT JOIN timelines ON timelines.thread = member""",
        (as_list(list(roots)),),
    )
    found: dict[int, list[StoredThread]] = {}
    for row in rows:
        found.setdefault(row[0], []).append(StoredThread(unpack(row[1]), *row[2:]))
    return found


def with_prefix(db: Db, prefix: str) -> list[tuple[int, str]]:
    find = "SELECT number, id FROM threads WHERE id >= ?1 AND id < ?1 || char(1114111) ORDER BY id LIMIT 200"
    return db.execute(find, (prefix,)).fetchall()


def shared_services(db: Db) -> set[str]:
    """Those that have had more than one account."""
    return {name for (name,) in db.execute("SELECT service FROM accounts GROUP BY service HAVING count(*) > 1")}
