"""The fields of Claude Code's log records that we read. Raw fields are passed over unless they are needed."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Raw, Struct, field

from aiusagebar.tools.reader import Count, Name

SUBAGENT_TOOLS = frozenset({"Agent", "Task"})

Searches = Annotated[int, Meta(ge=0, le=1000)]


class CacheWrites(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = None


class ServerTools(Struct, gc=False):
    web_search_requests: Searches | None = None


class Usage(Struct, gc=False):
    input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    output_tokens: Count | None = None
    server_tool_use: ServerTools | None = None
    cache_creation: CacheWrites | None = None
    inference_geo: Name | None = None
    iterations: Raw = Raw()
    speed: Name | None = None

    def all_input(self) -> int:
        return (self.input_tokens or 0) + (self.cache_creation_input_tokens or 0) + (self.cache_read_input_tokens or 0)


class Iteration(Usage, gc=False):
    type: str | None = None
    model: Name | None = None


class Block(Struct, gc=False):
    type: str | None = None
    id: Name | None = None
    name: str | None = None
    tool_use_id: Name | None = None
    text: Raw = Raw()
    input: Raw = Raw()
    content: Raw = Raw()


class Message(Struct, gc=False):
    id: Name | None = None
    model: Name | None = None
    content: str | list[Block] | None = None
    stop_reason: str | None = None
    usage: Usage | None = None


class Attachment(Struct, gc=False):
    type: str | None = None
    sent: Raw = Raw()
    came: Raw = Raw()


class Origin(Struct, rename="camel", gc=False):
    kind: str | None = None
    session_id: Name | None = None


class Record(Struct, rename="camel", gc=False):
    # In the order in which they are written, which is the fastest to decode.
    parent_uuid: Name | None = None
    is_sidechain: bool | None = None
    agent_id: Name | None = None
    message: Message | None = None
    request_ref: Name | None = None
    request_id: Name | None = None
    attribution_agent: Name | None = None
    type: str | None = None
    uuid: Name | None = None
    timestamp: datetime | None = None
    effort: Raw = Raw()
    entrypoint: str | None = None
    cwd: Name | None = None
    session_id: Name | None = None
    version: str | None = None
    git_branch: Name | None = None
    subtype: str | None = None
    request_session_id: Name | None = None
    forked_from: Origin | None = None
    origin: Origin | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    tool_use_result: Raw = Raw()
    tool_use_id: Name | None = None
    attachment: Attachment | None = None
    data: Raw = Raw()
    ai_title: str | None = None
    custom_title: str | None = None
    team_name: Name | None = None
    agent_name: Name | None = None
    quota_limits: Raw = Raw()


class Progress(Struct, rename="camel"):
    """A child's record, nested in one of its parent's."""

    message: Record
    agent_id: Name | None = None


class ModelCall(Struct, rename="camel"):
    request_id: Name | None = None
    model: Name | None = None
    usage: Usage | None = None


class ToolInput(Struct):
    description: str | None = None
    prompt: str | None = None
    subagent_type: Name | None = None
    background: bool | None = field(default=None, name="run_in_background")
    command: str | None = None
    file_path: str | None = None
    notebook_path: str | None = None
    pattern: str | None = None
    url: str | None = None


class ShellInput(Struct, gc=False):
    command: Raw


class ToolResult(Struct, omit_defaults=True):
    agent_id: Name | None = field(default=None, name="agentId")
    search_count: Searches | None = field(default=None, name="searchCount")
    team_name: Name | None = None
    name: Name | None = None  # a teammate's


class Quota(Struct, rename="camel"):
    status: str | None = None
    resets_at: float | None = None
    rate_limit_type: str | None = None


class AgentMeta(Struct, rename="camel"):
    description: str | None = None
    agent_type: Name | None = None
    parent_agent_id: Name | None = None
