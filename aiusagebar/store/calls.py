"""Keeps each call once, with its largest count, under the thread that made it."""

from collections.abc import Container

from msgspec.structs import replace

from aiusagebar.model.bundles import Bundle, bundled, unpacked
from aiusagebar.model.logs import ThreadNews
from aiusagebar.model.time import Period
from aiusagebar.model.usage import COPY, Call
from aiusagebar.store import bundles
from aiusagebar.store.bundles import Owner
from aiusagebar.store.database import Db

_CLAIM = """INSERT INTO claims (key, thread, account, at, total, is_copy, position) VALUES (?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (key, thread) DO UPDATE SET
    at = iif(is_copy = excluded.is_copy, min(at, excluded.at), iif(is_copy, excluded.at, at)),
    total = max(total, excluded.total), is_copy = is_copy & excluded.is_copy,
    position = max(position, excluded.position)"""
# The original is: not marked as a copy, the earliest, a main thread's, the fuller, in the log that began first.
_BEST_CLAIM = """SELECT thread, claims.account, at, is_copy, position FROM claims JOIN threads ON number = thread
    WHERE key = ? ORDER BY is_copy, at, parent IS NOT NULL, total DESC, opened_at, id LIMIT 1"""


class CallWriter:
    """For one transaction. `changed` has each thread whose calls did, with a time in the earliest slot."""

    def __init__(self, db: Db, new_threads: Container[int] = ()) -> None:
        self._db, self._new_threads = db, new_threads
        self._whole: dict[int, dict[int, list[Bundle]]] = {}  # threads all of whose calls are still at hand
        self.changed: dict[int, int] = {}

    def note_change(self, thread: int, at: int) -> None:
        self.changed[thread] = min(at, self.changed.get(thread, at))
        self._whole.pop(thread, None)

    def bundles_to_sum(self, thread: int) -> dict[int, list[Bundle]]:
        """By account, from the slot of its earliest change on."""
        if whole := self._whole.get(thread):
            return whole
        stored = bundles.from_slot_on(self._db, thread, self.changed[thread])
        return {account: bundled(calls) for account, calls in stored.items()}

    def merge(self, thread: int, account: int, edition: int, news: ThreadNews) -> None:
        owner = (thread, account, edition)
        had_none = thread in self._new_threads and thread not in self.changed
        self.note_change(thread, news.bundles[0].first_at)
        if news.aliases:
            for bundle in news.bundles:
                for call in unpacked(bundle.packed):
                    self._merge_aliased(owner, call, news.aliases[call.key])
        elif left_out := [call for bundle in news.bundles for call in bundles.add(self._db, owner, bundle)]:
            for call in left_out:
                self._merge_one(owner, call)
        elif had_none:
            self._whole[thread] = {account: news.bundles}

    def drop_misread(self, thread: int, account: int, edition: int, news: ThreadNews) -> None:
        """Forget what an older reader made of the stretch that has now been read again."""
        stretch = Period(news.opened_at, news.last_at + 1)
        if news.own_log and bundles.remove_older_editions(self._db, (thread, account, edition), stretch):
            self.note_change(thread, news.opened_at)

    def _merge_one(self, owner: Owner, call: Call) -> None:
        if (stored := bundles.find(self._db, call.key)) is None:
            bundles.put(self._db, owner, call)
        (thread, account, edition), old = stored or (owner, call)
        counts = call if call.total > old.total or (owner[2] > edition and thread == owner[0]) else old
        flags = (call.flags | old.flags) & ~COPY
        db, kept = self._db, (thread, account, max(edition, owner[2]) if thread == owner[0] else edition)
        if thread == owner[0] and not db.execute("SELECT 1 FROM claims WHERE key = ?", (call.key,)).fetchone():
            _, at = min((each.flags & COPY, each.at) for each in (call, old))
            flags, position = flags | (call.flags & old.flags & COPY), max(call.position, old.position)
        else:
            claim = "INSERT OR IGNORE INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, 0)"
            db.execute(claim, (old.key, thread, account, old.at, old.total, bool(old.flags & COPY), old.position))
            db.execute(_CLAIM, (call.key, *owner[:2], call.at, call.total, bool(call.flags & COPY), call.position))
            winner, winners_account, at, is_copy, position = db.execute(_BEST_CLAIM, (call.key,)).fetchone()
            db.execute("UPDATE claims SET lost = thread != ? WHERE key = ?", (winner, call.key))
            self.note_change(thread, old.at)
            kept = (winner, winners_account, max(edition, owner[2]) if winner == owner[0] else kept[2])
            flags |= COPY if is_copy else 0
        merged = replace(counts, at=at, flags=flags, position=position)
        if merged != old or kept != (thread, account, edition):
            bundles.put(db, kept, merged)
            self.note_change(thread, old.at)
            self.note_change(kept[0], at)

    def _merge_aliased(self, owner: Owner, call: Call, aliases: list[int]) -> None:
        """For a vendor whose records share only some of their ids, and keep only some of their counts."""
        db = self._db
        keys = {row[0] for alias in aliases for row in db.execute("SELECT key FROM aliases WHERE alias = ?", (alias,))}
        known = [stored for key in sorted(keys) if (stored := bundles.find(db, key))]
        versions = [*known, (owner, call)]
        kept, first = min(versions, key=lambda version: (version[1].flags & COPY, version[1].at))
        calls = [each for (_, _, edition), each in versions if edition >= owner[2]]
        merged = replace(
            first,
            key=known[0][1].key if known else call.key,
            model=next((each.model for each in reversed(calls) if each.model != "unknown"), call.model),
            **{
                name: max(getattr(each, name) for each in calls)
                for name in ("input", "cache_write", "cache_read", "output")
            },
        )
        kept = (*kept[:2], owner[2])
        if known != [(kept, merged)]:
            for (thread, _, _), old in known:
                bundles.remove(db, old.key)
                db.execute("UPDATE aliases SET key = ? WHERE key = ?", (merged.key, old.key))
                self.note_change(thread, old.at)
            self.note_change(kept[0], merged.at)
            bundles.put(db, kept, merged)
        db.executemany("INSERT OR IGNORE INTO aliases VALUES (?, ?)", [(alias, merged.key) for alias in aliases])
