"""Forecasts whether a window will last until its reset. docs/methods.md gives the method and its accuracy."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from msgspec import Struct

from aiusagebar.analysis.habit import LONG_WINDOW, Habit, Week
from aiusagebar.analysis.meter import Run, level_at, smoothed_readings
from aiusagebar.analysis.shares import CumulativeUsage
from aiusagebar.model.forecast import Forecast, ForecastPoint
from aiusagebar.model.limits import Reading
from aiusagebar.model.time import DAY, HOUR, MINUTE

_SHORT_LOOKBACK = 25 * MINUTE
# The recent pace says most about the near future; further on, the window's own average says more.
_RECENT_WEIGHT = 0.6
_BURST = 10 * MINUTE  # over which the present pace is taken
_BURST_LASTS = 45 * MINUTE
_RANGE = 1.2816  # standard deviations on each side that hold 80%
# A user is taken to be away once this share of a usual week's use has not happened.
_AWAY_AFTER, _AWAY_LASTS = 0.15, 5 * DAY
_IDLE_POINTS = 1
_UNUSUAL = 2  # times the usual use of a whole window
_FURTHEST = 45 * DAY  # a later reset would take long to plot, and is likely a mistake
_EPSILON = 1e-6
_NO_HABIT, _NO_LOGS = Habit(), CumulativeUsage(())

_Steps = Iterator[tuple[int, float]]  # the end of each step, and the points expected in it


class _Tuning(Struct):
    step: int
    scatter: float  # variance for each point to come
    level_error: float  # the standard deviation of the level itself, as a share of it
    trust: float = 0  # points of use that it takes for this window's own level to count as much as the usual one


_SHORT, _SHORT_NO_HABIT = _Tuning(10 * MINUTE, 20, 0.5, trust=30), _Tuning(10 * MINUTE, 10, 0.8)
_LONG, _LONG_NO_HABIT = _Tuning(HOUR, 1.2, 0.17, trust=80), _Tuning(HOUR, 8, 0.4)


def can_forecast(run: Run, now: int) -> bool:
    """Tells whether the window is in use, and its last reading new enough to say what is happening now."""
    is_new = now - run.readings[-1].at <= 2 * _lookback(run)
    return is_new and run.used_percent < 100 and now < run.resets_at <= now + _FURTHEST


def forecast(run: Run, now: int, habit: Habit = _NO_HABIT, spent: CumulativeUsage = _NO_LOGS) -> Forecast | None:
    """Forecasts a window's usage, or returns None if there is too little data. `spent` has the logged calls."""
    readings, lookback, week = smoothed_readings(run), _lookback(run), habit.week
    last, is_long = readings[-1], run.resets_at - run.start > LONG_WINDOW
    if week and is_long and last.used_percent > _UNUSUAL * week.between(run.start, run.resets_at):
        week = None  # far busier than usual, so past weeks cannot predict the rest of this one
    has_pace = last.at - readings[1].at >= lookback // 3 and last.at - readings[0].at >= lookback * 3 // 4
    if not (can_forecast(run, now) and 0 < last.used_percent < 100 and (has_pace or (week and is_long))):
        return None
    burst = None
    if (rate := habit.tokens_per_point) and now >= last.at:
        # Only the vendor can say that a window is full.
        unread = min(spent.between(last.at + 1, now) / rate, (100 - last.used_percent) * 0.99)
        readings.append(last := Reading(now, last.used_percent + unread, last.resets_at))
        burst = spent.between(now - _BURST, now) / rate / _BURST
    if not is_long:  # in a long window, whole points are too coarse for this
        burst = max(burst or 0, _pace(readings, _BURST))
    if week:
        tuning = _LONG if is_long else _SHORT
        steps = _usual_steps(readings, run.resets_at, week, tuning)
    else:
        tuning = _LONG_NO_HABIT if is_long else _SHORT_NO_HABIT
        pace = _RECENT_WEIGHT * _pace(readings, lookback) + (1 - _RECENT_WEIGHT) * _pace(readings, last.at)
        steps = _even_steps(pace, last.at, run.resets_at, tuning.step)
    scatter, used = tuning.scatter * (week.scatter if week and is_long else 1), last.used_percent
    path, use = [ForecastPoint(last.at, used, used, used)], _Distribution(0, 0)
    for at, points, by_chance in _running_totals(steps, last.at, burst):
        use = _Distribution(points, scatter * by_chance + (tuning.level_error * points) ** 2)
        path.append(ForecastPoint(at, used + use.at(-_RANGE), used + use.at(0), used + use.at(_RANGE)))
    earliest, middle, latest = (_full_at(path, line, now) for line in ("high", "percent", "low"))
    capped = tuple(
        ForecastPoint(each.at, min(100, each.low), min(100, each.percent), min(100, each.high)) for each in path
    )
    return Forecast(capped, middle, earliest, latest, use.chance_above(100 - used), week is not None, is_long)


def _lookback(run: Run) -> int:
    # A long window must look back over a whole day, or every evening would seem a crisis.
    length = run.resets_at - run.start
    return max(DAY, length // 7) if length > LONG_WINDOW else min(_SHORT_LOOKBACK, length // 5)


def _pace(readings: Sequence[Reading], span: int) -> float:
    """Returns the points per millisecond over the `span` before the last reading."""
    last = readings[-1]
    since = max(readings[0].at, last.at - span)
    return (last.used_percent - level_at(readings, since)) / max(1, last.at - since)


def _even_steps(pace: float, start: int, end: int, step: int) -> _Steps:
    return ((until, pace * (until - at)) for at, until in pairwise([*range(start, end, step), end]))


def _usual_steps(readings: Sequence[Reading], end: int, week: Week, tuning: _Tuning) -> _Steps:
    """Yields the usual use to come, scaled by how this window has compared with the usual so far."""
    last = readings[-1]
    level = (last.used_percent + tuning.trust) / (week.between(readings[0].at, last.at) + tuning.trust)
    idle_since = next(each.at for each in readings if each.used_percent >= last.used_percent - _IDLE_POINTS)
    is_away = week.between(idle_since, last.at) > _AWAY_AFTER * sum(week.hours)
    soon = min(end, last.at + HOUR)
    for until, points in chain(week.steps(last.at, soon, _BURST), week.steps(soon, end, tuning.step)):
        yield until, level * points * (1 - is_away * math.exp((last.at - until) / _AWAY_LASTS))


def _running_totals(steps: _Steps, start: int, burst: float | None) -> Iterator[tuple[int, float, float]]:
    """Yields the end of each step, the points expected by then, and how many of those are uncertain.

    The present pace, if it is known, holds for a while and then gives way to the steps' own.
    """
    total, by_chance, at = 0.0, 0.0, start
    for until, points in steps:
        held = 0.0 if burst is None else math.exp(-((((at + until) / 2 - start) / _BURST_LASTS) ** 2))
        points += held * ((burst or 0) * (until - at) - points)
        total, by_chance, at = total + points, by_chance + points * (1 - held), until
        yield until, total, by_chance


class _Distribution:
    """The distribution of future points: a gamma, whose cube root is nearly normal (Wilson and Hilferty)."""

    def __init__(self, median: float, variance: float) -> None:
        spread = min(0.3, max(_EPSILON, variance / (9 * max(median, _EPSILON) ** 2)))
        self._median = median
        self._deviation = math.sqrt(spread) / (1 - spread)

    def at(self, deviations: float) -> float:
        return self._median * max(0, 1 + deviations * self._deviation) ** 3

    def chance_above(self, points: float) -> float:
        deviations = (math.cbrt(points / max(self._median, _EPSILON)) - 1) / self._deviation
        return math.erfc(deviations / math.sqrt(2)) / 2


def _full_at(path: Sequence[ForecastPoint], line: str, now: int) -> int | None:
    """Returns when one of the path's three lines reaches 100; a minute from now, if it should have by then."""
    for before, after in pairwise(path):
        if (top := getattr(after, line)) >= 100:
            foot = getattr(before, line)
            at = before.at + round((after.at - before.at) * (100 - foot) / (top - foot))
            return int(min(path[-1].at, max(at, now + MINUTE)))
    return None
