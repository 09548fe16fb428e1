"""The mcp command. Its package is optional, so this module works without it."""

import shlex
import sys
from importlib.util import find_spec

from aiusagebar.cli.context import Context
from aiusagebar.text.language import _

_REQUIREMENT = "mcp>=2.4,<3"


def has_package(context: Context) -> bool:
    """Tells whether the mcp package is installed. If it is not, prints how to get it."""
    if find_spec("mcp") and find_spec("mcp.server.mcpserver"):
        return True
    if getattr(sys, "frozen", False):
        advice = _("This build leaves it out; docs/connect.md says how to add a usagectl that has it.")
    else:
        command = shlex.join([sys.executable, "-m", "pip", "install", _REQUIREMENT])
        advice = _("To install it: {command}").format(command=command)
    context.warn(f"usagectl: {_('The MCP server needs the optional package mcp.')} {advice}")
    return False


def mcp(context: Context) -> int:
    if not has_package(context):
        return 1
    from aiusagebar.cli.mcp_server import serve

    serve(context.host, context.options.redact)
    return 0
