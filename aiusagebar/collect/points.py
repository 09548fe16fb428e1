"""Keeps each account's weighted tokens per point, by which a budget in points is judged between readings."""

from aiusagebar.analysis.meter import runs
from aiusagebar.analysis.shares import Spent, usual_rates
from aiusagebar.model.time import MINUTE, WEEK, Period
from aiusagebar.store import readings, usage
from aiusagebar.store.accounts import get_state, set_state
from aiusagebar.store.sql import Db

_LEAST_POINTS = 5  # below this, a window's own tokens per point is mostly rounding


def save_tokens_per_point(db: Db, account: int, now: int) -> None:
    rate = _tokens_per_point(db, account, now)
    if rate != get_state(db, account, "tokens_per_point"):
        set_state(db, account, "tokens_per_point", rate)


def _tokens_per_point(db: Db, account: int, now: int) -> float | None:
    """Returns the usual figure of the shortest account-wide window or, until that is known, its latest run's."""
    wide = [window for window, _ in readings.current_windows(db, account)[0] if window.account_wide and window.minutes]
    if (window := min(wide, key=lambda window: window.minutes or 0, default=None)) is None or window.minutes is None:
        return None
    since = now - max(2 * WEEK, 4 * window.minutes * MINUTE)
    known = [
        run for run in runs(readings.series(db, account, window.label, since), window.minutes) if run.start >= since
    ]
    spent = {
        model: Spent(slots) for model, slots in usage.slots_by_model(db, usage.paid_by(account, Period(since))).items()
    }
    if usual := usual_rates(known, spent):
        return usual.overall
    for run in reversed(known):
        last = next((reading for reading in run.readings if reading.used_percent >= 100), run.readings[-1])
        if last.used_percent >= _LEAST_POINTS:
            return sum(each.between(run.start, last.at) for each in spent.values()) / last.used_percent or None
    return None
