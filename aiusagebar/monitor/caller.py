"""Finds the tool that runs this command, and its account."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import psutil

from aiusagebar.model.accounts import Account
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.monitor.accounts import folder_in_force
from aiusagebar.monitor.core import PAIRED, VENDORS, Monitor
from aiusagebar.system.host import Host
from aiusagebar.tools.base import Tool
from aiusagebar.tools.registry import TOOLS


def calling_account(monitor: Monitor, tool_id: str | None) -> Account:
    """Returns the account whose folder the calling tool, or the given one, uses in this environment."""
    if tool_id and tool_id not in PAIRED and (accounts := monitor.accounts(tool_id)):
        return accounts[0]
    if tool_id and tool_id not in TOOLS:
        raise ProblemError(Code.CALLER_NOT_SET_UP, VENDORS[tool_id].product)
    tool = TOOLS[tool_id] if tool_id else _calling_tool(monitor.host)
    folder = folder_in_force(tool, monitor.host)[0]
    for account in monitor.all_accounts():
        if (account.vendor.id, account.folder) == (tool.vendor.id, folder):
            return account
    raise ProblemError(Code.CALLER_NOT_SET_UP, tool.vendor.product)


def calling_session(monitor: Monitor, meta: Mapping[str, object]) -> str | None:
    """Returns the id of the thread that has called our MCP server, from the call's `_meta` or a state file."""
    from aiusagebar.monitor.live import live_sessions

    for tool in (each for each in TOOLS.values() if each.has_usual_service):
        if isinstance(thread := meta.get(tool.wiring().mcp_thread_key), str):
            return thread
    by_pid = {
        each.pid: each.id
        for source in monitor.local_sources()
        for each in live_sessions(source, monitor.host).values()
        if not each.presence.is_gone
    }
    return next((by_pid[pid] for pid, _ in _ancestors() if pid in by_pid), None)


def _calling_tool(host: Host) -> Tool:
    # A tool that another has started passes on that one's variables too, so the nearest process decides.
    for pid, name in _ancestors():
        for tool in TOOLS.values():
            if name in tool.process_names or host.environ.get(tool.pid_variable or "") == str(pid):
                return tool
    marked = [tool for tool in TOOLS.values() if host.environ.get(tool.caller_variable or "")]
    if len(marked) != 1:
        raise ProblemError(Code.NO_CALLER)
    return marked[0]


def _ancestors() -> Iterator[tuple[int, str]]:
    """Yields the id and the name of each process above this one, nearest first. A sandbox may hide them."""
    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            yield process.pid, process.name()
