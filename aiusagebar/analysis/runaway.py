"""Spots a child or a session that takes unusually many points. docs/methods.md gives the method and its scores."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from statistics import median

from msgspec import Struct

from aiusagebar.analysis.meter import Run, level_at, smoothed_readings
from aiusagebar.model.alerts import RunawayCause
from aiusagebar.model.limits import Reading
from aiusagebar.model.time import DAY, HOUR, MINUTE, SLOT, WEEK, Period
from aiusagebar.model.usage import PricedCall

# Gives the calls since a time, and their threads' sessions.
RecentCalls = Callable[[int], tuple[Sequence[PricedCall], Mapping[int, int]]]


class _Rule(Struct, frozen=True):
    span: int
    factor: float  # times the pace of a very busy quarter of an hour
    by_session: bool = False
    capped: bool = False  # a single costly call, such as a cache rebuild, counts only as a few ordinary ones
    needs_history: bool = False


_RULES = (
    _Rule(5 * MINUTE, 2.3, capped=True),
    _Rule(10 * MINUTE, 1.8, capped=True),
    _Rule(10 * MINUTE, 2.2),
    _Rule(20 * MINUTE, 1.5, capped=True, needs_history=True),
    _Rule(10 * MINUTE, 3, by_session=True),
)
_CAP = 3  # times the median call
_UNUSUAL_QUANTILE = 0.99
_LEAST_POINTS, _LEAST_POINTS_IN_LONG_WINDOW = 5, 2
_FACTOR_WITHOUT_HISTORY = (
    3  # times the least, while there is no history to compare with; twice that for a whole session
)
_ENOUGH_HISTORY = 100  # busy quarters of an hour


class Runaway(Struct, frozen=True):
    thread: int  # a child, or a session's root
    session: int
    points: float
    since: int
    until: int
    cause: RunawayCause | None = None
    by_session: bool = False  # the points are those of all the session's threads


def comparison_period(now: int) -> Period:
    """Returns the period whose usage counts as normal. It ends an hour ago, to leave out the runaway itself."""
    return Period(now - 2 * WEEK, now - HOUR)


def runaway(
    run: Run, now: int, interval: int, recent: RecentCalls, usual: Callable[[bool], Sequence[float]]
) -> Runaway | None:
    """Returns what is running away now. `usual(by_session)` gives past weights per 15 minutes, smallest first."""
    readings = smoothed_readings(run)
    last, least = readings[-1], _LEAST_POINTS_IN_LONG_WINDOW if run.resets_at - run.start > DAY else _LEAST_POINTS
    if len(readings) < 3 or not 0 <= now - last.at <= max(interval, 10 * MINUTE):
        return None
    for rule in _RULES:
        span = max(rule.span, interval)
        since = last.at - span
        if (risen := _risen(readings, since)) < least:
            continue
        calls, sessions = recent(since)
        if not (spenders := _by_spender(calls, sessions, Period(since, last.at), rule.by_session)):
            continue
        top = max(spenders, key=lambda spender: _weight(spenders[spender]))
        points, own = risen * _share(spenders, top), spenders[top]
        if points < least:
            continue
        if len(past := usual(rule.by_session)) >= _ENOUGH_HISTORY:  # compare with past usage in the logs
            weight = _capped_weight(own) if rule.capped else _weight(own)
            unusual = weight * SLOT / span >= rule.factor * past[int(len(past) * _UNUSUAL_QUANTILE)]
        else:  # only the meter can tell, so it has to have risen in more than one step, and over several calls
            step = max(b.used_percent - a.used_percent for a, b in pairwise(readings) if b.at > since)
            too_many = points >= _FACTOR_WITHOUT_HISTORY * (1 + rule.by_session) * least
            unusual = too_many and step < risen - 1 and len(own) > 1 and not rule.needs_history
        if unusual:
            session = top if rule.by_session else sessions[top]
            return Runaway(top, session, points, since, last.at, _cause(own), rule.by_session)
    return None


def new_or_doubled(found: Runaway, alerted: Sequence[Runaway], run: Run, recent: RecentCalls) -> Runaway | None:
    """Returns the runaway if it is new in this window, or if its points have doubled since its last alert.

    The points are then counted from the same start as before. A session and its child are the same runaway.
    """
    same = [
        each
        for each in alerted
        if each.session == found.session
        and (each.thread == found.thread or each.session in (each.thread, found.thread))
    ]
    if not same:
        return found
    before = max(same, key=lambda each: each.points)
    calls, sessions = recent(before.since)
    spenders = _by_spender(calls, sessions, Period(before.since, found.until), found.by_session)
    if found.thread not in spenders:  # the clock has been set back
        return None
    points = _risen(smoothed_readings(run), before.since) * _share(spenders, found.thread)
    if points < 2 * before.points:
        return None
    cause = _cause(spenders[found.thread])
    return Runaway(found.thread, found.session, points, before.since, found.until, cause, found.by_session)


def _risen(readings: Sequence[Reading], since: int) -> float:
    return readings[-1].used_percent - level_at(readings, since)


def _by_spender(
    calls: Sequence[PricedCall], sessions: Mapping[int, int], period: Period, by_session: bool
) -> dict[int, list[PricedCall]]:
    spenders = defaultdict(list)
    for call in calls:
        if period.start <= call.at <= period.end and call.weighted:
            spenders[sessions[call.thread] if by_session else call.thread].append(call)
    return spenders


def _weight(calls: Sequence[PricedCall]) -> float:
    return sum(call.weighted for call in calls)


def _capped_weight(calls: Sequence[PricedCall]) -> float:
    cap = _CAP * median(call.weighted for call in calls)
    return sum(min(call.weighted, cap) for call in calls)


def _share(spenders: Mapping[int, Sequence[PricedCall]], spender: int) -> float:
    return _weight(spenders[spender]) / sum(map(_weight, spenders.values()))


def _cause(calls: Sequence[PricedCall]) -> RunawayCause:
    last = max(calls, key=lambda call: call.at)
    return RunawayCause(
        len(calls), last.input + last.cache_write + last.cache_read, len({call.thread for call in calls})
    )
