"""Runs a parsed command, and turns its failures into messages and exit codes."""

import importlib
import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial

from aiusagebar.cli.commands import MODULES, function_name
from aiusagebar.cli.context import Context
from aiusagebar.model.problems import CANNOT_SAVE, ProblemError
from aiusagebar.monitor.core import Monitor
from aiusagebar.system.host import Host

# These must work while the settings file has a mistake in it.
_DESPITE_SETTINGS = ("statusline", "mcp", "config", "autostart", "debug", "doctor", "backup", "restore", "disconnect")
# These show what can be read when the store cannot be written.
_READ_ONLY = ("status", "report", "agents", "history", "why", "plan", "advise", "debug", "backup", "focus", "resume")


def dispatch(options: Namespace, host: Host) -> int:
    # A status line must not keep its terminal waiting behind a long write.
    monitor = Monitor(host, wait_seconds=1, may_migrate=False) if options.command == "statusline" else Monitor(host)
    context = Context(monitor, options)
    module = importlib.import_module(f"aiusagebar.cli.{MODULES[options.command]}")
    command = getattr(module, function_name(options.command))
    try:
        if (mistake := monitor.settings_problem) and options.command not in _DESPITE_SETTINGS:
            raise ProblemError(mistake.code, mistake.detail, mistake.path)
        return _attempt(context, partial(command, context)) or 0
    except ProblemError as error:
        context.warn_of(error.problem)
        return 3 if options.command == "gate" else 1
    except Exception as error:
        if options.command != "gate" or isinstance(error, OSError):
            raise
        sys.__excepthook__(type(error), error, error.__traceback__)
        return 3  # Python's own 1 would read as "no room"
    finally:
        if notice := monitor.take_notice():
            context.warn_of(notice)
        monitor.close()


def _attempt(context: Context, command: Callable[[], int | None]) -> int | None:
    monitor = context.monitor
    try:
        return monitor.attempt(command)
    except ProblemError as error:
        is_the_stores = error.problem.code in CANNOT_SAVE and error.problem.path.startswith(context.host.data_dir)
        if not is_the_stores or context.options.command not in _READ_ONLY:
            raise
        try:
            monitor.go_on_without_saving(error.problem)
        except ProblemError:
            raise error from None
        context.warn_of(error.problem)
    return monitor.attempt(command)
