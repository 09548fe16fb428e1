"""Reads the row that Copilot CLI adds to session-store.db for each call, also for those that it later rewinds."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime

import msgspec
from msgspec import Struct

from aiusagebar.model.logs import GUESSED
from aiusagebar.model.time import SECOND
from aiusagebar.model.usage import ASIDE, COPY
from aiusagebar.system.databases import is_busy, read_only_uri
from aiusagebar.tools.copilot.calls import make_call, provider_by_charge, shared_key
from aiusagebar.tools.copilot.records import Counts
from aiusagebar.tools.reader import UNKNOWN_MODEL, Count, FileReader, Name, title_from

_TABLE = "assistant_usage_events"
_LARGEST_VALUE = 1 << 20
_FAULTS = (sqlite3.Error, UnicodeDecodeError)  # SQLite quotes a damaged schema in its message


class _Row(Struct, gc=False):
    id: int
    session_id: Name
    agent_id: Name | None = None
    model: Name | None = None
    reasoning_effort: Name | None = None
    initiator: Name | None = None
    input_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    output_tokens: Count | None = None
    total_nano_aiu: float | None = None
    request_multiplier: float | None = None
    created_at: object = None

    def counts(self) -> Counts:
        return (
            self.input_tokens or 0,
            self.cache_write_tokens or 0,
            self.cache_read_tokens or 0,
            self.output_tokens or 0,
        )


class _Cursor(Struct, array_like=True):
    """The last row that was read. If it is no longer there as it was, the database is another one."""

    id: int = 0
    mark: str = ""


def _connect(path: str) -> closing[sqlite3.Connection]:
    database = sqlite3.connect(read_only_uri(path), uri=True, timeout=1)
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LARGEST_VALUE)
    database.text_factory = lambda text: text.decode(errors="replace")
    return closing(database)


def _instant(created_at: object) -> int:
    """Returns 0 for what is no time. SQLite's own default has no zone, and is in UTC."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(str(created_at))
        return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * SECOND)
    return 0


def times_of_rows(path: str, session: str) -> list[int]:
    """Returns the time of each of a session's rows, or none if the database cannot be read."""
    if os.path.isfile(path):
        with suppress(*_FAULTS), _connect(path) as database:
            rows = database.execute(f"SELECT created_at FROM {_TABLE} WHERE session_id = ?", (session,))
            return [_instant(created_at) for (created_at,) in rows]
    return []


class DatabaseReader(FileReader):
    def __init__(self, saved_state: bytes, now: int) -> None:
        super().__init__(now)
        self._cursor = msgspec.msgpack.decode(saved_state, type=_Cursor) if saved_state else _Cursor()

    def saved_state(self) -> bytes:
        return msgspec.msgpack.encode(self._cursor) if self._cursor.id else b""

    def read(self, path: str, modified_at: int) -> None:
        try:
            with _connect(path) as database:
                database.execute("BEGIN")  # all queries see the same rows
                if columns := {column[1] for column in database.execute(f"PRAGMA table_info({_TABLE})")}:
                    self._read_rows(database, columns, modified_at)
        except _FAULTS as error:
            self.needs_retry = is_busy(error)
            if not self.needs_retry:  # once it is mended, it is read from the start
                self.unreadable, self._cursor = self.unreadable + 1, _Cursor()

    def _read_rows(self, database: sqlite3.Connection, columns: set[str], modified_at: int) -> None:
        mark = f"SELECT id, quote(session_id) || quote(created_at) FROM {_TABLE}"
        found = database.execute(f"{mark} WHERE id = ?", (self._cursor.id,)).fetchone()
        since = self._cursor.id if found and _Cursor(*found) == self._cursor else 0
        new_sessions = f"SELECT DISTINCT session_id FROM {_TABLE} NOT INDEXED WHERE id > ?"
        for (session,) in database.execute(new_sessions, (since,)).fetchall():
            seen: Counter[Counts] = Counter()
            for row in self._rows(database, columns, session, since):
                seen[counts := row.counts()] += 1
                if row.id > since and any(counts):
                    self._count(row, seen[counts], modified_at)
            if update := self.threads.get(session):
                self._describe(database, update.id)
        self._cursor = _Cursor(*database.execute(f"{mark} ORDER BY id DESC LIMIT 1").fetchone() or ())

    def _rows(self, database: sqlite3.Connection, columns: set[str], session: object, since: int) -> Iterator[_Row]:
        """Yields all of a session's rows, as a call's key depends on those before it."""
        names = [name for name in _Row.__struct_fields__ if name in columns]
        query = f"SELECT {', '.join(names)} FROM {_TABLE} WHERE session_id IS ? ORDER BY id"
        for values in database.execute(query, (session,)):
            try:
                yield msgspec.convert(dict(zip(names, values, strict=True)), _Row)
            except msgspec.ValidationError:
                self.unreadable += not isinstance(values[0], int) or values[0] > since

    def _count(self, row: _Row, occurrence: int, modified_at: int) -> None:
        at, flags = _instant(row.created_at), ASIDE if row.initiator == "compaction" else 0
        update = self.update_for(row.agent_id or row.session_id)
        if not self.valid_time(at):
            at, flags = update.last_at or modified_at, flags | COPY
        else:
            update.opened_at, update.last_at = update.opened_at or at, max(at, update.last_at)
        if row.agent_id:
            update.parent, update.parent_rank = row.session_id, GUESSED  # only its events can name a nearer one
        if not flags & ASIDE:
            update.model, update.effort = row.model, row.reasoning_effort
        key = shared_key(row.session_id, row.counts(), occurrence)
        provider = provider_by_charge(row.total_nano_aiu, row.request_multiplier)
        update.calls.append(make_call(key, at, row.model or UNKNOWN_MODEL, row.counts(), flags, provider, ""))
        update.may_have_stand_ins = True
        self.records += 1
        self.unreadable_at_last_call = self.unreadable

    def _describe(self, database: sqlite3.Connection, session: str) -> None:
        """Gives a session its folder and a title, for when its events are gone."""
        with suppress(sqlite3.OperationalError, msgspec.ValidationError):  # its calls count without these
            found = database.execute("SELECT cwd, substr(summary, 1, 1000) FROM sessions WHERE id = ?", (session,))
            folder, summary = msgspec.convert(found.fetchone(), tuple[Name | None, str | None])
            update = self.update_for(session)
            update.project = folder
            if title := title_from(summary or ""):
                update.title, update.title_rank = title, GUESSED
