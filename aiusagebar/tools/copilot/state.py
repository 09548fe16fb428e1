"""What the reader of a session's events remembers from one scan to the next."""

from msgspec import Struct, field

from aiusagebar.model.usage import Call
from aiusagebar.tools.copilot.records import Counts
from aiusagebar.tools.repetition import Repetition


class ThreadState(Struct, array_like=True, gc=False):
    """One thread: the session's own, or a child."""

    opened_at: int
    active_at: int = 0
    model: str | None = None
    effort: str | None = None
    flags: int = 0  # for its next call
    in_turn: bool = False
    answered: bool = False  # its latest reply asked for no tool
    last_event: int = 0
    open_calls: dict[str, int] = {}  # each with the event that will close it
    last_call: Call | None = None  # whose tools may be running
    repetition: Repetition = field(default_factory=Repetition)


class UnmeteredReply(Struct, array_like=True, gc=False):
    """A reply for which no usage has been logged."""

    key: int
    at: int
    thread: str
    model: str
    output: int


class State(Struct, array_like=True, gc=False):
    session: str = ""
    opened_at: int = 0
    last_at: int = 0
    unknown_records: int = 0  # records so far while none was of a known kind
    in_copy: bool = True  # no event since the first line has been the session's own yet
    titled: bool = False
    branch: str = ""
    provider: str | None = None  # as the latest usage record said
    tracks: dict[str, ThreadState] = {}
    recent_calls: list[tuple[Counts, int]] = []  # each with a hash of its id
    # A run lasts from a start or a resume to the next shutdown or resume.
    run_since: int = 0
    run_is_logged: bool = False  # call by call, in events or in the database
    unmetered_replies: list[UnmeteredReply] = []
    shutdown_totals: dict[str, Counts] = {}
    occurrences: dict[Counts, int] = {}  # how many calls have had these counts, which is a part of their keys
