"""Turns the messages of one OpenCode session into calls and events."""

import re
from collections.abc import Mapping
from zlib import crc32

from msgspec import Struct

from aiusagebar.model import events
from aiusagebar.model.logs import GIVEN, GUESSED, same_calls_link
from aiusagebar.model.time import DAY
from aiusagebar.model.usage import AFTER_COMPACTION, ASIDE, COPY, Call
from aiusagebar.services.replies import try_decode
from aiusagebar.tools.opencode.calls import THROUGH_CLAUDE_CODE, as_call, model_and_speed
from aiusagebar.tools.opencode.records import Message, Part, Row, Session
from aiusagebar.tools.reader import Reader, title_from
from aiusagebar.tools.repetition import Repetition
from aiusagebar.tools.timeline import QUESTION, TOOL, WAIT, Timeline
from aiusagebar.tools.tool_use import note_tool, only_sleeps

_SPANS = {"task": WAIT, "subagent": WAIT, "question": QUESTION}
_OUTCOMES = {"interrupted": events.INTERRUPTED, "failed": events.FAILED}
_TURN_CONTINUES = ("tool-calls", "unknown")
_PLACEHOLDER = re.compile(r"(?:New|Child) session - \d{4}-")
_CHILD_ENDING = re.compile(r" \(@\S+ subagent\)$")


class _Rule(Struct):
    permission: str = ""
    action: str = ""


class Checkpoint(Struct, array_like=True, gc=False):
    """The start of a session's latest turn. What came before it no longer changes, so it need not be read again."""

    at: int = 0
    last_event: int = 0
    compacted: bool = False
    earlier: int = 0  # how many messages came before it


class Turns:
    """Follows a session's messages from a checkpoint on, and adds what they say to the reader."""

    def __init__(self, reader: Reader, session: Session, aliases: Mapping[str, str], start: Checkpoint) -> None:
        self._reader, self._aliases, self.checkpoint = reader, aliases, start
        self.timeline, self._compacted = Timeline(start.last_event), start.compacted
        self._repetition = Repetition()
        self.update = update = reader.update_for(session.id)
        update.own_log = update.may_lack_calls = True
        update.opened_at = self._reader.valid_time(session.time.created)
        update.project, update.parent, update.parent_rank = session.directory or None, session.parent, GIVEN
        # `opencode run` has nobody to ask.
        update.interactive = _Rule("question", "deny") not in (try_decode(session.permission, list[_Rule]) or ())
        if session.title and not _PLACEHOLDER.match(session.title):
            update.title, update.title_rank = title_from(_CHILD_ENDING.sub("", session.title[:1000])), GIVEN

    def read(self, row: Row) -> None:
        update, message = self.update, row.message
        at = self._reader.valid_time(row.created_at)
        if 0 < at < update.opened_at:  # a fork copies messages under new ids, with their old times
            return
        is_dated, at = bool(at), at or self.timeline.last_at or update.opened_at
        if message is None or not at:
            self._reader.unreadable += 1
            return
        if message.role == "user":
            self._prompt(row, message, at)
        elif message.role in ("assistant", "compaction"):
            self._response(row, message, at, 0 if is_dated else COPY)
        elif message.role == "idle" and self.timeline.in_turn:
            self.timeline.end_turn(update.events, at, _OUTCOMES.get(message.outcome or "", events.TURN_END))
        update.last_at = self.timeline.last_at

    def _prompt(self, row: Row, message: Message, at: int) -> None:
        update, timeline = self.update, self.timeline
        if not update.title and not timeline.last_event:
            texts = (try_decode(text, str) for text in (message.text, *(part.text for part in row.parts)))
            update.title, update.title_rank = title_from(next(filter(None, texts), "")) or None, GUESSED
        if not timeline.in_turn:
            self.checkpoint = Checkpoint(at, timeline.last_event, self._compacted)
        self._repetition.forget()
        timeline.start_turn(update.events, at)

    def _response(self, row: Row, message: Message, at: int, flags: int) -> None:
        update, timeline = self.update, self.timeline
        if not timeline.in_turn:
            timeline.start_turn(update.events, at)
        self._time_tools(row.parts, at)
        if message.time.completed or message.error:
            ended_at = self._time_in_message(at, message.time.completed)
            if message.error:
                is_abort = message.error.name == "MessageAbortedError" or message.error.type == "aborted"
                timeline.end_turn(update.events, ended_at, events.INTERRUPTED if is_abort else events.FAILED)
            elif message.finish in _TURN_CONTINUES:
                timeline.add(update.events, ended_at, events.SEEN)
            else:
                timeline.end_turn(update.events, ended_at, events.TURN_END)
        if not message.is_compaction:
            update.model, _ = model_and_speed(message, self._aliases)
            variant = message.variant or message.model.variant
            update.effort = None if variant == "default" else variant
            update.agent_type = message.agent if update.parent else None
        if call := self._count(row, message, at):
            call.flags = flags | (ASIDE if message.is_compaction else AFTER_COMPACTION if self._compacted else 0)
            self._compacted = message.is_compaction
            self._note_tools(call, row)

    def _time_in_message(self, start: int, at: int | None) -> int:
        """Returns a time in a message that began at `start`, or that start if the time is missing or wild."""
        return at if at and self._reader.valid_time(at) and 0 <= at - start < 7 * DAY else start

    def _time_tools(self, parts: list[Part], at: int) -> None:
        """Adds the events of a response's tool calls, which may overlap."""
        found = []
        for part in parts:
            if (state := part.state) and state.has_started:
                opening, closing = _SPANS.get(part.tool_name, TOOL)
                start = self._time_in_message(at, state.time.start or part.time.ran or part.time.created)
                found.append((start, opening))
                if state.status != "running":
                    found.append((self._time_in_message(start, state.time.end or part.time.completed), closing))
        for moment, kind in sorted(found):
            self.timeline.add(self.update.events, moment, kind)

    def _note_tools(self, call: Call, row: Row) -> None:
        for part in row.parts:
            if (state := part.state) and state.status in ("completed", "error"):
                command = state.arguments().command
                note_tool(call, part.tool_name, waits := only_sleeps(command))
                if not waits:
                    call.flags |= self._repetition.start(row.id, crc32(command.encode() if command else state.input))
                    self._repetition.finish(row.id, len(state.output) + len(state.content) + len(state.error))

    def _count(self, row: Row, message: Message, at: int) -> Call | None:
        reader, update = self._reader, self.update
        if message.tokens is None:
            reader.unreadable += message.finish == "stop"  # its usage is logged in some way that we do not know
            return None
        call = as_call(row, message, message.tokens, at, self._aliases)
        if not call.total:
            return None
        call.position = self.timeline.last_event
        update.calls.append(call)
        reader.records += 1
        reader.unreadable_at_last_call = reader.unreadable
        if message.provider == THROUGH_CLAUDE_CODE:
            sessions = {part.native.session for part in row.parts if part.native and part.native.session}
            links = [(same_calls_link("claude", session), 0) for session in sorted(sessions)]
            update.offered_links += [link for link in links if link not in update.offered_links]
        return call
