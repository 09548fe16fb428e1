"""The status line and hooks that Claude Code is given."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from aiusagebar.model.connections import ConnectionState
from aiusagebar.model.sources import Source
from aiusagebar.services.claude import config_file
from aiusagebar.system.host import Host
from aiusagebar.tools.wiring import Hook, InstalledHook, Wiring


class ClaudeWiring(Wiring):
    hooks = (Hook("PreToolUse", holds=True), Hook("PostToolUse", "Agent|Task"), Hook("UserPromptSubmit"))
    has_status_line = True
    # In seconds. Without it the line is redrawn only after a message, and a held thread sends none.
    status_line_options: ClassVar[Mapping[str, object]] = {"refreshInterval": 5}
    mcp_table = "mcpServers"
    mcp_options: ClassVar[Mapping[str, object]] = {"type": "stdio"}

    def mcp_file(self, source: Source, host: Host) -> str:
        return config_file(source.folder, source.folder_as_set, host)

    def obstacle(
        self, folder: str, settings: Mapping[str, Any], installed: Sequence[InstalledHook]
    ) -> ConnectionState | None:
        return ConnectionState.SWITCHED_OFF if settings.get("disableAllHooks") is True else None
