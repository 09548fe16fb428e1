"""Corrects what the logs say of a session by what is true of it now.

A log shows neither a permission prompt, nor a hold, nor the death of its writer. Each is added to a copy of the
thread's events, so that its state, its times and those of its parents all follow. Nothing of this is stored.
"""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.analysis.clock import STALE_AFTER, build_session
from aiusagebar.collect.tail import Tails
from aiusagebar.model import events
from aiusagebar.model.control import Step
from aiusagebar.model.live import LiveSession, Presence
from aiusagebar.model.sources import Source
from aiusagebar.model.threads import Outcome, Reason, Session, State, StoredThread, Thread, ThreadUsage
from aiusagebar.model.time import SECOND
from aiusagebar.monitor.control import controls
from aiusagebar.monitor.core import Monitor
from aiusagebar.store import logs, spending
from aiusagebar.store.ledger import Ledger
from aiusagebar.system import processes
from aiusagebar.system.files import open_regular
from aiusagebar.system.host import Host
from aiusagebar.tools.registry import TOOLS

# A prompt opens within this time of the call that it is about.
_PROMPT_DELAY = 3 * SECOND
_LONGEST_TORN_LINE = 1 << 22
_MOST_TELLING = (Presence.ALIVE, Presence.UNKNOWN, Presence.KILLED)


class Pause(Struct, frozen=True):
    """A wait that the thread's log does not show."""

    reason: Reason
    since: int
    is_about_call: bool = True  # False on a root that stands in for an unknown thread


def live_sessions(source: Source, host: Host) -> dict[str, LiveSession]:
    """Returns what a source's state files say, by session id. A resumed session may have a dead file as well."""
    tool = TOOLS[source.tool.id]
    found = [each for path in tool.state_files(source) if (each := tool.read_state_file(path, host))]
    found.sort(key=lambda each: (-_MOST_TELLING.index(each.presence), bool(each.waits_for), each.since))
    return {each.id: each for each in found}


class LiveState:
    """One look at the state files and the hook's notes. Each session that it builds adds to its findings."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self.now = monitor, monitor.host.now()
        self.sources = {source.id: source for source in monitor.local_sources()}
        self._files = {number: live_sessions(source, monitor.host) for number, source in self.sources.items()}
        self._prompts = Ledger(monitor.host).permission_prompts()
        self.controls = controls(monitor.host)
        self.pauses: dict[int, Pause] = {}  # by thread number
        self.presence: dict[int, Presence] = {}  # by the root's number
        self.cut_off: set[int] = set()  # threads whose process ended in mid-turn

    def lasting(self) -> list[tuple[str, str]]:
        """Returns the tool and id of each session that is waiting or at work, however long its log has been silent."""
        found = [
            (self.sources[source].tool.id, each.id)
            for source, files in self._files.items()
            for each in files.values()
            if each.presence is Presence.ALIVE and (each.waits_for or each.is_busy)
        ]
        held = [each for each in self.controls.interventions.values() if each.step is Step.HELD]
        return found + [(each.tool, each.session) for each in held]

    def session(self, root: int, family: list[StoredThread], totals: Mapping[int, ThreadUsage]) -> Session | None:
        now = self.now
        logged = build_session(root, family, totals, now, keep_spans=True)
        if logged is None or logged.source not in self.sources:
            return logged
        live = self._files[logged.source].get(logged.root.id)
        presence = self.presence[root] = live.presence if live else self._presence_without_file(logged)
        is_alive = presence is Presence.ALIVE
        stored = {each.number: each for each in family}
        # As of its last line, no thread has been given up for its silence.
        as_left = logged
        if now - logged.last_at >= STALE_AFTER:
            as_left = build_session(root, family, totals, logged.last_at) or logged
        in_turn = [thread for thread in as_left.threads if thread.outcome is Outcome.RUNNING]
        born = live.started_at if live and is_alive else 0
        ended = [each for each in in_turn if (presence.is_gone or each.heard_at < born) and self._is_read(each)]
        in_turn = [thread for thread in in_turn if thread not in ended]

        pauses = self._holds(logged)
        if not presence.is_gone:
            free = [thread for thread in in_turn if thread.number not in pauses]
            if live and (is_alive or now - live.since < STALE_AFTER):
                pauses = _prompted(live, logged.root, free) | pauses
            if is_alive or as_left is logged:
                pauses |= self._prompted_by_hook(logged.tool, free, stored)
        goes_on = [each for each in in_turn if is_alive and (each.asking or (live and live.is_busy))]
        # Of silent threads, only the latest is surely the one that the process is busy with.
        awake = max(goes_on, key=lambda each: each.heard_at, default=None) if as_left is not logged else None
        if not (ended or pauses or awake):
            return logged

        heard = {thread.number: thread.heard_at for thread in as_left.threads}
        for thread in ended:
            stored[thread.number] = _with_events(stored[thread.number], events.INTERRUPTED, thread.heard_at)
        for number, pause in pauses.items():
            stored[number] = _with_events(stored[number], events.QUESTION_START, min(pause.since, now), now)
        if awake:
            stored[awake.number] = replace(stored[awake.number], last_at=now)
        self.pauses |= pauses
        self.cut_off |= {thread.number for thread in ended}
        session = build_session(root, list(stored.values()), totals, now, keep_spans=True) or logged
        for thread in session.threads:
            thread.heard_at = pauses[thread.number].since if thread.number in pauses else heard[thread.number]
        return session

    def _presence_without_file(self, session: Session) -> Presence:
        log = logs.path_of_thread(self._monitor.store.db, session.root.number)
        source = self.sources[session.source]
        return TOOLS[session.tool].presence(source, session.root.id, log) if log else Presence.UNKNOWN

    def _is_read(self, thread: Thread) -> bool:
        """Tells whether the store has all of a thread's log. The rest could hold the proper end of its turn."""
        (known,) = spending.known_threads(self._monitor.store.db, thread.number, with_descendants=False)
        if not (known.log and known.state):
            return True
        try:
            with open_regular(known.log) as file:
                file.seek(known.state.offset)
                return b"\n" not in file.read(_LONGEST_TORN_LINE)
        except OSError:
            return True

    def _holds(self, session: Session) -> dict[int, Pause]:
        done = self.controls.interventions
        return {
            thread.number: Pause(Reason.HELD, done[thread.id].at)
            for thread in session.threads
            if thread.id in done and done[thread.id].step is Step.HELD
        }

    def _prompted_by_hook(
        self, tool: str, in_turn: list[Thread], stored: Mapping[int, StoredThread]
    ) -> dict[int, Pause]:
        """Returns the prompts that the hook noted and that neither the log nor a running command has answered."""
        found = {}
        for thread in in_turn:
            at = self._prompts.get(thread.id, 0)
            if thread.state is not State.TOOL or at < stored[thread.number].events[-1] >> events.TIME_SHIFT:
                continue
            log = logs.path_of_thread(self._monitor.store.db, thread.number)
            calls = Tails().activity(tool, log, thread.id).open_calls if log else ()
            if not any(processes.is_running_command(text, at) for _, text in calls):
                found[thread.number] = Pause(Reason.PERMISSION, at)
        return found


def _prompted(live: LiveSession, root: Thread, in_turn: list[Thread]) -> dict[int, Pause]:
    """Finds the threads behind a session's prompt. Where the logs cannot tell, the root stands in."""
    if live.waits_for is None or any(thread.asking for thread in in_turn):
        return {}
    calling = [thread for thread in in_turn if thread.state is State.TOOL]
    if len(calling) > 1:
        calling = [thread for thread in calling if thread.heard_at >= live.since - _PROMPT_DELAY]
    if len(calling) > 1 and (
        live.presence is not Presence.ALIVE or processes.has_started_a_process(live.pid, live.since - _PROMPT_DELAY)
    ):
        calling = []  # one of them may be running its command; otherwise they queue for the user
    return {thread.number: Pause(live.waits_for, live.since) for thread in calling} or {
        root.number: Pause(live.waits_for, live.since, is_about_call=False)
    }


def _with_events(thread: StoredThread, kind: int, *times: int) -> StoredThread:
    last = thread.events[-1] >> events.TIME_SHIFT if thread.events else 0
    return replace(thread, events=[*thread.events, *(max(at, last) << events.TIME_SHIFT | kind for at in times)])
