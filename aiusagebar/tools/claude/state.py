"""What the reader of a Claude Code log remembers from one scan to the next."""

from msgspec import Struct, field

from aiusagebar.model import events
from aiusagebar.model.logs import ThreadUpdate
from aiusagebar.model.usage import Call
from aiusagebar.tools.claude.records import ToolResult
from aiusagebar.tools.reader import UNKNOWN_MODEL
from aiusagebar.tools.repetition import Repetition


class Response(Struct, array_like=True, gc=False):
    """A thread's latest response, as of its latest line."""

    id: str | None = None
    identity: str | None = None
    request: str | None = None
    at: int = 0
    all_input: int = 0
    stop_reason: str | None = None
    had_input: bool = False  # a user record has followed
    had_prompt: bool = False
    reused_id: str | None = None  # one that has been seen on two of the thread's responses


class Delegation(Struct, array_like=True, gc=False):
    """What a parent asked of a child."""

    at: int
    description: str
    prompt_key: int
    agent_type: str | None
    is_copy: bool


class Search(Struct, array_like=True, gc=False):
    """A response that has asked for web searches."""

    thread: str
    call: Call  # with no tokens, and with the searches so far
    open_calls: list[str]


class EarlyResult(Struct, array_like=True, gc=False):
    """A tool's result whose line came before that of its call."""

    at: int
    result: ToolResult


class ThreadState(Struct, array_like=True, gc=False):
    """Where one thread stands."""

    id: str
    last_event: int = 0
    last_at: int = 0
    input_at: int = 0  # the last user record that started no turn
    in_turn: bool = False
    titled: bool = False
    in_team: bool = False
    compacted: bool = False
    command: str | None = None  # a slash command, which becomes the title if it turns out to prompt the model
    response: Response = field(default_factory=Response)
    open_calls: dict[str, int] = {}  # each with the event that will close it
    early_results: dict[str, EarlyResult] = {}
    first_call: str | None = None  # the id of the latest response's first tool call
    repetition: Repetition = field(default_factory=Repetition)

    def emit(self, update: ThreadUpdate, at: int, kind: int) -> None:
        self.last_event = event = events.after(self.last_event, at, kind)
        update.events.append(event)

    def start_turn(self, update: ThreadUpdate, at: int) -> None:
        if self.in_turn:
            self.emit(update, self.last_at, events.SEEN)
        self.emit(update, at, events.TURN_START)
        self.in_turn, self.input_at = True, 0
        self.repetition.forget()
        self.open_calls.clear()

    def end_turn(self, update: ThreadUpdate, at: int, kind: int) -> None:
        self.emit(update, at, kind)
        self.in_turn, self.input_at = False, 0
        self.repetition.forget()
        self.open_calls.clear()


class State(Struct, array_like=True, gc=False):
    opened_at: int = 0
    last_at: int = 0
    unknown_records: int = 0  # records so far while none was of a known kind; then -1
    tracks: dict[str, ThreadState] = {}
    leaves: dict[str, str | None] = {}  # release 1.0: the record that each child's next one will name as its parent
    delegations: dict[str, Delegation] = {}  # by the id of the open call
    searches: list[Search] = []  # the latest few
    helper_response: Response = field(default_factory=Response)
    compaction_model: str = UNKNOWN_MODEL
    in_fork_copy: bool = False
    has_meta: bool = False
