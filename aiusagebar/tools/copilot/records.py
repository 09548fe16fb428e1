"""The parts of Copilot CLI's events that are read."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Raw, Struct

from aiusagebar.tools.reader import Count, Name

Counts = tuple[int, int, int, int]  # all input, cache write, cache read, output
_Sum = Annotated[int, Meta(ge=0, lt=2**53)]


class Event(Struct, rename="camel", gc=False):
    """One line. Its `data` is decoded only for the kinds that matter, as others reach tens of kilobytes."""

    type: Name = ""
    data: Raw = Raw(b"{}")
    id: Name = ""
    timestamp: datetime | None = None
    agent_id: Name | None = None


class Context(Struct, rename="camel"):
    cwd: Name | None = None
    branch: Name | None = None
    repository: Name | None = None
    repository_host: Name | None = None


class Settings(Struct, rename="camel"):
    """What a start, a resume or a change of model says."""

    session_id: Name | None = None
    context: Context | None = None
    selected_model: Name | None = None
    new_model: Name | None = None
    model: Name | None = None
    reasoning_effort: Name | None = None


class Credits(Struct, rename="camel"):
    total_nano_aiu: float | None = None


class Usage(Struct, rename="camel"):
    """One call's."""

    input_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    output_tokens: Count | None = None
    # Early releases name a compaction's counts like this.
    input: Count = 0
    cached_input: Count = 0
    output: Count = 0
    model: Name | None = None
    api_call_id: Name | None = None
    is_byok: bool | None = None
    byok_kind: Name | None = None
    copilot_usage: Credits | None = None
    cost: float | None = None  # in premium requests
    tool_counts: dict[str, int] | None = None

    def counts(self) -> Counts:
        return (
            self.input_tokens or self.input,
            self.cache_write_tokens or 0,
            self.cache_read_tokens or self.cached_input,
            self.output_tokens or self.output,
        )


class UsageRecord(Struct):
    usage: Usage


class Compaction(Struct, rename="camel"):
    compaction_tokens_used: Usage | None = None
    success: bool = True


class Reply(Struct, rename="camel"):
    model: Name | None = None
    output_tokens: Count | None = None
    tool_requests: list[Raw] | None = None


class _Totals(Struct, rename="camel"):
    input_tokens: _Sum = 0
    cache_write_tokens: _Sum = 0
    cache_read_tokens: _Sum = 0
    output_tokens: _Sum = 0


class _ModelMetrics(Struct):
    usage: _Totals


class Shutdown(Struct, rename="camel"):
    model_metrics: dict[Name, _ModelMetrics] = {}
    total_premium_requests: float | None = None
    total_nano_aiu: float | None = None
    events_file_size_bytes: float | None = None  # the releases that write it carry totals on across resumes

    def totals(self) -> dict[str, Counts]:
        usages = {model: metrics.usage for model, metrics in self.model_metrics.items()}
        return {
            model: (usage.input_tokens, usage.cache_write_tokens, usage.cache_read_tokens, usage.output_tokens)
            for model, usage in usages.items()
        }


class Text(Struct):
    content: str | None = None


class ActionData(Struct, rename="camel"):
    """What the events of tools, prompts for permission, errors and children say."""

    tool_call_id: Name | None = None
    tool_name: Name | None = None
    arguments: Raw = Raw(b"{}")
    result: Raw = Raw(b"")
    request_id: Name | None = None
    error_type: Name | None = None
    cancelled: bool | None = None
    parent_id: Name | None = None
    agent_name: Name | None = None
    agent_display_name: str | None = None
    agent_description: str | None = None
    execution_mode: Name | None = None
