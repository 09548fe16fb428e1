"""What the reader of a Gemini CLI session remembers from one scan to the next."""

from msgspec import Struct, field

from aiusagebar.tools.repetition import Repetition


class State(Struct, array_like=True, gc=False):
    thread: str = ""
    is_child: bool = False
    opened_at: int = 0
    last_at: int = 0
    unknown_records: int = 0  # records so far while none was of a known kind
    imported: bool = False  # its messages from before `opened_at` are another session's
    titled: bool = False
    model: str | None = None
    flags: int = 0  # for its next call
    replies: list[int] = []  # the keys of the latest few, since each is written again as its calls change
    calls: dict[str, int] = {}  # the latest reply's, each with the event that will close it, or 0 if that has
    in_turn: bool = False
    last_event: int = 0
    active_at: int = 0
    repetition: Repetition = field(default_factory=Repetition)
