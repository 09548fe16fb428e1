"""Notes on a call what its response did with tools, for logs that list a response's tool calls together."""

import re

from aiusagebar.model.usage import ACTS, SEVERAL_TOOLS, WAITS, Call
from aiusagebar.tools.repetition import LONGEST_TOOL_NAME

_ONLY_SLEEPS = re.compile(r"\s*sleep [\d.]+[smh]?\s*")


def only_sleeps(command: str | None) -> bool:
    return bool(command and _ONLY_SLEEPS.fullmatch(command))


def note_tool(call: Call, name: str, waits: bool) -> None:
    call.flags |= (WAITS if waits else ACTS) | (SEVERAL_TOOLS if call.flags & (WAITS | ACTS) else 0)
    call.used_tool = max(call.used_tool, name[:LONGEST_TOOL_NAME])
