"""The status line and hooks that Claude Code is given."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from aiusagebar.model.connections import ConnectionState
from aiusagebar.tools.wiring import Hook, InstalledHook, Wiring


class ClaudeWiring(Wiring):
    hooks = (Hook("PreToolUse", holds=True), Hook("PostToolUse", "Agent|Task"), Hook("UserPromptSubmit"))
    has_status_line = True
    # In seconds. Without it the line is redrawn only after a message, and a held thread sends none.
    status_line_options: ClassVar[Mapping[str, object]] = {"refreshInterval": 5}

    def obstacle(
        self, folder: str, settings: Mapping[str, Any], installed: Sequence[InstalledHook]
    ) -> ConnectionState | None:
        return ConnectionState.SWITCHED_OFF if settings.get("disableAllHooks") is True else None
