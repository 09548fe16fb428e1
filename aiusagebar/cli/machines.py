"""The machines command."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.model.problems import Problem
from aiusagebar.monitor.machines import entries
from aiusagebar.monitor.machines.entries import ShownEntry
from aiusagebar.monitor.machines.sync import sync
from aiusagebar.text import machines as words
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain

_EXAMPLE = "usagectl machines add server --ssh me@server"


def machines(context: Context) -> int:
    monitor, options = context.monitor, context.options
    failures: dict[str, Problem] = {}
    if options.action == "remove":
        return _remove(context, options.name)
    if options.action == "add":
        given = {"ssh": options.ssh, "command": options.their_command, "folder": options.folder}
        way, target = next(each for each in given.items() if each[1] is not None)
        if way == "folder" and target and not target.startswith(("~", "$", "%")):
            target = context.host.shorten(os.path.abspath(target))
        entries.add(monitor, options.name, way, target, options.titles)
    if options.action in ("add", "sync"):
        with ending_cleanly():
            failures = sync(monitor, options.name, only_due=options.due)
    if options.due:  # for a timer: a failure has been noted, with the time of the next try
        return 0
    found = entries.list_entries(monitor, context.names())
    if options.json:
        context.print_json({"machines": [json.machine_entry(each) for each in found]})
    elif found:
        _show(context, found)
    else:
        print(_("No other machine is set up. For example: {command}").format(command=_EXAMPLE))
    if failures and options.action == "add":
        context.warn("usagectl: " + _("It was added, and will be tried again."))
    return 1 if failures else 0


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """Treats a request to end like Ctrl-C, so that no ssh is left behind."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _remove(context: Context, name: str) -> int:
    keep = context.options.keep_history
    entries.check_known(context.monitor, name)
    if keep is None and not sys.stdin.isatty():
        context.warn(_("Say what becomes of its history: add --keep-history or --erase-history."))
        return 1
    while keep is None:
        question = _("Keep the history of {machine} on this machine? [Y/n] ").format(machine=plain(name))
        print(question, end="", file=sys.stderr, flush=True)
        if not (answer := sys.stdin.readline()):
            context.warn(_("Nothing was removed."))
            return 1
        keep = {"": True, "y": True, "yes": True, "n": False, "no": False}.get(answer.strip().lower())
    kept = entries.remove(context.monitor, name, keep)
    if kept and not keep:
        context.warn("usagectl: " + _("The history of a machine that is still reached in another way was not erased."))
    shown = "…" if context.hide else plain(name)
    if context.options.json:
        context.print_json({"removed": shown, "history_kept": kept})
    else:
        line = _("{machine} was removed. Its history stays.") if kept else _("{machine} was removed, with its history.")
        print(line.format(machine=shown))
    return 0


def _show(context: Context, found: list[ShownEntry]) -> None:
    from rich.text import Text

    from aiusagebar.cli.terminal import grid, show

    table = grid("left", "wrap")
    for each in found:
        lines = [Text(words.way_line(each.way, each.target), "dim"), *map(Text, each.state_lines(context.host.now()))]
        if each.message:
            lines.append(Text(each.message, "yellow"))
        table.add_row(Text(plain(each.name), "bold"), Text("\n").join(lines))
    show(table)
