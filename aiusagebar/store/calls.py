"""Stores each call once, with its largest counts, under the thread that made it.

Forks and replays put one call in several threads' logs. Each of those threads then has a row in `claims`, and the
best claim decides which of them owns the call.
"""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
from msgspec.structs import astuple, replace

from aiusagebar.model.logs import ThreadUpdate
from aiusagebar.model.time import EARLIEST, SECOND
from aiusagebar.model.usage import ASIDE, COPY, STAND_IN, UNSURE_KEY, Call
from aiusagebar.store import nested_tools
from aiusagebar.store.sql import IN_LIST, Db, as_list


class Owner(NamedTuple):
    """The thread and source of a call, and the version of the reader that gave its counts."""

    thread: int
    source: int
    reader_version: int


_FIELDS = (*Owner._fields, *Call.__struct_fields__)
_ROW = f"INTO calls ({', '.join(_FIELDS)}) VALUES ({', '.join('?' * len(_FIELDS))})"
_CLAIM_ROW = """INTO claims (key, thread, source, reader_version, at, total, is_copy, position)
    VALUES (:key, :thread, :source, :reader_version, :at, :total, :is_copy, :position)"""
_MERGE_CLAIM = f"""INSERT {_CLAIM_ROW} ON CONFLICT (key, thread) DO UPDATE SET
    at = iif(is_copy = excluded.is_copy, min(at, excluded.at), iif(is_copy, excluded.at, at)),
    total = max(total, excluded.total), is_copy = is_copy & excluded.is_copy,
    position = max(position, excluded.position), reader_version = max(reader_version, excluded.reader_version)"""
# The best claim is, in this order: not a copy, the earliest, a main thread's, the largest, in the oldest log.
_BEST_CLAIM = """SELECT thread, claims.source, at, is_copy, position FROM claims JOIN threads ON number = thread
    WHERE key = ? ORDER BY is_copy, at, parent IS NOT NULL, total DESC, opened_at, id LIMIT 1"""
_DROP_STAND_INS = f"""DELETE FROM calls WHERE thread = ? AND flags & {STAND_IN} AND EXISTS (
    SELECT 1 FROM calls AS known WHERE known.thread = calls.thread AND NOT known.flags & {STAND_IN | ASIDE}
    AND known.at BETWEEN calls.at - {2 * SECOND} AND calls.at + {SECOND}) RETURNING at"""


class CallWriter:
    """Writes calls within one transaction.

    `changed` maps each modified thread to the time from which its sums must be rebuilt. `duplicates` has the thread,
    source and key of each record of a call that was stored already.
    """

    def __init__(self, db: Db) -> None:
        self._db = db
        self.changed: dict[int, int] = {}
        self.duplicates: list[tuple[int, int, int]] = []

    def note_change(self, thread: int, at: int) -> None:
        self.changed[thread] = min(at, self.changed.get(thread, at))

    def merge(self, owner: Owner, update: ThreadUpdate) -> None:
        calls = update.calls
        self.note_change(owner.thread, min([call.at for call in calls]))
        if update.aliases:
            for call in calls:
                self._merge_aliased(owner, call, update.aliases[call.key])
            return
        added = self._db.executemany(f"INSERT OR IGNORE {_ROW}", [owner + astuple(call) for call in calls]).rowcount
        if added < len(calls):  # some were known
            for call in calls:
                self._merge_known(owner, call)
        if update.may_have_stand_ins:
            for (at,) in self._db.execute(_DROP_STAND_INS, (owner.thread,)).fetchall():
                self.note_change(owner.thread, at)
        for thread, at in nested_tools.merge(self._db, owner.thread, update):
            self.note_change(thread, at)

    def merge_claimed(self, owner: Owner, call: Call, total: int) -> None:
        """Merges a call whose counts may come from another thread's log. This thread's log has only `total`."""
        self.note_change(owner.thread, call.at)
        if self._db.execute(f"INSERT OR IGNORE {_ROW}", owner + astuple(call)).rowcount:
            self._db.execute(_MERGE_CLAIM, _claim(owner, call, total))
        else:
            self._merge_known(owner, call, total)

    def reassign(self, key: int) -> None:
        """Gives a call to the best of its claims, after some were removed."""
        if (stored := self._find(key)) and (best := self._best_claim(key)):
            (holder, old), (thread, source, at, is_copy, position) = stored, best
            self.note_change(holder.thread, old.at)
            moved = replace(old, at=at, flags=old.flags & ~COPY | (COPY if is_copy else 0), position=position)
            self._replace(Owner(thread, source, holder.reader_version), moved)

    def drop_misread(self, owner: Owner, update: ThreadUpdate) -> None:
        """Deletes the calls that an older reader stored for the part of a log that has now been read again."""
        if not update.own_log or update.may_lack_calls:
            return
        # Format 1 has EARLIEST for a time that it could not use.
        misread = f"""thread = :thread AND source = :source AND reader_version < :reader_version
            AND (at BETWEEN :first AND :last OR at = {EARLIEST})"""
        values = owner._asdict() | {"first": update.opened_at, "last": update.last_at}
        self._db.execute(f"DELETE FROM claims WHERE {misread}", values)
        # Compactions and copies can come from other logs, which may be gone.
        drop = f"DELETE FROM calls WHERE {misread} AND NOT flags & {ASIDE | COPY} RETURNING at"
        if dropped := self._db.execute(drop, values).fetchall():
            self.note_change(owner.thread, min(dropped)[0])

    def drop_all(self, thread: int) -> None:
        self._db.execute("DELETE FROM claims WHERE thread = ?", (thread,))
        if self._db.execute("DELETE FROM calls WHERE thread = ?", (thread,)).rowcount:
            self.note_change(thread, 0)

    def replace_former(self, owner: Owner, update: ThreadUpdate) -> None:
        """Rekeys or deletes calls that an older reader stored under other keys, so that none counts twice."""
        successors: dict[int, list[Call]] = {key: [] for key in update.former_keys.values()}
        for call in update.calls:
            if (key := update.former_keys.get(call.key, call.key)) in successors:
                successors[key].append(call)
        for key, calls in successors.items():
            if (stored := self._find(key)) is None or stored[0].reader_version >= owner.reader_version:
                continue
            holder, old = stored
            successor = next((call for call in calls if call.at == old.at), None)
            if successor and len({call.key for call in calls}) == 1 and not self._find(successor.key):
                for table in ("calls", "claims"):  # this log may hold only a copy, so the call stays with its thread
                    self._db.execute(f"UPDATE OR REPLACE {table} SET key = ? WHERE key = ?", (successor.key, key))
            elif successor or any(call.total == old.total for call in calls):
                for table in ("calls", "claims"):
                    self._db.execute(f"DELETE FROM {table} WHERE key = ?", (key,))
            self.note_change(holder.thread, old.at)

    def _find(self, key: int) -> tuple[Owner, Call] | None:
        row = self._db.execute(f"SELECT {', '.join(_FIELDS)} FROM calls WHERE key = ?", (key,)).fetchone()
        return (Owner(*row[: len(Owner._fields)]), Call(*row[len(Owner._fields) :])) if row else None

    def _replace(self, owner: Owner, call: Call) -> None:
        self._db.execute(f"REPLACE {_ROW}", owner + astuple(call))
        self.note_change(owner.thread, call.at)

    def _merge_known(self, owner: Owner, call: Call, claimed_total: int | None = None) -> None:
        """Merges a record into the stored call with the same key, keeping the best counts and the best owner."""
        stored = self._find(call.key)
        if stored is None or stored == (owner, call):
            return
        holder, old = stored
        same_thread = holder.thread == owner.thread
        if not same_thread and _only_share_a_key(call, old):
            self._merge_under_new_key(owner, call)
            return
        self.duplicates.append((owner.thread, owner.source, call.key))
        is_newer = owner.reader_version > holder.reader_version
        corrects = is_newer and same_thread and not call.flags & COPY
        is_better = corrects or call.outranks(old) or (is_newer and call.total == old.total)
        if corrects or old.at == EARLIEST:
            self._db.execute(f"DELETE FROM claims WHERE key = ? AND at = {EARLIEST}", (call.key,))
            self.note_change(holder.thread, old.at)
            old = replace(old, at=call.at)
        flags = (call.flags | old.flags) & ~(COPY | ASIDE) | call.flags & old.flags & ASIDE
        find_claim = "SELECT 1 FROM claims WHERE key = ?"
        if same_thread and claimed_total is None and not self._db.execute(find_claim, (call.key,)).fetchone():
            winner, is_copy, position = holder, call.flags & old.flags & COPY, max(call.position, old.position)
            _, at = min((each.flags & COPY, each.at) for each in (call, old))
        else:
            winner, at, is_copy, position = self._resolve_claims(holder, old, _claim(owner, call, claimed_total))
            self.note_change(holder.thread, old.at)
        if winner.thread == owner.thread and is_better:
            winner = winner._replace(reader_version=max(holder.reader_version, owner.reader_version))
        original, copy = (call, old) if winner.thread != holder.thread or call.at < old.at else (old, call)
        merged = replace(
            call if is_better else old,
            at=at,
            flags=flags | (COPY if is_copy else 0),
            position=position,
            branch=original.branch or copy.branch,
            searches=max(call.searches, old.searches),
            used_tool=max(call.used_tool, old.used_tool),
        )
        if (winner, merged) != stored:
            self.note_change(holder.thread, old.at)
            self._replace(winner, merged)

    def _merge_under_new_key(self, owner: Owner, call: Call) -> None:
        """Stores a call whose key another call has. The new key is the same for its later records and its copies."""
        rekeyed = replace(call, key=call.key ^ call.all_input, flags=call.flags & ~UNSURE_KEY)
        if not self._db.execute(f"INSERT OR IGNORE {_ROW}", owner + astuple(rekeyed)).rowcount:
            self._merge_known(owner, rekeyed)

    def _resolve_claims(self, holder: Owner, old: Call, claim: dict[str, int]) -> tuple[Owner, int, int, int]:
        """Decides which of the threads that log a call made it. Returns it, with its time, copy mark and position."""
        self._db.execute(f"INSERT OR IGNORE {_CLAIM_ROW}", _claim(holder, old))
        self._db.execute(_MERGE_CLAIM, claim)
        thread, source, at, is_copy, position = self._best_claim(old.key)
        return Owner(thread, source, holder.reader_version), at, is_copy, position

    def _best_claim(self, key: int) -> tuple[int, ...]:
        """Returns the best claim on a call, or () if there is none, and marks the other claims as lost."""
        if best := self._db.execute(_BEST_CLAIM, (key,)).fetchone():
            self._db.execute("UPDATE claims SET lost = thread != ? WHERE key = ?", (best[0], key))
        return best or ()

    def _merge_aliased(self, owner: Owner, call: Call, aliases: list[int]) -> None:
        """Merges a call of a tool whose records share only some of their ids, and keep only some of their counts."""
        db = self._db
        keys = {row[0] for alias in aliases for row in db.execute("SELECT key FROM aliases WHERE alias = ?", (alias,))}
        known = [stored for key in sorted(keys) if (stored := self._find(key))]
        versions = [*known, (owner, call)]
        winner, first = min(versions, key=lambda version: (version[1].flags & COPY, version[1].at))
        calls = [each for holder, each in versions if holder.reader_version >= owner.reader_version]
        merged = replace(
            first,
            key=known[0][1].key if known else call.key,
            model=next((each.model for each in reversed(calls) if each.model != "unknown"), call.model),
            **{
                name: max(getattr(each, name) for each in calls)
                for name in ("input", "cache_write", "cache_read", "output")
            },
        )
        winner = winner._replace(reader_version=owner.reader_version)
        self.duplicates += [(holder.thread, holder.source, merged.key) for holder, _ in versions if known]
        if known != [(winner, merged)]:
            for holder, old in known:
                db.execute("DELETE FROM calls WHERE key = ?", (old.key,))
                for table in ("aliases", "copies"):
                    db.execute(f"UPDATE OR REPLACE {table} SET key = ? WHERE key = ?", (merged.key, old.key))
                self.note_change(holder.thread, old.at)
            self._replace(winner, merged)
        add = "INSERT OR IGNORE INTO aliases (alias, key) VALUES (?, ?)"
        db.executemany(add, [(alias, merged.key) for alias in aliases])


def _only_share_a_key(call: Call, other: Call) -> bool:
    """Tells whether these are different calls with one key. A true copy has the same input, or none."""
    inputs = {call.all_input, other.all_input}
    return bool(call.flags & UNSURE_KEY) and call.at != other.at and len(inputs) == 2 and 0 not in inputs


def _claim(owner: Owner, call: Call, total: int | None = None) -> dict[str, int]:
    is_copy, total = bool(call.flags & COPY), call.total if total is None else total
    return owner._asdict() | {
        "key": call.key, "at": call.at, "total": total, "is_copy": is_copy, "position": call.position,
    }  # fmt: skip


def newest_reader(db: Db, owner: Owner, first: int, last: int) -> int:
    """Returns the newest version of the reader that gave a thread's calls from one source, between two times."""
    query = "SELECT max(reader_version) FROM calls WHERE thread = ? AND source = ? AND at BETWEEN ? AND ?"
    return db.execute(query, (owner.thread, owner.source, first, last)).fetchone()[0] or 0


def providers_of(db: Db, threads: Mapping[int, int]) -> set[tuple[int, str]]:
    """Returns the sources and providers of these threads' calls, from each one's time on."""
    query = """SELECT DISTINCT source, provider FROM json_each(?) AS changed
        CROSS JOIN calls ON thread = CAST(changed.key AS INT) AND at >= changed.value"""
    return set(db.execute(query, (msgspec.json.encode(threads).decode(),)))


def kinds_of_calls(db: Db) -> list[tuple[int, str | None, str, str, str]]:
    """Returns each source, provider, model, speed and region that occur together."""
    return db.execute("SELECT DISTINCT source, provider, model, speed, region FROM calls").fetchall()


def fill_in_provider(db: Db, source: int, models: list[str], provider: str) -> None:
    """Gives a provider to the calls that were stored without one."""
    update = f"UPDATE calls SET provider = ? WHERE provider IS NULL AND source = ? AND model {IN_LIST}"
    db.execute(update, (provider, source, as_list(models)))
