"""What one pass over a log yields."""

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.limits import LimitReport
from aiusagebar.model.paths import last_part
from aiusagebar.model.usage import Call

# How much a title or a parent is trusted; a higher rank replaces a lower.
GUESSED, GIVEN, CHOSEN = 1, 2, 3
SAME_CALLS = "same-calls"


def same_calls_link(tool: str, thread: str) -> str:
    """Returns the link that a thread offers if it ran this thread of another tool, which logs the same calls."""
    return f"{SAME_CALLS} {tool} {thread}"


class ThreadUpdate(Struct, array_like=True, gc=False):
    """What a stretch of one log says about one thread. None and 0 say nothing."""

    id: str
    parent: str | None = None
    parent_rank: int = 0
    parent_link: str | None = None  # its parent is whichever thread offered this link nearest to its start
    offered_links: list[tuple[str, int]] = []  # each with its time, or 0 if no other thread can offer it
    project: str | None = None  # its working folder
    remote: str | None = None  # the key of its git remote, where the log names one; never the address itself
    title: str | None = None
    title_rank: int = 0
    agent_type: str | None = None  # a child's
    model: str | None = None
    effort: str | None = None
    interactive: bool = False
    maybe_warm_up: bool = False
    own_log: bool = False
    opened_at: int = 0  # the log's first timestamp
    asked_at: int = 0  # when the parent called it, if its own log has no prompt
    last_at: int = 0
    copied_until: int = 0  # the events up to this one are another thread's
    events: list[int] = []
    calls: list[Call] = []
    aliases: dict[int, list[int]] = {}  # a call's key, and the other keys under which it may be stored
    former_keys: dict[int, int] = {}  # a call's key, and the one that an older reader gave it
    may_have_stand_ins: bool = False  # among these calls, or among the stored ones that they replace
    may_lack_calls: bool = False  # its tool deletes calls that were made, so no stored one may be dropped
    is_no_thread: bool = False  # an older reader took this id for a thread's


class LogState(Struct, array_like=True, gc=False):
    """How far a log has been read. Each field is a column of the store."""

    stamp: int = 0  # changes whenever the file does; 0 until it has been read to the end
    modified_at: int = 0
    reader_version: int = 0
    offset: int = 0
    fingerprint: int = 0  # of the first bytes, and those before the offset
    reader_state: bytes = b""
    records: int = 0  # with usage, before de-duplication
    unreadable: int = 0
    unreadable_since_call: int = 0
    problem: str = ""


class Log(Struct, array_like=True, gc=False):
    """Names one log. Each field is a column of the store."""

    number: int
    directory: int  # a hash of the source and of the directory that holds the log
    path: bytes
    source: int


class LogUpdate(Struct, array_like=True, gc=False):
    """A stretch of one log, which commits whole or not at all."""

    log: Log
    state: LogState
    threads: list[ThreadUpdate] = []
    reports: list[LimitReport] = []
    bytes_read: int = 0
    plan_providers: list[str] = []  # other providers whose replies carried the plan's limit windows
    has_more: bool = False  # a FileReader stopped early, and can go on from this state at once


class Activity(Struct, frozen=True):
    """What a thread did last. It is read from the log when shown and never stored, as it can hold secrets."""

    command: str | None = None
    edited: tuple[str, ...] = ()
    closing_message: str | None = None
    open_calls: tuple[tuple[str, str], ...] = ()  # the id and text of each call that has no result yet
    repeats: int = 0  # how often in a row it has made its latest call
    signature: int = 0  # what makes two calls the same
    calls: int = 0  # how many were seen

    def after_edit(self, paths: list[str]) -> "Activity":
        edited = tuple(dict.fromkeys([*self.edited, *map(last_part, paths)]))[-4:]
        return Activity(edited=edited, open_calls=self.open_calls, calls=self.calls + 1)

    def after_command(self, command: str | None, signature: object) -> "Activity":
        """A `signature` of None is for a call that is meant to be repeated, such as a wait."""
        repeats = 0 if signature is None else self.repeats + 1 if hash(signature) == self.signature else 1
        return Activity(command, (), None, self.open_calls, repeats, hash(signature), self.calls + 1)

    def with_open_call(self, call: str | None, text: str | None) -> "Activity":
        return replace(self, open_calls=(*self.open_calls[-31:], (call, text))) if call and text else self

    def after_result(self, call: str | None) -> "Activity":
        return replace(self, open_calls=tuple(each for each in self.open_calls if each[0] != call))
