"""Turns a Codex thread's own records into events: turns, tool calls and waits."""

import re
from zlib import crc32

from aiusagebar.model import events
from aiusagebar.model.logs import GUESSED, ThreadUpdate
from aiusagebar.model.time import SECOND
from aiusagebar.model.usage import ACTS, REPEATS, SEVERAL_TOOLS, WAITS
from aiusagebar.services.replies import try_decode
from aiusagebar.tools.codex.records import Item, Payload, Text, TimedOutput, is_set
from aiusagebar.tools.codex.state import State
from aiusagebar.tools.codex.titles import typed_text
from aiusagebar.tools.reader import Reader, title_from
from aiusagebar.tools.repetition import LONGEST_TOOL_NAME

_WAITING = frozenset({"wait_agent", "sleep"})
_POLLING = _WAITING | {"list_agents"}
_SCRIPT_POLLS = re.compile(rb"tools\.\w*(?:wait_agent|sleep|list_agents)\b")
_SCRIPT_ACTS = re.compile(rb"tools\.(?!\w*(?:wait_agent|sleep|list_agents)\b)")
_READS_RUNNING_COMMAND = frozenset({"write_stdin", "wait"})
_CALLS = frozenset({"function_call", "custom_tool_call", "local_shell_call"})
_OUTPUTS = frozenset({"function_call_output", "custom_tool_call_output"})
_IMPORTED_TURN = "external-import-"  # of a chat that was held in another tool, so that no request was made


class Turns:
    """Follows one stretch of a log, and adds its events to `update`."""

    def __init__(self, reader: Reader, state: State, update: ThreadUpdate) -> None:
        self._reader, self._state, self.update = reader, state, update

    def event(self, payload: Payload, at: int) -> None:
        state, kind = self._state, payload.type
        if kind == "item_completed":
            if payload.item:
                self._item(payload, payload.item, at)
        elif kind == "task_started":
            self._task_started(payload.turn_id, at)
        elif kind == "task_complete":
            failed = is_set(payload.error)
            if state.answered and state.awaits_usage and not (failed or state.in_review):
                self._reader.unreadable += 1  # its usage is logged in some way that we do not know
            self._end_turn(at, events.FAILED if failed else events.TURN_END)
        elif kind == "turn_aborted":
            self._end_turn(at, events.INTERRUPTED)
        elif kind == "user_message":
            self._prompt([] if state.titled else [try_decode(payload.message, str)], at)
        elif kind in ("entered_review_mode", "exited_review_mode"):
            self._review(kind == "entered_review_mode", at)

    def _emit(self, at: int, kind: int) -> None:
        state = self._state
        state.last_event = event = events.after(state.last_event, at, kind)
        self.update.events.append(event)

    def _start_turn(self, at: int) -> None:
        state = self._state
        if state.in_turn:
            self._emit(state.active_at, events.SEEN)
        self._emit(at, events.TURN_START)
        state.in_turn, state.answered, state.awaits_usage = True, False, True
        state.repetition.forget()
        state.open_calls.clear()

    def _end_turn(self, at: int, kind: int) -> None:
        state = self._state
        self._emit(at, kind)
        state.in_turn = state.in_review = False
        state.repetition.forget()
        state.active_at = max(at, state.active_at)
        state.open_calls.clear()

    def _task_started(self, turn: str | None, at: int) -> None:
        state = self._state
        state.has_turn_events = True
        if state.in_review and at - state.active_at < 60 * SECOND:  # the reviewing child's turn, echoed
            self.update.offered_links += [(turn, 0)] if turn else []
            return
        if state.needs_parent:
            self.update.parent_link, state.needs_parent = turn, False
        state.in_review = False
        self._start_turn(at)
        state.awaits_usage = not (turn and turn.startswith(_IMPORTED_TURN))

    def _prompt(self, texts: list[str | None], at: int) -> None:
        state = self._state
        if not state.has_turn_events and not state.in_review:
            self._start_turn(at)
        typed = next(filter(None, map(typed_text, filter(None, texts))), None)
        if typed and not state.in_review:
            self.update.title, self.update.title_rank, state.titled = title_from(typed), GUESSED, True

    def _review(self, entered: bool, at: int) -> None:
        if entered and not self._state.in_turn:
            self._start_turn(at)
        if entered or self._state.in_review:
            self._emit(at, events.WAIT_START if entered else events.WAIT_END)
        self._state.in_review = entered or self._state.in_review

    def _item(self, payload: Payload, item: Item, at: int) -> None:
        state, kind = self._state, item.type
        if kind == "UserMessage":
            texts = None if state.titled else try_decode(item.content, list[Text])
            self._prompt([each.text for each in texts or ()], at)
        elif kind in ("EnteredReviewMode", "ExitedReviewMode"):
            self._review(kind == "EnteredReviewMode", at)
        elif (kind == "CollabAgentToolCall" and bytes(item.tool) == b'"wait"') or (
            kind == "Extension" and bytes(item.kind) == b'"clock.sleep"'
        ):
            # A wait inside a script shows only afterwards, in the middle of what looked like tool time.
            closers = state.open_calls.values()
            if payload.started_at_ms and events.TOOL_END in closers and events.WAIT_END not in closers:
                started = min(at, payload.started_at_ms)
                self._emit(started, events.WAIT_START)
                self._emit(started, events.TOOL_END)
                self._emit(at, events.TOOL_START)
                self._emit(at, events.WAIT_END)

    def response_item(self, payload: Payload, at: int) -> None:
        state, kind = self._state, payload.type
        if kind in _CALLS:
            self._tool_call(payload, at)
        elif kind in _OUTPUTS:
            state.repetition.finish(payload.call_id or "", len(payload.output))
            if (opened := state.open_calls.pop(payload.call_id or "", None)) is None:
                return
            if not state.has_turn_events:  # 0.42 logs a call only once it is over, with its length
                timed = try_decode(try_decode(payload.output, str) or "", TimedOutput)
                length = round(timed.metadata.duration_seconds * SECOND) if timed else 0
                self._emit(min(opened, at - length), events.TOOL_START)
                opened = events.TOOL_END
            self._emit(at, opened)
        elif kind == "message" and payload.role == "assistant":
            if state.has_turn_events:
                state.answered = True
            elif state.last_event:  # old logs: a turn ends at its last message
                self._continue_turn()
                self._end_turn(at, events.TURN_END)

    def _continue_turn(self) -> None:
        if not self._state.in_turn:
            self._emit(self._state.active_at, events.CONTINUED)
            self._state.in_turn = True

    def _tool_call(self, payload: Payload, at: int) -> None:
        state, name, call = self._state, payload.name, payload.call_id or ""
        only_polls = name in _POLLING or (
            name == "exec" and _SCRIPT_POLLS.search(payload.input) and not _SCRIPT_ACTS.search(payload.input)
        )
        state.flags |= (WAITS if only_polls else ACTS) | (SEVERAL_TOOLS if state.flags & (WAITS | ACTS) else 0)
        state.used_tool = max(state.used_tool, (name or "")[:LONGEST_TOOL_NAME])
        if not only_polls and name not in _READS_RUNNING_COMMAND and (given := payload.arguments or payload.input):
            repeats = state.repetition.start(call, crc32(given))
            state.flags |= REPEATS if repeats and b"write_stdin" not in bytes(given) else 0
        if not state.has_turn_events:
            if state.last_event:
                self._continue_turn()
                state.open_calls[call] = at
        elif call not in state.open_calls:
            if name in _WAITING:
                start, end = events.WAIT_START, events.WAIT_END
            elif name == "request_user_input":
                start, end = events.QUESTION_START, events.QUESTION_END
            else:
                start, end = events.TOOL_START, events.TOOL_END
            state.open_calls[call] = end
            self._emit(at, start)
