"""Decides when a window's readings call for an alert. The store makes sure that each is raised only once."""

from collections.abc import Iterable, Sequence

from aiusagebar.analysis.forecast import forecast
from aiusagebar.analysis.habit import Habit
from aiusagebar.analysis.meter import Run, confirmed_readings, level_at
from aiusagebar.analysis.shares import CumulativeUsage
from aiusagebar.model.forecast import Forecast
from aiusagebar.model.limits import Reading
from aiusagebar.model.time import MINUTE

# Older events raise no alert, so that starting the app does not replay them.
MAX_ALERT_AGE = 30 * MINUTE
_NEARLY_FULL_PERCENT = 90


def crossed(run: Run, thresholds: Iterable[int], now: int, max_age: int = MAX_ALERT_AGE) -> int | None:
    """Returns the highest threshold reached, if that happened recently and an earlier reading was below it."""
    readings = confirmed_readings(run)
    for threshold in sorted(thresholds, reverse=True):
        over = next((reading for reading in readings if reading.used_percent >= threshold), None)
        if over is not None:
            return threshold if over is not readings[0] and now - over.at <= max_age and now < run.resets_at else None
    return None


def running_out(run: Run, now: int, habit: Habit, spent: CumulativeUsage) -> Forecast | None:
    """Returns the forecast if usage is rising and the last two readings both predict running out before the reset."""
    readings, length = confirmed_readings(run), run.resets_at - run.start
    if len(readings) < 3 or readings[-1].used_percent < 50 or readings[-1].at != run.readings[-1].at:
        return None
    if readings[-1].used_percent - level_at(readings, readings[-1].at - length // 7) < 2:
        return None
    before = forecast(Run(run.start, run.resets_at, run.readings[:-1]), run.readings[-2].at, habit, spent)
    latest = forecast(run, now, habit, spent)
    if before and before.runs_out and latest and run.resets_at - (latest.runs_out_at or run.resets_at) > length / 20:
        return latest
    return None


def unblocked_at(run: Run, series: Sequence[Reading]) -> int | None:
    """Returns when a full window stops blocking, or None if it never blocked.

    `series` also has the readings of later windows.
    """
    spent = [index for index, reading in enumerate(run.readings) if reading.used_percent >= 100]
    if not spent:
        return None
    first, last = spent[0], spent[-1]
    before = run.readings[first - 1].used_percent if first else 0
    if first == last and before < _NEARLY_FULL_PERCENT and last < len(run.readings) - 1:  # a single outlier
        return None
    after = [each for each in series if each.at > run.readings[last].at and each.used_percent < _NEARLY_FULL_PERCENT]
    # An early reset counts only once a second reading confirms it.
    return min(run.resets_at, after[1].at) if len(after) > 1 else run.resets_at
