"""Looks at other programs' processes. Nothing here signals one."""

import os
import shlex
import sys
from contextlib import suppress

import psutil

# Linux gives the time of its boot in whole seconds, and so a process's start is as rough.
_SLACK_SECONDS = 2


def _started(pid: int) -> float | None:
    """Returns when a process started, or None if it has ended. Raises psutil.AccessDenied."""
    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else process.create_time()
    except psutil.NoSuchProcess:
        return None


def is_suspended(pid: int) -> bool:
    try:
        return bool(psutil.Process(pid).status() == psutil.STATUS_STOPPED)
    except psutil.Error:
        return False


def is_same_process(pid: int, running_at: int, ticks_after_boot: int | None) -> bool | None:
    """Tells whether a pid still belongs to the process that had it at `running_at`; None if we may not look."""
    try:
        started = _started(pid)
    except psutil.AccessDenied:
        return None
    if started is None:
        return False
    if sys.platform == "linux" and ticks_after_boot is not None:  # unlike a time of day, this survives a clock's step
        return abs(started - psutil.boot_time() - ticks_after_boot / os.sysconf("SC_CLK_TCK")) <= _SLACK_SECONDS
    return started <= running_at / 1000 + _SLACK_SECONDS


def has_started_a_process(pid: int, since: int) -> bool:
    """Tells whether a process may have a descendant that started at about this time or later."""
    try:
        below = psutil.Process(pid).children(recursive=True)
        return any(each.create_time() >= since / 1000 - _SLACK_SECONDS for each in below)
    except psutil.Error:
        return True


def is_running_command(command: str, since: int) -> bool:
    """Tells whether a shell command that was started at about this time or later is running."""
    words = None
    with suppress(ValueError):
        words = shlex.split(command)  # a shell replaces itself with a simple command
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.create_time() >= since / 1000 - _SLACK_SECONDS:
                arguments = process.cmdline()
                if arguments and (arguments[-1] == command or arguments == words):
                    return True
    return False


def terminal_of(process: psutil.Process) -> str | None:
    """Returns a process's terminal, such as /dev/pts/3. Raises psutil.Error."""
    if sys.platform == "win32":
        return None
    # psutil 7 lists the terminals only once, and the app runs while others are opened.
    with suppress(AttributeError):
        psutil._psposix.get_terminal_map.cache_clear()  # type: ignore[attr-defined]
    return process.terminal()


def in_terminals(program: str) -> list[tuple[int, str, list[str]]]:
    """Returns the pid, working folder and arguments of each process of this name that has a terminal.

    Helpers that such a process starts under its own name are left out.
    """
    found, parents = {}, {}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.name() == program and terminal_of(process):
                parents[process.pid] = process.ppid()
                found[process.pid] = (process.pid, process.cwd(), process.cmdline())
    return [each for pid, each in found.items() if parents[pid] not in found]


def is_locked(path: str) -> bool | None:
    """Tells whether a process holds a file's `flock`; None if there is no such file, or no way to tell.

    The only way to ask is to take a shared lock for an instant, which succeeds only if nobody holds it.
    """
    if sys.platform == "win32":
        return None
    import fcntl

    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return True if isinstance(error, BlockingIOError) else None
    finally:
        os.close(descriptor)
    return False
