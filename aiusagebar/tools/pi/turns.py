"""Turns the messages of one pi thread into calls and events."""

from zlib import crc32

from msgspec import Struct, field

from aiusagebar.model import events
from aiusagebar.model.logs import ThreadUpdate
from aiusagebar.model.payers import OTHER_PROVIDER
from aiusagebar.model.time import SECOND
from aiusagebar.model.usage import AFTER_COMPACTION, Call
from aiusagebar.services.replies import short_name
from aiusagebar.tools.pi.records import SUBAGENT_TOOL, Block, Message, Usage
from aiusagebar.tools.reader import UNKNOWN_MODEL, call_key
from aiusagebar.tools.repetition import Repetition
from aiusagebar.tools.timeline import TOOL, WAIT, Timeline
from aiusagebar.tools.tool_use import note_tool, only_sleeps

_ENDINGS = {"error": events.FAILED, "aborted": events.INTERRUPTED}


def as_call(identity: str, at: int, provider: str | None, model: str | None, usage: Usage, flags: int) -> Call:
    for_an_hour = min(usage.cache_write1h or 0, usage.cache_write)
    counts = (usage.input, usage.cache_write, for_an_hour, usage.cache_read, usage.output)
    served_by = short_name(provider or "") or OTHER_PROVIDER
    return Call(call_key(f"pi {identity}"), at, model or UNKNOWN_MODEL, "", *counts, flags, provider=served_by)


def response_identity(message: Message, usage: Usage) -> str:
    """Returns what every copy of a response shares. Its id alone will not do: some servers always give the same."""
    return f"{message.timestamp} {message.response_id} {usage.input} {usage.cache_read} {usage.output}"


class Turns(Struct, array_like=True, gc=False):
    """Follows a thread's own messages. It is part of the reader's saved state."""

    timeline: Timeline = field(default_factory=Timeline)
    open_calls: dict[str, int] = {}  # each with the event that will close it
    compacted: bool = False
    repetition: Repetition = field(default_factory=Repetition)

    def prompt(self, update: ThreadUpdate, at: int) -> None:
        self.open_calls.clear()
        self.repetition.forget()
        self.timeline.start_turn(update.events, at)

    def response(self, update: ThreadUpdate, message: Message, began_at: int, at: int, call: Call | None) -> None:
        """Adds a response's events, and notes on its call what it did."""
        timeline, tool_calls = self.timeline, message.tool_calls()
        if not timeline.in_turn or self.open_calls:  # a killed process left its calls open
            self.prompt(update, began_at)
        for block in tool_calls:
            if block.id not in self.open_calls:
                start, self.open_calls[block.id] = WAIT if block.name == SUBAGENT_TOOL else TOOL
                timeline.add(update.events, at, start)
        if not tool_calls:
            timeline.end_turn(update.events, at, _ENDINGS.get(message.stop_reason or "", events.TURN_END))
        if call:
            call.flags |= AFTER_COMPACTION if self.compacted else 0
            call.position, self.compacted = timeline.last_event, False
            for block in tool_calls:
                self._note_tool(call, block)

    def _note_tool(self, call: Call, block: Block) -> None:
        command = block.parsed_arguments().command
        note_tool(call, block.name, waits := only_sleeps(command))
        if not waits:
            call.flags |= self.repetition.start(block.id, crc32(command.encode() if command else block.arguments))

    def result(self, update: ThreadUpdate, message: Message, at: int) -> None:
        self.repetition.finish(message.tool_call_id, len(message.content))
        if (end := self.open_calls.pop(message.tool_call_id, None)) is not None:
            self.timeline.add(update.events, at, end)

    def retry(self, update: ThreadUpdate, at: int) -> None:
        """Takes back a failure: pi hides the failed response from the model just before it tries again."""
        timeline = self.timeline
        if timeline.last_event & events.KIND_MASK == events.FAILED and at - timeline.last_at < SECOND:
            timeline.add(update.events, at, events.CONTINUED)
            timeline.in_turn = True
