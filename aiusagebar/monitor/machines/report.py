"""Makes this machine's live report, for others to read."""

from aiusagebar.model.control import Breach, Budget, InterventionKind
from aiusagebar.model.live import Presence
from aiusagebar.model.live_report import InterventionReport, LiveReport, SessionReport
from aiusagebar.model.threads import Outcome, Session
from aiusagebar.model.time import MINUTE, SECOND
from aiusagebar.monitor.agents import recent_sessions_here
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.live import LiveState

_YOUNG_WAIT, _IN_USE = 30 * SECOND, 30 * MINUTE


def live_report(monitor: Monitor, redact: bool = False) -> LiveReport:
    """Builds the report from the store, so scan first. With `redact`, budgets' names are left out."""
    live = LiveState(monitor)
    found, lasting = recent_sessions_here(monitor, live), set(live.active_sessions())
    reports = [_report(each, live, (each.tool, each.root.id) in lasting) for each in found]
    running = [thread for each in found for thread in each.threads if thread.outcome is Outcome.RUNNING]
    ids = {thread.id for session in found for thread in session.threads}
    return LiveReport(
        at=live.now,
        sessions=[report for session, report in zip(found, reports, strict=True) if _should_report(session, report)],
        orders={thread: order.action for thread, order in live.controls.orders.items() if thread in ids},
        interventions={
            thread: InterventionReport(done.step, done.at, done.breach and _without_filters(done.breach, redact))
            for thread, done in live.controls.interventions.items()
            if thread in ids and done.step is not InterventionKind.WARNED
        },
        is_busy=any(each.working or live.now - each.heard_at < _YOUNG_WAIT for each in running),
        is_in_use=any(live.now - thread.heard_at < _IN_USE for session in found for thread in session.threads),
    )


def _report(session: Session, live: LiveState, is_lasting: bool) -> SessionReport:
    return SessionReport(
        session.tool,
        session.root.id,
        live.presence.get(session.root.number, Presence.UNKNOWN),
        pauses={each.id: live.pauses[each.number] for each in session.threads if each.number in live.pauses},
        cut_off=[each.id for each in session.threads if each.number in live.cut_off],
        awake=next((each.id for each in session.threads if each.number in live.awake), None),
        is_lasting=is_lasting,
    )


def _should_report(session: Session, report: SessionReport) -> bool:
    """Tells whether to list a session. Those that simply ended are left out, as a busy machine has many."""
    if report.pauses or report.cut_off or any(each.outcome is Outcome.RUNNING for each in session.threads):
        return True
    return report.presence is not Presence.EXITED and (session.interactive or report.presence is Presence.ALIVE)


def _without_filters(breach: Breach, redact: bool) -> Breach:
    whole = breach.budget
    bare = Budget(each=whole.each, action=whole.action, usd=whole.usd, points=whole.points, percent=whole.percent)
    return Breach("…" if redact else breach.name, bare, breach.spent, "", breach.until)
