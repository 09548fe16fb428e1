"""What the demo's script is made of, and what a tool or a service adds to the demo."""

from collections.abc import Callable, Iterator
from datetime import UTC
from typing import Any, Literal

from msgspec import Struct

from aiusagebar.model.time import local

# When a record is written, its file under the tool's folder, and the record.
Line = tuple[int, str, dict[str, Any]]


class Step(Struct, frozen=True):
    """One thing that an agent does. The token counts are those of the call that decided on it, if there was one."""

    at: int
    kind: Literal["prompt", "command", "edit", "wait", "result", "answer", "interrupt"]
    text: str = ""
    fresh: int = 0
    cached: int = 0
    output: int = 0


class Agent(Struct, kw_only=True):
    """One made-up thread."""

    tool: str
    id: str
    folder: str
    branch: str
    name: str
    model: str
    at: int  # how far its script has got
    parent: "Agent | None" = None
    agent_type: str | None = None  # a child's
    billed_by_use: bool = False  # an API pays for it, not the plan
    context: int = 20_000
    steps: list[Step] = []


class ToolDemo(Struct, frozen=True, kw_only=True):
    """A tool's part in the demo."""

    main_model: str
    child_models: tuple[str, ...]
    child_types: tuple[str, ...]
    log_lines: Callable[[Agent], Iterator[Line]]  # writes an agent's steps as the tool would log them
    share: int = 1  # of the sessions, beside the other tools' shares; with 0, it has a single one, today


class DemoLimit(Struct, frozen=True):
    """A limit window as it stands when the demo starts."""

    minutes: int
    used_percent: int
    minutes_left: int
    scope: str = ""
    order: int = 0
    steady_points: float = 0  # used evenly over each window, by something that leaves no log
    burst_points: int = 0  # used at one moment before the start, by something that leaves no log
    name: str = ""


class ServiceDemo(Struct, frozen=True):
    """A service's part in the demo."""

    plan: str
    limits: tuple[DemoLimit, ...]


def timestamp(at: int) -> str:
    """Formats a time as most logs do."""
    return local(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
