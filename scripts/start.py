"""Starts the app for scripts/run or, with no display, prints the limits and the use in the terminal."""

import contextlib
import io
import os
import sys
from typing import NoReturn

import qt_libraries

from aiusagebar.cli.main import run as usagectl
from aiusagebar.demo.stage import temporary_demo
from aiusagebar.monitor import preflight
from aiusagebar.monitor.core import Monitor
from aiusagebar.system.autostart.base import has_qt
from aiusagebar.system.host import Host, this_host
from aiusagebar.ui.main import main as start_app


def answer_in_terminal(host: Host, demo: bool) -> int:
    # The whole history, since the last 30 days can be empty.
    for command in ("status --offline" if demo else "status", "report --all --by model"):
        print(f"\n$ .venv/bin/usagectl {command}")
        if status := usagectl(command.split(), host):
            return status
    return 0


def answer_for_demo() -> int:
    with temporary_demo(this_host()) as demo:
        with contextlib.closing(Monitor(demo.host)) as monitor:
            demo.advance(monitor)
        return answer_in_terminal(demo.host, demo=True)


def main(arguments: list[str]) -> NoReturn:
    if arguments in ([], ["--demo"]) and not (has_qt() and preflight.has_display()):
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
        reason = "There is no display for the app" if has_qt() else "The app cannot run here"
        print(f"{reason}, so here is the answer in the terminal.")
        sys.exit(answer_for_demo() if arguments else answer_in_terminal(this_host(), demo=False))
    opens_windows = not {"-h", "--help", "--version", "--quit"} & set(arguments)
    if opens_windows and has_qt() and preflight.check():
        qt_libraries.install_missing()
    start_app()


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as into `head`
        os._exit(1)
