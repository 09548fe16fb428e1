"""Saves each account's weighted tokens per point, which budgets in points use between readings."""

from aiusagebar.analysis.meter import runs
from aiusagebar.analysis.shares import CumulativeUsage, usual_rates
from aiusagebar.model.limits import Window
from aiusagebar.model.time import MINUTE, WEEK, Period
from aiusagebar.store import readings, usage
from aiusagebar.store.accounts import get_state, set_state
from aiusagebar.store.sql import Db

_LEAST_POINTS = 5  # below this, a window's own tokens per point is mostly rounding


def save_tokens_per_point(db: Db, account: int, now: int) -> None:
    size = point_size(db, account, now)
    rate = size[1] if size else None
    if rate != get_state(db, account, "tokens_per_point"):
        set_state(db, account, "tokens_per_point", rate)


def point_size(db: Db, account: int, now: int) -> tuple[Window, float] | None:
    """Returns the shortest account-wide window, with its usual tokens per point or else those of its latest run."""
    wide = [window for window, _ in readings.current_windows(db, account)[0] if window.account_wide and window.minutes]
    if (window := min(wide, key=lambda window: window.minutes or 0, default=None)) is None or window.minutes is None:
        return None
    since = now - max(2 * WEEK, 4 * window.minutes * MINUTE)
    known = [
        run for run in runs(readings.series(db, account, window.label, since), window.minutes) if run.start >= since
    ]
    spent = {
        model: CumulativeUsage(slots)
        for model, slots in usage.slots_by_model(db, usage.paid_by(account, Period(since))).items()
    }
    if usual := usual_rates(known, spent):
        return window, usual.overall
    for run in reversed(known):
        last = next((reading for reading in run.readings if reading.used_percent >= 100), run.readings[-1])
        if last.used_percent >= _LEAST_POINTS:
            tokens = sum(each.between(run.start, last.at) for each in spent.values())
            return (window, tokens / last.used_percent) if tokens else None
    return None
