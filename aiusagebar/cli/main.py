"""Runs one command. Each is imported only when called: start time counts."""

import contextlib
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from aiusagebar.cli.arguments import COMMANDS, command_first, parse
from aiusagebar.model.problems import ProblemError
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings.file import SettingsFile
from aiusagebar.system.host import Host, this_host
from aiusagebar.text.language import terminal_languages, use_language

# These must work while the settings file has a mistake in it.
_DESPITE_SETTINGS = ("statusline", "config", "autostart", "debug")


def _language(host: Host) -> str:
    try:
        return SettingsFile(host.settings_path, tuple(SERVICES)).load().language
    except ProblemError:  # the command will tell of it
        return "system"


def run(arguments: Sequence[str], host: Host) -> int:
    use_language(_language(host), terminal_languages(host.environ))
    options = parse(arguments)
    if options.json:
        use_language("en")
    # Only now, so that help and a mistake in the call are answered without loading the store.
    from aiusagebar.cli.context import Context
    from aiusagebar.monitor.core import Monitor

    # A status line must not keep its terminal waiting behind a long write.
    monitor = Monitor(host, wait_seconds=1, may_migrate=False) if options.command == "statusline" else Monitor(host)
    context = Context(monitor, options)
    command = getattr(importlib.import_module(f"aiusagebar.cli.{COMMANDS[options.command]}"), options.command)
    try:
        if (mistake := monitor.settings_problem) and options.command not in _DESPITE_SETTINGS:
            raise ProblemError(mistake.code, mistake.detail, mistake.path)
        return monitor.attempt(lambda: command(context)) or 0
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


def main() -> NoReturn:
    gc.set_threshold(200_000)  # a command makes many objects and next to no cycles
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        status = run(sys.argv[1:], this_host())
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except OSError as error:  # the output: a closed pipe, a full disk
        status = 3 if command_first(sys.argv[1:])[0] == "gate" else 1
        if not isinstance(error, BrokenPipeError):
            with contextlib.suppress(OSError):
                print(f"usagectl: {error.strerror}", file=sys.stderr)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()  # spares the last collection at exit
    sys.exit(status)
