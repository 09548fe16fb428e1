"""What a machine tells others of its agents, beyond what its history shows: an export's `live` record.

It holds ids, states and times, and never a title, folder, command or question. Times are by the sender's clock.
"""

from typing import Annotated

from msgspec import Meta, Struct

from aiusagebar.model.control import Action, Breach, InterventionKind
from aiusagebar.model.live import Presence
from aiusagebar.model.threads import Reason
from aiusagebar.model.time import LATEST

Instant = Annotated[int, Meta(ge=0, le=LATEST)]


class Pause(Struct, frozen=True, omit_defaults=True):
    """A wait that the thread's log does not show."""

    reason: Reason
    since: Instant
    is_about_call: bool = True  # False on a root that stands in for an unknown thread


class InterventionReport(Struct, frozen=True, omit_defaults=True):
    """A hook holds a thread, or has stopped it."""

    step: InterventionKind
    at: Instant
    breach: Breach | None = None  # without its budget's filters; None on the user's order

    def __post_init__(self) -> None:
        if self.breach and not 0 <= (self.breach.until or 0) <= LATEST:
            raise ValueError("until is out of range")


class SessionReport(Struct, frozen=True, omit_defaults=True):
    """Threads are named by their ids."""

    tool: str
    id: str
    presence: Presence = Presence.UNKNOWN
    pauses: dict[str, Pause] = {}
    cut_off: list[str] = []  # their process ended in mid-turn
    awake: str | None = None  # long silent, though its process is busy with it
    is_lasting: bool = False  # waiting or at work, however long its log has been silent


class LiveReport(Struct, frozen=True, omit_defaults=True):
    """A recent session that is not listed has exited."""

    at: Instant
    sessions: list[SessionReport] = []
    orders: dict[str, Action] = {}  # by thread id
    interventions: dict[str, InterventionReport] = {}
    is_busy: bool = False  # a thread works, or has only just begun to wait
    is_in_use: bool = False  # one has within the last half hour
