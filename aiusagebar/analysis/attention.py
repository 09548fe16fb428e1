"""Finds the threads of a session that need the user's attention."""

from collections.abc import Sequence

from aiusagebar.analysis.thread_times import STALE_AFTER
from aiusagebar.model.limits import LimitHit
from aiusagebar.model.threads import Outcome, Reason, Session, State, Thread
from aiusagebar.model.time import HOUR, MINUTE, SECOND

RECENT = 2 * HOUR
# A thread with one of these cannot go on until its user acts.
BLOCKING = frozenset({Reason.PERMISSION, Reason.QUESTION, Reason.HELD})
_SILENCE = 5 * MINUTE
# A log may record a hit and the failure that it causes in separate lines.
_SAME_MOMENT = 5 * SECOND


def needs_attention(session: Session, now: int, hits: Sequence[LimitHit] = ()) -> dict[int, Reason]:
    """Returns the reasons by thread number. `hits` are those of the account that the session's tool uses."""
    running = any(thread.outcome is Outcome.RUNNING for thread in session.threads)
    found = {
        thread.number: _stopped_by_limit(thread, hits, now) or _reason(session, thread, running, now)
        for thread in session.threads
        if not thread.warm_up
    }
    return {number: reason for number, reason in found.items() if reason}


def _stopped_by_limit(thread: Thread, hits: Sequence[LimitHit], now: int) -> Reason | None:
    if thread.outcome is not Outcome.FAILED:
        return None
    ends = [hit.until for hit in hits if hit.until and _explains(hit, thread.heard_at)]
    if not ends or now - max(ends) >= RECENT:
        return None
    return Reason.LIMIT_HIT if now < max(ends) else Reason.LIMIT_RESET


def _explains(hit: LimitHit, failed_at: int) -> bool:
    """Tells whether a limit hit is the cause of a thread's failure."""
    if hit.has_overage:
        return False
    if hit.account_wide:
        return hit.at - _SAME_MOMENT <= failed_at < (hit.until or 0)
    # One model's limit explains only a failure that came with it.
    return any(abs(failed_at - at) <= _SAME_MOMENT for at in (hit.at, hit.last_seen_at))


def _reason(session: Session, thread: Thread, anyone_running: bool, now: int) -> Reason | None:
    silent = now - thread.heard_at
    if thread.outcome is Outcome.RUNNING:
        if thread.asking:
            return Reason.PERMISSION if thread.asks_permission else Reason.QUESTION
        if thread.state is State.TOOL and silent > _SILENCE:
            # A thread whose test suite always takes ten minutes is not stuck after five.
            earlier = [end - start for start, end, state in session.spans[thread.number][:-1] if state == State.TOOL]
            return Reason.SILENT_TOOL if silent > 2 * max(earlier, default=0) else None
        return None
    if thread.outcome is Outcome.FAILED and silent < RECENT:
        return Reason.FAILED
    if thread.depth:
        return Reason.INTERRUPTED if thread.outcome is Outcome.INTERRUPTED and silent < RECENT else None
    if thread.outcome and session.interactive and not anyone_running and silent < STALE_AFTER:
        return Reason.TURN_ENDED
    return None
