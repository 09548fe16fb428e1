"""Reads a Claude Code log into threads, events and calls."""

import os

import msgspec

from aiusagebar.model import events
from aiusagebar.model.limits import LimitReport
from aiusagebar.model.logs import CHOSEN, GIVEN, GUESSED, ThreadUpdate
from aiusagebar.model.usage import AFTER_COMPACTION, ASIDE, COPY, UNSURE_KEY
from aiusagebar.services.replies import short_name, try_decode
from aiusagebar.tools.claude.calls import Responses, as_call
from aiusagebar.tools.claude.children import chain_of, join_team, name_by_prompt, read_meta
from aiusagebar.tools.claude.identity import identify, identify_copy
from aiusagebar.tools.claude.limits import limit_hit
from aiusagebar.tools.claude.records import Message, ModelCall, Progress, Record
from aiusagebar.tools.claude.state import State, ThreadState
from aiusagebar.tools.claude.titles import offer_title, typed_command, typed_text
from aiusagebar.tools.claude.tool_calls import WEB_SEARCH, ToolCalls
from aiusagebar.tools.reader import UNKNOWN_MODEL, LineReader, call_key
from aiusagebar.tools.repetition import LONGEST_TOOL_NAME

_LOCAL_TEXT = ("<command-", "<local-command-", "<bash-")
_INTERRUPT = "[Request interrupted by user"
_STOPPED_BY_HOOK = "hook_stopped_continuation"  # no other line says that such a turn is over
_SYNTHETIC = "<synthetic>"  # the model of text that Claude Code wrote itself
_TURN_CONTINUES = frozenset({"tool_use", "pause_turn", "max_tokens", "compaction"})
_BOOKKEEPING = frozenset({"summary", "file-history-snapshot", "queue-operation", "last-prompt", "mode", "agent-name"})
# Claude Code logs some requests of its own under agent ids that start so. They are no agents.
_HELPERS = ("model-calls", "acompact-", "aprompt_suggestion-")

_STATE = msgspec.msgpack.Decoder(State)


class ClaudeReader(LineReader[Record]):
    decoder = msgspec.json.Decoder(Record)

    def __init__(self, path: str, saved_state: bytes, now: int) -> None:
        super().__init__(now)
        self._path = path
        self._state = _STATE.decode(saved_state) if saved_state else State()
        self._responses, self._tools = Responses(self), ToolCalls(self, self._state)
        if path.endswith("journal.jsonl"):  # a workflow's own notes
            self._state.unknown_records = -1

    def saved_state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def take(self) -> tuple[list[ThreadUpdate], list[LimitReport]]:
        state, self._responses = self._state, Responses(self)
        for thread, track in state.tracks.items():
            if update := self.threads.get(thread):
                update.last_at, update.opened_at = track.last_at, state.opened_at if update.own_log else 0
        if not state.has_meta and state.tracks and os.path.basename(self._path).startswith("agent-"):
            state.has_meta = read_meta(self, self._path, next(iter(state.tracks)))
        return super().take()

    def is_needed(self, kind: object, line: bytes | bytearray) -> bool:
        return kind in ("assistant", "user") or b'"model_call"' in line

    def read_records(self, records: list[Record]) -> None:
        state = self._state
        at, moment, thread = state.last_at or self.first_instant(each.timestamp for each in records), None, None
        state.opened_at = state.opened_at or at
        for record in records:
            if record.timestamp != moment:
                moment = record.timestamp
                at = self.instant(moment, at)
            kind, message = record.type, record.message
            if kind != "assistant" and kind != "user":
                if self._other(record, at):
                    state.unknown_records = -1
                elif state.unknown_records >= 0:
                    state.unknown_records += 1
                    self.note_unknown_records(state.unknown_records)
                continue
            state.unknown_records = -1
            if record.quota_limits and at and (report := limit_hit(record.quota_limits, at)):
                self.reports.append(report)
            if message is None or not record.session_id or not at:
                self.unreadable += kind == "assistant" and not record.is_api_error_message
                if record.is_api_error_message and at:
                    self._error_without_message(record, at)
                continue
            owner = record.agent_id or (chain_of(state, record) if record.is_sidechain else record.session_id)
            if owner != thread:
                if owner.startswith(_HELPERS):
                    self._helper(owner, record.session_id, record, message, at)
                    continue
                thread = owner
                track, update = self._thread(thread, record)
            if kind == "assistant":
                self._response(track, update, record, message, at)
            else:
                self._user(track, update, record, message, at)
        state.last_at = at

    def _thread(self, thread: str, record: Record) -> tuple[ThreadState, ThreadUpdate]:
        state, update = self._state, self.update_for(thread)
        update.own_log = True
        if (track := state.tracks.get(thread)) is None:
            track = state.tracks[thread] = ThreadState(thread)
            update.project = record.cwd
            if thread == record.session_id:
                update.interactive = not (record.entrypoint or "").startswith("sdk")
            else:
                update.parent, update.parent_rank = record.session_id, GUESSED
                update.maybe_warm_up = (record.version or "").startswith("2.0.")
        return track, update

    def _mark_active(self, track: ThreadState, at: int) -> ThreadUpdate:
        update = self.update_for(track.id)
        update.own_log, track.last_at = True, max(at, track.last_at)
        return update

    def _error_without_message(self, record: Record, at: int) -> None:
        """Ends a turn at an error that has no message. If it names no thread, it is the one that wrote last."""
        tracks, named = self._state.tracks, record.agent_id or record.session_id
        if track := tracks.get(named) if named else max(tracks.values(), key=lambda each: each.last_at, default=None):
            track.end_turn(self._mark_active(track, at), at, events.FAILED)

    def _response(self, track: ThreadState, update: ThreadUpdate, record: Record, message: Message, at: int) -> None:
        if at > track.last_at:
            track.last_at = at
        if message.model == _SYNTHETIC:
            if record.is_api_error_message:
                track.end_turn(update, at, events.FAILED)
            return
        if self._state.in_fork_copy:
            self._count_copy(update, record, message, at)
            return
        before = track.response.identity
        identity = identify(track.response, record, message, at)
        if not track.in_turn:
            if identity == before:
                track.emit(update, at, events.CONTINUED)
                track.in_turn = True
            else:  # a slash command or a hook started it
                track.start_turn(update, track.input_at or at)
        flags = UNSURE_KEY if not record.request_id and identity == message.id else 0
        if identity != before:
            track.first_call = None
        if identity != before or update.model is None:
            flags |= self._new_response(track, update, record, message)

        origin = record.request_session_id or (record.forked_from and record.forked_from.session_id)
        is_copy = bool(origin and origin != record.session_id and not record.is_sidechain)
        content, searches, used_tool = message.content, [], ""
        has_text = content.__class__ is str
        if isinstance(content, list):
            for block in content:
                if block.type == "tool_use":
                    flags |= self._tools.start(track, update, block, at, is_copy)
                    used_tool = max(used_tool, block.name or "")
                    if block.name == WEB_SEARCH:
                        searches.append(block.id or "")
                elif block.type == "text":
                    has_text = True
        # With no stop reason, text may be the last block or not: a later one says CONTINUED.
        may_end = has_text and not track.open_calls and message.stop_reason not in _TURN_CONTINUES
        if may_end and (message.stop_reason or identity != before or at >= track.last_at):  # or a result came early
            track.end_turn(update, at, events.TURN_END)

        caller, position = update, track.last_event
        if origin and is_copy:
            update.copied_until, caller, position, flags = position, self.update_for(origin), 0, flags | COPY
            caller.project = caller.project or record.cwd
        call = self._responses.count(caller, identity, record, message, at, flags, position)
        if used_tool and call:
            call.used_tool = max(call.used_tool, used_tool[:LONGEST_TOOL_NAME])
        if searches and call:
            self._tools.expect_searches(caller.id, call, searches)
        if track.early_results:
            self._tools.finish_early_results(track, update, record, at)

    def _new_response(self, track: ThreadState, update: ThreadUpdate, record: Record, message: Message) -> int:
        """Notes what a response says of its thread, and returns the flags that it gets from what came before."""
        update.model = message.model
        if record.effort:
            update.effort = short_name(try_decode(record.effort, str) or "") or None
        if record.attribution_agent and record.is_sidechain:
            update.agent_type = record.attribution_agent
        if track.command:
            _title_by_command(track, update)
        flags, track.compacted = AFTER_COMPACTION if track.compacted else 0, False
        return flags

    def _user(self, track: ThreadState, update: ThreadUpdate, record: Record, message: Message, at: int) -> None:
        content, text, has_result = message.content, "", False
        track.response.had_input = True
        if self._state.in_fork_copy:  # a fork-type child's own work begins at the answer to its parent's call
            self._state.in_fork_copy = False
            track.start_turn(update, at)
            return
        if record.team_name and record.agent_name and not (track.in_team or record.is_sidechain):
            track.in_team = True
            join_team(update, record.team_name, record.agent_name)
        if isinstance(content, list):
            for block in content:
                if block.type == "tool_result":
                    self._tools.finish(track, update, record, block.tool_use_id or "", at)
                    track.repetition.finish(block.tool_use_id or "", len(block.content))
                    has_result = True
                elif block.type == "text" and (not text or (text.startswith("<") and not typed_text(text))):
                    text = try_decode(block.text, str) or ""  # injected context comes first
        elif content:
            text = content
        if not has_result or text.startswith(_INTERRUPT):
            self._user_text(track, update, record, text, at)
        if at > track.last_at:  # only now: a prompt can follow a turn that was killed long ago
            track.last_at = at
        if record.forked_from and not record.is_sidechain:
            update.copied_until = track.last_event

    def _user_text(self, track: ThreadState, update: ThreadUpdate, record: Record, text: str, at: int) -> None:
        woken = record.origin is not None and record.origin.kind == "coordinator"
        if text.startswith(_INTERRUPT):
            track.end_turn(update, at, events.INTERRUPTED)
        elif text.startswith(_LOCAL_TEXT):
            track.input_at, track.response.had_prompt = at, True
            track.command = None if track.titled or record.is_sidechain else typed_command(text)
        elif (record.is_meta and not woken) or record.is_compact_summary:
            track.input_at = at
            if track.command and record.is_meta and not text.startswith("<"):  # the prompt that it stands for
                _title_by_command(track, update)
        else:
            track.start_turn(update, at)
            track.command, track.response.had_prompt = None, True
            if not track.titled and (typed := typed_text(text)):
                track.titled = True
                if not record.is_sidechain:
                    offer_title(update, typed, GUESSED)
                elif not record.agent_id:
                    name_by_prompt(self._state, update, text)

    def _other(self, record: Record, at: int) -> bool:
        """Reads a record that is neither a prompt nor a response. Returns whether it is of a known kind."""
        kind, session = record.type, record.session_id
        track = self._state.tracks.get(record.agent_id or session or "")
        if kind == "attachment":
            if record.attachment and record.attachment.type == "model_call" and session:
                self._compaction(record, session, at)
            elif record.attachment and record.attachment.type == _STOPPED_BY_HOOK and track and track.in_turn:
                track.end_turn(self._mark_active(track, at), at, events.INTERRUPTED)
        elif kind == "system":
            if track and record.subtype == "local_command":
                track.command = None
            if track and record.subtype == "compact_boundary":
                track.compacted = True
            if track and track.in_turn and record.subtype in ("compact_boundary", "api_error"):
                self._mark_active(track, at)
        elif kind == "call-started":
            if track and track.open_calls.get(record.tool_use_id or "") == events.TOOL_END:
                track.emit(self._mark_active(track, at), at, events.APPROVED)
        elif kind in ("ai-title", "custom-title"):
            if session:
                title = record.custom_title or record.ai_title or ""
                offer_title(self.update_for(session), title, CHOSEN if record.custom_title else GIVEN)
        elif kind == "fork-context-ref":
            self._state.in_fork_copy = True
        elif kind == "progress":
            self._nested(record, at)
        elif record.message is not None and record.message.usage is not None:
            self.unreadable += 1  # a response under a name that we do not know
        else:
            return kind in _BOOKKEEPING
        return True

    def _helper(self, helper: str, session: str, record: Record, message: Message, at: int) -> None:
        """Gives the session the tokens of a request that Claude Code made for it, and logged like a child's."""
        self.update_for(helper).is_no_thread = True
        last = self._state.helper_response
        if record.type == "user":
            last.had_input = True
        elif message.model != _SYNTHETIC:
            update = self.update_for(session)
            update.project = update.project or record.cwd
            # Its log can repeat the conversation, and those calls must stay with the thread that made them.
            self._responses.count(update, identify(last, record, message, at), record, message, at, ASIDE | COPY, 0)

    def _compaction(self, record: Record, session: str, at: int) -> None:
        assert record.attachment is not None
        state = self._state
        if sent := try_decode(record.attachment.sent, ModelCall):
            state.compaction_model = sent.model or UNKNOWN_MODEL
        if not record.attachment.came:
            return
        came = try_decode(record.attachment.came, ModelCall)
        if came is None or not record.uuid or not at:
            self.unreadable += 1
        elif came.usage:
            self.records += 1
            self.unreadable_at_last_call = self.unreadable
            agent, record.request_id = record.agent_id, came.request_id
            update = self.update_for(agent if agent and not agent.startswith(_HELPERS) else session)
            flags = ASIDE | self.time_flag
            update.calls.append(
                as_call(call_key(record.uuid), at, record, state.compaction_model, came.usage, flags, 0)
            )

    def _nested(self, record: Record, at: int) -> None:
        progress = try_decode(record.data, Progress)
        message = progress.message.message if progress else None
        if progress and message and message.usage and message.model != _SYNTHETIC and record.session_id:
            update = self.update_for(progress.agent_id or record.session_id)
            if progress.agent_id and not update.parent:
                update.parent, update.parent_rank = record.session_id, GUESSED
            progress.message.git_branch = progress.message.git_branch or record.git_branch
            self._count_copy(update, progress.message, message, at)

    def _count_copy(self, update: ThreadUpdate, record: Record, message: Message, at: int) -> None:
        if identity := identify_copy(record, message):
            self._responses.count(update, identity, record, message, at, COPY, 0)


def _title_by_command(track: ThreadState, update: ThreadUpdate) -> None:
    offer_title(update, track.command or "", GUESSED)
    track.titled, track.command = True, None
