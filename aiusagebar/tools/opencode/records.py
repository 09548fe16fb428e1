"""The shapes of OpenCode's sessions, messages and parts. Each has the fields of both release 1 and release 2."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Raw, Struct, field

from aiusagebar.services.replies import try_decode
from aiusagebar.tools.reader import MOST_TOKENS, Count, Name, decode_record


class Times(Struct, gc=False):
    created: int | None = None
    completed: int | None = None
    ran: int | None = None
    start: int | None = None
    end: int | None = None


class Session(Struct, gc=False):
    id: Name
    time: Times
    parent: Name | None = field(default=None, name="parentID")
    directory: Name | None = None
    title: str | None = None
    permission: Raw = Raw()


class Cache(Struct, gc=False):
    read: Count = 0
    write: Count = 0


class Tokens(Struct, gc=False):
    input: Count
    output: Annotated[int, Meta(ge=-MOST_TOKENS, le=MOST_TOKENS)]  # OpenCode takes the reasoning off it
    reasoning: Count = 0
    cache: Cache = field(default_factory=Cache)
    total: int | None = None

    def __post_init__(self) -> None:
        if self.output < 0:  # the server had left the reasoning out already
            self.output, self.reasoning = self.output + self.reasoning, 0
        if self.output < 0:
            raise ValueError


class Model(Struct, gc=False):
    id: Name | None = None
    provider: Name | None = field(default=None, name="providerID")
    variant: Name | None = None


class Error(Struct, gc=False):
    name: str = ""
    type: str = ""


class Input(Struct, rename="camel", gc=False):
    command: str | None = None
    file_path: str | None = None
    path: str | None = None
    patch_text: str = ""


class ToolState(Struct, gc=False):
    status: str = ""
    input: Raw = Raw()
    time: Times = field(default_factory=Times)
    output: Raw = Raw()
    content: Raw = Raw()
    error: Raw = Raw()

    @property
    def has_started(self) -> bool:
        """Until then, the model is still writing its input."""
        return self.status in ("running", "completed", "error")

    def arguments(self) -> Input:
        return try_decode(self.input, Input) or Input()


class Native(Struct, gc=False):
    """Where the program that OpenCode ran for a request has logged it."""

    session: Name | None = field(default=None, name="sessionID")


class Part(Struct, gc=False):
    type: str = ""
    text: Raw = Raw()
    tool: Name = ""
    name: Name = ""
    state: ToolState | None = None
    time: Times = field(default_factory=Times)
    native: Native | None = None

    @property
    def tool_name(self) -> str:
        return self.tool or self.name


class Message(Struct, gc=False):
    role: str = ""  # release 2 has it in a column, and has more of them
    time: Times = field(default_factory=Times)
    agent: Name | None = None
    model: Model = field(default_factory=Model)
    model_id: Name | None = field(default=None, name="modelID")
    provider_id: Name | None = field(default=None, name="providerID")
    variant: Name | None = None
    tokens: Tokens | None = None
    cost: float | None = None
    finish: str | None = None
    error: Error | None = None
    summary: Raw = Raw()  # true in release 1's compactions
    outcome: str | None = None
    text: Raw = Raw()
    content: Raw = Raw()

    @property
    def provider(self) -> str | None:
        return self.provider_id or self.model.provider

    @property
    def is_compaction(self) -> bool:
        return self.role == "compaction" or self.summary == Raw(b"true")


class Row(Struct, gc=False):
    """A message with its parts, from any of the three stores."""

    id: str
    message: Message | None  # None if it cannot be read
    parts: list[Part] = []
    created_at: int = 0
    updated_at: int = 0
    is_release_2: bool = False


def parts_from(contents: Iterable[bytes | Raw]) -> list[Part]:
    return [part for content in contents if (part := decode_record(bytes(content), Part))]
