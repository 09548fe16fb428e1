"""Writes the shell lines that a tool is given, and recognises them again.

Each is `/bin/sh -c SCRIPT aiusagebar ARGUMENT...`. A tool may use the user's own shell, and this form means the same in
all of them. Paths and the user's status line are arguments, so they never become part of the script.
"""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from typing import NamedTuple

from aiusagebar.system.host import Host
from aiusagebar.tools.wiring import Hook

_SHELL, _MARK = ("/bin/sh", "-c"), "aiusagebar"
# Exit 2 would block a tool call, and any other failure would show as an error at each one.
_ALWAYS = 'exec 2>/dev/null; "$@"; exit 0'
_HOOK_IF_NEEDED = 'exec 2>/dev/null; [ -e "$1" ] || [ -d "$2" ] && shift 2 && "$@"; exit 0'
_WRAPPING_STATUS_LINE = 'exec 2>/dev/null; own=$1; shift; "$@" --then="$own" || /bin/sh -c "$own"; exit 0'
_RUNS_STATUS_LINE = re.compile(r"""(usagectl(\.exe)?|aiusagebar\.cli)["']?\s+statusline\b""")


class StatusLine(NamedTuple):
    program: Sequence[str]
    flags: Sequence[str] = ()
    own: str = ""  # the user's command, which it wraps


def this_program() -> list[str]:
    """Returns what starts this installation's usagectl, by its absolute path."""
    is_frozen = getattr(sys, "frozen", False)
    # A bundle is run through a link. Resolving a virtual environment's Python would lead out of it.
    folder = os.path.dirname(os.path.realpath(sys.executable) if is_frozen else sys.executable)
    script = os.path.join(folder, "usagectl.exe" if sys.platform == "win32" else "usagectl")
    program, *arguments = [script] if os.path.exists(script) else [sys.executable, "-P", "-m", "aiusagebar.cli"]
    return [_for_shell(program), *arguments]


def _for_shell(path: str) -> str:
    return path.replace(os.sep, "/")


def _line(script: str, *arguments: str) -> str:
    return shlex.join([*_SHELL, script, _MARK, *arguments])


def _parse(command: object) -> tuple[str, list[str]] | None:
    """Returns the script and the arguments of a line of ours."""
    try:
        words = shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return None
    return (words[2], words[4:]) if tuple(words[:2]) == _SHELL and words[3:4] == [_MARK] else None


def hook_command(program: Sequence[str], tool_id: str, hook: Hook, host: Host) -> str:
    call = [*program, "hook", tool_id, "--timeout", str(hook.timeout_seconds)]
    if hook.always_runs:
        return _line(_ALWAYS, *call)
    return _line(_HOOK_IF_NEEDED, _for_shell(host.budgets_path), _for_shell(host.orders_dir), *call)


def program_of_hook(command: object) -> list[str] | None:
    """Returns what a hook of ours starts, or None if the command is not ours."""
    script, arguments = _parse(command) or ("", [])
    call = arguments[2:] if "shift 2" in script else arguments
    return call[: call.index("hook")] if "hook" in call[1:] else None


def status_line_command(line: StatusLine) -> str:
    call = [*line.program, "statusline", *line.flags]
    return _line(_WRAPPING_STATUS_LINE, line.own, *call) if line.own else _line(_ALWAYS, *call)


def read_status_line(command: object) -> StatusLine | None:
    """Takes a status line of ours apart. One that the user has built on, as with a pipe, is theirs."""
    script, arguments = _parse(command) or ("", [])
    own, call = (arguments[0], arguments[1:]) if "own=$1" in script and arguments else ("", arguments)
    if "statusline" not in call[1:] or _line(script, *arguments) != command:
        return None
    index = call.index("statusline")
    return StatusLine(call[:index], call[index + 1 :], own)


def is_handwritten_status_line(command: object) -> bool:
    """Tells whether the user's own command runs `usagectl statusline`. Wrapping it would show the figures twice."""
    return isinstance(command, str) and bool(_RUNS_STATUS_LINE.search(command)) and not read_status_line(command)
