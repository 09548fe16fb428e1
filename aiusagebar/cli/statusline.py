"""The statusline command. It always prints a line and exits 0, and it neither scans nor polls."""

import os
import threading
from contextlib import suppress

from aiusagebar.cli.context import Context
from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.monitor.limits import record_status_line, statuses
from aiusagebar.monitor.names import shown_statuses
from aiusagebar.system.host import Host
from aiusagebar.text.limits import bar_line, full_bar_line, session_facts
from aiusagebar.tools.registry import TOOLS

_LARGEST_INPUT = 1 << 20
_INPUT_SECONDS, _COMMAND_SECONDS = 2, 5


def _read_input() -> bytes:
    content = bytearray()

    def read() -> None:
        with suppress(OSError):
            while len(content) <= _LARGEST_INPUT and (chunk := os.read(0, 1 << 16)):
                content.extend(chunk)

    if not os.isatty(0):
        reader = threading.Thread(target=read, daemon=True)  # the caller may never close the pipe
        reader.start()
        reader.join(_INPUT_SECONDS)
    return bytes(content)


def _run(command: str, content: bytes, host: Host) -> str:
    from aiusagebar.system.shell import output_of, shell_for

    shell = shell_for(host, [tool.bash_variable for tool in TOOLS.values() if tool.bash_variable])
    return (output_of([*shell, command], content, _COMMAND_SECONDS) or b"").decode(errors="replace").rstrip()


def _session_facts(context: Context, content: bytes) -> list[str]:
    from aiusagebar.monitor.full_status_line import count_others_waiting  # the plain line is quicker without these
    from aiusagebar.tools.status_line import read_caller

    caller = read_caller(content)
    try:
        return session_facts(
            caller.cost, context.monitor.attempt(lambda: count_others_waiting(context.monitor, caller.session))
        )
    except ProblemError as error:
        context.warn_of(error.problem)
        return [*session_facts(caller.cost, 0), "!"]


def _holds(context: Context, content: bytes) -> list[str]:
    """Says why each held thread of the calling session is held, and how to go on."""
    with suppress(OSError):
        if os.listdir(os.path.join(context.host.hooks_dir, "threads")):  # as a rule there is none, so import nothing
            from aiusagebar.monitor.held import held_in_session
            from aiusagebar.tools.status_line import read_caller

            if held := held_in_session(context.host, read_caller(content).session):
                from aiusagebar.text.control import terminal_line

                return [terminal_line(each, context.host, context.hide) for each in held]
    return []


def statusline(context: Context) -> None:
    monitor, given = context.monitor, _read_input()
    content = given.removeprefix(b"\xef\xbb\xbf")

    def bar() -> str:
        found, name = statuses(monitor, monitor.accounts(), forecasts=False), context.options.account
        if name and all(account.name != name for account in monitor.all_accounts()):
            context.warn_of(Problem(Code.NO_SUCH_ACCOUNT, name))
        shown, form = shown_statuses(found, context.hide), monitor.settings.bar
        line = full_bar_line(shown, form, context.host.now()) if context.options.full else bar_line(shown, form)
        line = line or "AIUsageBar –"
        return f"{line} !" if monitor.settings_problem else line

    with suppress(ProblemError):  # the line is still worth printing
        monitor.attempt(lambda: record_status_line(monitor, content, context.options.account))
    try:
        line = monitor.attempt(bar)
    except ProblemError as error:
        context.warn_of(error.problem)
        line = "AIUsageBar !"
    if context.options.full:
        line = " | ".join([line, *_session_facts(context, content)])
    theirs = _run(context.options.then, given, context.host) if context.options.then else ""
    print(f"{theirs}  {line}" if theirs else line, *_holds(context, content), sep="\n")
