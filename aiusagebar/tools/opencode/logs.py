"""Reads the sessions that have changed in OpenCode's database, or one session of its older store."""

import sqlite3
from bisect import bisect_left

import msgspec
from msgspec import Struct

from aiusagebar.model.logs import GUESSED
from aiusagebar.model.time import DAY, HOUR
from aiusagebar.system.databases import error_code, is_busy
from aiusagebar.tools.opencode import json_store
from aiusagebar.tools.opencode.database import ChangedError, Database, opened
from aiusagebar.tools.opencode.records import Session
from aiusagebar.tools.opencode.turns import Checkpoint, Turns
from aiusagebar.tools.reader import FileReader

MESSAGES_AT_ONCE = 10_000  # bounds a first scan's memory, and what a killed one has to read again
_REFUSED = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_PERM)
_WHOLE_DATABASE = ""  # in place of a session's id


class _State(Struct, array_like=True):
    overall_mark: int = 0
    marks: set[int] = set()  # of the sessions as they were read
    last_rows: dict[str, int] = {}
    due: set[str] = set()  # the sessions to read next whatever their marks: in mid-turn, a change may not show in those
    checkpoints: dict[str, Checkpoint] = {}  # of recent sessions
    latest_at: int = 0  # in any session; what is recent goes by this, as the database may be a copy from elsewhere
    unreadable: dict[str, int] = {}  # by session


class DatabaseReader(FileReader):
    def __init__(self, saved_state: bytes, now: int) -> None:
        super().__init__(now)
        self._saved = saved_state
        self._state = self._state_as_saved()

    def _state_as_saved(self) -> _State:
        return msgspec.msgpack.decode(self._saved, type=_State) if self._saved else _State()

    def saved_state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def read(self, path: str, modified_at: int) -> None:
        try:
            with opened(path) as database:
                self._read_changed(database)
        except (ChangedError, sqlite3.Error, UnicodeDecodeError) as error:
            if error_code(error) in _REFUSED:
                raise OSError from error
            self.take()
            self._state, self.records, self.unreadable, self.share_left = self._state_as_saved(), 0, 0, 0
            self.needs_retry = isinstance(error, ChangedError) or is_busy(error)
            self._count_unreadable(_WHOLE_DATABASE, 0 if self.needs_retry else 1)

    def _read_changed(self, database: Database) -> None:
        state, last_rows, overall_mark = self._state, database.last_rows(), database.overall_mark()
        if state.unreadable.pop(_WHOLE_DATABASE, 0):  # it has been mended
            self.unreadable = self.unreadable_at_last_call = -1
        state.due |= database.sessions_with_rows_after(state.last_rows)
        marks = database.session_marks() if overall_mark != state.overall_mark else {}
        changed = state.due | {session for session, mark in marks.items() if mark not in state.marks}
        state.marks = state.marks.intersection(marks.values()) if marks else state.marks
        state.last_rows, aliases, messages = last_rows, database.model_aliases(), 0
        for done, session in enumerate(sorted(changed)):  # ids sort newest first
            if messages >= MESSAGES_AT_ONCE:
                self.share_left = (len(changed) - done) / max(len(changed), len(marks))
                break
            messages += self._read_session(database, session, aliases)
            state.marks.add(marks.get(session, 0))
        else:
            state.overall_mark = overall_mark
        state.checkpoints = {session: each for session, each in state.checkpoints.items() if self._is_recent(each.at)}

    def _is_recent(self, at: int) -> bool:
        return min(self._state.latest_at, self.now) - at < DAY

    def _read_session(self, database: Database, name: str, aliases: dict[str, str]) -> int:
        """Returns how many messages it has read and is done with."""
        self._state.due.discard(name)
        before, count = self.unreadable, 0
        try:
            if session := database.session(name):
                count = self._read_messages(database, session, aliases)
        except sqlite3.DatabaseError as error:
            if error_code(error) != sqlite3.SQLITE_CORRUPT:
                raise
            self.unreadable += 1  # the other sessions may be whole
        found, self.unreadable = self.unreadable - before, before
        self._count_unreadable(name, found)
        return 0 if name in self._state.due else count

    def _read_messages(self, database: Database, session: Session, aliases: dict[str, str]) -> int:
        state, listed = self._state, database.message_list(session.id)
        start = state.checkpoints.get(session.id, Checkpoint())
        if (skipped := bisect_left(listed, (start.at,))) > start.earlier:  # the clock has stepped back
            start, skipped = Checkpoint(), 0
        turns = Turns(self, session, aliases, start)
        for row in database.rows(listed[skipped:]):
            turns.read(row)
        turns.checkpoint.earlier = bisect_left(listed, (turns.checkpoint.at,))
        state.checkpoints[session.id], state.latest_at = turns.checkpoint, max(state.latest_at, turns.timeline.last_at)
        if turns.timeline.in_turn and self._is_recent(turns.timeline.last_at):
            state.due.add(session.id)
        return len(listed) - skipped

    def _count_unreadable(self, session: str, found: int) -> None:
        """Counts a session's faults, less those that were met when it was read before."""
        if (new := found - self._state.unreadable.get(session, 0)) > 0:
            self.unreadable += new
            self._state.unreadable[session] = found
        self.unreadable_at_last_call = min(self.unreadable_at_last_call, self.unreadable)


class SessionFileReader(FileReader):
    def read(self, path: str, modified_at: int) -> None:
        if not json_store.is_session_file(path):
            return
        if (session := json_store.read_session(path)) is None:
            self.unreadable += 1
            return
        turns = Turns(self, session, {}, Checkpoint())
        for row in json_store.read_rows(path):
            turns.read(row)
        turns.update.title_rank = min(turns.update.title_rank, GUESSED)  # its copy in the database has the later title
        # A message's file is rewritten in place, which shows neither in its folder nor in the session's file.
        self.needs_retry = turns.timeline.in_turn and self.now - max(turns.timeline.last_at, modified_at) < 2 * HOUR
