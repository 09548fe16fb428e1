"""The entry point of usagectl. It imports next to nothing at first, so that even an early Ctrl-C is handled."""

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn

    from aiusagebar.system.host import Host


def run(arguments: "Sequence[str]", host: "Host | None" = None) -> int:
    """Parses a call, and only then loads what its command needs. With no host, it runs on this machine."""
    from aiusagebar.cli.commands import ABOUT_THE_PROGRAM, command_first

    if (first := command_first(arguments)[0]) in ABOUT_THE_PROGRAM:
        from aiusagebar.cli.help import about_the_program
        from aiusagebar.system.folders import own_folders

        config_dir, environ = (host.config_dir, host.environ) if host else (own_folders()[1], os.environ)
        print(about_the_program(first, config_dir, environ))
        return 0
    host = host or _start()
    from aiusagebar.cli.arguments import parse

    options = parse(arguments, host)
    if options.command == "completion":  # a shell may ask at every start
        from aiusagebar.cli.completion import completion

        completion(options)
        return 0
    from aiusagebar.cli.dispatch import dispatch

    return dispatch(options, host)


def _start() -> "Host":
    from aiusagebar.system.quick_start import load_msgspec

    load_msgspec()
    from aiusagebar.system.host import this_host
    from aiusagebar.system.suspend import handle_ctrl_z

    handle_ctrl_z()
    return this_host()


def _prepare_streams() -> None:
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:  # closed by the caller; the store must not get its descriptor
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            setattr(sys, name, open(number, "w" if number else "r", encoding="utf-8"))  # noqa: SIM115
        elif number:
            getattr(sys, name).reconfigure(encoding="utf-8", errors="replace")


def _output_failed(error: OSError) -> int:
    """Handles a closed pipe or a full disk, and returns the exit code."""
    import contextlib

    from aiusagebar.cli.commands import command_first

    if not isinstance(error, BrokenPipeError):
        with contextlib.suppress(OSError):
            print(f"usagectl: {error.strerror}", file=sys.stderr)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 3 if command_first(sys.argv[1:])[0] == "gate" else 1


def main() -> "NoReturn":
    gc.set_threshold(200_000)  # a command makes many objects and next to no cycles
    if sys.argv[1:2] == ["hook"]:  # before any parser, whose exit 2 would block the agent's tool call
        from aiusagebar.hook.main import main as run_hook

        run_hook(sys.argv[2:])
    try:
        _prepare_streams()
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except OSError as error:
        status = _output_failed(error)
    except Exception as error:
        # Python wraps a Ctrl-C that lands while a class is being made or an extension is being loaded.
        if not isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            raise
        status = 130
    if sys.argv[1:2] == ["statusline"]:  # it runs on every message, and leaves Python nothing to tidy up
        os._exit(status)
    gc.freeze()  # spares the last collection at exit
    sys.exit(status)
