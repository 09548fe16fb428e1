"""Merges what logs say about threads, and reads families: a root thread with all its descendants."""

import os
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from aiusagebar.model.events import KIND_MASK, TIME_SHIFT
from aiusagebar.model.logs import GIVEN, ThreadUpdate
from aiusagebar.model.threads import StoredThread
from aiusagebar.model.time import EARLIEST, MINUTE
from aiusagebar.store.sources import OWN
from aiusagebar.store.sql import DamageError, Db, as_list, transaction
from aiusagebar.store.thread_memory import by_thread

_FROM_UPDATE = (
    "id", "parent_link", "project", "remote", "title", "title_rank", "agent_type", "model", "effort", "interactive",
    "maybe_warm_up", "opened_at", "asked_at", "last_at", "copied_until",
)  # fmt: skip
_COLUMNS = ("tool", "source", "parent", "parent_rank", "log", *_FROM_UPDATE)
_INSERT = f"INSERT OR IGNORE INTO threads ({', '.join(_COLUMNS)}) VALUES (:{', :'.join(_COLUMNS)})"
# Each rule gives the same result in whichever order the updates arrive. Format 1 has EARLIEST for an unknown time.
_MERGE = f"""UPDATE threads SET
    source = iif(:last_at > last_at, :source, source),
    parent = iif(:parent_rank > parent_rank, :parent, parent), parent_rank = max(parent_rank, :parent_rank),
    parent_link = coalesce(parent_link, :parent_link),
    project = iif(:project IS NOT NULL AND :opened_at > 0 AND (opened_at <= {EARLIEST} OR :opened_at < opened_at),
        :project, coalesce(project, :project)),
    remote = coalesce(remote, :remote), agent_type = coalesce(agent_type, :agent_type),
    title = iif(:title IS NOT NULL AND (:title_rank > title_rank
        OR :title_rank = title_rank AND (:title_rank > 1 OR :opened_at <= opened_at OR opened_at <= {EARLIEST})),
        :title, title),
    title_rank = max(title_rank, :title_rank),
    model = iif(:last_at >= last_at, coalesce(:model, model), coalesce(model, :model)),
    effort = iif(:last_at >= last_at AND :model IS NOT NULL, :effort, effort),
    interactive = interactive | :interactive, maybe_warm_up = maybe_warm_up | :maybe_warm_up,
    log = iif(:last_at > last_at OR :last_at = last_at AND :source = source, coalesce(:log, log), coalesce(log, :log)),
    opened_at = iif(min(opened_at, :opened_at) <= {EARLIEST}, max(opened_at, :opened_at), min(opened_at, :opened_at)),
    asked_at = max(asked_at, :asked_at), last_at = max(last_at, :last_at),
    copied_until = max(copied_until, :copied_until)
    WHERE tool = :tool AND id = :id RETURNING number"""
# The possible parents for a link, the best last: the nearest in time, and then an original before its fork.
# A link offered well after the child began is meant for another child.
_BEST_OFFERS = f"""SELECT child.number, child.parent, links.thread
    FROM threads AS child JOIN links ON link = child.parent_link JOIN threads AS offering ON offering.number = thread
    WHERE child.parent_link = ? AND thread != child.number AND at <= child.opened_at + {MINUTE}
    ORDER BY abs(at - child.opened_at) DESC, offering.opened_at DESC, offering.id DESC"""
_FAMILY = """WITH RECURSIVE family(root, member) AS (
    SELECT value, value FROM json_each(?)
    UNION ALL SELECT root, number FROM family JOIN threads ON parent = member WHERE number != root)"""
_EVENT_BYTES = 8


def _pack(events: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(events)}q", *events)


def _unpack(packed: bytes | None) -> tuple[int, ...]:
    try:
        return struct.unpack(f"<{len(packed) // _EVENT_BYTES}q", packed) if packed else ()
    except (struct.error, TypeError):
        raise DamageError from None


class ThreadWriter:
    """Writes threads within one transaction. `touched` has those whose sessions must be worked out again."""

    def __init__(self, db: Db) -> None:
        self._db = db
        self._numbers: dict[tuple[str, str], int] = {}
        self.touched: set[int] = set()
        self.new: set[int] = set()

    def follow_move(self, tool: str, source: int, thread: str) -> int | None:
        """Moves a thread to this source if its log has left another one on this machine. Returns its number then."""
        find = f"""SELECT threads.number, path FROM threads LEFT JOIN logs ON logs.number = log
            WHERE tool = ? AND id = ? AND threads.source != ? AND threads.source {OWN}"""
        number, path = self._db.execute(find, (tool, thread, source)).fetchone() or (None, None)
        if number is None or (path and os.path.exists(path)):
            return None
        for table, column in (("threads", "number"), ("calls", "thread"), ("claims", "thread")):
            self._db.execute(f"UPDATE {table} SET source = ? WHERE {column} = ? AND source {OWN}", (source, number))
        return int(number)

    def merge(self, tool: str, source: int, update: ThreadUpdate, log: int) -> int:
        parent = self._number(tool, source, update.parent) if update.parent and update.parent != update.id else None
        row = {name: getattr(update, name) for name in _FROM_UPDATE} | {
            "tool": tool,
            "source": source,
            "parent": parent,
            "parent_rank": update.parent_rank if parent else 0,
            "log": log if update.own_log else None,
        }
        inserted = self._db.execute(_INSERT, row)
        if is_new := inserted.rowcount == 1:
            number = inserted.lastrowid or 0
            self.new.add(number)
        else:
            (number,) = self._db.execute(_MERGE, row).fetchone()
        self._numbers[tool, update.id] = number
        self.touched.add(number)
        if update.events:
            self._merge_events(number, update.events, is_new)
        if update.offered_links or update.parent_link:
            self._link(number, update)
        return number

    def clear(self, tool: str, thread: str) -> int | None:
        """Removes the title and events of a log that was mistaken for a thread. Returns its number if it was stored."""
        clear = "UPDATE threads SET title = NULL, log = NULL WHERE tool = ? AND id = ? RETURNING number"
        if (row := self._db.execute(clear, (tool, thread)).fetchone()) is None:
            return None
        self._db.execute("DELETE FROM timelines WHERE thread = ?", row)
        self.touched.add(row[0])
        return int(row[0])

    def _number(self, tool: str, source: int, thread: str) -> int:
        """Returns a thread's number. A parent gets its row when it is first named, even if its log never turns up."""
        if (number := self._numbers.get((tool, thread))) is None:
            find = "SELECT number FROM threads WHERE tool = ? AND id = ?"
            make = "INSERT INTO threads (tool, id, source) VALUES (?, ?, ?) RETURNING number"
            row = self._db.execute(find, (tool, thread)).fetchone()
            (number,) = row or self._db.execute(make, (tool, thread, source)).fetchone()
            self._numbers[tool, thread] = number
        return number

    def _merge_events(self, thread: int, events: list[int], is_new: bool) -> None:
        """Replaces the stored events in the new ones' time range, so that reading a log twice changes nothing."""
        find = "SELECT events FROM timelines WHERE thread = ?"
        if not is_new and (row := self._db.execute(find, (thread,)).fetchone()):
            stored = _unpack(row[0])
            first, last = bisect_left(stored, events[0] & ~KIND_MASK), bisect_right(stored, events[-1] | KIND_MASK)
            undated = bisect_left(stored, (EARLIEST + 1) << TIME_SHIFT)
            events = [*stored[undated:first], *events, *stored[last:]]
        self._db.execute("REPLACE INTO timelines (thread, events) VALUES (?, ?)", (thread, _pack(events)))

    def _link(self, thread: int, update: ThreadUpdate) -> None:
        offer = "INSERT OR IGNORE INTO links (link, thread, at) VALUES (?, ?, ?)"
        self._db.executemany(offer, [(link, thread, at) for link, at in update.offered_links])
        adopt = f"UPDATE threads SET parent = ?, parent_rank = {GIVEN} WHERE number = ?"
        for link in {update.parent_link, *(link for link, _ in update.offered_links)}:
            best = {child: parents for child, *parents in self._db.execute(_BEST_OFFERS, (link,))}  # the last stays
            for child, (before, parent) in best.items():
                if parent != before:
                    self._db.execute(adopt, (parent, child))
                    self.touched.update(filter(None, (child, before)))


def timeline(db: Db, thread: int) -> tuple[int, ...]:
    row = db.execute("SELECT events FROM timelines WHERE thread = ?", (thread,)).fetchone()
    return _unpack(row[0]) if row else ()


def roots_of(db: Db, threads: Collection[int]) -> dict[int, int]:
    """Returns each thread's root. In a cycle of parents, that is the one whose log began first."""
    rows = db.execute(
        """WITH RECURSIVE line(number) AS (
                SELECT value FROM json_each(?) UNION SELECT parent FROM threads JOIN line USING (number))
            SELECT number, parent, opened_at, id FROM line JOIN threads USING (number)""",
        (as_list(threads),),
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
    """Returns each root with all its descendants. The caller must not modify the threads."""
    with transaction(db, "BEGIN"):
        members = db.execute(f"{_FAMILY} SELECT root, member FROM family", (as_list(roots),)).fetchall()
        stored = by_thread(db, _with_machines, [member for _, member in members])
    found: dict[int, list[StoredThread]] = {}
    for root, member in members:
        if member in stored:
            thread, machine = stored[member]
            # A session's folder is looked up on its root's machine, so that of a child on another machine is ignored.
            is_elsewhere = root not in stored or machine != stored[root][1]
            found.setdefault(root, []).append(replace(thread, project=None) if is_elsewhere else thread)
    return found


def _with_machines(db: Db, threads: Collection[int]) -> dict[int, tuple[StoredThread, int | None]]:
    rows = db.execute(
        """SELECT (SELECT machine FROM sources WHERE sources.id = threads.source), events, number,
               threads.parent, threads.id, tool, source, project, title, agent_type, model, effort, interactive,
               maybe_warm_up, opened_at, asked_at, last_at,
               max(copied_until, coalesce((SELECT max(position) FROM claims WHERE thread = number AND lost = 1), 0))
           FROM json_each(?) CROSS JOIN threads ON number = value LEFT JOIN timelines ON thread = number""",
        (as_list(threads),),
    )
    return {row[2]: (StoredThread(_unpack(row[1]), *row[2:]), row[0]) for row in rows}


def tool_of(db: Db, thread: int) -> str:
    return str(db.execute("SELECT tool FROM threads WHERE number = ?", (thread,)).fetchone()[0])


def with_prefix(db: Db, prefix: str) -> list[tuple[int, str]]:
    find = "SELECT number, id FROM threads WHERE id >= :id AND id < :id || char(1114111) ORDER BY id LIMIT 200"
    return db.execute(find, {"id": prefix}).fetchall()
