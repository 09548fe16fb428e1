"""What every log reader shares: decoding lines, timestamps, call keys and titles."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, ClassVar, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct

from aiusagebar.model.hashes import blake2b
from aiusagebar.model.limits import LimitReport
from aiusagebar.model.logs import ThreadUpdate
from aiusagebar.model.secrets import without_secrets
from aiusagebar.model.time import EARLIEST, LATEST, SECOND, WEEK
from aiusagebar.model.usage import COPY
from aiusagebar.services.replies import UNDECODABLE, replace_lone_surrogates, try_decode

# Ten times the largest context window: a count past it is a fault, not use.
MOST_TOKENS = 20_000_000
Count = Annotated[int, Meta(ge=0, le=MOST_TOKENS)]
Name = Annotated[str, Meta(max_length=4096)]
UNKNOWN_MODEL = "unknown"
TITLE_LENGTH = 80
# A log with this many records and none of a known kind is in some other format.
MAX_UNKNOWN_RECORDS = 10
# In one line. Decoded, an empty object takes twenty times its length.
MOST_OBJECTS = 2_000_000

_LONG_LINE = 1 << 20
_SCANNED_FOR_SECRETS = 400  # of a title's characters, so that a secret which the cut would split is still seen whole

R = TypeVar("R")


def call_key(identity: str) -> int:
    return int.from_bytes(blake2b(identity.encode(), digest_size=8).digest(), signed=True)


def branch_from(logged: str | None) -> str:
    """Returns a git branch's name, or nothing for a detached HEAD."""
    return "" if logged is None or logged == "HEAD" else logged


def title_from(text: str) -> str:
    """Returns the first line, cut short, without any pasted key or password."""
    return without_secrets(text[:1000].strip().partition("\n")[0][:_SCANNED_FOR_SECRETS].rstrip())[:TITLE_LENGTH]


class Reader:
    """Reads one log. What it finds piles up until `take`; `saved_state` lets another reader go on from there."""

    def __init__(self, now: int) -> None:
        self.now, self.latest_valid_at = now, min(now + WEEK, LATEST - 1)
        self.threads: dict[str, ThreadUpdate] = {}
        self.reports: list[LimitReport] = []
        self.plan_providers: set[str] = set()  # other providers whose replies carried the plan's limit windows
        self.records = 0
        self.unreadable = 0
        self.unreadable_at_last_call = 0
        self.time_flag = 0  # COPY while the time is borrowed: it must yield to a call's own, as a copy does
        self.needs_retry = False  # a companion file was caught half written

    def valid_time(self, at: int | None) -> int:
        """Returns the time, or 0 if it is missing or cannot be right."""
        return at if at and EARLIEST <= at <= self.latest_valid_at else 0

    def update_for(self, thread: str) -> ThreadUpdate:
        if (update := self.threads.get(thread)) is None:
            update = self.threads[thread] = ThreadUpdate(thread)
        return update

    def take(self) -> tuple[list[ThreadUpdate], list[LimitReport]]:
        found = list(self.threads.values()), self.reports
        self.threads, self.reports = {}, []
        return found

    def saved_state(self) -> bytes:
        return b""


class FileReader(Reader, ABC):
    """For a log that is read whole whenever it changes, unless the reader's own saved state tells what is new."""

    share_left = 0.0  # of a log that is too large to read at once; the next reader goes on with it

    @abstractmethod
    def read(self, path: str, modified_at: int) -> None: ...


def _repaired(line: bytes | bytearray) -> bytes:
    """A crash can leave zero bytes before a record, and the tools cut long output in the middle of a character."""
    return replace_lone_surrogates(line.decode(errors="replace").encode()).strip(b"\0\r\n")


def decode_record(content: bytes, shape: type[R]) -> R | None:
    """Decodes one JSON record, mending it if need be. Returns None if it does not fit the shape."""
    record = try_decode(content, shape)
    return try_decode(_repaired(content), shape) if record is None else record


def _milliseconds(moment: datetime | None) -> int:
    if moment is None or moment.tzinfo is None:
        return 0
    return int(moment.timestamp()) * SECOND + moment.microsecond // 1000


class _Kind(Struct):
    type: Any = None


class LineReader(Reader, ABC, Generic[R]):
    """For a log of one JSON object a line, which grows at its end."""

    decoder: ClassVar[msgspec.json.Decoder[Any]]
    logged_at = 0  # the latest record's time, even a wild one

    @abstractmethod
    def read_records(self, records: list[R]) -> None: ...

    @abstractmethod
    def is_needed(self, kind: object, line: bytes | bytearray) -> bool:
        """Whether a record of this `type` that does not fit our shape is a loss."""

    def skipped_line(self, start: bytes) -> None:
        self.unreadable += 1

    def feed(self, lines: memoryview) -> None:
        try:
            records = self.decoder.decode_lines(lines)
        except UNDECODABLE:
            for line in bytes(lines).split(b"\n"):
                self.feed_line(line)
        else:
            self.read_records(records)

    def feed_line(self, line: bytes | bytearray, repair: bool = True) -> None:
        if len(line) > MOST_OBJECTS and line.count(b"{") > MOST_OBJECTS:
            self.skipped_line(bytes(line[:200]))
            return
        try:
            # Records can follow each other with no newline; but the number that a long line makes needs a bound.
            records = self.decoder.decode_lines(line) if len(line) < _LONG_LINE else [self.decoder.decode(line)]
        except UNDECODABLE:
            if repair and (repaired := _repaired(line)) != line:
                self.feed_line(repaired, repair=False)
            elif (kind := try_decode(line, _Kind)) is None or self.is_needed(kind.type, line):
                self.skipped_line(bytes(line[:200]))
        else:
            self.read_records(records)

    def instant(self, moment: datetime | None, otherwise: int) -> int:
        """Returns a record's time. One that is missing or wild takes `otherwise`, so that its tokens still count."""
        self.logged_at = at = _milliseconds(moment)
        if EARLIEST <= at <= self.latest_valid_at:
            self.time_flag = 0
            return at
        self.time_flag = COPY
        self.unreadable += moment is not None
        return otherwise

    def first_instant(self, moments: Iterable[datetime | None]) -> int:
        """Returns the first usable time, which the records before it borrow; 0 if there is none."""
        return next((at for at in map(_milliseconds, moments) if EARLIEST <= at <= self.latest_valid_at), 0)

    def note_unknown_records(self, count: int) -> None:
        """`count` records so far, and none was of a known kind."""
        if count >= MAX_UNKNOWN_RECORDS:
            self.unreadable += count if count == MAX_UNKNOWN_RECORDS else 1
