"""Loads the last few weeks' readings and calls, and forecasts a window from them."""

from collections.abc import Sequence

from aiusagebar.analysis.forecast import can_forecast, forecast
from aiusagebar.analysis.habit import Habit, learn, learning_span
from aiusagebar.analysis.meter import Run, run_ending, runs
from aiusagebar.analysis.shares import CumulativeUsage
from aiusagebar.model.figures import CLOCK_TOLERANCE
from aiusagebar.model.forecast import Forecast
from aiusagebar.model.limits import Gauge, Window
from aiusagebar.model.time import MINUTE, Period
from aiusagebar.monitor.core import Monitor
from aiusagebar.store import readings, usage


def _runs_since(monitor: Monitor, account: int, window: Window, since: int) -> list[Run]:
    latest = monitor.host.now() + CLOCK_TOLERANCE
    series = readings.series(monitor.store.db, account, window.label, since)
    return runs([each for each in series if each.at <= latest], window.minutes or 0)


def habit_of(
    monitor: Monitor, account: int, window: Window, models: Sequence[str] | None
) -> tuple[Habit, CumulativeUsage]:
    """Returns how the account usually uses a window, and its calls that count against it."""
    now = monitor.host.now()
    since = now - learning_span(window.minutes or 0)
    found = [run for run in _runs_since(monitor, account, window, since) if run.start >= since]
    slots = monitor.store.remembered(usage.slots, usage.paid_by(account, Period(since), models))
    start = min([now, *(run.readings[0].at for run in found), *(slot.first_at for slot in slots[:1])])
    spent = CumulativeUsage(slots)
    return learn(found, spent, Period(start, now), monitor.host.zone), spent


def forecast_of(monitor: Monitor, account: int, gauge: Gauge, models: Sequence[str] | None) -> Forecast | None:
    now, window = monitor.host.now(), gauge.window
    if not (gauge.is_official and gauge.used_percent and gauge.resets_at and window.minutes):
        return None
    run = run_ending(_runs_since(monitor, account, window, gauge.resets_at - window.minutes * MINUTE), gauge.resets_at)
    return forecast(run, now, *habit_of(monitor, account, window, models)) if run and can_forecast(run, now) else None
