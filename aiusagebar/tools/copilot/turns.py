"""Turns Copilot CLI's events into a thread's timeline. Its own "turn" is one model call with its tools."""

from zlib import crc32

from msgspec.structs import replace

from aiusagebar.model import events
from aiusagebar.model.logs import ThreadUpdate
from aiusagebar.tools.copilot.records import ActionData
from aiusagebar.tools.copilot.state import ThreadState
from aiusagebar.tools.timeline import QUESTION, TOOL, WAIT

POLLING = frozenset({"read_agent", "list_agents", "read_bash", "read_powershell"})
_SPANS = {"task": WAIT, "read_agent": WAIT, "ask_user": QUESTION, "exit_plan_mode": QUESTION}


class Turns:
    def __init__(self, track: ThreadState, update: ThreadUpdate) -> None:
        self.track, self.update = track, update

    def begin(self, at: int) -> None:
        """Starts a turn, unless one is under way."""
        track = self.track
        track.answered, track.active_at = False, max(at, track.active_at)
        if not track.in_turn:
            track.in_turn = True
            self._emit(at, events.TURN_START)

    def end(self, at: int, kind: int) -> None:
        if self.track.in_turn:
            self.track.in_turn, self.track.open_calls, self.track.last_call = False, {}, None
            self.track.repetition.forget()
            self._emit(at, kind)

    def step(self, kind: str, step: ActionData, at: int) -> None:
        if kind == "tool.execution_start":
            self._open(step.tool_call_id, at, *_SPANS.get(step.tool_name or "", TOOL))
            if step.tool_name not in POLLING:
                self._note_repeat(step)
        elif kind == "tool.execution_complete":
            self._close(step.tool_call_id, at)
            self.track.repetition.finish(step.tool_call_id or "", len(step.result))
        elif kind == "permission.requested":
            self._open(step.request_id, at, events.PERMISSION_START, events.QUESTION_END)
        elif kind == "permission.completed":
            self._close(step.request_id, at)
        elif kind == "abort" or (kind == "subagent.completed" and step.cancelled):
            self.end(at, events.INTERRUPTED)
        elif kind == "subagent.completed":
            self.end(at, events.TURN_END)
        elif kind == "subagent.failed" or (kind == "session.error" and step.error_type != "model"):
            self.end(at, events.FAILED)  # an error about the model only announces a switch

    def _note_repeat(self, step: ActionData) -> None:
        track = self.track
        repeats = track.repetition.start(step.tool_call_id or "", crc32(step.arguments))
        if repeats and track.last_call:  # which may be stored already: the store merges the two
            self.update.calls.append(replace(track.last_call, flags=track.last_call.flags | repeats))

    def _open(self, call: str | None, at: int, start: int, end: int) -> None:
        if call and self.track.in_turn and call not in self.track.open_calls:
            self.track.open_calls[call] = end
            self._emit(at, start)

    def _close(self, call: str | None, at: int) -> None:
        if (end := self.track.open_calls.pop(call or "", None)) is not None:
            self._emit(at, end)

    def _emit(self, at: int, kind: int) -> None:
        track = self.track
        track.last_event, track.active_at = events.after(track.last_event, at, kind), max(at, track.active_at)
        self.update.events.append(track.last_event)
