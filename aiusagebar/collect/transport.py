"""Runs another machine's usagectl, through ssh or through the user's own command.

A shell on the other side may read the arguments again, so they may contain no character that is special to a shell.
"""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.secrets import without_secrets
from aiusagebar.settings.schema import MachineSettings
from aiusagebar.system.host import Host

_PLAIN_WORD = re.compile(r"(?a)[\w-][\w.:=+-]*")
_SSH_OPTIONS = (
    "BatchMode=yes",  # no prompt for a password or a host key; an unknown key is then refused
    "ConnectTimeout=10",
    "ServerAliveInterval=10",
    "ServerAliveCountMax=3",
    # These override what the user's ssh config may set for interactive use.
    "ClearAllForwardings=yes",
    "ControlMaster=no",  # or the user's own sessions could come to depend on this one
    "PermitLocalCommand=no",
    "RemoteCommand=none",
)
# A shell that is not a login shell often lacks the installer's folders on its PATH.
_REMOTE_PATH = "$PATH:$HOME/.local/bin:${XDG_DATA_HOME:-$HOME/.local/share}/aiusagebar-cli/bin"
_LOCAL_EXTRA_PATH = ("/usr/local/bin", "/opt/homebrew/bin")  # missing from an app's PATH on macOS
_CONTAINER_TOOLS = ("docker", "podman", "nerdctl", "kubectl")
_NOT_FOUND, _BAD_USAGE, _SSH_FAILED = (126, 127), 2, 255
_MOST_STDERR_BYTES, _LONGEST_MESSAGE = 1 << 20, 300
_MESSAGE_PREFIX = "usagectl: "


def checked_id(thread: str) -> str:
    """Returns a thread's id from another machine, or raises if it could pass for an option or a command."""
    if thread.startswith("-") or not _PLAIN_WORD.fullmatch(thread):
        raise ProblemError(Code.UNSAFE_ID)
    return thread


def command_words(host: Host, command: str) -> list[str]:
    """Splits the user's command as a shell would. No shell runs it."""
    try:
        program, *rest = shlex.split(command.replace("\\", "\\\\") if host.platform == "win32" else command)
    except ValueError:
        raise ProblemError(Code.BAD_MACHINE_COMMAND) from None
    if not program:
        raise ProblemError(Code.BAD_MACHINE_COMMAND)
    return [host.expand(program) if program.startswith("~") else program, *rest]


def _remote_command(arguments: Sequence[str]) -> str:
    """Returns a line that any login shell passes on to sh."""
    return f"sh -c 'PATH=\"{_REMOTE_PATH}\" exec usagectl {' '.join(arguments)}'"


def _command(host: Host, entry: MachineSettings, arguments: Sequence[str]) -> list[str]:
    if not all(map(_PLAIN_WORD.fullmatch, arguments)):
        raise ValueError("an argument is not a plain word")
    if entry.ssh:
        options = [word for option in _SSH_OPTIONS for word in ("-o", option)]
        return ["ssh", "-T", "-a", "-x", "-C", *options, "--", entry.ssh, _remote_command(arguments)]
    return [*command_words(host, entry.command or ""), *arguments]


def command_for_user(host: Host, entry: MachineSettings | None, arguments: Sequence[str]) -> list[str]:
    """Returns the command that runs usagectl there in a terminal. With no `entry`, it is to be typed there."""
    if entry and entry.ssh:
        return ["ssh", "-t", entry.ssh, f"PATH=$PATH:~/.local/bin usagectl {' '.join(arguments)}"]
    words = command_words(host, entry.command) if entry and entry.command else ["usagectl"]
    if os.path.basename(words[0]) in _CONTAINER_TOOLS and words[1:2] == ["exec"]:
        words.insert(2, "-it")
    return [*words, *arguments]


def run(
    host: Host,
    entry: MachineSettings,
    arguments: Sequence[str],
    output: IO[bytes],
    *,
    patience_seconds: float,
    most_bytes: int,
    cancelled: threading.Event | None = None,
) -> list[str]:
    """Runs usagectl there, writes its output to the real file `output`, and returns its warnings.

    It gives up when there has been no output for `patience_seconds`.
    """
    name, *rest = _command(host, entry, arguments)
    path = os.pathsep.join([host.environ.get("PATH", os.defpath), *_LOCAL_EXTRA_PATH])
    if (program := shutil.which(name, path=path)) is None:
        raise ProblemError(Code.MACHINE_PROGRAM_MISSING, path=name)
    # Files rather than pipes, which a persistent ssh connection could hold open after the command ends.
    with tempfile.TemporaryFile() as errors:
        try:
            # With no terminal and no askpass, not even the ssh of a jump host can prompt.
            process = subprocess.Popen(
                [program, *rest],
                env={**host.environ, "SSH_ASKPASS_REQUIRE": "never"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError:
            raise ProblemError(Code.MACHINE_PROGRAM_MISSING, path=name) from None
        try:
            _wait(process, output, errors, patience_seconds, most_bytes, cancelled or threading.Event())
        finally:
            if process.poll() is None:
                with suppress(OSError):
                    process.kill() if sys.platform == "win32" else os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        errors.seek(0)
        stderr = errors.read(_MOST_STDERR_BYTES).decode(errors="replace")
    if process.returncode:
        raise _failure(process.returncode, stderr, bool(entry.ssh))
    return [_message(line) for line in stderr.splitlines() if line.startswith(_MESSAGE_PREFIX)]


def _wait(
    process: "subprocess.Popen[bytes]",
    output: IO[bytes],
    errors: IO[bytes],
    patience_seconds: float,
    most_bytes: int,
    cancelled: threading.Event,
) -> None:
    size, grew_at = 0, time.monotonic()
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.2)
        if (written := os.fstat(output.fileno()).st_size) != size:
            size, grew_at = written, time.monotonic()
        if size > most_bytes or os.fstat(errors.fileno()).st_size > _MOST_STDERR_BYTES:
            raise ProblemError(Code.MACHINE_SENT_TOO_MUCH)
        if process.returncode is not None:
            return
        if cancelled.is_set() or time.monotonic() - grew_at > patience_seconds:
            raise ProblemError(Code.MACHINE_SILENT)


def _message(line: str) -> str:
    return without_secrets(line.strip().removeprefix(_MESSAGE_PREFIX)[: 10 * _LONGEST_MESSAGE])[:_LONGEST_MESSAGE]


def _failure(status: int, stderr: str, is_ssh: bool) -> ProblemError:
    last = _message(stderr.strip().rpartition("\n")[2]) or f"exit {status}"
    if status == _SSH_FAILED and "Host key verification failed" in stderr:
        return ProblemError(Code.MACHINE_HOST_KEY)
    if status == _SSH_FAILED and "Permission denied" in stderr:
        return ProblemError(Code.MACHINE_SIGN_IN)
    if status in _NOT_FOUND:
        return ProblemError(Code.MACHINE_LACKS_USAGECTL)
    if status == _BAD_USAGE and "usage" in stderr:
        return ProblemError(Code.MACHINE_TOO_OLD)
    return ProblemError(Code.MACHINE_UNREACHABLE if is_ssh and status == _SSH_FAILED else Code.MACHINE_FAILED, last)
