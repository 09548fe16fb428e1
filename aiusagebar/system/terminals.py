"""Finds the terminal in which a process runs, and brings it forward.

Only numbers, and ids that tmux or the system gave, go into the commands. No shell runs them.
"""

import os
import re
import shutil
import subprocess
from contextlib import suppress

import psutil
from msgspec import Struct

from aiusagebar.system.host import Host
from aiusagebar.system.processes import terminal_of

_GIVE_UP_SECONDS = 3
_PANE = re.compile(r"^(\d+) (%\d+) (\$\d+) (.*)$", re.M)
_CLIENT = re.compile(r"^(\d+) (\d+) (\$\d+) (/dev/\S+)$", re.M)


class Pane(Struct, frozen=True):
    socket: str
    id: str
    label: str  # session:window.pane, in the user's names
    is_attached: bool  # some terminal now shows it


class TerminalLocation(Struct, frozen=True):
    """What was found, and done."""

    device: str | None = None  # such as /dev/pts/3
    pane: Pane | None = None  # it has been selected
    is_raised: bool = False


def show_process(pid: int, host: Host) -> TerminalLocation:
    """Selects the process's tmux pane, if it has one, and raises its terminal's window where the system allows."""
    try:
        process = psutil.Process(pid)
        device = terminal_of(process)
        pane, client = _select_pane(process, host)
    except psutil.Error:
        return TerminalLocation()
    is_raised = False
    with suppress(psutil.Error):
        if pane is None or client:
            is_raised = _raise_window(psutil.Process(client or pid), host)
    return TerminalLocation(device, pane, is_raised)


def _run(host: Host, program: str, *arguments: str) -> str | None:
    """Returns what a program prints, or None if it is missing, fails or hangs."""
    if (path := shutil.which(program, path=host.environ.get("PATH"))) is None:
        return None
    try:
        done = subprocess.run(
            [path, *arguments],
            env=host.environ,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIVE_UP_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")


def _select_pane(process: psutil.Process, host: Host) -> tuple[Pane | None, int | None]:
    """Returns the pane, and the pid of the tmux client that now shows it."""
    lineage = {each.pid: each for each in [process, *process.parents()]}
    # The variable is inherited by an editor that was started from tmux, so the server must be an ancestor too.
    named = re.fullmatch(r"(/.*),(\d+),-?\d+", process.environ().get("TMUX", ""), re.S)
    if not named or int(named[2]) not in lineage:
        return None, None
    # The server's own program speaks its protocol, and an app's PATH often lacks it.
    socket, own = named[1], lineage[int(named[2])].exe()
    program = own if os.path.basename(own) == "tmux" and os.path.exists(own) else "tmux"

    def tmux(*arguments: str) -> str | None:
        return _run(host, program, "-u", "-S", socket, *arguments)

    fields = "#{pane_pid} #{pane_id} #{session_id} #{session_name}:#{window_index}.#{pane_index}"
    panes = [each for each in _PANE.findall(tmux("list-panes", "-a", "-F", fields) or "") if int(each[0]) in lineage]
    if not panes:
        return None, None
    fields = "#{client_activity} #{client_pid} #{session_id} #{client_tty}"
    clients = _CLIENT.findall(tmux("list-clients", "-F", fields) or "")
    # A window can be in several sessions. A terminal that shows one of them is best, then the one used last.
    sessions = {session: label for _, _, session, label in panes}
    client = max(clients, key=lambda each: (each[2] in sessions, int(each[0])), default=None)
    pane, session = panes[0][1], client[2] if client and client[2] in sessions else panes[0][2]
    if tmux("select-window", "-t", f"{session}:.{pane}", ";", "select-pane", "-t", pane) is None:
        return None, None
    if client and client[2] != session and tmux("switch-client", "-c", client[3], "-t", session) is None:
        client = None
    return Pane(socket, pane, sessions[session], bool(client)), int(client[1]) if client else None


def _raise_window(process: psutil.Process, host: Host) -> bool:
    """The window belongs to the nearest ancestor that has one."""
    lineage = [process, *process.parents()]
    if host.platform == "darwin":
        for each in lineage:
            with suppress(psutil.Error):
                if bundle := re.match(r"/.*?\.app(?=/Contents/)", each.exe()):
                    return _run(host, os.path.join(host.tools_dir, "open"), "-a", bundle[0]) is not None
        return False
    if host.environ.get("SWAYSOCK"):
        return any(_run(host, "swaymsg", f"[pid={each.pid}] focus") is not None for each in lineage)
    if not host.environ.get("DISPLAY"):
        return False
    window = process.environ().get("WINDOWID", "")
    if not window.isdecimal():
        owned = (_run(host, "xdotool", "search", "--onlyvisible", "--pid", str(each.pid)) for each in lineage)
        window = next(filter(None, owned), "").strip()  # of several windows, none is known to be the right one
    return window.isdecimal() and _run(host, "xdotool", "windowactivate", window) is not None
