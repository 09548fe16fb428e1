"""Turns Gemini CLI's messages into a thread's timeline, and reads what a parent's calls say of its children."""

from typing import Any
from zlib import crc32

from msgspec import Struct

from aiusagebar.model import events
from aiusagebar.model.logs import GIVEN
from aiusagebar.services.replies import short_name, try_decode
from aiusagebar.tools.gemini_cli.records import ENDED, Arguments, ToolCall
from aiusagebar.tools.gemini_cli.state import State
from aiusagebar.tools.reader import LineReader, title_from
from aiusagebar.tools.timeline import QUESTION, TOOL, WAIT

# In old releases a call to a child bears the child's name.
_DELEGATING = ("invoke_agent", "delegate_to_agent", "codebase_investigator", "generalist", "cli_help")
_SPANS = {
    **dict.fromkeys(_DELEGATING, WAIT),
    **dict.fromkeys(("ask_user", "exit_plan_mode"), QUESTION),
}
_CHILD_ENDINGS = {"error": events.FAILED, "cancelled": events.INTERRUPTED}


class _Progress(Struct):
    state: str = ""


class Turns:
    def __init__(self, reader: LineReader[Any], state: State) -> None:
        self._reader, self._state = reader, state

    def begin(self, at: int) -> None:
        self._state.in_turn, self._state.calls = True, dict.fromkeys(self._state.calls, 0)
        self._state.repetition.forget()
        self._emit(at, events.TURN_START)

    def end(self, at: int, kind: int) -> None:
        if self._state.in_turn:
            self._state.in_turn, self._state.calls = False, dict.fromkeys(self._state.calls, 0)
            self._emit(at, kind)

    def new_reply(self, at: int) -> None:
        state = self._state
        for end in filter(None, state.calls.values()):  # their own end was lost
            self._emit(at, end)
        state.calls, state.active_at = {}, max(at, state.active_at)
        if not state.in_turn:
            self.begin(at)

    def reply(self, at: int, calls: list[ToolCall], says_something: bool) -> int:
        """Reads one version of the latest reply, and returns REPEATS if it repeats a command to no effect.

        The first version has no calls yet, even if the reply asked for some.
        """
        state, flags = self._state, 0
        if not calls and says_something:
            self.end(at, events.TURN_END)
        for call in calls:
            if call.id not in state.calls:
                if not state.in_turn:
                    state.in_turn = True
                    self._emit(at, events.CONTINUED)
                start, state.calls[call.id] = _SPANS.get(call.name, TOOL)
                self._emit(at, start)
                flags |= state.repetition.start(call.id, crc32(call.args))
        ended = [(self._reader.first_instant([call.timestamp]) or at, call) for call in calls if call.status in ENDED]
        for ended_at, call in sorted(ended, key=lambda each: each[0]):
            if end := state.calls[call.id]:
                state.calls[call.id] = 0
                self._emit(ended_at, end)
                state.repetition.finish(call.id, len(call.result))
                self._describe_child(call, ended_at)
                if call.name == "complete_task" and call.status == "success":
                    self.end(ended_at, events.TURN_END)
        return flags

    def _describe_child(self, call: ToolCall, at: int) -> None:
        if not call.agent_id or call.agent_id == self._state.thread:
            return
        child, given = self._reader.update_for(call.agent_id), try_decode(call.args, Arguments) or Arguments()
        child.parent, child.parent_rank = self._state.thread, GIVEN
        child.agent_type = short_name(given.agent_name or call.name)
        if title := title_from(given.prompt or ""):
            child.title, child.title_rank = title, GIVEN
        # A child that fails just stops, and the call's own status is still "success".
        if ending := _CHILD_ENDINGS.get((try_decode(call.result_display, _Progress) or _Progress()).state):
            child.events.append(events.last_of(at, ending))

    def _emit(self, at: int, kind: int) -> None:
        state = self._state
        state.last_event, state.active_at = events.after(state.last_event, at, kind), max(at, state.active_at)
        self._reader.update_for(state.thread).events.append(state.last_event)
