"""What one pass over a log yields."""

from msgspec import Struct

from aiusagebar.model.bundles import Bundle
from aiusagebar.model.limits import Report
from aiusagebar.model.usage import Call

# How much a title or a parent is trusted; a higher rank replaces a lower.
GUESSED, GIVEN, CHOSEN = 1, 2, 3


class ThreadNews(Struct, array_like=True, gc=False):
    """What a stretch of one log says about one thread. None and 0 say nothing."""

    id: str
    parent: str | None = None
    parent_rank: int = 0
    parent_link: str | None = None  # its parent is whichever thread offers this link
    offered_links: list[str] = []
    folder: str | None = None
    title: str | None = None
    title_rank: int = 0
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
    calls: list[Call] = []  # until the stretch has been read; then they are in `bundles`
    bundles: list[Bundle] = []
    aliases: dict[int, list[int]] = {}  # a call's key, and the other keys under which it may be stored


class LogState(Struct, array_like=True, gc=False):
    """How far a log has been read. The store keeps the fields in this order."""

    stamp: int = 0  # changes whenever the file does; 0 until it has been read to the end
    modified_at: int = 0
    edition: int = 0  # of the reader
    offset: int = 0
    fingerprint: int = 0  # of the first bytes, and those before the offset
    carry: bytes = b""  # the reader's own state
    records: int = 0  # with usage, before de-duplication
    unreadable: int = 0
    unreadable_since_call: int = 0
    problem: str = ""


class Log(Struct, array_like=True, gc=False):
    """Which log. The store keeps the fields in this order."""

    number: int
    folder: int  # a hash
    path: bytes
    account: int


class Piece(Struct, array_like=True, gc=False):
    """A stretch of one log, which commits whole or not at all."""

    log: Log
    state: LogState
    threads: list[ThreadNews] = []
    reports: list[Report] = []
    bytes_read: int = 0


class Activity(Struct, frozen=True):
    """Read from a log when shown, and never stored: it can hold secrets."""

    command: str | None = None
    edited: tuple[str, ...] = ()
    report: str | None = None

    def after_edit(self, paths: list[str]) -> "Activity":
        names = [path.replace("\\", "/").rpartition("/")[2] for path in paths]
        return Activity(edited=tuple(dict.fromkeys([*self.edited, *names]))[-4:])
