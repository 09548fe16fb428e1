"""The records of an export, as docs/export.md describes them. Their types say what an import accepts.

Other machines may run other releases: add a field with a default, and change none.
"""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from msgspec import NODEFAULT, Meta, Raw, Struct, defstruct
from msgspec.structs import fields

from aiusagebar.model.events import TIME_SHIFT
from aiusagebar.model.payers import Evidence
from aiusagebar.model.problems import Problem
from aiusagebar.model.time import LATEST
from aiusagebar.model.usage import Call

VERSION = 1
LONGEST_TEXT = 8 << 10  # of any string, in bytes as it is written
LONGEST_LINE = 8 << 20
LARGEST_EXPORT = 4 << 30

Key = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Instant = Annotated[int, Meta(ge=0, le=LATEST)]
Event = Annotated[int, Meta(ge=0, lt=(LATEST + 1) << TIME_SHIFT)]
Count = Annotated[int, Meta(ge=0, le=10**12)]
Rank = Annotated[int, Meta(ge=0, le=3)]
Percent = Annotated[float, Meta(ge=0, le=10**9)]
Name = Annotated[str, Meta(min_length=1)]
Id = Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]
Cursor = Annotated[str, Meta(pattern=r"^[0-9]{1,18}-[0-9a-f]{8}-[a-z]\Z")]


class Detail(StrEnum):
    """How much an export tells."""

    FULL = "full"
    NO_TITLES = "no_titles"
    REDACTED = "redacted"  # nor folders, repos, branches, children's types or accounts' names


if TYPE_CHECKING:
    CheckedCall = Call
else:
    _CALL_TYPES = {"key": Key, "at": Instant, "position": Event}
    # A call with bounds on its numbers. A new field of Call travels with no change here.
    CheckedCall = defstruct(
        "CheckedCall",
        [
            (each.name, _CALL_TYPES.get(each.name, Count if each.type is int else each.type))
            + (() if each.default is NODEFAULT else (each.default,))
            for each in fields(Call)
        ],
        array_like=True,
        gc=False,
    )


class Record(Struct, tag_field="kind", omit_defaults=True):
    pass


class Header(Record, tag="header"):
    version: int
    machine: Id
    name: Name
    at: Instant  # by that machine's clock
    revision: Instant  # a later export has a higher one, or the same if nothing has changed
    detail: Detail
    since: Cursor | None = None  # None for the whole history


class AccountName(Struct, frozen=True, omit_defaults=True):
    """All by which an account can be matched."""

    service: Name
    name: Name
    sign_in: str = ""


class Rule(Struct, omit_defaults=True):
    provider: str
    payer: AccountName | Annotated[int, Meta(ge=-1, le=0)]  # or API, or UNKNOWN
    evidence: str
    detail: str = ""
    since: Instant = 0
    until: Instant = LATEST

    @property
    def known_evidence(self) -> Evidence:
        """A later release may know more kinds."""
        return next((each for each in Evidence if each == self.evidence), Evidence.PROVIDER)


class SourceRecord(Record, tag="source"):
    id: Id  # a hash: the folder itself stays on its machine
    tool: Name
    name: Name
    rules: list[Rule] = []


class ProjectRecord(Record, tag="project"):
    folder: str
    repo: str | None = None
    checkout: str | None = None
    found_by: Rank = 0
    until: Instant = LATEST


class WindowShape(Struct, frozen=True, omit_defaults=True):
    """The fields of a Window, other than its figure."""

    minutes: Annotated[int, Meta(ge=1, le=10**7)] | None
    scope: str = ""
    account_wide: bool = True
    order: Count = 0
    name: str = ""
    by_calendar: bool = False
    has_overage: bool = False


class Readings(Record, tag="readings"):
    account: AccountName
    window: WindowShape
    runs: list[tuple[Instant, Instant, Percent, Instant | None]]  # first and last seen, percent used, reset


class Limits(Record, tag="limits"):
    """The figures that stand for an account."""

    account: AccountName
    plan: str | None = None
    figures: list[tuple[WindowShape, Instant, Percent, Instant | None]] = []  # seen at, percent used, reset
    listings: dict[str, Instant] = {}  # when the vendor last listed all the windows of a scope
    is_refused: bool = False


class CallGroup(Struct, omit_defaults=True):
    source: Id
    reader_version: Count
    calls: list[CheckedCall]
    claimed: list[tuple[Key, Count]] = []  # for a call that several threads log: the total in this one's log
    aliases: list[tuple[Key, Key]] = []  # a call's key, and another under which it may be stored


class ThreadRecord(Record, tag="thread"):
    """A thread, with one stretch of its events and calls. The fields are those of ThreadUpdate."""

    tool: Name
    id: str
    source: Id
    parent: str | None = None
    parent_rank: Rank = 0
    parent_link: str | None = None
    project: str | None = None
    remote: str | None = None
    title: str | None = None
    title_rank: Rank = 0
    agent_type: str | None = None
    model: str | None = None
    effort: str | None = None
    interactive: bool = False
    maybe_warm_up: bool = False
    opened_at: Instant = 0
    asked_at: Instant = 0
    last_at: Instant = 0
    copied_until: Event = 0
    offered_links: list[tuple[str, Instant]] = []
    events: list[Event] = []
    groups: list[CallGroup] = []

    def __post_init__(self) -> None:
        if self.events != sorted(self.events):
            raise ValueError("events out of order")

    @property
    def is_blank(self) -> bool:
        """Whether it has only been named as a parent."""
        return not (self.last_at or self.title or self.events or self.project or self.parent)


class Live(Record, tag="live"):
    state: Raw


class End(Record, tag="end"):
    cursor: Cursor


AnyRecord = Header | SourceRecord | ProjectRecord | Readings | Limits | ThreadRecord | Live | End


class Machine(Struct, frozen=True):
    """Another machine, of which the store has some history."""

    id: str
    name: str
    cursor: str | None  # up to which its history is here without a gap


class Exported(Struct):
    cursor: str
    is_whole: bool
    records: int  # besides the header, the live state and the end


class Imported(Struct):
    """What an import did. All that came before a problem has been merged."""

    machine: Machine | None = None  # None if not even the header was understood
    exported_at: int | None = None  # by that machine's clock
    is_whole: bool = False  # it was not made since a cursor
    has_gap: bool = False  # it was made since a cursor that has not been reached here
    threads: int = 0
    calls: int = 0
    readings: int = 0
    skipped: int = 0  # records of kinds, tools or services that this release does not know
    live: bytes | None = None  # the live state, as JSON that is still to be checked
    problem: Problem | None = None

    @property
    def is_complete(self) -> bool:
        return self.problem is None
