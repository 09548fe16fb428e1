"""Where a tool takes a status line and hooks, and which of them it is given."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from msgspec import Struct

from aiusagebar.model.connections import ConnectionState
from aiusagebar.model.sources import Source
from aiusagebar.system.host import Host

LONGEST_HOLD_SECONDS = 86_400
_SHORT_TIMEOUT_SECONDS = 15  # longer than the hook lets itself work


class Hook(Struct, frozen=True):
    event: str
    matcher: str | None = None
    holds: bool = False
    always_runs: bool = False  # even with no budget, hold or stop

    @property
    def timeout_seconds(self) -> int:
        return LONGEST_HOLD_SECONDS if self.holds else _SHORT_TIMEOUT_SECONDS


class InstalledHook(NamedTuple):
    """One of our hooks in a tool's settings. `handler` is at hooks.EVENT[group].hooks[position]."""

    event: str
    group: int
    position: int
    handler: dict[str, Any]


class Wiring:
    file_name = "settings.json"  # in the tool's folder
    hooks: tuple[Hook, ...] = ()
    has_status_line = False
    status_line_options: ClassVar[Mapping[str, object]] = {}  # added to any status line that lacks them
    new_status_line_options: ClassVar[Mapping[str, object]] = {}  # added only where the user had no status line
    trusts_by_position = False  # a hook that moves up in its list must be trusted again
    mcp_table = ""  # the key under which it lists MCP servers
    mcp_options: ClassVar[Mapping[str, object]] = {}  # what our entry needs, besides its command
    mcp_thread_key = ""  # under which a call to a server names the calling thread, in its `_meta`

    def mcp_file(self, source: Source, host: Host) -> str | None:
        """Returns the file with the user's MCP servers, if it is known."""
        return None

    def obstacle(
        self, folder: str, settings: Mapping[str, Any], installed: Sequence[InstalledHook]
    ) -> ConnectionState | None:
        """Tells what keeps the tool from running our commands, although they are in its settings."""
        return None
