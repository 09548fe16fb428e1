"""What the reader of a Codex rollout remembers from one scan to the next."""

from msgspec import Struct, field

from aiusagebar.tools.repetition import Repetition


class State(Struct, array_like=True, gc=False):
    thread: str = ""
    opened_at: int = 0
    last_at: int = 0
    unknown_records: int = 0  # records so far while none was of a known kind; then -1
    own: bool = True  # the copy of an ancestor's lines is over
    copy_ends_by_time: bool = False
    only_records_count: bool = False
    needs_parent: bool = False
    titled: bool = False
    model: str | None = None
    effort: str | None = None
    speed: str = ""
    provider: str = ""
    branch: str = ""
    totals: tuple[int, int] | None = None
    last_record: tuple[int, int, int] | None = None
    flags: int = 0  # for the call whose usage comes next
    has_turn_events: bool = False
    in_turn: bool = False
    in_review: bool = False
    answered: bool = False  # in this turn
    awaits_usage: bool = True  # in this turn
    last_event: int = 0
    active_at: int = 0
    open_calls: dict[str, int] = {}  # each with the event that will close it, or in old logs with its time
    used_tool: str = ""  # by the call whose usage comes next
    repetition: Repetition = field(default_factory=Repetition)
