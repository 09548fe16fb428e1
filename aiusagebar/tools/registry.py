"""The tools whose logs are read."""

from aiusagebar.tools.base import Tool
from aiusagebar.tools.claude import ClaudeCode
from aiusagebar.tools.codex import Codex
from aiusagebar.tools.copilot import CopilotCli
from aiusagebar.tools.gemini import Antigravity
from aiusagebar.tools.gemini_cli import GeminiCli
from aiusagebar.tools.opencode import OpenCode
from aiusagebar.tools.pi import Pi

TOOLS: dict[str, Tool] = {
    tool.vendor.id: tool for tool in (ClaudeCode(), Codex(), Antigravity(), OpenCode(), Pi(), CopilotCli(), GeminiCli())
}
