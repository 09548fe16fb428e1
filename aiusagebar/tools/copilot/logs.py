"""Reads events.jsonl, which holds one Copilot CLI session with all its children.

A fork has a first line of its own, and then its ancestor's events under their old times. Those count for nothing.
"""

import os
from functools import cached_property
from typing import Any

import msgspec

from aiusagebar.model import events
from aiusagebar.model.limits import LimitReport
from aiusagebar.model.logs import GIVEN, GUESSED, ThreadUpdate
from aiusagebar.model.payers import OTHER_PROVIDER, OWN_PROVIDER
from aiusagebar.model.remotes import remote_key
from aiusagebar.model.time import SECOND
from aiusagebar.model.usage import ACTS, AFTER_COMPACTION, ASIDE, FINAL, SEVERAL_TOOLS, STAND_IN, WAITS, Call
from aiusagebar.services.replies import UNDECODABLE, short_name
from aiusagebar.tools.copilot import DATABASE, LOCAL_MODEL, OWN_KEY, WORKSPACE
from aiusagebar.tools.copilot.calls import make_call, provider_by_charge, shared_key
from aiusagebar.tools.copilot.database import times_of_rows
from aiusagebar.tools.copilot.records import (
    ActionData,
    Compaction,
    Context,
    Counts,
    Event,
    Reply,
    Settings,
    Shutdown,
    Text,
    Usage,
    UsageRecord,
)
from aiusagebar.tools.copilot.runs import spread, totals_since
from aiusagebar.tools.copilot.state import State, ThreadState, UnmeteredReply
from aiusagebar.tools.copilot.titles import workspace_title
from aiusagebar.tools.copilot.turns import POLLING, Turns
from aiusagebar.tools.reader import MOST_TOKENS, UNKNOWN_MODEL, LineReader, branch_from, call_key, title_from
from aiusagebar.tools.repetition import LONGEST_TOOL_NAME

_ACTIONS = (
    "tool.execution_start", "tool.execution_complete", "permission.requested", "permission.completed", "abort",
    "session.error", "subagent.started", "subagent.completed", "subagent.failed",
    "assistant.turn_start", "assistant.turn_end",
)  # fmt: skip
_SHAPES: dict[str, type] = {
    **dict.fromkeys(("session.start", "session.resume", "session.model_change", "subagent.configured"), Settings),
    **dict.fromkeys(_ACTIONS, ActionData),
    "session.context_changed": Context,
    "session.usage_record": UsageRecord,
    "session.compaction_complete": Compaction,
    "session.shutdown": Shutdown,
    "assistant.message": Reply,
    "user.message": Text,
}
_DECODERS: dict[str, msgspec.json.Decoder[Any]] = {kind: msgspec.json.Decoder(shape) for kind, shape in _SHAPES.items()}
_STATE = msgspec.msgpack.Decoder(State)
_RECENT_CALLS = 100  # among which a repeated record is known as such


class EventsReader(LineReader[Event]):
    decoder = msgspec.json.Decoder(Event)

    def __init__(self, path: str, saved_state: bytes, now: int) -> None:
        super().__init__(now)
        self._folder = os.path.dirname(path)
        self._state = _STATE.decode(saved_state) if saved_state else State()

    def saved_state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def is_needed(self, kind: object, line: bytes | bytearray) -> bool:
        return isinstance(kind, str) and kind in _SHAPES

    def take(self) -> tuple[list[ThreadUpdate], list[LimitReport]]:
        state = self._state
        if state.session and (named := workspace_title(os.path.join(self._folder, WORKSPACE))):
            root = self.update_for(state.session)
            root.title, root.title_rank = named
        for thread, update in self.threads.items():
            track = state.tracks[thread]
            update.own_log, update.opened_at, update.last_at = True, track.opened_at, track.active_at
            update.model, update.effort = track.model, track.effort
        return super().take()

    def read_records(self, records: list[Event]) -> None:
        state = self._state
        for event in records:
            if (decoder := _DECODERS.get(event.type)) is None:
                if not state.session:
                    state.unknown_records += 1
                    self.note_unknown_records(state.unknown_records)
                continue
            try:
                data = decoder.decode(event.data)
            except UNDECODABLE:
                self.unreadable += 1
                continue
            at = self.instant(event.timestamp, state.last_at or self.first_instant(each.timestamp for each in records))
            if not at:
                continue
            if not state.session:
                self._open(data.session_id if event.type == "session.start" else None, at)
            elif state.in_copy and not self.time_flag:
                state.in_copy = at < state.opened_at
            state.last_at = at
            if at < state.opened_at and state.in_copy:
                self._read_copy(data)
            else:
                self._read(event, data, at)

    def _open(self, session: str | None, at: int) -> None:
        state = self._state
        state.session, state.opened_at, state.run_since = session or os.path.basename(self._folder), at, at
        state.tracks[state.session] = ThreadState(at)
        self.update_for(state.session).interactive = True  # the log does not tell a prompt given with -p apart

    def _turns_of(self, agent: str | None, at: int) -> Turns:
        state = self._state
        update = self.update_for(agent or state.session)
        if update.id not in state.tracks:
            state.tracks[update.id] = ThreadState(at)
            update.parent, update.parent_rank = state.session, GUESSED
        return Turns(state.tracks[update.id], update)

    def _read_copy(self, data: object) -> None:
        if isinstance(data, Shutdown):  # the fork's own totals go on from these
            self._state.shutdown_totals = data.totals()

    def _read(self, event: Event, data: object, at: int) -> None:
        state, kind, turns = self._state, event.type, self._turns_of(event.agent_id, at)
        if kind == "assistant.turn_start":
            turns.begin(at)
        elif kind == "assistant.turn_end":
            if turns.track.answered:
                turns.end(at, events.TURN_END)
        elif isinstance(data, ActionData):
            if kind == "subagent.started":
                self._start_child(data, turns, at)
            turns.step(kind, data, at)
        elif isinstance(data, Reply):
            self._reply(event, data, turns, at)
        elif isinstance(data, UsageRecord):
            self._usage_record(event, data.usage, turns, at)
        elif isinstance(data, Compaction):
            self._compaction(event, data, turns, at)
        elif isinstance(data, Text):
            turns.begin(at)
            if not (state.titled or event.agent_id) and (title := title_from(data.content or "")):
                state.titled, turns.update.title, turns.update.title_rank = True, title, GUESSED
        elif isinstance(data, Shutdown):
            self._shutdown(data, at)
        elif isinstance(data, Context):
            state.branch = branch_from(data.branch)
        elif isinstance(data, Settings):
            if kind == "session.resume":
                self._end_run(at)
            self._settings(data, turns)

    def _settings(self, settings: Settings, turns: Turns) -> None:
        track, update = turns.track, turns.update
        if model := settings.new_model or settings.selected_model or settings.model:
            track.model, track.effort = model, settings.reasoning_effort
        if context := settings.context:
            self._state.branch, update.project = branch_from(context.branch), update.project or context.cwd
            if context.repository and context.repository_host:
                update.remote = update.remote or remote_key(f"https://{context.repository_host}/{context.repository}")

    def _start_child(self, started: ActionData, turns: Turns, at: int) -> None:
        update = turns.update
        if update.id == self._state.session:  # the release does not mark a child's events
            return
        update.parent, update.parent_rank = started.parent_id or self._state.session, GIVEN
        update.agent_type = short_name(started.agent_name or "") or None
        # Before there were modes, the description was that of the type of agent, not of its task.
        name = (started.execution_mode and started.agent_description) or started.agent_display_name
        if title := title_from(name or ""):
            update.title, update.title_rank = title, GIVEN
        turns.begin(at)

    def _usage_record(self, event: Event, usage: Usage, turns: Turns, at: int) -> None:
        state, track, tools = self._state, turns.track, usage.tool_counts or {}
        state.run_is_logged = True
        if usage.is_byok is not None:
            own_key = LOCAL_MODEL if (usage.byok_kind or "").startswith("local") else OWN_KEY
            state.provider = own_key if usage.is_byok else OWN_PROVIDER
        flags = (WAITS if tools.keys() & POLLING else 0) | (ACTS if tools.keys() - POLLING else 0)
        flags |= track.flags | (SEVERAL_TOOLS if sum(tools.values()) > 1 else 0)
        if call := self._count(event, usage, turns, at, flags):
            track.last_call, call.used_tool = call, max(tools, default="")[:LONGEST_TOOL_NAME]
        track.model, track.flags = usage.model or track.model, 0

    def _compaction(self, event: Event, compaction: Compaction, turns: Turns, at: int) -> None:
        if compaction.compaction_tokens_used:
            self._count(event, compaction.compaction_tokens_used, turns, at, ASIDE)
        if compaction.success:
            turns.track.flags = AFTER_COMPACTION

    def _count(self, event: Event, usage: Usage, turns: Turns, at: int, flags: int) -> Call | None:
        state, counts = self._state, usage.counts()
        self.records += 1
        seen = (counts, call_key(usage.api_call_id or event.id or str(at)))
        if not any(counts) or seen in state.recent_calls:
            return None
        state.recent_calls = [*state.recent_calls[1 - _RECENT_CALLS :], seen]
        state.occurrences[counts] = state.occurrences.get(counts, 0) + 1
        key = shared_key(state.session, counts, state.occurrences[counts])
        if (provider := state.provider) is None:
            provider = provider_by_charge(usage.copilot_usage.total_nano_aiu if usage.copilot_usage else 0, usage.cost)
        else:
            flags |= FINAL  # it knows more than its row in the database does
        model = usage.model or turns.track.model or UNKNOWN_MODEL
        call = make_call(key, at, model, counts, flags | self.time_flag, provider, state.branch)
        turns.update.calls.append(call)
        self.unreadable_at_last_call = self.unreadable
        return call

    def _reply(self, event: Event, reply: Reply, turns: Turns, at: int) -> None:
        state, track = self._state, turns.track
        if not (track.in_turn or reply.model):  # made up, to fetch a background child's result
            return
        track.model, track.answered = reply.model or track.model, not reply.tool_requests
        track.active_at = max(at, track.active_at)
        if not state.run_is_logged:
            # A row is written just before its reply.
            state.run_is_logged = any(state.run_since <= each <= at + SECOND for each in self._row_times)
        if state.run_is_logged:
            return
        key, output = call_key(f"copilot {event.id or (state.session, at)}"), reply.output_tokens or 0
        unmetered = UnmeteredReply(key, at, turns.update.id, track.model or UNKNOWN_MODEL, output)
        state.unmetered_replies.append(unmetered)
        if output:
            self._count_unmetered(unmetered, unmetered.model, (0, 0, 0, output), OTHER_PROVIDER)

    @cached_property
    def _row_times(self) -> list[int]:
        return times_of_rows(
            os.path.join(os.path.dirname(os.path.dirname(self._folder)), DATABASE), self._state.session
        )

    def _count_unmetered(self, reply: UnmeteredReply, model: str, counts: Counts, provider: str) -> None:
        if max(counts) > MOST_TOKENS:
            self.unreadable += 1
            return
        self.records += 1
        update = self.update_for(reply.thread)
        update.calls.append(make_call(reply.key, reply.at, model, counts, STAND_IN, provider, self._state.branch))
        update.may_have_stand_ins, self.unreadable_at_last_call = True, self.unreadable

    def _shutdown(self, shutdown: Shutdown, at: int) -> None:
        state, totals = self._state, shutdown.totals()
        if state.unmetered_replies and not state.run_is_logged:
            before = {} if shutdown.events_file_size_bytes is None else state.shutdown_totals
            provider = provider_by_charge(shutdown.total_nano_aiu, shutdown.total_premium_requests)
            for reply, model, counts in spread(totals_since(totals, before), state.unmetered_replies):
                self._count_unmetered(reply, model, counts, provider)
        state.shutdown_totals = totals
        self._end_run(at)

    def _end_run(self, at: int) -> None:
        """Ends the turns that a process left open at their last sign of life."""
        state = self._state
        for thread, track in state.tracks.items():
            if track.in_turn:
                ending = events.TURN_END if track.answered else events.INTERRUPTED
                self._turns_of(thread, at).end(track.active_at, ending)
        state.run_since, state.run_is_logged, state.unmetered_replies, state.provider = at, False, [], None
