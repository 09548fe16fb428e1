"""Builds the views of what the agents are doing now, and of what they did."""

from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.analysis import history as tables
from aiusagebar.analysis.attention import BLOCKING, RECENT, needs_attention
from aiusagebar.analysis.rollup import session_row
from aiusagebar.analysis.thread_times import STALE_AFTER
from aiusagebar.collect import tail
from aiusagebar.model.control import InterventionKind
from aiusagebar.model.live import Group, Presence
from aiusagebar.model.logs import Activity
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.query import Query
from aiusagebar.model.threads import Outcome, Reason, Session, Thread, Wait
from aiusagebar.model.time import Period
from aiusagebar.monitor.agent_facts import Facts, WindowPoints, gather_facts
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.filters import Filters, Scope, resolve
from aiusagebar.monitor.limits import hits_for_sessions
from aiusagebar.monitor.live import LiveState
from aiusagebar.monitor.names import Names
from aiusagebar.store import logs, sessions, spending, threads, usage

__all__ = ["Agents", "Facts", "ViewCache"]


class ViewCache(tail.Tails):
    """What a live view keeps between refreshes: how far each log has been read, and the threads' points."""

    def __init__(self) -> None:
        super().__init__()
        self.points = WindowPoints()


class Agents(Struct, frozen=True):
    """Sessions, with the details of their threads. The dictionaries are keyed by thread number."""

    at: int
    sessions: list[Session]
    attention: dict[int, Reason]
    activity: dict[int, Activity]
    closing_messages: dict[int, str] = {}
    facts: dict[int, Facts] = {}
    presence: dict[int, Presence] = {}  # of roots

    @property
    def working(self) -> int:
        return sum(thread.working for session in self.sessions for thread in session.threads)

    @property
    def needs_you(self) -> list[int]:
        """Returns the numbers of the threads that are blocked on their user."""
        return [number for number in self.attention if self._is_blocked(number)]

    def _is_blocked(self, thread: int) -> bool:
        held = self.facts_of(thread).intervention
        ends_by_itself = bool(held and held.step is InterventionKind.HELD and held.breach and held.breach.until)
        return self.attention.get(thread) in BLOCKING and not ends_by_itself

    @property
    def waits(self) -> list[Wait]:
        """Returns a `Wait` for each thread that is blocked on the user, the longest wait first."""
        found = [
            Wait(
                session.tool, session.root.number, session.root.id, thread, self.attention[thread.number],
                thread.heard_at, session.repo, self.facts_of(thread.number).account, self.facts_of(thread.number).asks,
                self.facts_of(thread.number).machine,
            )
            for session in self.sessions
            for thread in session.threads
            if self._is_blocked(thread.number)
        ]  # fmt: skip
        return sorted(found, key=lambda wait: wait.since)

    def facts_of(self, thread: int) -> Facts:
        return self.facts.get(thread) or Facts()

    def presence_of(self, session: Session) -> Presence:
        return self.presence.get(session.root.number, Presence.UNKNOWN)

    def points_of(self, session: Session) -> float | None:
        """Returns the points of a session's threads together."""
        known = [points for thread in session.threads if (points := self.facts_of(thread.number).points) is not None]
        return sum(known) if known else None

    def group_of(self, session: Session) -> Group:
        marked = [thread.number for thread in session.threads if thread.number in self.attention]
        if any(map(self._is_blocked, marked)):
            return Group.NEEDS_YOU
        if any(self.attention[number] is Reason.MACHINE_SILENT for number in marked):
            return Group.OUT_OF_REACH
        is_running = any(thread.outcome is Outcome.RUNNING for thread in session.threads)
        if is_running or self.attention.get(session.root.number) not in (None, Reason.TURN_ENDED):
            return Group.ACTIVE
        return Group.EXITED if self.presence_of(session).is_gone or not session.interactive else Group.FINISHED


def _build(monitor: Monitor, roots: Collection[int], live: LiveState) -> list[Session]:
    with monitor.store.reading() as db:
        families = threads.families(db, roots)
        totals = usage.thread_totals(db, [thread.number for family in families.values() for thread in family])
    built = (live.session(root, family, totals) for root, family in families.items())
    return [session for session in built if session]


def _attention(monitor: Monitor, found: list[Session], live: LiveState) -> dict[int, Reason]:
    hits = hits_for_sessions(monitor)
    attention: dict[int, Reason] = {}
    for session in found:
        if session.spans:
            attention |= needs_attention(session, live.now, hits(session))
            if session.root.number in live.cut_off and live.now - session.root.heard_at < STALE_AFTER:
                attention[session.root.number] = Reason.INTERRUPTED
    attention |= dict.fromkeys(live.out_of_reach, Reason.MACHINE_SILENT)
    return attention | {number: pause.reason for number, pause in live.pauses.items()}


def _activity(monitor: Monitor, found: list[Session], tails: ViewCache) -> dict[int, Activity]:
    running = [(each, thread) for each in found for thread in each.threads if thread.outcome is Outcome.RUNNING]
    tails.keep_only({thread.id for _, thread in running})
    return {
        thread.number: tails.activity(session.tool, path, thread.id)
        for session, thread in running
        if (path := logs.path_of_thread(monitor.store.db, thread.number))
    }


def _view(
    monitor: Monitor,
    found: list[Session],
    live: LiveState,
    names: Names,
    tails: ViewCache | None,
    with_points: bool = True,
) -> Agents:
    found.sort(key=lambda session: (-session.root.start, session.root.id))
    attention = _attention(monitor, found, live)
    activity = _activity(monitor, found, tails) if tails else {}
    facts = gather_facts(monitor, found, live, names, activity, tails.points if tails and with_points else None)
    headings = sessions.headings(monitor.store.db, [session.root.number for session in found])
    shown = [names.session(each, headings[each.root.number]) for each in found]
    return Agents(live.now, shown, attention, {} if names.hide else activity, facts=facts, presence=live.presence)


def _recent_roots(monitor: Monitor, query: Query, live: LiveState) -> set[int]:
    """Returns the sessions of the last two hours, and older ones that still wait or work."""
    db = monitor.store.db
    roots = set(sessions.roots(db, replace(query, period=Period(live.now - RECENT))))
    numbers = [number for tool, id_ in live.active_sessions() if (number := spending.thread_number(db, tool, id_))]
    if older := set(threads.roots_of(db, numbers).values()) - roots:
        roots |= older.intersection(sessions.roots(db, replace(query, period=Period())))
    return roots


def recent_sessions_here(monitor: Monitor, live: LiveState) -> list[Session]:
    """Returns this machine's recent sessions, and records their pauses and presence in `live`."""
    found = _build(monitor, _recent_roots(monitor, Query(sources=tuple(live.sources)), live), live)
    return [each for each in found if not live.remote_for(each.tool, each.root.id, each.source)]


def now_view(monitor: Monitor, scope: Scope, tails: ViewCache | None = None) -> Agents:
    """Returns the recent sessions. With `tails`, also their points, and what each running thread did last."""
    live = LiveState(monitor)
    roots = _recent_roots(monitor, scope.query, live)
    return _view(monitor, _build(monitor, roots, live), live, scope.names, tails)


def blocked_view(monitor: Monitor, names: Names) -> Agents:
    """Returns only the sessions in which a thread may be blocked on the user, and without points."""
    live = LiveState(monitor)
    roots = _recent_roots(monitor, resolve(monitor, Filters(), names).query, live)
    found = _build(monitor, live.possibly_blocked(roots), live)
    asking = [session for session in found if any(thread.asking for thread in session.threads)]
    return _view(monitor, asking, live, names, ViewCache(), with_points=False)


def _sessions_in(monitor: Monitor, scope: Scope, live: LiveState) -> tuple[set[int], list[Session]]:
    """Returns the roots of the sessions whose stored figures are final, and the other sessions freshly built."""
    roots = set(sessions.roots(monitor.store.db, scope.query))
    unsettled = roots & _recent_roots(monitor, Query(), live)
    return roots - unsettled, _build(monitor, unsettled, live)


def period_view(monitor: Monitor, scope: Scope) -> Agents:
    live = LiveState(monitor)
    with monitor.store.reading() as db:
        settled, recent = _sessions_in(monitor, scope, live)
        found = sessions.summaries(db, settled) + recent
    return _view(monitor, found, live, scope.names, ViewCache())


def session_view(monitor: Monitor, root: int, names: Names, tails: ViewCache | None = None) -> Agents:
    live = LiveState(monitor)
    found = _build(monitor, [threads.roots_of(monitor.store.db, [root]).get(root, 0)], live)
    return _view(monitor, found, live, names, tails)


def times_repeated(monitor: Monitor, thread: int) -> int:
    """Returns how often in a row a thread has run its latest command, by the end of its log. Once is 1."""
    db = monitor.store.db
    if (path := logs.path_of_thread(db, thread)) is None:
        return 0
    return tail.Tails().activity(threads.tool_of(db, thread), path, sessions.headings(db, [thread])[thread].id).repeats


def find_session(monitor: Monitor, prefix: str) -> int:
    """Returns the root number of the one session that has a thread whose id is, or starts with, `prefix`."""
    matches = threads.with_prefix(monitor.store.db, prefix)
    numbers = [number for number, id_ in matches if id_ == prefix] or [number for number, _ in matches]
    known = threads.roots_of(monitor.store.db, numbers)
    roots = [each.root.number for each in sessions.summaries(monitor.store.db, {known[number] for number in numbers})]
    if len(roots) != 1:
        raise ProblemError(Code.SEVERAL_SESSIONS if roots else Code.NO_SUCH_SESSION, prefix)
    return roots[0]


def has_report(thread: Thread) -> bool:
    """Says whether a thread is a child that finished its work. One that was stopped or failed wrote no report."""
    return bool(thread.depth) and not thread.warm_up and thread.outcome is Outcome.COMPLETED


def closing_message(monitor: Monitor, tool: str, thread: int, thread_id: str, names: Names) -> str | None:
    path = None if names.hide else logs.path_of_thread(monitor.store.db, thread)
    return tail.Tails().activity(tool, path, thread_id).closing_message if path else None


def with_closing_messages(monitor: Monitor, view: Agents, names: Names) -> Agents:
    found = {
        thread.number: message
        for session in view.sessions
        for thread in session.children
        if has_report(thread) and (message := closing_message(monitor, session.tool, thread.number, thread.id, names))
    }
    return replace(view, closing_messages=found)


def history(monitor: Monitor, scope: Scope, options: tables.Options) -> tables.History:
    live = LiveState(monitor)
    with monitor.store.reading() as db:
        settled, recent = _sessions_in(monitor, scope, live)
        stored, remembered = frozenset(settled), monitor.store.remembered
        rows = [*remembered(sessions.history_rows, stored), *map(session_row, recent)]
        headings = remembered(sessions.headings, stored) | sessions.headings(db, [each.root.number for each in recent])
    return tables.history([scope.names.session_row(row, headings[row.number]) for row in rows], options)
