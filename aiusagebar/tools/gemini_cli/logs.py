"""Reads a Gemini CLI session. Each reply counts once by its id, however often it is repeated or later removed."""

from pathlib import PurePath

import msgspec

from aiusagebar.model import events
from aiusagebar.model.limits import LimitReport
from aiusagebar.model.logs import GIVEN, GUESSED, ThreadUpdate
from aiusagebar.model.usage import ACTS, AFTER_COMPACTION, COPY, SEVERAL_TOOLS, Call
from aiusagebar.services.replies import try_decode
from aiusagebar.system.files import read_small
from aiusagebar.tools.gemini_cli.folders import is_session, parent_of, project_of
from aiusagebar.tools.gemini_cli.records import Document, Record, Tokens
from aiusagebar.tools.gemini_cli.state import State
from aiusagebar.tools.gemini_cli.turns import Turns
from aiusagebar.tools.reader import UNKNOWN_MODEL, FileReader, LineReader, Reader, call_key, title_from
from aiusagebar.tools.repetition import LONGEST_TOOL_NAME

_KINDS = ("user", "gemini", "info", "error", "warning")
_NO_PROMPTS = ("<session_context>", "<state_snapshot>", "<hook_context>")
_RECENT_REPLIES = 32
_LARGEST_DOCUMENT = 256 << 20
_STATE = msgspec.msgpack.Decoder(State)


def reader_for(path: str, saved_state: bytes, now: int) -> Reader:
    if not is_session(path):
        return IgnoredFile(now)
    return SessionReader(path, saved_state, now) if path.endswith(".jsonl") else DocumentReader(now)


class IgnoredFile(FileReader):
    """For the other JSON files of the folder, which are not read."""

    def read(self, path: str, modified_at: int) -> None:
        pass


class SessionReader(LineReader[Record]):
    decoder = msgspec.json.Decoder(Record)

    def __init__(self, path: str, saved_state: bytes, now: int) -> None:
        super().__init__(now)
        self._path = path
        self._state = _STATE.decode(saved_state) if saved_state else State()
        self._turns = Turns(self, self._state)
        self._calls: dict[int, Call] = {}

    def saved_state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def is_needed(self, kind: object, line: bytes | bytearray) -> bool:
        return kind in _KINDS or b'"startTime"' in line[:500]

    def take(self) -> tuple[list[ThreadUpdate], list[LimitReport]]:
        state = self._state
        if state.thread:
            update = self.update_for(state.thread)
            update.own_log, update.opened_at, update.last_at = True, state.opened_at, state.active_at
            update.project, update.model = project_of(self._path), state.model
            update.calls, self._calls = list(self._calls.values()), {}
        return super().take()

    def read_records(self, records: list[Record]) -> None:
        state = self._state
        for record in records:
            is_message = record.type in _KINDS
            if not state.thread:
                at = self.first_instant(each.start_time or each.timestamp for each in records)
                if not (at and (record.session_id or is_message)):
                    state.unknown_records += 1
                    self.note_unknown_records(state.unknown_records)
                    continue
                self._open(record, at)
            if is_message:
                state.last_at = self.instant(record.timestamp, state.last_at)
                self._message(record, state.last_at)
            elif (summary := (record.changes or record).summary) and not state.is_child:  # a child's is its report
                self._name(summary, GIVEN)

    def _open(self, header: Record, at: int) -> None:
        state, parent = self._state, parent_of(self._path)
        state.thread = header.session_id or PurePath(self._path).stem
        state.opened_at = state.last_at = at
        state.is_child = bool(parent) or header.kind == "subagent"
        update = self.update_for(state.thread)
        update.parent, update.parent_rank = parent, GIVEN
        update.interactive = not state.is_child  # the log does not tell a prompt given with -p apart

    def _name(self, text: str, rank: int) -> None:
        if title := title_from(text):
            update = self.update_for(self._state.thread)
            update.title, update.title_rank, self._state.titled = title, rank, True

    def _message(self, record: Record, at: int) -> None:
        state, text = self._state, record.text().lstrip()
        is_copy = state.imported and at < state.opened_at
        if record.type == "gemini":
            self._reply(record, at, is_copy, bool(text))
        elif record.type == "user" and text and not text.startswith(_NO_PROMPTS):
            if not state.titled:
                self._name(text, GUESSED)
            if not is_copy:
                self._turns.begin(at)
        elif (record.id or "").startswith("import-"):
            state.imported = True
        elif is_copy:
            return
        elif record.type == "error":
            self._turns.end(at, events.FAILED)
        elif record.type == "info" and text.startswith("Request cancelled"):
            self._turns.end(at, events.INTERRUPTED)
        elif record.type == "info" and not text:  # all that a compression leaves
            state.flags = AFTER_COMPACTION

    def _reply(self, record: Record, at: int, is_copy: bool, says_something: bool) -> None:
        state, calls = self._state, record.calls()
        if not (record.tokens or record.model or calls):  # made up by the program
            return
        key = call_key(f"gemini-cli {record.id or (state.thread, at)}")
        flags = (COPY if is_copy else self.time_flag) | (ACTS if calls else 0) | (SEVERAL_TOOLS if calls[1:] else 0)
        if key not in state.replies:
            state.replies, state.model = [*state.replies[1 - _RECENT_REPLIES :], key], record.model or state.model
            flags, state.flags = flags | state.flags, 0
            if not is_copy:
                self._turns.new_reply(at)
        if key == state.replies[-1] and not is_copy:
            flags |= self._turns.reply(at, calls, says_something)
        if record.tokens:
            used_tool = max((call.name for call in calls), default="")[:LONGEST_TOOL_NAME]
            self._count(key, at, record.model or UNKNOWN_MODEL, record.tokens, flags, used_tool)

    def _count(self, key: int, at: int, model: str, tokens: Tokens, flags: int, used_tool: str) -> None:
        self.records += 1
        self.unreadable_at_last_call = self.unreadable
        cached = min(tokens.cached or 0, tokens.input)
        fresh, output = tokens.input - cached + (tokens.tool or 0), (tokens.output or 0) + (tokens.thoughts or 0)
        call = Call(key, at, model, "", fresh, 0, 0, cached, output, flags)
        earlier = self._calls.get(key, call)
        best = call if call.outranks(earlier) else earlier
        best.flags |= (call.flags | earlier.flags) & ~COPY
        best.used_tool = max(used_tool, earlier.used_tool)
        if best.total:
            self._calls[key] = best


class DocumentReader(FileReader):
    """For the releases that keep a session as one JSON document, which they write anew at each change."""

    def read(self, path: str, modified_at: int) -> None:
        document = try_decode(read_small(path, _LARGEST_DOCUMENT), Document)
        if document is None:
            self.unreadable += 1
            return
        session = SessionReader(path, b"", self.now)
        session.read_records([document])
        for message in document.messages:
            session.feed_line(bytes(message))
        self.threads = {update.id: update for update in session.take()[0]}
        self.records, self.unreadable = session.records, session.unreadable
        self.unreadable_at_last_call = session.unreadable_at_last_call
