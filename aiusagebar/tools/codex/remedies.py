"""Codex's settings that save tokens, as release 0.177.3 has them."""

from aiusagebar.model.time import MINUTE
from aiusagebar.tools.remedies import Remedies

_WAIT = 10 * MINUTE  # a wait still ends as soon as a child has news


class CodexRemedies(Remedies):
    settings_file = "config.toml"
    usual_start = 15_000
    compact_command, context_command = "/compact", "/mcp"

    def cheaper_model(self, model: str) -> str:
        return "gpt-5.6-terra" if "gpt-" in model and ("-sol" in model or "-astra" in model) else ""

    def child_model(self, model: str) -> str:
        return f'[agents]\ndefault_subagent_model = "{model}"' if model.startswith("gpt-") else ""

    def compact_at(self, tokens: int) -> str:
        return f"model_auto_compact_token_limit = {tokens}"

    def longer_waits(self) -> str:
        return f"[features.multi_agent_v2]\nmin_wait_timeout_ms = {_WAIT}\ndefault_wait_timeout_ms = {_WAIT}"

    def result_limit(self, used_tool: str, tokens: int) -> str:
        return f"tool_output_token_limit = {tokens}"
