"""Corrects what the logs say of a session by what is true of it now.

A log shows neither a permission prompt, nor a hold, nor the death of its writer. Each is added to a copy of the
thread's events, so that its state, its times and those of its parents all follow. Nothing of this is stored.
Another machine finds these things out itself, and reports them.
"""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from aiusagebar.analysis.attention import RECENT
from aiusagebar.analysis.corrections import Corrections, to_local_clock
from aiusagebar.analysis.thread_times import STALE_AFTER, build_session, may_be_asking
from aiusagebar.collect.tail import Tails
from aiusagebar.model import events
from aiusagebar.model.control import Intervention, InterventionKind, Order
from aiusagebar.model.live import PRESENCE_PRIORITY, LiveSession, Presence
from aiusagebar.model.live_report import LiveReport, Pause, SessionReport
from aiusagebar.model.sources import Source
from aiusagebar.model.threads import Outcome, Reason, Session, State, StoredThread, Thread, ThreadUsage
from aiusagebar.model.time import DAY, SECOND
from aiusagebar.monitor import remotes
from aiusagebar.monitor.control import Target, controls, stored_root
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.remotes import Remote
from aiusagebar.store import logs, spending, threads
from aiusagebar.store.ledger import Ledger
from aiusagebar.system import processes
from aiusagebar.system.files import open_regular
from aiusagebar.system.host import Host
from aiusagebar.tools.registry import TOOLS

# A prompt opens within this time of the call that it is about.
_PROMPT_DELAY = 3 * SECOND
_LONGEST_PARTIAL_LINE = 1 << 22


def live_sessions(source: Source, host: Host) -> dict[str, LiveSession]:
    """Returns what a source's state files say, by session id. A resumed session may have a dead file as well."""
    tool = TOOLS[source.tool.id]
    found = [each for path in tool.state_files(source) if (each := tool.read_state_file(path, host))]
    found.sort(key=lambda each: (-PRESENCE_PRIORITY.index(each.presence), bool(each.waits_for), each.since))
    return {each.id: each for each in found}


class LiveState:
    """A snapshot of the state files and the hook's records. Building a session adds its pauses and presence to it."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self.now = monitor, monitor.host.now()
        self.sources = {source.id: source for source in monitor.local_sources()}
        self._files = {number: live_sessions(source, monitor.host) for number, source in self.sources.items()}
        self._prompts = Ledger(monitor.host).permission_prompts()
        self.controls = controls(monitor.host)
        self.pauses: dict[int, Pause] = {}  # by thread number
        self.presence: dict[int, Presence] = {}  # by the root's number
        self.cut_off: set[int] = set()  # threads whose process ended in mid-turn
        self.awake: set[int] = set()  # threads that are long silent, though their process is busy with them
        self._remotes = remotes.by_source(monitor)
        self._alive_elsewhere = {
            (each.tool, each.id): remote
            for remote in self._remotes.values()
            for each in (remote.live.sessions if remote.live else ())
            if each.presence is Presence.ALIVE
        }
        self.out_of_reach: set[int] = set()  # threads that were in a turn when their machine was last seen

    def active_sessions(self) -> list[tuple[str, str]]:
        """Returns the tool and id of each session that is waiting or at work, however long its log has been silent."""
        found = [
            (self.sources[source].tool.id, each.id)
            for source, files in self._files.items()
            for each in files.values()
            if each.presence is Presence.ALIVE and (each.waits_for or each.is_busy)
        ]
        for remote in self._remotes.values():
            if remote.peer and remote.peer.live and self.now - remote.peer.seen_at < RECENT:
                found += [(each.tool, each.id) for each in remote.peer.live.sessions if each.is_lasting]
        held = [each for each in self.controls.interventions.values() if each.step is InterventionKind.HELD]
        return found + [(each.tool, each.session) for each in held]

    def possibly_blocked(self, roots: Collection[int]) -> set[int]:
        """Returns those of these sessions that show any sign of a question or a pause, without building them."""
        paused = {each.id for files in self._files.values() for each in files.values() if each.waits_for}
        paused.update(self.controls.interventions, self._prompts)
        for remote in self._remotes.values():
            if remote.peer and remote.peer.live:
                paused.update(thread for each in remote.peer.live.sessions for thread in each.pauses)
        return {
            root
            for root, family in threads.families(self._monitor.store.db, roots).items()
            if any(thread.id in paused or may_be_asking(thread.events) for thread in family)
        }

    def remote_for(self, tool: str, session: str, source: int) -> Remote | None:
        """Returns the other machine that a session is on. It can run there while a copy of its log is here."""
        own = self._files.get(source, {}).get(session)
        if own and own.presence is Presence.ALIVE:
            return None
        return self._alive_elsewhere.get((tool, session)) or self._remotes.get(source)

    def session(self, root: int, family: list[StoredThread], totals: Mapping[int, ThreadUsage]) -> Session | None:
        """Builds a session, corrected for dead processes, prompts and holds."""
        now = self.now
        logged = build_session(root, family, totals, now, keep_spans=True)
        if logged and (remote := self.remote_for(logged.tool, logged.root.id, logged.source)):
            return self._session_elsewhere(logged, family, totals, remote)
        if logged is None or logged.source not in self.sources:
            return logged
        live = self._files[logged.source].get(logged.root.id)
        presence = self.presence[root] = live.presence if live else self._presence_without_file(logged)
        is_alive = presence is Presence.ALIVE
        stored = {each.number: each for each in family}
        at_last_line = _at_last_line(logged, family, totals, now)
        in_turn = [thread for thread in at_last_line.threads if thread.outcome is Outcome.RUNNING]
        started_at = live.started_at if live and is_alive else 0
        ended = [
            each
            for each in in_turn
            if (presence.is_gone or each.heard_at < started_at) and self._is_fully_scanned(each)
        ]
        in_turn = [thread for thread in in_turn if thread not in ended]

        pauses = self._holds(logged)
        if not presence.is_gone:
            free = [thread for thread in in_turn if thread.number not in pauses]
            if live and (is_alive or now - live.since < STALE_AFTER):
                pauses = _prompted(live, logged.root, free) | pauses
            if is_alive or at_last_line is logged:
                pauses |= self._prompted_by_hook(logged.tool, free, stored)
        continuing = [each for each in in_turn if is_alive and (each.asking or (live and live.is_busy))]
        # Of silent threads, only the latest is surely the one that the process is busy with.
        awake = max(continuing, key=lambda each: each.heard_at, default=None) if at_last_line is not logged else None
        return self._corrected(logged, at_last_line, family, totals, Corrections(ended, pauses, awake), now)

    def _corrected(
        self,
        logged: Session,
        at_last_line: Session,
        family: list[StoredThread],
        totals: Mapping[int, ThreadUsage],
        found: Corrections,
        now: int,
    ) -> Session:
        if not found:
            return logged
        self.pauses |= found.pauses
        self.cut_off |= {thread.number for thread in found.ended}
        self.awake |= {found.awake.number} if found.awake else set()
        heard = {each.number: each.heard_at for each in at_last_line.threads} | {
            number: pause.since for number, pause in found.pauses.items()
        }
        session = build_session(logged.root.number, found.applied_to(family, now), totals, now, keep_spans=True)
        for thread in session.threads if session else ():
            thread.heard_at = heard[thread.number]
        return session or logged

    def _session_elsewhere(
        self, logged: Session, family: list[StoredThread], totals: Mapping[int, ThreadUsage], remote: Remote
    ) -> Session:
        """Returns the session by this machine's clock. On a silent machine, time stops when it was last seen."""
        root, peer = logged.root.number, remote.peer
        if peer is None and self.now - logged.last_at >= STALE_AFTER:
            return logged
        live_report, ahead = (peer.live, peer.ahead) if peer else (None, 0)
        ahead = ahead if abs(ahead) < DAY else 0  # a larger offset is not credible, and could move times out of range
        report = _report_on(logged, live_report)
        now = self.now if remote.is_answering else min(self.now, max(remote.seen_at or 0, logged.last_at - ahead))
        family, totals = to_local_clock(family, totals, ahead)
        logged = build_session(root, family, totals, now, keep_spans=True) or logged
        at_last_line = _at_last_line(logged, family, totals, now)
        by_id = {thread.id: thread for thread in at_last_line.threads}
        found = Corrections(
            [each for each in at_last_line.threads if each.id in report.cut_off and each.outcome is Outcome.RUNNING],
            {by_id[id_].number: replace(p, since=p.since - ahead) for id_, p in report.pauses.items() if id_ in by_id},
            by_id.get(report.awake or ""),
        )
        session = self._corrected(logged, at_last_line, family, totals, found, now)
        if remote.is_answering or report.presence.is_gone:
            self.presence[root] = report.presence
        if remote.live:
            self._note_controls(session, remote.live, ahead)
        else:
            self._clear_unknown_states(session, now)
        return session

    def _note_controls(self, session: Session, live_report: LiveReport, ahead: int) -> None:
        for id_ in (thread.id for thread in session.threads):
            if action := live_report.orders.get(id_):
                self.controls.orders[id_] = Order(action, id_, session.root.id, live_report.at - ahead)
            if intervention := live_report.interventions.get(id_):
                self.controls.interventions[id_] = Intervention(
                    intervention.step,
                    intervention.at - ahead,
                    session.tool,
                    session.root.id,
                    id_,
                    breach=intervention.breach,
                )

    def _clear_unknown_states(self, session: Session, seen_at: int) -> None:
        """Marks the running threads of a silent machine as out of reach, with no known state."""
        for thread in session.threads:
            if thread.outcome is Outcome.RUNNING or thread.state is State.CHILD_WAIT:
                thread.state, thread.outcome, thread.asking, thread.heard_at = None, None, False, seen_at
                self.pauses.pop(thread.number, None)
                self.out_of_reach.add(thread.number)

    def _presence_without_file(self, session: Session) -> Presence:
        log = logs.path_of_thread(self._monitor.store.db, session.root.number)
        source = self.sources[session.source]
        return TOOLS[session.tool].presence(source, session.root.id, log) if log else Presence.UNKNOWN

    def _is_fully_scanned(self, thread: Thread) -> bool:
        """Tells whether the store has all of a thread's log. The rest could hold the proper end of its turn."""
        (known,) = spending.known_threads(self._monitor.store.db, thread.number, with_descendants=False)
        if not (known.log and known.state):
            return True
        try:
            with open_regular(known.log) as file:
                file.seek(known.state.offset)
                return b"\n" not in file.read(_LONGEST_PARTIAL_LINE)
        except OSError:
            return True

    def _holds(self, session: Session) -> dict[int, Pause]:
        recorded = self.controls.interventions
        return {
            thread.number: Pause(Reason.HELD, recorded[thread.id].at)
            for thread in session.threads
            if thread.id in recorded and recorded[thread.id].step is InterventionKind.HELD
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


def remote_of(monitor: Monitor, target: Target) -> Remote | None:
    """Returns the machine on which a thread's session runs, unless it is this one."""
    root = stored_root(monitor, target)
    return LiveState(monitor).remote_for(target.tool, target.session, root.source if root else 0)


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


def _at_last_line(logged: Session, family: list[StoredThread], totals: Mapping[int, ThreadUsage], now: int) -> Session:
    """Returns the session as of its last log line, before any thread counted as interrupted for being silent."""
    if now - logged.last_at < STALE_AFTER:
        return logged
    return build_session(logged.root.number, family, totals, logged.last_at) or logged


def _report_on(session: Session, live_report: LiveReport | None) -> SessionReport:
    """Returns a session's entry in a live report. One that is not listed has ended, or began after the report."""
    listed = (
        (each for each in live_report.sessions if (each.tool, each.id) == (session.tool, session.root.id))
        if live_report
        else ()
    )
    has_ended = live_report is not None and session.last_at <= live_report.at
    unlisted = SessionReport(session.tool, session.root.id, Presence.EXITED if has_ended else Presence.UNKNOWN)
    return next(iter(listed), unlisted)
