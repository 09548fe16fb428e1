"""The connect and disconnect commands."""

import sys

from msgspec.structs import replace

from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.cli.mcp import has_package
from aiusagebar.model.connections import Change, Connection, Target
from aiusagebar.model.problems import ProblemError
from aiusagebar.monitor import connect as connecting
from aiusagebar.text import connections as words
from aiusagebar.text.language import _


def connect(context: Context) -> int:
    return _change(context, connects=True) if context.options.tool else _list(context)


def disconnect(context: Context) -> int:
    if context.options.tool or context.options.all:
        return _change(context, connects=False)
    _list(context)
    if not context.options.json:
        print(_("Nothing was changed. Name a tool, or add --all."))
    return 0


def _list(context: Context) -> int:
    found = connecting.connections_and_servers(context.monitor, context.options.account)
    if context.options.json:
        context.print_json({"connections": [_state_json(context, each) for each in found]})
        return 0
    for each in found:
        _print_state(context, each)
    if not found:
        print(words.nothing_to_connect())
    return 0


def _print_state(context: Context, state: Connection) -> None:
    print(f"{words.title(state.target, context.hide)}: {words.state_sentence(state, context.host, context.hide)}")


def _state_json(context: Context, state: Connection) -> json.Json:
    return json.connection(state, context.hide, words.state_sentence(state, context.host, context.hide))


def _targets(context: Context, connects: bool) -> list[Target]:
    """Returns the settings files to change: with --mcp, only the lists of MCP servers.

    Disconnecting without --mcp covers both kinds.
    """
    monitor, tool, account = context.monitor, context.options.tool, context.options.account
    usual = connecting.targets(monitor, tool, account, past=not connects)  # it also refuses an unknown account
    if connects:
        return connecting.mcp_targets(monitor, tool, account) if context.options.mcp else usual
    return ([] if context.options.mcp else usual) + connecting.added_mcp_targets(monitor, tool, account)


def _change(context: Context, connects: bool) -> int:
    options, host, hide = context.options, context.host, context.hide
    targets = _targets(context, connects)
    if connects and options.mcp and not targets:
        context.warn(_("Where this tool lists its MCP servers is not known. Add usagectl mcp to them by hand."))
        return 1
    if connects and options.mcp and not has_package(context):
        return 1
    changes = [connecting.preview(host, target, connects) for target in targets]
    for change in changes:
        if change.problem:
            context.warn_of(change.problem)
        elif not options.json:
            print(words.heading(change.target, host, hide), *words.change_lines(change, hide), sep="\n  ")
    if not options.json:
        for purpose in dict.fromkeys(words.purpose(change.target, connects) for change in changes if change.edits):
            print(purpose, flush=True)
    if not changes and not options.json:
        print(_("There is nothing to change."))

    is_accepted = not options.dry_run and (not any(change.edits for change in changes) or _is_confirmed(context))
    if is_accepted:
        changes = [change if change.problem else _apply(context, change) for change in changes]
    _report(context, changes, is_accepted)
    return int(any(change.problem for change in changes) or not (is_accepted or options.dry_run))


def _report(context: Context, changes: list[Change], is_accepted: bool) -> None:
    rows = []
    for change in changes:
        state = connecting.connection(context.host, change.target)
        is_applied = is_accepted and bool(change.edits) and not change.problem
        if context.options.json:
            rows.append(
                _state_json(context, state) | json.connection_change(change, is_applied, context.hide, context.explain)
            )
        elif change.connects and is_accepted and not change.problem:
            _print_state(context, state)
        elif is_applied:
            print(_("{tool} is disconnected.").format(tool=words.title(change.target, context.hide)))
    if context.options.json:
        context.print_json({"connections": rows})


def _is_confirmed(context: Context) -> bool:
    if context.options.yes:
        return True
    if context.options.json or not sys.stdin.isatty():
        context.warn(_("Nothing was changed. Add --yes to make this change."))
        return False
    sys.stdout.flush()
    print(_("Make this change? [y/N] "), end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() in ("y", "yes"):
        return True
    context.warn(_("Nothing was changed."))
    return False


def _apply(context: Context, change: Change) -> Change:
    try:
        connecting.apply(context.host, change)
    except ProblemError as error:
        context.warn_of(error.problem)
        return replace(change, problem=error.problem)
    return change
