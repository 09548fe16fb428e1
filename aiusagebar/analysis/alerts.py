"""When a window's readings call for an alert. That each is raised only once is the store's business."""

from collections.abc import Iterable, Sequence

from aiusagebar.analysis.forecast import forecast
from aiusagebar.analysis.habit import Habit
from aiusagebar.analysis.meter import Run, believed, level_at
from aiusagebar.analysis.shares import Spent
from aiusagebar.model.forecast import Forecast
from aiusagebar.model.limits import Reading
from aiusagebar.model.time import MINUTE

# What happened longer ago than this is no news, for instance when the app starts.
NEWS = 30 * MINUTE
_NEARLY_SPENT = 90


def crossed(run: Run, thresholds: Iterable[int], now: int, news: int = NEWS) -> int | None:
    """The highest threshold that has just been passed, having been seen from below."""
    readings = believed(run)
    for threshold in sorted(thresholds, reverse=True):
        over = next((reading for reading in readings if reading.used_percent >= threshold), None)
        if over is not None:
            return threshold if over is not readings[0] and now - over.at <= news and now < run.resets_at else None
    return None


def running_out(run: Run, now: int, habit: Habit, spent: Spent) -> Forecast | None:
    """Returns the forecast if the last two readings both say that it runs out, well before the reset, and it rises."""
    readings, length = believed(run), run.resets_at - run.start
    if len(readings) < 3 or readings[-1].used_percent < 50 or readings[-1].at != run.readings[-1].at:
        return None
    if readings[-1].used_percent - level_at(readings, readings[-1].at - length // 7) < 2:
        return None
    before = forecast(Run(run.start, run.resets_at, run.readings[:-1]), run.readings[-2].at, habit, spent)
    latest = forecast(run, now, habit, spent)
    if before and before.runs_out and latest and run.resets_at - (latest.runs_out_at or run.resets_at) > length / 20:
        return latest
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
