"""A tool's connection, and a change to it, in words."""

import json
import shlex
from collections.abc import Iterator

from aiusagebar.model.accounts import DEFAULT_ACCOUNT
from aiusagebar.model.connections import Change, Connection, ConnectionState, Target
from aiusagebar.system.host import Host
from aiusagebar.text.language import N_, _
from aiusagebar.text.problems import explain
from aiusagebar.text.safe import plain

HIDDEN = "…"
_SERVER_GONE = N_("It is connected to {program}, which no longer exists. Run {connect}.")
_STATES = {
    ConnectionState.CONNECTED: N_("It is connected."),
    ConnectionState.NOT_CONNECTED: N_("It is not connected. {connect} shows what that would change."),
    ConnectionState.OUTDATED: N_("A part of the connection is missing or out of date. Run {connect}."),
    ConnectionState.PROGRAM_MISSING: N_(
        "It is connected to {program}, which no longer exists, so nothing is held or stopped. Run {connect}."
    ),
    ConnectionState.UNTRUSTED: N_(
        "{product} skips the hooks until you trust them. Start {command} and review them when it asks, or with /hooks."
    ),
    ConnectionState.SWITCHED_OFF: N_(
        "Hooks are switched off in {product}'s own settings, so nothing is held or stopped. Switch them on there."
    ),
}


def held_message() -> str:
    """Returns what a tool shows while the hook runs: for an instant at most calls, and for as long as a hold lasts."""
    return _("Waiting for AIUsageBar. If this lasts, it is on hold: see usagectl agents")


def nothing_to_connect() -> str:
    return _("No tool was found to connect.")


def account_name(target: Target, hide: bool) -> str:
    return HIDDEN if hide and target.account != DEFAULT_ACCOUNT else target.account


def title(target: Target, hide: bool) -> str:
    product = target.tool.product
    name = product if target.account == DEFAULT_ACCOUNT else plain(f"{product}·{account_name(target, hide)}")
    return f"{name} (MCP)" if target.is_mcp else name


def state_sentence(connection: Connection, host: Host, hide: bool) -> str:
    if connection.problem:
        return explain(connection.problem, host, hide_names=hide)
    target = connection.target
    flag = "" if target.account == DEFAULT_ACCOUNT else f" --account {HIDDEN if hide else shlex.quote(target.account)}"
    is_server_gone = target.is_mcp and connection.state is ConnectionState.PROGRAM_MISSING
    return plain(
        _(_SERVER_GONE if is_server_gone else _STATES[connection.state]).format(
            connect=f"usagectl connect {target.tool.id}{flag}{' --mcp' * target.is_mcp}",
            program=HIDDEN if hide else host.shorten(connection.program or ""),
            product=target.tool.product,
            command=target.tool.command,
        )
    )


def purpose(target: Target, connects: bool) -> str:
    """Explains what a change does, since the preview shows only shell commands."""
    if target.is_mcp:
        return _("With this entry, the tool's agents can ask for your limits and use.")
    if connects:
        return _("These lines go into the tool's settings. Your own hooks and status line keep working.")
    return _("Only what AIUsageBar added is removed. Budgets and holds then no longer apply to this tool.")


def heading(target: Target, host: Host, hide: bool) -> str:
    return title(target, hide) if hide else f"{title(target, hide)}: {plain(host.shorten(target.path))}"


def change_lines(change: Change, hide: bool) -> Iterator[str]:
    """Yields a line for each value that goes, starting with "-", and for each that comes, starting with "+"."""
    for edit in change.edits:
        for sign, value in (("-", edit.before), ("+", edit.after)):
            if value is not None:
                yield plain(f"{sign} {edit.key}: {HIDDEN if hide else json.dumps(value, ensure_ascii=False)}")
    if change.keeps_handwritten_line:
        yield _("Your status line runs usagectl in your own words, and stays as it is.")
    if not change.edits:
        yield _("There is nothing to change.")
