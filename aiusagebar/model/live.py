"""What is known of a session beyond its logs: whether its process lives, and what it waits for."""

from enum import StrEnum

from msgspec import Struct

from aiusagebar.model.threads import Reason


class Presence(StrEnum):
    ALIVE = "alive"
    EXITED = "exited"
    KILLED = "killed"  # it ended without tidying up
    UNKNOWN = "unknown"

    @property
    def is_gone(self) -> bool:
        return self in (Presence.EXITED, Presence.KILLED)


# Of several processes that name one session, the first of these counts.
PRESENCE_PRIORITY = (Presence.ALIVE, Presence.UNKNOWN, Presence.KILLED)


class LiveSession(Struct, frozen=True):
    """A session as its tool's state file describes it."""

    id: str
    presence: Presence
    pid: int
    started_at: int  # of the process
    is_busy: bool
    waits_for: Reason | None
    since: int  # when it became busy, idle or waiting


class Group(StrEnum):
    """Where a session is listed. The most urgent comes first."""

    NEEDS_YOU = "needs_you"
    ACTIVE = "active"  # at work, or left in trouble
    OUT_OF_REACH = "out_of_reach"  # it was in a turn when its machine was last seen
    FINISHED = "finished"  # its turn is over, and it can be given another
    EXITED = "exited"  # its program has ended
