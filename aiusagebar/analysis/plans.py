"""Replays a period's windows on plans of other sizes. docs/plans.md gives the rules."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import mean

from msgspec import Struct

from aiusagebar.analysis.habit import LONG_WINDOW
from aiusagebar.analysis.meter import Run, smoothed_readings
from aiusagebar.analysis.shares import LAG, CumulativeUsage
from aiusagebar.model.limits import Reading
from aiusagebar.model.plans import Fit, Plan, Replay, Verdict
from aiusagebar.model.time import DAY, HOUR, WEEK, Period

# Hours blocked in a week: up to the first is bearable, and from the second it is worth paying to end.
BEARABLE_HOURS, COSTLY_HOURS = 1, 3
_LEAST_READ = 0.7  # of the use in the logs
_NEAR_THE_END = 1 / 7  # of a window


class Demand(Struct, frozen=True):
    """The points that the user wanted from one window, on the present plan."""

    levels: list[Reading]  # beyond 100 if it was full
    resets_at: int
    is_long: bool
    is_seen: bool  # it is of the longest kind, has ended in the period, and its last level is known

    @property
    def points(self) -> float:
        return self.levels[-1].used_percent

    def reaches(self, level: float) -> int | None:
        """Returns the first time at which it is known to have been at this level."""
        for before, after in pairwise(self.levels):
            if after.used_percent > 100 and after.used_percent > level > before.used_percent:
                share = (level - before.used_percent) / (after.used_percent - before.used_percent)
                return before.at + round(share * (after.at - before.at))
            if after.used_percent >= level:
                return after.at
        return None


def demand(run: Run, period: Period, spent: CumulativeUsage, is_longest: bool) -> Demand:
    """Returns a window's demand. Once it is full, use is assumed to go on at its average pace until the reset."""
    levels, length = smoothed_readings(run), run.resets_at - run.start
    full = next((index for index, each in enumerate(levels) if each.used_percent >= 100), None)
    if full is not None:
        opened, filled = levels[0].at, levels[full].at
        wanted = 100 * (run.resets_at - opened) / max(1, filled - opened)
        levels[full:] = [Reading(filled, 100, run.resets_at), Reading(run.resets_at, max(100, wanted), run.resets_at)]
    last = levels[-1]
    # If the logs have calls in the window but none after the last reading, that reading is final.
    is_final = spent.between(run.start, last.at) > 0 and spent.between(last.at + LAG, run.resets_at) <= 0
    is_known = is_final or run.resets_at - last.at <= _NEAR_THE_END * length
    is_used = last.used_percent > 0 or last.at - run.readings[0].at > length / 2  # an idle window's reset can slide
    return Demand(
        levels, run.resets_at, length > LONG_WINDOW, is_longest and is_known and is_used and run.resets_at <= period.end
    )


def days_seen(demands: Iterable[Demand]) -> float:
    """Returns the days that seen windows cover. A window of a few hours stands for its day."""
    spans = (
        Period(each.levels[0].at, each.resets_at if each.is_long else each.levels[0].at + DAY)
        for each in demands
        if each.is_seen
    )
    return covered(spans, Period()) / DAY


def has_gaps(demands: Sequence[Demand], spent: CumulativeUsage, period: Period) -> bool:
    """Tells whether much use fell in short windows that were not read, and so could have blocked unseen."""
    short = [each for each in demands if not each.is_long]
    if not short:
        return False
    since = max(period.start, min(each.levels[1].at for each in demands))  # the first reading
    read = sum(spent.between(each.levels[0].at, each.levels[-1].at + LAG) for each in short)
    return read < _LEAST_READ * spent.between(since, period.end)


def covered(spans: Iterable[Period], within: Period) -> int:
    """Returns the time that lies in any of the spans, counted once."""
    total, reached = 0, within.start
    for span in sorted(spans, key=lambda span: span.start):
        if (end := min(span.end, within.end)) > reached:
            total, reached = total + max(0, end - max(span.start, reached)), end
    return total


def unused_percent(demands: Iterable[Demand], ratio: float = 1) -> float | None:
    left = [max(0, 100 - each.points / ratio) for each in demands if each.is_seen]
    return mean(left) if left else None


def neighbours(plan: Plan, plans: Iterable[Plan]) -> tuple[Plan | None, Plan | None]:
    """Returns the next smaller and the next larger plan."""
    sized = sorted((each for each in plans if each.size and plan.size), key=lambda each: each.size or 0)
    smaller = [each for each in sized if (each.size or 0) < (plan.size or 0)]
    return smaller[-1] if smaller else None, next((each for each in sized if (each.size or 0) > (plan.size or 0)), None)


def _ratio(own: Plan, other: Plan, is_long: bool) -> float:
    ours, theirs = ((None if is_long else each.short_size) or each.size or 1 for each in (own, other))
    return theirs / ours


def replay(demands: Sequence[Demand], period: Period, own: Plan, other: Plan) -> Replay:
    blocks = [
        Period(at, each.resets_at)
        for each in demands
        if (at := each.reaches(100 * _ratio(own, other, each.is_long))) is not None
    ]
    hits = sum(period.start <= each.start < period.end for each in blocks)
    is_long = any(each.is_long for each in demands if each.is_seen)
    return Replay(other, Fit(hits, covered(blocks, period), unused_percent(demands, _ratio(own, other, is_long))))


def verdict(fit: Fit, smaller: Replay | None, larger: Replay | None, days: float) -> Verdict:
    hour_a_week = HOUR * days * DAY / WEEK
    if fit.blocked >= COSTLY_HOURS * hour_a_week:
        return Verdict.LARGER if larger and larger.fit.blocked <= fit.blocked / 2 else Verdict.OUTGROWN
    return Verdict.SMALLER if smaller and smaller.fit.blocked <= BEARABLE_HOURS * hour_a_week else Verdict.KEEP
