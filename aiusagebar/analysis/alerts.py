"""When a window's readings call for an alert. That each is raised only once is the store's business."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise

from msgspec import Struct

from aiusagebar.analysis.forecast import forecast
from aiusagebar.analysis.meter import Run, believed, level_at, steady
from aiusagebar.model.limits import Reading
from aiusagebar.model.time import DAY, HOUR, MINUTE, SLOT, WEEK, Period
from aiusagebar.model.usage import PricedCall

# What happened longer ago than this is no news, for instance when the app starts.
NEWS = 30 * MINUTE
_NEARLY_SPENT = 90
# Whether by session or by thread; over how long; and at how many times the pace of a very busy quarter of an hour.
_UNUSUAL = ((False, 5 * MINUTE, 2.7), (False, 10 * MINUTE, 2.2), (True, 10 * MINUTE, 3))
_UNUSUAL_QUANTILE = 0.99
_LEAST_POINTS, _LEAST_POINTS_OF_DAYS = 5, 2
_PLAINLY_TOO_MANY = 3  # times the least, while there is no history to compare with; twice that for a whole session
_ENOUGH_HISTORY = 100  # busy quarters of an hour


class Runaway(Struct, frozen=True):
    thread: int  # a child, or a session's root
    session: int
    points: float
    span: int


def crossed(run: Run, thresholds: Iterable[int], now: int, news: int = NEWS) -> int | None:
    """The highest threshold that has just been passed, having been seen from below."""
    readings = believed(run)
    for threshold in sorted(thresholds, reverse=True):
        over = next((reading for reading in readings if reading.used_percent >= threshold), None)
        if over is not None:
            return threshold if over is not readings[0] and now - over.at <= news and now < run.resets_at else None
    return None


def runs_out_at(run: Run, now: int) -> int | None:
    """When it runs out, if the last two readings both say so, well before the reset, and it is really rising."""
    readings, length = believed(run), run.resets_at - run.start
    if len(readings) < 3 or readings[-1].used_percent < 50 or readings[-1].at != run.readings[-1].at:
        return None
    if readings[-1].used_percent - level_at(readings, readings[-1].at - length // 7) < 2:
        return None
    before = forecast(Run(run.start, run.resets_at, run.readings[:-1]), run.readings[-2].at)
    latest = forecast(run, now)
    if before and latest and before.runs_out and latest.runs_out and run.resets_at - latest.until_at > length / 20:
        return latest.until_at
    return None


def free_at(run: Run, series: Sequence[Reading]) -> int | None:
    """When a spent window stops blocking; None if it never did. `series` has the later windows' readings too."""
    spent = [index for index, reading in enumerate(run.readings) if reading.used_percent >= 100]
    if not spent:
        return None
    first, last = spent[0], spent[-1]
    before = run.readings[first - 1].used_percent if first else 0
    if first == last and before < _NEARLY_SPENT and last < len(run.readings) - 1:  # one odd reading, since gainsaid
        return None
    after = [each for each in series if each.at > run.readings[last].at and each.used_percent < _NEARLY_SPENT]
    # Before its due time, a reset needs a second reading to confirm it.
    return min(run.resets_at, after[1].at) if len(after) > 1 else run.resets_at


def usual_period(now: int) -> Period:
    """What a runaway is compared with. It ends a while ago, or a runaway would become its own measure."""
    return Period(now - 2 * WEEK, now - HOUR)


def runaway(
    run: Run,
    now: int,
    interval: int,
    recent: Callable[[int], tuple[Sequence[PricedCall], Mapping[int, int]]],
    usual: Callable[[bool], Sequence[float]],
) -> Runaway | None:
    """`recent(since)` gives calls and their threads' sessions; `usual(by_session)` past weights per 15 minutes."""
    readings = steady(run)
    last, least = readings[-1], _LEAST_POINTS_OF_DAYS if run.resets_at - run.start > DAY else _LEAST_POINTS
    if len(readings) < 3 or not 0 <= now - last.at <= max(interval, 10 * MINUTE):
        return None
    for by_session, shortest, factor in _UNUSUAL:
        span = max(shortest, interval)
        risen = last.used_percent - level_at(readings, last.at - span)
        if risen < least:
            continue
        calls, sessions = recent(last.at - span)
        weights: defaultdict[int, float] = defaultdict(float)
        counts: Counter[int] = Counter()
        for call in calls:
            if last.at - span <= call.at <= last.at and call.weighted:
                spender = sessions[call.thread] if by_session else call.thread
                weights[spender] += call.weighted
                counts[spender] += 1
        if not weights:
            continue
        top = max(weights, key=weights.__getitem__)
        points, past = risen * weights[top] / sum(weights.values()), usual(by_session)
        if len(past) >= _ENOUGH_HISTORY:  # the logs bear the meter out
            unusual = weights[top] * SLOT / span >= factor * past[int(len(past) * _UNUSUAL_QUANTILE)]
        else:  # only the meter can tell, so it has to have risen in more than one step, and over several calls
            step = max(b.used_percent - a.used_percent for a, b in pairwise(readings) if b.at > last.at - span)
            unusual = points >= (_PLAINLY_TOO_MANY * (1 + by_session)) * least and step < risen - 1 and counts[top] > 1
        if unusual and points >= least:
            return Runaway(top, top if by_session else sessions[top], points, span)
    return None
