"""Keeps the list of agents live, until Ctrl-C."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from rich.live import Live
from rich.text import Text

from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.cli.terminal import console, show
from aiusagebar.monitor.agents import Agents

_PAUSE_SECONDS = 1.5
_LOOKS_BETWEEN_WALKS = 40  # between full scans, only recent logs and their folders are checked


def watch(context: Context, look: Callable[[], Agents], draw: Callable[[Agents], Text]) -> None:
    """Shows the list until Ctrl-C.

    A terminal is redrawn in place; a pipe or --json gets the whole list again after each change.
    """
    with suppress(KeyboardInterrupt):
        if sys.stdout.isatty() and not context.options.json:
            with Live(console=console(), screen=True, auto_refresh=False) as screen:
                for view in _views(context, look):
                    screen.update(draw(view), refresh=True)
        last = None
        for view in _views(context, look):
            if (state := _state(view)) != last:
                last = state
                context.print_json(json.agents(view)) if context.options.json else show(draw(view), "")
                sys.stdout.flush()


def _views(context: Context, look: Callable[[], Agents]) -> Iterator[Agents]:
    monitor = context.monitor
    while True:
        for remaining in reversed(range(_LOOKS_BETWEEN_WALKS)):
            yield look()
            time.sleep(_PAUSE_SECONDS)
            monitor.reload_settings()
            context.hide = context.options.redact or monitor.settings.hide_names
            if monitor.scan(wait=False, small=True, only_recent=bool(remaining)).put_off:
                monitor.scan(wait=False)


def _state(view: Agents) -> object:
    """Returns all that can change in a view, other than by the passing of time."""
    threads = [(each.id, each.state, each.outcome, each.usage) for session in view.sessions for each in session.threads]
    return threads, view.attention, view.facts, view.presence, view.activity
