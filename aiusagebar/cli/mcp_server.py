"""The MCP server, which lets an agent ask how much is left and what it has spent.

Each answer comes from running usagectl. So the figures are those of its commands, and a server that lives as long as
its session holds neither a token nor the history open.
"""

import subprocess
from contextlib import closing
from json import loads
from typing import Literal

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from aiusagebar import __version__
from aiusagebar.cli import json
from aiusagebar.monitor.caller import calling_session
from aiusagebar.monitor.connect.commands import this_program
from aiusagebar.monitor.core import Monitor
from aiusagebar.system.host import Host

_INSTRUCTIONS = (
    "Reads the user's subscription limits and token use. Before you start several sub-agents or a long job, call "
    "`status` to see how much is left and `spent` to see what work like yours costs. A point is 1% of a limit."
)
_LONGEST_WAIT_SECONDS = 120


class _Tools:
    """The server's tools. The agent reads the methods' docstrings as their descriptions."""

    def __init__(self, host: Host, redact: bool) -> None:
        self._host, self._flags = host, ["--json", *["--redact"] * redact]

    def _ask(self, command: str, *arguments: str) -> json.Json:
        call = [*this_program(), command, *self._flags, *arguments]
        try:
            done = subprocess.run(call, stdin=subprocess.DEVNULL, capture_output=True, timeout=_LONGEST_WAIT_SECONDS)
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            raise ToolError(str(error)) from None
        if done.returncode:
            raise ToolError(done.stderr.decode(errors="replace").strip())
        return dict(loads(done.stdout))

    def status(self, service: str | None = None) -> json.Json:
        """How much of each subscription limit is used, when it resets, and whether it is forecast to run out.

        `service` narrows it to one id, as given in the answer. A null is unknown, not zero. A window whose `tier` is
        "estimate" is not the vendor's own figure.
        """
        return self._ask("status", *([f"--service={service}"] if service else []))

    def spent(self, context: Context, session: str | None = None) -> json.Json:
        """What this session and each of its sub-agents have spent: calls, dollars at list prices, and points.

        `points` are of the limit's present window, and null if unknown. `session` is the id of another session.
        """
        if not session:
            with closing(Monitor(self._host)) as monitor:
                session = calling_session(monitor, dict(context.request_context.meta or {}))
        if not session:
            raise ToolError("The calling session could not be found. Give its id as `session`, or use `report`.")
        return json.spent(self._ask("agents", "--", session))

    def report(
        self, days: int = 1, by: Literal["day", "repo", "model", "session", "payer", "machine"] = "repo"
    ) -> json.Json:
        """Tokens and dollars at list prices of all sessions, over the last `days` local days. 1 is today."""
        return self._ask("report", f"--days={days}", f"--by={by}")


def serve(host: Host, redact: bool) -> None:
    server = MCPServer("aiusagebar", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    tools = _Tools(host, redact)
    for tool in (tools.status, tools.spent, tools.report):
        server.add_tool(tool, annotations=ToolAnnotations(read_only_hint=True), structured_output=False)
    server.run("stdio")
