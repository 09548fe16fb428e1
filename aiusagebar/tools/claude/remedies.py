"""Claude Code's settings that save tokens, as release 2.1.358 has them."""

import json

from aiusagebar.tools.remedies import Remedies

# It compacts this far below its window: 20,000 tokens are kept for the reply, and 13,000 as a margin.
_COMPACTION_RESERVE = 33_000
_CHARACTERS_A_TOKEN = 4


def _setting(name: str, value: object) -> str:
    return f"{json.dumps(name)}: {json.dumps(value)}"


class ClaudeRemedies(Remedies):
    settings_file = "settings.json"
    instructions_file = "CLAUDE.md"
    inheriting_child = "Explore"
    compact_command, context_command = "/compact", "/context"

    def cheaper_model(self, model: str) -> str:
        return "claude-sonnet-5" if "opus" in model or "fable" in model else ""

    def short_name(self, model: str) -> str:
        return "sonnet" if "sonnet" in model else model

    def child_model(self, model: str) -> str:
        return _setting("env", {"CLAUDE_CODE_SUBAGENT_MODEL": "sonnet"}) if "sonnet" in model else ""

    def compact_at(self, tokens: int) -> str:
        return _setting("autoCompactWindow", tokens + _COMPACTION_RESERVE)

    def longer_cache(self, for_children: bool) -> str:
        return _setting("subagentPromptCacheTtl" if for_children else "promptCacheTtl", "1h")

    def result_limit(self, used_tool: str, tokens: int) -> str:
        if used_tool in ("Bash", "PowerShell"):
            return _setting("bashOutputMaxChars", tokens * _CHARACTERS_A_TOKEN)
        if used_tool == "Read":
            return _setting("env", {"CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS": str(tokens)})
        return _setting("env", {"MAX_MCP_OUTPUT_TOKENS": str(tokens)}) if used_tool.startswith("mcp__") else ""
