"""The parts of Gemini CLI's session records that are read."""

from datetime import datetime

from msgspec import Raw, Struct, field

from aiusagebar.services.replies import try_decode
from aiusagebar.tools.reader import Count, Name

ENDED = frozenset({"success", "error", "cancelled"})  # a tool call's statuses


class Tokens(Struct, gc=False):
    input: Count = 0  # includes `cached`
    cached: Count | None = None
    tool: Count | None = None
    output: Count | None = None  # leaves out `thoughts`
    thoughts: Count | None = None


class ToolCall(Struct, rename="camel", gc=False):
    id: Name = ""
    name: Name = ""
    args: Raw = Raw(b"{}")
    status: Name = ""
    timestamp: datetime | None = None  # once it has ended, that of its end
    agent_id: Name | None = None
    result: Raw = Raw(b"null")
    result_display: Raw = Raw(b"null")


class Arguments(Struct):
    command: str | None = None
    file_path: str | None = None
    agent_name: str | None = None
    prompt: str | None = None


class _Changes(Struct, gc=False):
    summary: str | None = None


class Record(Struct, rename="camel", gc=False):
    """A header, a message or a change to the header. Changes to messages are not read: those were paid for."""

    session_id: Name | None = None
    start_time: datetime | None = None
    kind: Name | None = None
    summary: str | None = None
    id: Name | None = None
    type: Name | None = None
    timestamp: datetime | None = None
    content: Raw = Raw(b'""')
    model: Name | None = None
    tokens: Tokens | None = None
    tool_calls: Raw = Raw(b"[]")  # decoded apart, so that an odd call loses no tokens
    changes: _Changes | None = field(default=None, name="$set")

    def calls(self) -> list[ToolCall]:
        return try_decode(self.tool_calls, list[ToolCall]) or []

    def text(self) -> str:
        """Returns what a message says, without thoughts and tools' results."""
        content = try_decode(self.content, _Content) or ""  # type: ignore[arg-type]
        if isinstance(content, str):
            return content
        return "".join(part.text or "" for part in content if not part.thought)


class _Part(Struct, gc=False):
    text: str | None = None
    thought: bool | None = None


_Content = str | list[_Part]


class Document(Record):
    """A whole session, as old releases keep it."""

    messages: list[Raw] = []
