"""Keeps each machine's version of a thread or call that several machines hold, as after logs were copied.

The tables `threads`, `timelines` and `calls` have the merged view. With `thread_versions` and `copies`, a machine's
part can be exported or forgotten by itself.
"""

from collections.abc import Collection

import msgspec

from aiusagebar.model.export import ThreadRecord
from aiusagebar.model.logs import ThreadUpdate
from aiusagebar.model.sources import THIS_MACHINE
from aiusagebar.store.calls import CallWriter
from aiusagebar.store.sql import DamageError, Db
from aiusagebar.store.threads import ThreadWriter, timeline

_AS_UPDATE = [name for name in ThreadRecord.__struct_fields__ if name in ThreadUpdate.__struct_fields__]
_THREAD_COLUMNS = [name for name in _AS_UPDATE if name not in ("id", "parent", "offered_links", "events")]
_BLANK = ThreadRecord("", "", "")
_CLEAR = f"""UPDATE threads SET source = coalesce(?, source), parent = NULL, {" = ?, ".join(_THREAD_COLUMNS)} = ?
    WHERE number = ?"""
_READ = f"""SELECT source, tool, id, (SELECT id FROM threads AS above WHERE number = threads.parent),
    {", ".join(_THREAD_COLUMNS)} FROM threads WHERE number = ?"""

Version = tuple[int, ThreadRecord]  # with the id of its source here


def as_update(record: ThreadRecord) -> ThreadUpdate:
    return ThreadUpdate(**{name: getattr(record, name) for name in _AS_UPDATE})


def stored_version(db: Db, thread: int) -> Version:
    """Returns a thread as its row has it, without its links and calls."""
    source, tool, id_, parent, *values = db.execute(_READ, (thread,)).fetchone()
    fields = dict(zip(_THREAD_COLUMNS, values, strict=True))
    record = ThreadRecord(tool, id_, "0" * 16, parent, events=list(timeline(db, thread)), **fields)
    record.interactive, record.maybe_warm_up = bool(record.interactive), bool(record.maybe_warm_up)
    return source, record


def versions(db: Db, thread: int) -> dict[int, Version]:
    """Returns each machine's version of a thread, if there are several."""
    rows = db.execute("SELECT machine, source, record FROM thread_versions WHERE thread = ?", (thread,))
    try:
        return {machine: (source, msgspec.json.decode(record, type=ThreadRecord)) for machine, source, record in rows}
    except (ValueError, TypeError):
        raise DamageError from None


class VersionMerger:
    """Confines one machine's updates to its own version of each thread. `finish` merges the versions again."""

    def __init__(self, db: Db, machine: int, threads: ThreadWriter, calls: CallWriter) -> None:
        self._db, self._machine, self._threads, self._calls = db, machine, threads, calls
        # This machine comes first, and the others in an order that does not depend on that of the imports.
        self._order = dict(db.execute("SELECT id, coalesce(identity, '') FROM machines"))
        self._has_others = len(self._order) > 1
        self._machine_of = dict(db.execute("SELECT id, machine FROM sources")) if self._has_others else {}
        self._others: dict[int, dict[int, Version]] = {}

    def set_others_aside(self, tool: str, thread: str, source: int) -> None:
        """Leaves only the updating machine's version in a thread's rows, until `finish`."""
        find = "SELECT number, source FROM threads WHERE tool = ? AND id = ?"
        row = self._db.execute(find, (tool, thread)).fetchone() if self._has_others else None
        if row is None or row[0] in self._others:
            return
        number, holder = row[0], self._machine_of.get(row[1], THIS_MACHINE)
        known = versions(self._db, number)
        if not known and holder == self._machine:
            return
        known = known or {holder: stored_version(self._db, number)}
        own = known.pop(self._machine, None)
        self._others[number] = known
        self._write(number, [own] if own else [], source)

    def finish(self) -> None:
        for number, others in self._others.items():
            self.combine(number, others | {self._machine: stored_version(self._db, number)})
        self._others.clear()
        for thread, source, key in dict.fromkeys(self._calls.duplicates) if self._has_others else ():
            self._note_holder(thread, source, key)

    def combine(self, thread: int, known: dict[int, Version]) -> None:
        """Rebuilds a thread's rows from these machines' versions. It belongs to the one with the latest activity."""
        known = {machine: each for machine, each in known.items() if not each[1].is_blank} or known
        order = sorted(known, key=lambda machine: (known[machine][1].last_at, self._order.get(machine, "")))
        self._write(thread, [known[machine] for machine in order], known[order[0]][0])
        if own := known.get(THIS_MACHINE):  # this machine reads the folder from disk, so never take it from an import
            keep = "UPDATE threads SET project = ? WHERE number = ? AND source = ?"
            self._db.execute(keep, (own[1].project, thread, own[0]))
        self._db.execute("DELETE FROM thread_versions WHERE thread = ?", (thread,))
        self._db.executemany(
            "INSERT INTO thread_versions (thread, machine, source, record) VALUES (?, ?, ?, ?)",
            [(thread, each, known[each][0], msgspec.json.encode(known[each][1])) for each in order if len(order) > 1],
        )

    def clear(self, thread: int) -> None:
        """Leaves nothing of a thread but its id and source."""
        self._write(thread, [], None)

    def _write(self, thread: int, in_order: Collection[Version], source: int | None) -> None:
        (parent,) = self._db.execute("SELECT parent FROM threads WHERE number = ?", (thread,)).fetchone()
        self._threads.touched.update(filter(None, (thread, parent)))
        self._db.execute(_CLEAR, (source, *(getattr(_BLANK, name) for name in _THREAD_COLUMNS), thread))
        self._db.execute("DELETE FROM timelines WHERE thread = ?", (thread,))
        for its_source, record in in_order:
            self._threads.merge(record.tool, its_source, as_update(record), 0)

    def _note_holder(self, thread: int, source: int, key: int) -> None:
        """Gives a thread's record of a call to the first of the machines that hold it, and lists the others."""
        db, machine_of = self._db, self._machine_of
        find = """SELECT source, at FROM claims WHERE key = ?1 AND thread = ?2
            UNION ALL SELECT source, at FROM calls WHERE key = ?1 AND +thread = ?2"""
        if held := db.execute(find, (key, thread)).fetchone():
            holder, at = held
            rank, holder_rank = (self._order.get(machine_of.get(each, THIS_MACHINE), "") for each in (source, holder))
            if rank == holder_rank:
                return
            if rank < holder_rank:
                for table in ("calls", "claims"):
                    db.execute(f"UPDATE {table} SET source = ? WHERE key = ? AND +thread = ?", (source, key, thread))
                self._calls.note_change(thread, at)
                source = holder
        db.execute("INSERT OR IGNORE INTO copies (thread, key, source) VALUES (?, ?, ?)", (thread, key, source))
