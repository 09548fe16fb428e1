"""Reads a pi session: every branch of it, and the children whose messages it holds."""

import re

import msgspec
from msgspec import Struct, field

from aiusagebar.model.logs import CHOSEN, GIVEN, GUESSED, ThreadUpdate
from aiusagebar.model.time import DAY
from aiusagebar.model.usage import ASIDE, COPY, Call
from aiusagebar.services.replies import try_decode
from aiusagebar.tools.pi.records import SUBAGENT_TOOL, ChildRun, Entry, Message, SubagentDetails, Usage
from aiusagebar.tools.pi.turns import Turns, as_call, response_identity
from aiusagebar.tools.reader import LineReader, title_from

_FILE_NAME = r"\d{4}-\d\d-\d\dT[\d-]+Z_([\w-]+)"
_OWN_ID = re.compile(rf"{_FILE_NAME}\.jsonl$")
_PARENT_ID = re.compile(rf".*{_FILE_NAME}[/\\]")  # an extension keeps children in a folder named after the parent
_SUMMARIES = ("compaction", "branch_summary")
_WITH_USAGE = ("message", "usage", *_SUMMARIES)
_KNOWN = ("session", "model_change", "thinking_level_change", *_WITH_USAGE)


class _State(Struct, array_like=True, gc=False):
    thread: str = ""
    opened_at: int = 0
    last_at: int = 0
    unknown_records: int = 0  # records so far while none was of a known kind; then -1
    in_copy: bool = False  # a fork begins with its source's entries
    titled: bool = False
    provider: str | None = None
    model: str | None = None
    effort: str | None = None
    runs: dict[str, int] = {}  # how many children of each type it has had
    turns: Turns = field(default_factory=Turns)


class SessionReader(LineReader[Entry]):
    decoder = msgspec.json.Decoder(Entry)

    def __init__(self, path: str, saved_state: bytes, now: int) -> None:
        super().__init__(now)
        self._path = path
        self._state = msgspec.msgpack.decode(saved_state, type=_State) if saved_state else _State()

    def saved_state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def is_needed(self, kind: object, line: bytes | bytearray) -> bool:
        return kind == "session" or (kind in _WITH_USAGE and b'"usage"' in line)

    def read_records(self, records: list[Entry]) -> None:
        state = self._state
        for entry in records:
            if state.unknown_records >= 0 and entry.type not in _KNOWN:
                state.unknown_records += 1
                self.note_unknown_records(state.unknown_records)
                continue
            if not state.thread and not self._open(entry):
                self.unreadable += 1
                continue
            state.unknown_records = -1
            at = self.instant(entry.timestamp, state.last_at or state.opened_at)
            update = self.update_for(state.thread)
            state.opened_at = state.opened_at or at
            if not self.time_flag and entry.type != "session":
                state.in_copy = state.in_copy and at < state.opened_at
            if at:
                self._entry(update, entry, at)
            elif entry.usage or (entry.message and entry.message.usage):
                self.unreadable += 1
            update.own_log, update.opened_at, update.last_at = True, state.opened_at, state.last_at

    def _open(self, entry: Entry) -> bool:
        """Names the thread after the header, or after the file if the header is lost. Tells whether it could."""
        state, is_header = self._state, entry.type == "session"
        named = _OWN_ID.search(self._path)
        state.thread = entry.id if is_header and entry.id else named[1] if named else ""
        if not state.thread:
            return False
        update, parent = self.update_for(state.thread), _PARENT_ID.match(self._path)
        update.project, update.interactive = entry.cwd or None, parent is None
        if parent:
            update.parent, update.parent_rank = parent[1], GIVEN
        state.in_copy = bool(entry.parent_session)
        return True

    def _entry(self, update: ThreadUpdate, entry: Entry, at: int) -> None:
        state, kind = self._state, entry.type
        if kind == "message" and entry.message:
            self._own_message(update, entry, entry.message, at)
        elif kind == "model_change":
            state.provider, state.model = entry.provider, entry.model_id
        elif kind == "thinking_level_change":
            state.effort = entry.thinking_level
        elif kind == "session_info" and entry.name:
            update.title, update.title_rank = title_from(entry.name), CHOSEN
        elif kind == "context_edit" and not state.in_copy:
            state.turns.retry(update, at)
        elif kind in _WITH_USAGE:
            state.turns.compacted |= kind in _SUMMARIES
            self._count_aside(update, entry, entry.usage, at)

    def _own_message(self, update: ThreadUpdate, entry: Entry, message: Message, at: int) -> None:
        state = self._state
        if message.role not in ("user", "assistant", "toolResult"):
            return
        if message.role == "assistant":
            state.provider, state.model = message.provider, message.model
        self._message(update, None if state.in_copy else state.turns, message, at)
        if message.role == "toolResult" and not self._children(update, message, at):
            self._count_aside(update, entry, message.usage, at)
        if state.in_copy:
            return
        state.last_at = max(state.last_at, at)
        if message.role == "assistant":
            update.model, update.effort = message.model, _effort(message.thinking_level or state.effort)
        elif message.role == "user" and not state.titled and (title := title_from(message.text())):
            state.titled = True
            if not update.title:
                update.title, update.title_rank = title, GUESSED

    def _message(self, update: ThreadUpdate, turns: Turns | None, message: Message, at: int) -> None:
        """Reads a message that ended at this time. Without `turns` it is a copy, of which only the tokens matter."""
        if message.role == "assistant":
            began_at, call = message.timestamp if 0 <= at - message.timestamp < DAY else at, None
            if usage := message.usage:
                identity = response_identity(message, usage)
                call = self._count(update, as_call(identity, began_at, message.provider, message.model, usage, 0))
            else:
                self.unreadable += 1
            if turns:
                turns.response(update, message, began_at, at, call)
        elif turns and message.role == "user":
            turns.prompt(update, at)
        elif turns and message.role == "toolResult":
            turns.result(update, message, at)

    def _count(self, update: ThreadUpdate, call: Call) -> Call | None:
        if not call.total:
            return None
        call.flags |= COPY if self._state.in_copy else self.time_flag
        update.calls.append(call)
        self.records += 1
        self.unreadable_at_last_call = self.unreadable
        return call

    def _count_aside(self, update: ThreadUpdate, entry: Entry, usage: Usage | None, at: int) -> None:
        """Counts a summary, the warming of the cache or a tool's own request. Most name no model."""
        if usage:
            served = self._state if entry.model is None else entry
            identity = f"{entry.id} {self.logged_at}"
            self._count(update, as_call(identity, at, served.provider, served.model, usage, ASIDE))

    def _children(self, update: ThreadUpdate, result: Message, at: int) -> bool:
        """Reads the children whose messages are in this result, and tells whether there were any."""
        details = try_decode(result.details, SubagentDetails) if result.tool_name == SUBAGENT_TOOL else None
        runs = [run for run in details.results if run.messages] if details else []
        for run in runs:
            child, turns = (update, None) if self._state.in_copy else (self._new_child(run), Turns())
            for logged in run.messages:
                if (message := try_decode(logged, Message)) is None:
                    self.unreadable += 1
                    continue
                ended_at = _end_of(message, at)
                self._message(child, turns, message, ended_at)
                if turns:
                    child.opened_at, child.last_at = child.opened_at or ended_at, max(child.last_at, ended_at)
                    if message.role == "assistant":
                        child.model, child.effort = message.model, _effort(message.thinking_level)
        return bool(runs)

    def _new_child(self, run: ChildRun) -> ThreadUpdate:
        """A child has no id in the log, so it is named after its parent and its type, and numbered from the second."""
        state, agent = self._state, run.agent or SUBAGENT_TOOL
        number = state.runs[agent] = state.runs.get(agent, 0) + 1
        child = self.update_for(f"{state.thread}/{agent}" + (f"/{number}" if number > 1 else ""))
        child.parent, child.parent_rank, child.agent_type = state.thread, GIVEN, run.agent or None
        child.title, child.title_rank = title_from(run.task) or None, GIVEN
        return child


def _end_of(message: Message, reported_at: int) -> int:
    """Returns when a child's message ended, which was before its parent got the result."""
    took = message.duration_ms if message.role == "assistant" else None
    ended_at = message.timestamp + (round(took) if took and 0 < took < DAY else 0)
    return ended_at if 0 <= reported_at - ended_at < DAY else reported_at


def _effort(level: str | None) -> str | None:
    return None if level == "off" else level
