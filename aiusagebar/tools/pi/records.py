"""The shapes of the entries in a pi session. What varies with tools and extensions is decoded only when needed."""

from datetime import datetime

from msgspec import Raw, Struct

from aiusagebar.services.replies import try_decode
from aiusagebar.tools.reader import Count, Name

SUBAGENT_TOOL = "subagent"


class Usage(Struct, rename="camel", gc=False):
    input: Count
    output: Count
    cache_read: Count = 0
    cache_write: Count = 0
    cache_write1h: Count | None = None


class Arguments(Struct, gc=False):
    command: str | None = None
    path: str | None = None


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: Name = ""
    name: Name = ""
    arguments: Raw = Raw()

    def parsed_arguments(self) -> Arguments:
        return try_decode(self.arguments, Arguments) or Arguments()


class Message(Struct, rename="camel", gc=False):
    role: str = ""
    content: Raw = Raw()
    timestamp: int = 0  # of a response, when its request began
    duration_ms: float | None = None
    provider: Name | None = None
    model: Name | None = None
    thinking_level: Name | None = None
    usage: Usage | None = None
    stop_reason: str | None = None
    response_id: Name | None = None
    tool_call_id: Name = ""
    tool_name: Name = ""
    details: Raw = Raw()

    def blocks(self) -> list[Block]:
        content = try_decode(self.content, list[Block])
        return [Block("text", try_decode(self.content, str) or "")] if content is None else content

    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks() if block.type == "text")

    def tool_calls(self) -> list[Block]:
        """Returns the calls that pi goes on to run, which are none if the response was cut off."""
        if self.stop_reason in ("error", "aborted"):
            return []
        return [block for block in self.blocks() if block.type == "toolCall"]


class Entry(Struct, rename="camel", gc=False):
    type: str = ""
    id: Name = ""
    timestamp: datetime | None = None
    message: Message | None = None
    cwd: Name | None = None
    parent_session: str | None = None
    name: str | None = None
    provider: Name | None = None
    model: Name | None = None
    model_id: Name | None = None
    thinking_level: Name | None = None
    usage: Usage | None = None


class ChildRun(Struct, gc=False):
    agent: Name = ""
    task: str = ""
    messages: list[Raw] = []


class SubagentDetails(Struct, gc=False):
    results: list[ChildRun] = []
