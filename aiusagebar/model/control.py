"""Budgets, the user's orders to hold or stop a thread, and what the hook does about them."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct


class Action(StrEnum):
    """In rising order of force."""

    WARN = "warn"
    HOLD = "hold"
    STOP = "stop"


class BudgetScope(StrEnum):
    """What a budget's amount is for."""

    CHILD = "child"
    SESSION = "session"
    DAY = "day"
    WINDOW = "window"


class Unit(StrEnum):
    USD = "usd"
    POINTS = "points"
    PERCENT = "percent"


class Budget(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """It has one of the three amounts. Its filters are exact keys, as reports give them."""

    each: BudgetScope
    action: Action = Action.WARN
    usd: Annotated[float, Meta(gt=0, le=1e9)] | None = None
    points: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    percent: Annotated[float, Meta(gt=0, le=100)] | None = None
    repo: str | None = None
    except_repo: tuple[str, ...] = ()
    project: str | None = None
    branch: str | None = None
    model: str | None = None
    agent: str | None = None
    tool: str | None = None
    account: str | None = None
    payer: str | None = None
    machine: str | None = None
    search: str | None = None

    def __post_init__(self) -> None:
        if [self.usd, self.points, self.percent].count(None) != 2:
            raise ValueError("needs one of usd, points and percent")
        if self.percent is not None and self.each is not BudgetScope.WINDOW:
            raise ValueError("percent is a level of a window, so each must be window")

    @property
    def unit(self) -> Unit:
        return next(unit for unit in Unit if getattr(self, unit) is not None)

    @property
    def limit(self) -> float:
        return float(getattr(self, self.unit))


BUDGET_FILTERS = ("repo", "project", "branch", "model", "agent", "tool", "account", "payer", "machine", "search")


class Breach(Struct, frozen=True):
    """A budget that has been reached."""

    name: str
    budget: Budget
    spent: float
    subject: str  # which child, session, day or window has reached it
    until: int | None = None  # when that day or window ends

    @property
    def identity(self) -> str:
        """Stays the same until the budget is changed or its period ends."""
        return f"{self.name}\n{self.budget.action} {self.budget.unit} {self.budget.limit} {self.subject}"


class Order(Struct, frozen=True):
    """The user's word to hold or stop a session or one child."""

    action: Action
    thread: str
    session: str
    at: int


class InterventionKind(StrEnum):
    WARNED = "warned"
    HELD = "held"
    STOPPED = "stopped"
    HOLD_EXPIRED = "hold_expired"  # it would have outlasted the hook's timeout
    HOLD_FAILED = "hold_failed"  # a fault of ours let the thread go on


class Intervention(Struct, frozen=True):
    """What the hook has done to a thread."""

    step: InterventionKind
    at: int
    tool: str
    session: str
    thread: str
    repo: str | None = None
    breach: Breach | None = None  # None on the user's order
    instead_of_stop: bool = False  # the tool cannot stop a thread
    pid: int = 0  # of the hook that holds it; 0 once that has ended
    causes: tuple[str, ...] = ()  # the identities of all the breaches that hold or stop it


class HookEvent(StrEnum):
    """When a tool calls the hook."""

    BEFORE_TOOL = "before_tool"
    CHILD_RETURNED = "child_returned"
    USER_PROMPT = "user_prompt"
    MACHINE_PROMPT = "machine_prompt"  # such as the news that a child in the background has ended
    PERMISSION = "permission"
    TURN_END = "turn_end"


class HookCall(Struct, frozen=True):
    """A hook's input, in no vendor's terms. It holds nothing of the conversation."""

    moment: HookEvent
    session: str
    thread: str
    transcript: str
    project: str
    agent_type: str | None = None
    child: str | None = None  # that has returned
    is_in_script: bool = False  # the tool waits only seconds for such a call, and then asks its model again


class HookReply(Struct, frozen=True):
    """The hook's output. It can refuse a tool call, but never approve one."""

    stop: str = ""  # why the tool call is refused and the turn ends
    for_user: str = ""
    for_model: str = ""
    go_on: str = ""  # why a turn that was about to end does not
