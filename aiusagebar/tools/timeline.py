"""Turns a thread's prompts, tool calls and endings into events, for logs that do not mark turns themselves."""

from msgspec import Struct

from aiusagebar.model import events

TOOL = (events.TOOL_START, events.TOOL_END)
WAIT = (events.WAIT_START, events.WAIT_END)
QUESTION = (events.QUESTION_START, events.QUESTION_END)


class Timeline(Struct, array_like=True, gc=False):
    """Where a thread's events have got to. It can be part of a reader's saved state."""

    last_event: int = 0
    in_turn: bool = False

    @property
    def last_at(self) -> int:
        return self.last_event >> events.TIME_SHIFT

    def add(self, found: list[int], at: int, kind: int) -> None:
        self.last_event = events.after(self.last_event, at, kind)
        found.append(self.last_event)

    def start_turn(self, found: list[int], at: int) -> None:
        self.add(found, at, events.TURN_START)
        self.in_turn = True

    def end_turn(self, found: list[int], at: int, kind: int) -> None:
        self.add(found, at, kind)
        self.in_turn = False
