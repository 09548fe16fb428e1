"""Reads a Claude Code log into threads, events and calls."""

import os
import re
from contextlib import suppress

import msgspec
from msgspec import Struct

from aiusagebar.model import events
from aiusagebar.model.limits import LimitReport
from aiusagebar.model.logs import CHOSEN, GIVEN, GUESSED, ThreadUpdate
from aiusagebar.model.time import EARLIEST, HOUR, SECOND
from aiusagebar.model.usage import ACTS, AFTER_COMPACTION, ASIDE, COPY, WAITS
from aiusagebar.services.replies import UNDECODABLE, short_name, try_decode
from aiusagebar.system.files import read_small
from aiusagebar.tools.claude.calls import Responses, as_call
from aiusagebar.tools.claude.records import (
    AgentMeta,
    AgentResult,
    Block,
    Message,
    ModelCall,
    Progress,
    Record,
    ToolInput,
)
from aiusagebar.tools.reader import UNKNOWN_MODEL, LineReader, call_key, title_from

_DELEGATING = frozenset({"Agent", "Task"})
_QUESTIONS = frozenset({"AskUserQuestion", "ExitPlanMode"})
_POLLING = frozenset({"TaskOutput", "AgentOutputTool", "ListAgents", "Sleep"})
_ONLY_SLEEPS = re.compile(rb'"command": ?"sleep [\d.]+[smh]?"')
_LOCAL_TEXT = ("<command-", "<local-command-", "<bash-")
_INTERRUPT = "[Request interrupted by user"
_GOES_ON = frozenset({"tool_use", "pause_turn", "max_tokens", "compaction"})
_BOOKKEEPING = frozenset({"summary", "file-history-snapshot", "queue-operation", "last-prompt", "mode", "agent-name"})
_COMPACTIONS = "model-calls"  # stands where an agent's id would, but is none


class _Track(Struct, array_like=True, gc=False):
    """Where one thread stands."""

    id: str
    last_event: int = 0
    last_at: int = 0
    input_at: int = 0  # the last user record that started no turn
    in_turn: bool = False
    titled: bool = False
    compacted: bool = False
    response: str | None = None
    open_calls: dict[str, int] = {}  # each with the event that will close it


class _Delegation(Struct, array_like=True, gc=False):
    """What a parent asked of a child."""

    at: int
    description: str
    prompt_key: int
    agent_type: str | None


class _State(Struct, array_like=True, gc=False):
    opened_at: int = 0
    last_at: int = 0
    foreign: int = 0  # records so far while none was of a known kind; then -1
    tracks: dict[str, _Track] = {}
    leaves: dict[str, str | None] = {}  # release 1.0: the record that each child's next one will name as its parent
    delegations: dict[str, _Delegation] = {}  # by the id of the open call
    compaction_model: str = UNKNOWN_MODEL
    in_fork_copy: bool = False
    has_meta: bool = False


_STATE = msgspec.msgpack.Decoder(_State)
_META = msgspec.json.Decoder(AgentMeta)


class ClaudeReader(LineReader[Record]):
    decoder = msgspec.json.Decoder(Record)

    def __init__(self, path: str, saved_state: bytes, now: int) -> None:
        super().__init__(now)
        self._path = path
        self._state = _STATE.decode(saved_state) if saved_state else _State()
        self._responses = Responses()
        if path.endswith("journal.jsonl"):  # a workflow's own notes
            self._state.foreign = -1

    def saved_state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def take(self) -> tuple[list[ThreadUpdate], list[LimitReport]]:
        state, self._responses = self._state, Responses()
        for thread, track in state.tracks.items():
            if update := self.threads.get(thread):
                update.last_at, update.opened_at = track.last_at, state.opened_at if update.own_log else 0
        if not state.has_meta and state.tracks and os.path.basename(self._path).startswith("agent-"):
            self._read_meta(next(iter(state.tracks)))
        return super().take()

    def matters(self, kind: object, line: bytes | bytearray) -> bool:
        return kind in ("assistant", "user") or b'"model_call"' in line

    def read_records(self, records: list[Record]) -> None:
        state = self._state
        at, moment, thread = state.last_at, None, None
        for record in records:
            if record.timestamp != moment:
                moment = record.timestamp
                at = self.instant(moment, at)
                if not state.opened_at:
                    state.opened_at = at
            kind, message = record.type, record.message
            if kind != "assistant" and kind != "user":
                if self._other(record, at):
                    state.foreign = -1
                elif state.foreign >= 0:
                    state.foreign += 1
                    self.note_foreign(state.foreign)
                continue
            state.foreign = -1
            if message is None or not record.session_id:
                self.unreadable += kind == "assistant"
            elif kind == "assistant" or (at and record.agent_id != _COMPACTIONS):
                whose = record.agent_id or (self._chain(record) if record.is_sidechain else record.session_id)
                if whose != thread:
                    thread = whose
                    track, update = self._thread(thread, record)
                if kind == "assistant":
                    self._response(track, update, record, message, at or EARLIEST)
                else:
                    self._user(track, update, record, message, at)
        state.last_at = at

    def _thread(self, thread: str, record: Record) -> tuple[_Track, ThreadUpdate]:
        state, update = self._state, self.update_for(thread)
        update.own_log = True
        if (track := state.tracks.get(thread)) is None:
            track = state.tracks[thread] = _Track(thread)
            update.project = record.cwd
            if thread == record.session_id:
                update.interactive = not (record.entrypoint or "").startswith("sdk")
            else:
                update.parent, update.parent_rank = record.session_id, GUESSED
                update.maybe_warm_up = (record.version or "").startswith("2.0.")
        return track, update

    def _chain(self, record: Record) -> str:
        """Release 1.0 has no agent ids: a child is a chain of records, named by its first."""
        leaves, thread = self._state.leaves, record.uuid or record.session_id or ""
        if record.parent_uuid and leaves:
            # A parallel call's result branches off an earlier record: that goes to the chain last heard from.
            thread = next(
                (chain for chain, leaf in leaves.items() if leaf == record.parent_uuid), next(reversed(leaves))
            )
            del leaves[thread]
        leaves[thread] = record.uuid
        return thread

    def _sign_of_life(self, track: _Track, at: int) -> ThreadUpdate:
        update = self.update_for(track.id)
        update.own_log, track.last_at = True, max(at, track.last_at)
        return update

    def _emit(self, track: _Track, update: ThreadUpdate, at: int, kind: int) -> None:
        track.last_event = event = events.after(track.last_event, at, kind)
        update.events.append(event)

    def _start_turn(self, track: _Track, update: ThreadUpdate, at: int) -> None:
        if track.in_turn:
            self._emit(track, update, track.last_at, events.SEEN)
        self._emit(track, update, at, events.TURN_START)
        track.in_turn, track.input_at = True, 0
        track.open_calls.clear()

    def _end_turn(self, track: _Track, update: ThreadUpdate, at: int, kind: int) -> None:
        self._emit(track, update, at, kind)
        track.in_turn, track.input_at = False, 0
        track.open_calls.clear()

    def _response(self, track: _Track, update: ThreadUpdate, record: Record, message: Message, at: int) -> None:
        if at > track.last_at:
            track.last_at = at
        if message.model == "<synthetic>":
            if record.is_api_error_message:
                self._end_turn(track, update, at, events.FAILED)
            return
        identity = message.id or record.uuid
        if self._state.in_fork_copy:
            self._responses.count(self, update, identity, record, message, at, COPY, 0)
            return
        if not track.in_turn:
            if identity == track.response:
                self._emit(track, update, at, events.CONTINUED)
                track.in_turn = True
            else:  # a slash command or a hook started it
                self._start_turn(track, update, track.input_at or at)
        flags = 0
        if identity != track.response or update.model is None:
            if track.compacted:
                flags, track.compacted = AFTER_COMPACTION, False
            track.response, update.model = identity, message.model
            if record.attribution_agent and record.is_sidechain:
                update.agent_type = record.attribution_agent
            if record.effort:
                update.effort = short_name(try_decode(record.effort, str) or "") or None

        content = message.content
        has_text = content.__class__ is str
        if isinstance(content, list):
            for block in content:
                if block.type == "tool_use":
                    flags |= self._tool_call(track, update, block, at)
                elif block.type == "text":
                    has_text = True
        # With no stop reason, text may be the last block or not: a later one says CONTINUED.
        if has_text and not track.open_calls and message.stop_reason not in _GOES_ON:
            self._end_turn(track, update, at, events.TURN_END)

        origin = record.request_session_id or (record.forked_from and record.forked_from.session_id)
        if origin and origin != record.session_id and not record.is_sidechain:
            update.copied_until = track.last_event
            original = self.update_for(origin)
            original.project = original.project or record.cwd
            self._responses.count(self, original, identity, record, message, at, flags | COPY, 0)
        else:
            self._responses.count(self, update, identity, record, message, at, flags, track.last_event)

    def _tool_call(self, track: _Track, update: ThreadUpdate, block: Block, at: int) -> int:
        name, call, start, end = block.name, block.id or "", events.TOOL_START, events.TOOL_END
        if name in _DELEGATING:
            task = try_decode(block.input, ToolInput) or ToolInput()
            if not task.background:
                start, end = events.WAIT_START, events.WAIT_END
            self._state.delegations[call] = _Delegation(
                at, title_from(task.description or ""), call_key(task.prompt or ""), task.subagent_type
            )
        elif name in _QUESTIONS:
            start, end = events.QUESTION_START, events.QUESTION_END
        if call not in track.open_calls:
            track.open_calls[call] = end
            self._emit(track, update, at, start)
        return WAITS if name in _POLLING or (name == "Bash" and _ONLY_SLEEPS.search(block.input)) else ACTS

    def _user(self, track: _Track, update: ThreadUpdate, record: Record, message: Message, at: int) -> None:
        content, text = message.content, ""
        if self._state.in_fork_copy:  # a fork-type child's own work begins at the answer to its parent's call
            self._state.in_fork_copy = False
            self._start_turn(track, update, at)
            return
        has_result = False
        if isinstance(content, list):
            for block in content:
                if block.type == "tool_result":
                    self._tool_result(track, update, record, block.tool_use_id or "", at)
                    has_result = True
                elif block.type == "text" and (not text or text.startswith("<")):  # injected context comes first
                    text = try_decode(block.text, str) or ""
        elif content:
            text = content
        if not has_result or text.startswith(_INTERRUPT):
            self._user_text(track, update, record, text, at)
        if at > track.last_at:  # only now: a prompt can follow a turn that was killed long ago
            track.last_at = at
        if record.forked_from and not record.is_sidechain:
            update.copied_until = track.last_event

    def _tool_result(self, track: _Track, update: ThreadUpdate, record: Record, call: str, at: int) -> None:
        if (end := track.open_calls.pop(call, None)) is not None:
            self._emit(track, update, at, end)
        delegation = self._state.delegations.pop(call, None)
        if delegation and (result := try_decode(record.tool_use_result, AgentResult)) and result.agent_id:
            child = self.update_for(result.agent_id)
            child.agent_type = child.agent_type or delegation.agent_type
            if (record.version or "").startswith("2.0."):  # no meta file, and no prompt in the child's log
                child.asked_at, child.title, child.title_rank = delegation.at, delegation.description, GIVEN

    def _user_text(self, track: _Track, update: ThreadUpdate, record: Record, text: str, at: int) -> None:
        woken = record.origin is not None and record.origin.kind == "coordinator"
        if text.startswith(_INTERRUPT):
            self._end_turn(track, update, at, events.INTERRUPTED)
        elif (record.is_meta and not woken) or record.is_compact_summary or text.startswith(_LOCAL_TEXT):
            track.input_at = at
        else:
            self._start_turn(track, update, at)
            if track.titled or text.startswith("<"):
                return
            track.titled = True
            if not record.is_sidechain:
                _offer_title(update, text, GUESSED)
            elif not record.agent_id:  # release 1.0: only the prompt ties a child to its call
                prompt = call_key(text)
                for delegation in self._state.delegations.values():
                    if delegation.prompt_key == prompt:
                        _offer_title(update, delegation.description, GIVEN)
                        update.agent_type = delegation.agent_type

    def _other(self, record: Record, at: int) -> bool:
        """Whether the record is of a known kind."""
        kind, session = record.type, record.session_id
        track = self._state.tracks.get(record.agent_id or session or "")
        if kind == "attachment":
            if record.attachment and record.attachment.type == "model_call" and session:
                self._compaction(record, session, at or EARLIEST)
        elif kind == "system":
            if track and record.subtype == "compact_boundary":
                track.compacted = True
            if track and track.in_turn and record.subtype in ("compact_boundary", "api_error"):
                self._sign_of_life(track, at)
        elif kind == "call-started":
            if track and track.open_calls.get(record.tool_use_id or "") == events.TOOL_END:
                self._emit(track, self._sign_of_life(track, at), at, events.APPROVED)
        elif kind in ("ai-title", "custom-title"):
            if session:
                title = record.custom_title or record.ai_title or ""
                _offer_title(self.update_for(session), title, CHOSEN if record.custom_title else GIVEN)
        elif kind == "fork-context-ref":
            self._state.in_fork_copy = True
        elif kind == "progress":
            self._nested(record, at or EARLIEST)
        elif record.message is not None and record.message.usage is not None:
            self.unreadable += 1  # a response under a name that we do not know
        else:
            return kind in _BOOKKEEPING
        return True

    def _compaction(self, record: Record, session: str, at: int) -> None:
        assert record.attachment is not None
        state = self._state
        if sent := try_decode(record.attachment.sent, ModelCall):
            state.compaction_model = sent.model or UNKNOWN_MODEL
        if not record.attachment.came:
            return
        came = try_decode(record.attachment.came, ModelCall)
        if came is None or not record.uuid:
            self.unreadable += 1
        elif came.usage:
            self.records += 1
            self.unreadable_at_last_call = self.unreadable
            update = self.update_for(session if record.agent_id in (None, _COMPACTIONS) else record.agent_id or session)
            record.request_id = came.request_id
            update.calls.append(
                as_call(call_key(record.uuid), at, record, state.compaction_model, came.usage, ASIDE, 0)
            )

    def _nested(self, record: Record, at: int) -> None:
        progress = try_decode(record.data, Progress)
        message = progress.message.message if progress else None
        if progress and message and message.usage and message.model != "<synthetic>" and record.session_id:
            update = self.update_for(progress.agent_id or record.session_id)
            if progress.agent_id and not update.parent:
                update.parent, update.parent_rank = record.session_id, GUESSED
            progress.message.git_branch = progress.message.git_branch or record.git_branch
            self._responses.count(self, update, message.id, progress.message, message, at, COPY, 0)

    def _read_meta(self, agent: str) -> None:
        path = self._path.rpartition(".jsonl")[0] + ".meta.json"
        try:
            meta = _META.decode(read_small(path))
        except OSError:
            return
        except UNDECODABLE:
            with suppress(OSError):  # half written, unless it has been so for long
                self.look_again = os.stat(path).st_mtime * SECOND > self.now - HOUR
            return
        self._state.has_meta = True
        update = self.update_for(agent)
        _offer_title(update, meta.description or meta.agent_type or "", GIVEN)
        update.agent_type = meta.agent_type or update.agent_type
        if meta.parent_agent_id:
            if update.parent:  # keeps the family together if the log between them is gone
                between = self.update_for(meta.parent_agent_id)
                between.parent, between.parent_rank = update.parent, GUESSED
            update.parent, update.parent_rank = meta.parent_agent_id, GIVEN


def _offer_title(update: ThreadUpdate, text: str, rank: int) -> None:
    if rank >= update.title_rank and (title := title_from(text)):
        update.title, update.title_rank = title, rank
