"""Reads the sessions that have changed in OpenCode's database, or one session of its older store."""

import sqlite3
from bisect import bisect_left

import msgspec
from msgspec import Struct

from aiusagebar.model.logs import GUESSED
from aiusagebar.model.time import DAY, HOUR
from aiusagebar.tools.opencode import json_store
from aiusagebar.tools.opencode.database import ChangedError, Database, opened
from aiusagebar.tools.opencode.turns import Checkpoint, Turns
from aiusagebar.tools.reader import FileReader

MESSAGES_AT_ONCE = 10_000  # bounds a first scan's memory, and what a killed one has to read again
_PASSING = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)


class _State(Struct, array_like=True):
    marks: set[int] = set()  # of the sessions that have been read as they now are
    checkpoints: dict[str, Checkpoint] = {}  # of recent sessions
    latest_at: int = 0  # in any session; what is recent goes by this, as the database may be a copy from elsewhere
    unreadable: dict[str, int] = {}  # by session


class DatabaseReader(FileReader):
    def __init__(self, saved_state: bytes, now: int) -> None:
        super().__init__(now)
        self._saved = saved_state
        self._state = msgspec.msgpack.decode(saved_state, type=_State) if saved_state else _State()

    def saved_state(self) -> bytes:
        return self._saved

    def read(self, path: str, modified_at: int) -> None:
        try:
            with opened(path) as database:
                self._read_changed(database)
        except (ChangedError, sqlite3.Error, UnicodeDecodeError) as error:
            self.take()
            self.records = self.unreadable = 0
            self.look_again, self.share_left = True, 0
            if not isinstance(error, ChangedError) and getattr(error, "sqlite_errorcode", 0) & 0xFF not in _PASSING:
                raise OSError from error
        else:
            self._saved = msgspec.msgpack.encode(self._state)

    def _read_changed(self, database: Database) -> None:
        state, marks = self._state, database.session_marks()
        state.marks &= set(marks.values())
        # Ids sort newest first.
        changed = sorted(session for session, mark in marks.items() if mark not in state.marks)
        aliases, messages = database.model_aliases() if changed else {}, 0
        for done, session in enumerate(changed):
            if messages >= MESSAGES_AT_ONCE:
                self.share_left = (len(changed) - done) / len(marks)
                break
            count, is_settled = self._read_session(database, session, aliases)
            if is_settled:
                state.marks.add(marks[session])
                messages += count
        state.checkpoints = {session: each for session, each in state.checkpoints.items() if self._is_recent(each.at)}

    def _is_recent(self, at: int) -> bool:
        return min(self._state.latest_at, self.now) - at < DAY

    def _read_session(self, database: Database, name: str, aliases: dict[str, str]) -> tuple[int, bool]:
        """Returns how many messages it read, and whether the session's mark will show any further change."""
        state, unreadable_before = self._state, self.unreadable
        start, count, is_settled = state.checkpoints.get(name, Checkpoint()), 0, True
        try:
            if (session := database.session(name)) is None:
                return 0, True
            listed = database.message_list(name)
            if (skipped := bisect_left(listed, (start.at,))) > start.earlier:  # the clock has stepped back
                start, skipped = Checkpoint(), 0
            turns, count = Turns(self, session, aliases, start), len(listed) - skipped
            for row in database.rows(listed[skipped:]):
                turns.read(row)
            turns.checkpoint.earlier = bisect_left(listed, (turns.checkpoint.at,))
            state.checkpoints[name] = turns.checkpoint
            state.latest_at = max(state.latest_at, turns.timeline.last_at)
            is_settled = not (turns.timeline.in_turn and self._is_recent(turns.timeline.last_at))
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_CORRUPT:
                raise
            self.unreadable += 1  # the other sessions may be whole
        # A fault that is met again is no new one.
        known, found = state.unreadable.get(name, 0), self.unreadable - unreadable_before
        self.unreadable -= min(known, found)
        self.unreadable_at_last_call = min(self.unreadable_at_last_call, self.unreadable)
        if found > known:
            state.unreadable[name] = found
        return count, is_settled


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
        self.look_again = turns.timeline.in_turn and self.now - max(turns.timeline.last_at, modified_at) < 2 * HOUR
