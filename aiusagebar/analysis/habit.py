"""Learns how an account uses a limit through the week. docs/methods.md gives the method."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby, pairwise

from msgspec import Struct

from aiusagebar.analysis.meter import Run, smoothed_readings
from aiusagebar.analysis.shares import LAG, CumulativeUsage
from aiusagebar.model.time import DAY, HOUR, MINUTE, WEEK, Period, Zone, day_of, day_start, local
from aiusagebar.model.usage import Slot

LONG_WINDOW = 2 * DAY  # a longer window spans nights and days off
_LEAST_POINTS = 5  # below this, tokens per point is mostly rounding
_LEAST_DAYS = 7
_HOLIDAY_DAYS = 4  # idle in a row
_HALF_LIFE_DAYS = 28
# A weekday has few samples, so its mean is drawn towards that of days like it, as if by this many more.
_LIKE_DAYS = 3
_QUIET_DAY = 0.5  # of the busier days' mean


class Week(Struct, frozen=True):
    """An account's usual use in each hour of the week."""

    hours: tuple[float, ...]  # points in each local hour, from Monday's midnight
    scatter: float  # the variance of a day's points, for each point expected
    zone: Zone

    def steps(self, start: int, end: int, step: int) -> Iterator[tuple[int, float]]:
        """Yields the end of each step of a period, with its usual points. Steps divide the local hours."""
        moment = local(start, self.zone)
        monday = day_start(moment.date(), self.zone) - moment.weekday() * DAY
        while start < end:
            until = min(end, start + step - (start - monday) % step)
            yield until, self.hours[(start - monday) % WEEK // HOUR] * (until - start) / HOUR
            start = until

    def between(self, start: int, end: int) -> float:
        return sum(points for _, points in self.steps(start, end, HOUR))


class Habit(Struct, frozen=True):
    """What has been learnt from the past use of one limit. Either part may be unknown."""

    tokens_per_point: float | None = None
    week: Week | None = None


class _Day(Struct, frozen=True):
    weekday: int
    hours: list[float]
    total: float
    weight: float


def learning_span(minutes: int) -> int:
    """Returns how far back to learn from. Short windows have many more readings to go through."""
    return 6 * WEEK if minutes * MINUTE > LONG_WINDOW else 2 * WEEK


def learn(runs: Sequence[Run], spent: CumulativeUsage, period: Period, zone: Zone) -> Habit:
    """Learns a habit from the calls in the logs, and from the meter's rises that no call explains.

    `period` begins when the first of those records does.
    """
    rises, tokens, points = [], 0.0, 0.0
    for run in runs:
        readings = smoothed_readings(run)
        last = next((each for each in readings if each.used_percent >= 100), readings[-1])
        tokens += spent.between(readings[0].at, last.at)
        risen_at = readings[0].at
        for before, after in pairwise(readings):
            if (rise := after.used_percent - before.used_percent) > 0:
                is_local = spent.between(risen_at - LAG, after.at) > 0
                rises.append((Slot(before.at, after.at, rise), is_local))
                points += rise * is_local
                risen_at = after.at
    rate = tokens / points if points >= _LEAST_POINTS and tokens > 0 else None
    if rate is None and points:
        return Habit()
    unlogged = CumulativeUsage(
        sorted((rise for rise, is_local in rises if not is_local), key=lambda rise: rise.first_at)
    )
    blocked = [
        Period(full, run.resets_at)
        for run in runs
        if run.used_percent >= 100 and (full := next(each.at for each in run.readings if each.used_percent >= 100))
    ]
    days = []
    today = day_of(period.end, zone)
    for age in range(1, (today - day_of(period.start - 1, zone)).days + 1):
        day: date = today - timedelta(age)
        start = day_start(day, zone)
        # A day that was mostly blocked says nothing of what the user would have done.
        if sum(max(0, min(each.end, start + DAY) - max(each.start, start)) for each in blocked) < DAY / 3:
            edges = range(start, start + DAY + 1, HOUR)
            sums = [unlogged.until(at) + (spent.until(at) / rate if rate else 0) for at in edges]
            hours = [after - before for before, after in pairwise(sums)]
            days.append(_Day(day.weekday(), hours, sums[-1] - sums[0], 0.5 ** (age / _HALF_LIFE_DAYS)))
    return Habit(rate, _usual_week(_without_holidays(days), zone))


def _without_holidays(days: list[_Day]) -> list[_Day]:
    """Leaves out long idle stretches, unless they are what most weeks are like."""
    stretches = [(is_idle, list(members)) for is_idle, members in groupby(days, lambda day: day.total <= 0)]
    kept = [day for is_idle, members in stretches if not is_idle or len(members) < _HOLIDAY_DAYS for day in members]
    return kept if len({day.weekday for day in kept}) == 7 else days


def _mean(days: Sequence[_Day]) -> float:
    return sum(day.total * day.weight for day in days) / sum(day.weight for day in days)


def _usual_week(days: list[_Day], zone: Zone) -> Week | None:
    if len(days) < _LEAST_DAYS or not any(day.total > 0 for day in days):
        return None
    by_weekday = [[day for day in days if day.weekday == weekday] for weekday in range(7)]
    means = [_mean(own or days) for own in by_weekday]
    quiet = _QUIET_DAY * sum(sorted(means)[-4:]) / 4
    hours: list[float] = []
    for weekday, own in enumerate(by_weekday):
        like = [day for day in days if (means[day.weekday] < quiet) == (means[weekday] < quiet)] or days
        weight = sum(day.weight for day in own)
        total = (means[weekday] * weight + _mean(like) * _LIKE_DAYS) / (weight + _LIKE_DAYS)
        shape = [sum(column) for column in zip(*(day.hours for day in like), strict=True)]
        whole = sum(shape) or 1
        hours += [total * part / whole for part in shape]
    usual = [sum(hours[24 * weekday : 24 * weekday + 24]) for weekday in range(7)]
    squares = sum((day.total - usual[day.weekday]) ** 2 for day in days)
    # The means were fitted to these same days, which hides some of their scatter.
    scatter = squares / sum(usual[day.weekday] for day in days) * len(days) / (len(days) - 3)
    return Week(tuple(hours), scatter, zone)
