"""Connects a tool: puts our status line and hooks into its settings, on the user's word and reversibly.

A front end lists `connections`, shows the user a `preview`, and passes each change that they accept to `apply`.
None of this opens the history, so a tool can be disconnected whatever state that is in.
"""

import os
import stat
from contextlib import suppress

from aiusagebar.model.connections import Change, Connection, ConnectionState, Target
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.monitor.accounts import configured
from aiusagebar.monitor.connect.commands import this_program
from aiusagebar.monitor.connect.mcp_settings import McpSettings
from aiusagebar.monitor.connect.receipts import Receipt, keep_receipt, read_receipts
from aiusagebar.monitor.connect.tool_settings import ToolSettings
from aiusagebar.monitor.core import Monitor
from aiusagebar.system.files import replace_text
from aiusagebar.system.host import Host
from aiusagebar.system.shell import shell_for
from aiusagebar.tools.registry import TOOLS


def targets(
    monitor: Monitor, tool_id: str | None = None, account: str | None = None, past: bool = False
) -> list[Target]:
    """Returns the accounts whose folders exist. With `past`, also connected ones that are no longer set up."""
    host = monitor.host
    found = [
        Target(tool.vendor, source.name, os.path.join(source.folder, tool.wiring().file_name))
        for name, tool in TOOLS.items()
        if tool.has_usual_service
        for _, source in configured(tool, monitor.settings.service(name), host)
    ]
    known = {each.path for each in found}
    for path, receipt in read_receipts(host).items() if past else ():
        if path not in known and receipt.tool in TOOLS and not receipt.is_mcp:
            found.append(Target(TOOLS[receipt.tool].vendor, receipt.account, path))
    chosen = [each for each in found if tool_id in (None, each.tool.id) and account in (None, each.account)]
    if account is not None and not chosen:
        raise ProblemError(Code.NO_SUCH_ACCOUNT, account)
    present = [each for each in chosen if os.path.isdir(os.path.dirname(each.path))]
    if tool_id and not present and not past:
        raise ProblemError(Code.TOOL_NOT_FOUND, TOOLS[tool_id].vendor.product, os.path.dirname(chosen[0].path))
    return present


def mcp_targets(monitor: Monitor, tool_id: str | None = None, account: str | None = None) -> list[Target]:
    """Returns the lists of MCP servers of the accounts whose folders exist."""
    return [
        Target(tool.vendor, source.name, path, is_mcp=True)
        for name, tool in TOOLS.items()
        if tool.has_usual_service and tool_id in (None, name)
        for _, source in configured(tool, monitor.settings.service(name), monitor.host)
        if account in (None, source.name) and os.path.isdir(source.folder)
        if (path := tool.wiring().mcp_file(source, monitor.host))
    ]


def added_mcp_targets(monitor: Monitor, tool_id: str | None = None, account: str | None = None) -> list[Target]:
    """Returns the MCP server lists that have our server now, or for which we hold a receipt."""
    host = monitor.host
    found = {
        path: Target(TOOLS[receipt.tool].vendor, receipt.account, path, is_mcp=True)
        for path, receipt in read_receipts(host).items()
        if receipt.is_mcp and receipt.tool in TOOLS and tool_id in (None, receipt.tool)
        if account in (None, receipt.account)
    }
    for target in mcp_targets(monitor, tool_id, account):
        with suppress(ProblemError):
            if McpSettings(target).programs():
                found[target.path] = target
    return list(found.values())


def _settings(target: Target) -> ToolSettings | McpSettings:
    return McpSettings(target) if target.is_mcp else ToolSettings(target)


def connections(monitor: Monitor, tool_id: str | None = None, account: str | None = None) -> list[Connection]:
    return [connection(monitor.host, target) for target in targets(monitor, tool_id, account, past=True)]


def connections_and_servers(monitor: Monitor, account: str | None = None) -> list[Connection]:
    """Returns `connections`, and then the MCP servers that have been added."""
    servers = [connection(monitor.host, each) for each in added_mcp_targets(monitor, account=account)]
    return connections(monitor, account=account) + [
        each for each in servers if each.state is not ConnectionState.NOT_CONNECTED
    ]


def connection(host: Host, target: Target) -> Connection:
    try:
        settings = _settings(target)
        programs = settings.programs()
        if not programs:
            is_enough = settings.has_handwritten_line and not settings.wiring.hooks
            return Connection(target, ConnectionState.CONNECTED if is_enough else ConnectionState.NOT_CONNECTED)
        if missing := [each[0] for each in programs if not os.access(each[0], os.X_OK)]:
            return Connection(target, ConnectionState.PROGRAM_MISSING, missing[0])
        settings.connect(programs[0], host)  # another copy of usagectl does as well as this one
        if settings.edits:
            return Connection(target, ConnectionState.OUTDATED, programs[0][0])
        if isinstance(settings, McpSettings):
            return Connection(target, ConnectionState.CONNECTED, programs[0][0])
        hooks = list(settings.installed_hooks())
        obstacle = settings.wiring.obstacle(os.path.dirname(target.path), settings.json.value, hooks)
        return Connection(target, obstacle or ConnectionState.CONNECTED, programs[0][0])
    except ProblemError as error:
        return Connection(target, ConnectionState.UNKNOWN, problem=error.problem)


def was_connected(host: Host, target: Target) -> bool:
    return target.path in read_receipts(host)


def preview(host: Host, target: Target, connects: bool) -> Change:
    """Works out what connecting or disconnecting would change, and writes nothing."""
    try:
        settings = _edited(host, target, connects)
    except ProblemError as error:
        return Change(target, connects, problem=error.problem)
    return Change(target, connects, tuple(settings.edits), keeps_handwritten_line=settings.has_handwritten_line)


def apply(host: Host, change: Change) -> None:
    """Makes a change that the user has seen, on the file as it is now. Raises ProblemError if it would differ."""
    target = change.target
    settings = _edited(host, target, change.connects)
    if settings.edits and tuple(settings.edits) != change.edits:
        raise ProblemError(Code.TOOL_SETTINGS_CHANGED, path=target.path)
    if change.connects:
        if settings.edits:  # two accounts can share a file
            keep_receipt(host, target.path, _new_receipt(host, target))
            _save(target.path, settings.json.text)
        return
    if settings.edits:
        is_ours = _receipt(host, target).made_file and not settings.json.value and not os.path.islink(target.path)
        _save(target.path, None if is_ours else settings.json.text)
    with suppress(ProblemError):  # a receipt that is left over does no harm
        keep_receipt(host, target.path, None)


def _edited(host: Host, target: Target, connects: bool) -> ToolSettings | McpSettings:
    settings = _settings(target)
    if not connects:
        settings.disconnect(_receipt(host, target).users_keys)
    elif target.is_mcp or _has_posix_shell(host, target):
        settings.connect(this_program(), host)
    else:
        raise ProblemError(Code.NO_POSIX_SHELL, target.tool.product)
    if settings.edits and _is_read_only(target.path):
        raise ProblemError(Code.READ_ONLY, path=target.path)
    return settings


def _has_posix_shell(host: Host, target: Target) -> bool:
    variable = TOOLS[target.tool.id].bash_variable
    return host.platform != "win32" or (variable is not None and shell_for(host, [variable])[-1] == "-c")


def _is_read_only(path: str) -> bool:
    return os.path.exists(path) and not (os.stat(path).st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


def _receipt(host: Host, target: Target) -> Receipt:
    """Returns the file's receipt, which may be that of another account that links to the same file."""
    real = os.path.realpath(target.path)
    found = (receipt for path, receipt in read_receipts(host).items() if os.path.realpath(path) == real)
    return next(found, Receipt(target.tool.id, target.account))


def _new_receipt(host: Host, target: Target) -> Receipt:
    earlier, without_ours = _receipt(host, target), _settings(target)
    without_ours.disconnect(earlier.users_keys)
    made_file = earlier.made_file or not os.path.lexists(target.path)
    return Receipt(target.tool.id, target.account, made_file, tuple(without_ours.shared_keys()), target.is_mcp)


def _save(path: str, text: str | None) -> None:
    """Replaces the file, or with None removes it."""
    try:
        os.unlink(path) if text is None else replace_text(path, text)
    except OSError as error:
        raise ProblemError(Code.TOOL_SETTINGS_UNWRITABLE, error.strerror or "", path) from None
    except ProblemError as error:  # its own words are about the history
        raise ProblemError(Code.TOOL_SETTINGS_UNWRITABLE, error.problem.detail, path) from None
