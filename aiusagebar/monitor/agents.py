"""What the agents are doing, and what they did."""

from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.analysis import history as tables
from aiusagebar.analysis.attention import RECENT, needs_attention
from aiusagebar.analysis.clock import STALE_AFTER, build_session
from aiusagebar.analysis.rollup import session_row
from aiusagebar.collect.tail import Tails
from aiusagebar.model.logs import Activity
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.query import Query
from aiusagebar.model.threads import Outcome, Reason, Session, Thread
from aiusagebar.model.time import Period
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.filters import Scope
from aiusagebar.monitor.limits import hits_for_sessions
from aiusagebar.monitor.names import Names
from aiusagebar.store import logs, sessions, threads, usage

__all__ = ["Agents", "Tails"]


class Agents(Struct, frozen=True):
    at: int
    sessions: list[Session]
    attention: dict[int, Reason]  # by thread number
    activity: dict[int, Activity]
    closing_messages: dict[int, str] = {}

    @property
    def working(self) -> int:
        return sum(thread.working for session in self.sessions for thread in session.threads)


def _live(monitor: Monitor, roots: Collection[int], now: int) -> list[Session]:
    with monitor.store.reading() as db:
        families = threads.families(db, roots)
        totals = usage.thread_totals(db, [thread.number for family in families.values() for thread in family])
    built = (build_session(root, family, totals, now, keep_spans=True) for root, family in families.items())
    return [session for session in built if session]


def _view(monitor: Monitor, found: list[Session], now: int, names: Names, tails: Tails | None) -> Agents:
    found.sort(key=lambda session: (-session.root.start, session.root.id))
    hits = hits_for_sessions(monitor)
    attention = {
        n: reason for each in found if each.spans for n, reason in needs_attention(each, now, hits(each)).items()
    }
    activity = {}
    if tails is not None and not names.hide:
        running = [(each, thread) for each in found for thread in each.threads if thread.outcome is Outcome.RUNNING]
        for session, thread in running:
            if path := logs.path_of_thread(monitor.store.db, thread.number):
                activity[thread.number] = tails.activity(session.tool, path, thread.id)
        tails.keep_only({thread.id for _, thread in running})
    headings = sessions.headings(monitor.store.db, [session.root.number for session in found])
    return Agents(now, [names.session(each, headings[each.root.number]) for each in found], attention, activity)


def now_view(monitor: Monitor, scope: Scope, tails: Tails | None = None) -> Agents:
    """Returns the sessions of the last two hours. With `tails`, also what each running thread did last."""
    now = monitor.host.now()
    roots = sessions.roots(monitor.store.db, scope.within(Period(now - RECENT)).query)
    return _view(monitor, _live(monitor, roots, now), now, scope.names, tails)


def _sessions_in(monitor: Monitor, scope: Scope, now: int) -> tuple[set[int], list[Session]]:
    """Returns the roots of those whose stored figures are final, and the others as they stand now."""
    db = monitor.store.db
    roots = set(sessions.roots(db, scope.query))
    unsettled = roots.intersection(sessions.roots(db, Query(period=Period(now - max(STALE_AFTER, RECENT)))))
    return roots - unsettled, _live(monitor, unsettled, now)


def period_view(monitor: Monitor, scope: Scope) -> Agents:
    now = monitor.host.now()
    with monitor.store.reading() as db:
        settled, live = _sessions_in(monitor, scope, now)
        found = sessions.summaries(db, settled) + live
    return _view(monitor, found, now, scope.names, Tails())


def session_view(monitor: Monitor, root: int, names: Names, tails: Tails | None = None) -> Agents:
    now = monitor.host.now()
    return _view(
        monitor, _live(monitor, [threads.roots_of(monitor.store.db, [root]).get(root, 0)], now), now, names, tails
    )


def find_session(monitor: Monitor, prefix: str) -> int:
    """By the id, or the start of the id, of any of its threads."""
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
    return Tails().activity(tool, path, thread_id).closing_message if path else None


def with_closing_messages(monitor: Monitor, view: Agents, names: Names) -> Agents:
    found = {
        thread.number: message
        for session in view.sessions
        for thread in session.children
        if has_report(thread) and (message := closing_message(monitor, session.tool, thread.number, thread.id, names))
    }
    return replace(view, closing_messages=found)


def history(monitor: Monitor, scope: Scope, options: tables.Options) -> tables.History:
    with monitor.store.reading() as db:
        settled, live = _sessions_in(monitor, scope, monitor.host.now())
        rows = [*sessions.history_rows(db, settled), *map(session_row, live)]
        headings = sessions.headings(db, [row.number for row in rows])
    return tables.history([scope.names.session_row(row, headings[row.number]) for row in rows], options)
