"""Threads and sessions, with their time."""

from collections.abc import Sequence
from enum import IntEnum, StrEnum

from msgspec import Struct

from aiusagebar.model.usage import Usage, total_of


class State(IntEnum):
    THINKING = 0
    TOOL = 1
    CHILD_WAIT = 2
    OTHER_WAIT = 3
    INPUT_WAIT = 4


class Outcome(StrEnum):
    RUNNING = "running"
    COMPLETED = "completed"
    INTERRUPTED = "interrupted"
    FAILED = "failed"


# Start, end, State.
Span = tuple[int, int, int]


class StoredThread(Struct, gc=False):
    events: Sequence[int]
    number: int  # the store's
    parent: int | None
    id: str
    tool: str
    source: int
    project: str | None
    title: str | None
    agent_type: str | None
    model: str | None
    effort: str | None
    interactive: int
    maybe_warm_up: int
    opened_at: int
    asked_at: int
    last_at: int
    copied_until: int


class ThreadUsage(Struct, gc=False):
    first_at: int
    last_at: int
    usage: Usage
    branches: str = ""  # one a line, with repeats


class Thread(Struct, array_like=True, gc=False):
    number: int
    id: str
    parent: int | None
    depth: int
    title: str | None
    model: str | None
    effort: str | None
    usage: Usage
    start: int
    end: int
    times: tuple[int, ...] | None  # by State; None where the log allows no breakdown
    outcome: Outcome | None
    state: State | None
    state_since: int
    heard_at: int = 0  # its own last event
    asking: bool = False
    warm_up: bool = False
    agent_type: str | None = None
    asks_permission: bool = False  # by its log

    @property
    def total(self) -> int:
        return self.end - self.start

    @property
    def active(self) -> int:
        return self.times[0] + self.times[1] if self.times else 0

    @property
    def working(self) -> bool:
        return self.outcome is Outcome.RUNNING and self.state in (State.THINKING, State.TOOL)


class Session(Struct, array_like=True):
    tool: str
    source: int
    project: str | None
    interactive: bool
    last_at: int
    most_at_once: int
    threads: list[Thread]  # the root first, and each child after its parent
    spans: dict[int, list[Span]] = {}  # by thread number; not stored
    repo: str | None = None  # not stored

    @property
    def root(self) -> Thread:
        return self.threads[0]

    @property
    def children(self) -> list[Thread]:
        return [thread for thread in self.threads[1:] if not thread.warm_up]

    @property
    def usage(self) -> Usage:
        return total_of([thread.usage for thread in self.threads])


class ChildSums(Struct, frozen=True, array_like=True, gc=False):
    """A session's children of one model and effort."""

    model: str | None
    effort: str | None
    outcomes: dict[Outcome, int]
    count: int
    usage: Usage
    # The rest is of those whose logs allow a breakdown of time.
    timed_calls: int
    timed_output: int
    thinking: int
    tool: int
    each_active: list[int]


class SessionRow(Struct, frozen=True, array_like=True, gc=False):
    """A session with its children added up, so that History need not go through every thread."""

    number: int
    id: str
    tool: str
    start: int
    project: str | None
    title: str | None
    model: str | None
    effort: str | None
    total: int
    times: tuple[int, ...] | None
    usage: Usage
    children: dict[Outcome, int]
    child_count: int
    child_sums: list[ChildSums]
    most_at_once: int
    source: int = 0
    repo: str | None = None  # not stored
    machine: str | None = None  # not stored; None for this one

    @property
    def child_models(self) -> list[str]:
        return sorted({sums.model for sums in self.child_sums if sums.model})


class Heading(Struct, frozen=True, gc=False):
    """What names a thread. A child has no repo and no start."""

    id: str
    title: str | None = None
    project: str | None = None
    repo: str | None = None
    start: int = 0
    machine: str | None = None  # None for this one


class Reason(StrEnum):
    """Why a thread needs attention."""

    PERMISSION = "permission"
    HELD = "held"  # by our hook
    QUESTION = "question"
    SILENT_TOOL = "silent_tool"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
    TURN_ENDED = "turn_ended"
    MACHINE_SILENT = "machine_silent"  # it was in a turn when its machine was last seen
    LIMIT_HIT = "limit_hit"  # a limit stopped it, and has yet to reset
    LIMIT_RESET = "limit_reset"  # a limit stopped it, and has reset since


class Wait(Struct, frozen=True):
    """A thread that is blocked on its user. Names are as they may be shown."""

    tool: str
    root: int
    session: str  # its id
    thread: Thread
    reason: Reason
    since: int
    repo: str | None = None
    account: str | None = None
    asks: str | None = None
    machine: str | None = None  # None for this one

    @property
    def identity(self) -> str:
        """Stays the same while the wait lasts, even if the logs come to show which thread asks."""
        return f"{self.session} {self.since}"
