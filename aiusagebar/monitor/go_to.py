"""Takes the user to a session: to its terminal while it runs, or back into it once it has ended."""

import os
import re

from msgspec import Struct

from aiusagebar.collect import transport
from aiusagebar.model.live import Presence
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.sources import Source
from aiusagebar.monitor.agents import session_view
from aiusagebar.monitor.control import Target, find_target, stored_root
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.live import live_sessions, remote_of
from aiusagebar.monitor.names import Names
from aiusagebar.monitor.remotes import Remote
from aiusagebar.store import logs, sessions, spending
from aiusagebar.system import processes
from aiusagebar.system.launch import Launch, quoted
from aiusagebar.system.terminals import TerminalLocation, show_process
from aiusagebar.text import go_to as words
from aiusagebar.text.agents import short_id
from aiusagebar.text.machines import attach_line
from aiusagebar.tools.registry import TOOLS


class _Location(Struct, frozen=True):
    target: Target
    source: Source | None  # None if it is no folder of this machine that is still in use
    folder: str | None
    presence: Presence
    pid: int | None  # of the process in its terminal


class Focused(Struct, frozen=True):
    """The result of `focus`. Names are redacted if the user hides them."""

    target: Target
    presence: Presence
    folder: str | None
    pid: int | None
    shown: TerminalLocation
    line: str  # says what was done, or else where the session is
    machine: str | None = None  # None for this one
    command: str | None = None  # that leads to a session on another machine

    @property
    def is_visible(self) -> bool:
        return self.shown.is_raised or bool(self.shown.pane and self.shown.pane.is_attached)


class Resumption(Struct, frozen=True):
    target: Target
    launch: Launch
    is_open: bool  # it is still running, so resuming it would give its log a second writer


def _locate(monitor: Monitor, typed: str) -> _Location:
    db, target = monitor.store.db, find_target(monitor, typed)
    stored = stored_root(monitor, target)
    assert stored is not None  # the target has just been found
    root = stored.number
    folder = stored.project or sessions.headings(db, [root])[root].project
    source = next((source for source in monitor.local_sources() if source.id == stored.source), None)
    if source is None:
        return _Location(target, None, folder, Presence.UNKNOWN, None)
    if live := live_sessions(source, monitor.host).get(target.session):
        return _Location(target, source, folder, live.presence, live.pid if live.presence is Presence.ALIVE else None)
    tool, log = TOOLS[target.tool], logs.path_of_thread(db, root)
    presence = tool.presence(source, target.session, log) if log else Presence.UNKNOWN
    pid = _only_process(tool.program, target.session, folder) if presence is Presence.ALIVE else None
    return _Location(target, source, folder, presence, pid)


def has_ended(monitor: Monitor, typed: str) -> bool:
    """Tells whether the session's process is known to be gone from this machine."""
    return _locate(monitor, typed).presence.is_gone


def _only_process(program: str, session: str, folder: str | None) -> int | None:
    """Guesses a session's process: the only one with its id as an argument, or else the only one in its folder."""
    running = processes.in_terminals(program)
    found = [pid for pid, _, arguments in running if session in arguments]
    found = found or [pid for pid, cwd, _ in running if folder and cwd == os.path.realpath(folder)]
    return found[0] if len(found) == 1 else None


def focus(monitor: Monitor, typed: str, names: Names) -> Focused:
    """Shows the terminal of the session with this id, or with this child. It never asks anything of the user."""
    found = _locate(monitor, typed)
    if remote := remote_of(monitor, found.target):
        return _focus_remote(monitor, found, remote, names)
    shown = show_process(found.pid, monitor.host) if found.pid else TerminalLocation()
    folder = names.key("project", found.folder)
    line = words.focus_line(found.target.session, found.presence, folder, shown, monitor.host, names.hide)
    return Focused(found.target, found.presence, folder, found.pid, shown, line)


def _focus_remote(monitor: Monitor, found: _Location, remote: Remote, names: Names) -> Focused:
    """Gives the command that attaches to a session on another machine or, if it has ended, resumes it there."""
    target, entry = found.target, remote.entry if remote.takes_orders else None
    root = spending.thread_number(monitor.store.db, target.tool, target.session) or 0
    presence = session_view(monitor, root, names).presence.get(root, Presence.UNKNOWN)
    arguments = [*(["resume"] if presence.is_gone else ["focus", "--attach"]), transport.checked_id(target.session)]
    entry = None if names.hide else entry  # it names the host
    command = " ".join(map(quoted, transport.command_for_user(monitor.host, entry, arguments)))
    machine = names.key("machine", remote.name)
    line = attach_line(short_id(target.session), machine, command, is_typed_there=entry is None)
    return Focused(
        target, presence, names.key("project", found.folder), None, TerminalLocation(), line, machine, command
    )


def attachment(done: Focused, home: str) -> Launch | None:
    """Returns the command that attaches to a session's tmux pane, if it has one."""
    pane = done.shown.pane
    return Launch(["tmux", "-S", pane.socket, "attach", "-t", pane.id], home, {}) if pane else None


def resumption(monitor: Monitor, typed: str) -> Resumption:
    """Returns how to resume a session in its own folder and account. It runs nothing."""
    found = _locate(monitor, typed)
    session, tool = found.target.session, TOOLS[found.target.tool]
    # The id comes from a log, and must not pass for an option.
    if not (tool.resume_arguments and re.fullmatch(r"\w[\w-]*", session)):
        raise ProblemError(Code.CANNOT_RESUME, tool.vendor.product)
    if found.source is None or found.folder is None:
        raise ProblemError(Code.SESSION_ELSEWHERE, session)
    if not os.path.isdir(found.folder):
        raise ProblemError(Code.SESSION_FOLDER_GONE, path=found.folder)
    variables = {tool.folder_variable: found.source.folder_as_set} if tool.folder_variable else {}
    launch = Launch([tool.program, *tool.resume_arguments, session], found.folder, variables)
    live = live_sessions(found.source, monitor.host).get(session)
    return Resumption(found.target, launch, is_open=bool(live and live.presence is Presence.ALIVE))
