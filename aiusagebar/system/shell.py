"""Starts other programs: a user's own command line, as their coding tool would run it, and usagectl itself."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from aiusagebar.system.host import Host

_OWN_GROUP = None if sys.platform == "win32" else 0


def shell_for(host: Host, bash_variables: Sequence[str] = ()) -> list[str]:
    """Returns the start of a command that runs its last argument. On Windows that is Git Bash, or else PowerShell."""
    if host.platform != "win32":
        return ["/bin/sh", "-c"]
    places = [host.environ.get(name, "") for name in bash_variables]
    # Not the first bash on PATH, which can be WSL's.
    if git := shutil.which("git", path=host.environ.get("PATH")):
        places.append(os.path.join(os.path.dirname(os.path.dirname(git)), "bin", "bash.exe"))
    if programs := host.environ.get("PROGRAMFILES"):
        places.append(os.path.join(programs, "Git", "bin", "bash.exe"))
    bash = next(filter(os.path.isfile, places), None)
    return [bash, "-c"] if bash else ["powershell.exe", "-NoProfile", "-NonInteractive", "-Command"]


def usagectl_command() -> list[str]:
    """Returns what starts the usagectl that belongs to this process."""
    if getattr(sys, "frozen", False):
        name = "usagectl.exe" if sys.platform == "win32" else "usagectl"
        return [os.path.join(os.path.dirname(sys.executable), name)]
    return [sys.executable, "-P", "-m", "aiusagebar.cli"]  # -P: nothing is imported from the working folder


def start_detached(command: Sequence[str], given: bytes = b"") -> None:
    """Starts a command that outlives this process and holds none of its streams. `given` must fit in a pipe."""
    with suppress(OSError):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, **streams, start_new_session=True)  # type: ignore[call-overload]
        with process.stdin:
            process.stdin.write(given)
        threading.Thread(target=process.wait, daemon=True).start()  # or it would linger as a zombie during a hold


def output_of(command: Sequence[str], given: bytes, seconds: float, must_succeed: bool = False) -> bytes | None:
    """Returns what a command prints; None if it cannot start or is too slow, and then ends all that it started."""
    try:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=_OWN_GROUP)
    except OSError:
        return None
    printed: list[bytes] = []
    # In a thread, since on Windows a timeout in `communicate` goes on to wait for the pipe without limit.
    reader = threading.Thread(target=lambda: printed.append(process.communicate(given)[0]), daemon=True)
    reader.start()
    try:
        reader.join(seconds)
    finally:
        if is_late := reader.is_alive():
            with suppress(OSError):
                process.kill() if sys.platform == "win32" else os.killpg(process.pid, signal.SIGKILL)
    return None if is_late or not printed or (must_succeed and process.returncode) else printed[0]
