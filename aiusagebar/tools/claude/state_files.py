"""Reads `sessions/<pid>.json`, which each running Claude Code keeps. The format is not published.

The `.key` file beside it, and the socket that it names, are Claude Code's own and are never opened.
"""

import os
import re
from contextlib import suppress
from typing import Annotated

from msgspec import Meta, Struct

from aiusagebar.model.live import LiveSession, Presence
from aiusagebar.model.threads import Reason
from aiusagebar.model.time import LATEST
from aiusagebar.services.replies import try_decode
from aiusagebar.system.files import read_small, read_tail
from aiusagebar.system.host import Host
from aiusagebar.system.processes import is_same_process
from aiusagebar.tools.reader import Name

_FILE_NAME = re.compile(r"\d+\.json")
_RELEASE = re.compile(rb'"version": ?"(\d{1,6})\.(\d{1,6})\.(\d{1,6})')
_FIRST_RELEASE_WITH_STATE_FILES = (2, 1, 358)
_Time = Annotated[int, Meta(ge=0, le=LATEST)]


class _StateFile(Struct, rename="camel"):
    pid: Annotated[int, Meta(gt=0, lt=2**31)]
    session_id: Name
    started_at: _Time
    proc_start: str | None = None
    pid_domain: str | None = None
    status: str | None = None
    status_updated_at: _Time = 0
    waiting_for: str | None = None


def state_files(folder: str) -> list[str]:
    with suppress(OSError):
        return [os.path.join(folder, name) for name in os.listdir(folder) if _FILE_NAME.fullmatch(name)]
    return []


def read_state_file(path: str, host: Host) -> LiveSession | None:
    try:
        state = try_decode(read_small(path), _StateFile)
    except OSError:
        return None
    if state is None:
        return None
    waits_for = None
    if state.status == "waiting" and state.waiting_for != "dialog open":  # that is one of the user's own, like /config
        waits_for = Reason.PERMISSION if state.waiting_for == "permission prompt" else Reason.QUESTION
    since, is_busy = state.status_updated_at or state.started_at, state.status == "busy"
    return LiveSession(state.session_id, _presence(state, host), state.pid, state.started_at, is_busy, waits_for, since)


def _presence(state: _StateFile, host: Host) -> Presence:
    domain = state.pid_domain
    is_ours = domain in (None, _linux_pid_domain() if host.platform == "linux" else host.platform)
    if not is_ours and (host.platform == "linux" or (domain or "").startswith("linux")):
        return Presence.UNKNOWN
    ticks = int(state.proc_start) if state.proc_start and re.fullmatch("[0-9]{1,18}", state.proc_start) else None
    is_same = is_same_process(state.pid, state.started_at, ticks)
    if is_same:
        return Presence.ALIVE
    # How macOS and Windows name a machine has not been seen, so a name that we do not know proves no death.
    return Presence.KILLED if is_ours and is_same is False else Presence.UNKNOWN


def _linux_pid_domain() -> str:
    """Returns Claude Code's name for this machine and pid namespace."""
    machine = namespace = ""
    with suppress(OSError):
        machine = read_small("/etc/machine-id").decode(errors="replace").strip()
    with suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
    return f"linux:{machine}:{namespace}"


def would_have_state_file(config_folder: str, log: str) -> bool:
    """Tells whether the program that wrote a log would have a state file in this folder, if it still ran."""
    is_own = log.startswith(os.path.join(config_folder, "projects", ""))
    if not (is_own and os.access(os.path.join(config_folder, "sessions"), os.R_OK | os.X_OK)):
        return False
    try:
        releases = _RELEASE.findall(read_tail(log))
    except OSError:
        return False
    return bool(releases) and tuple(map(int, releases[-1])) >= _FIRST_RELEASE_WITH_STATE_FILES
