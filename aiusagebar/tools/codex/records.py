"""The fields of Codex's log records that we read. Raw fields are passed over unless they are needed."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Raw, Struct

from aiusagebar.model.time import MINUTE
from aiusagebar.services.replies import LONGEST_WINDOW
from aiusagebar.tools.reader import Count, Name


class Usage(Struct, gc=False):
    input_tokens: Count
    output_tokens: Count
    cached_input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = None

    def counts(self) -> tuple[int, int, int]:
        return self.input_tokens, self.cached_input_tokens or 0, self.output_tokens


class Totals(Struct, gc=False):
    input_tokens: Annotated[int, Meta(ge=0, le=2**62)] = 0
    output_tokens: Annotated[int, Meta(ge=0, le=2**62)] = 0


class Info(Struct, gc=False):
    last_token_usage: Usage
    total_token_usage: Totals | None = None


class LimitWindow(Struct, gc=False):
    used_percent: float
    window_minutes: Annotated[int, Meta(ge=1, le=LONGEST_WINDOW // MINUTE)]
    resets_at: float | None = None
    resets_in_seconds: float | None = None


class RateLimits(Struct, gc=False):
    limit_id: str | None = None
    limit_name: str | None = None
    primary: LimitWindow | None = None
    secondary: LimitWindow | None = None


class Item(Struct, gc=False):
    type: str | None = None
    tool: Raw = Raw()
    kind: Raw = Raw()
    content: Raw = Raw()
    changes: Raw = Raw()


class Payload(Struct, gc=False):
    type: str | None = None
    # session_meta
    id: Name | None = None
    cwd: Name | None = None
    cli_version: str | None = None
    originator: str | None = None
    source: Raw = Raw()
    forked_from_id: Name | None = None
    parent_thread_id: Name | None = None
    history_base: Raw = Raw()
    model_provider: Name | None = None
    agent_role: Name | None = None
    git: Raw = Raw()
    # turns
    thread_id: Name | None = None
    turn_id: Name | None = None
    model: Name | None = None
    effort: Name | None = None
    thread_settings: Raw = Raw()
    error: Raw = Raw()
    # usage
    response_id: Name | None = None
    usage: Usage | None = None
    info: Info | None = None
    rate_limits: Raw = Raw()
    # messages and tools
    role: str | None = None
    message: Raw = Raw()
    content: Raw = Raw()
    name: str | None = None
    call_id: Name | None = None
    input: Raw = Raw()
    arguments: Raw = Raw()
    output: Raw = Raw()
    item: Item | None = None
    started_at_ms: int | None = None


class Record(Struct, gc=False):
    timestamp: datetime | None = None
    type: str | None = None
    payload: Payload | None = None


class Spawn(Struct):
    parent_thread_id: Name | None = None
    agent_role: str | None = None
    agent_type: str | None = None  # the role's earlier name
    agent_nickname: str | None = None
    agent_path: str | None = None


class Subagent(Struct):
    thread_spawn: Spawn | None = None
    other: Name | None = None


class Source(Struct):
    subagent: str | Subagent | None = None


class Git(Struct):
    branch: Name | None = None
    repository_url: str | None = None


class ThreadSettings(Struct):
    model_provider_id: Name | None = None
    service_tier: Name | None = None


class Text(Struct):
    text: str | None = None


class _Timing(Struct):
    duration_seconds: Annotated[float, Meta(ge=0, le=86_400)] = 0


class TimedOutput(Struct):
    metadata: _Timing


def is_set(raw: Raw) -> bool:
    return bool(raw) and bytes(raw) != b"null"
