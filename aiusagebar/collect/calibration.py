"""Sets the estimate's baselines from past peaks, without being asked."""

from collections.abc import Callable, Mapping, Sequence

from aiusagebar.analysis.blocks import Peaks, peaks
from aiusagebar.analysis.tiers import is_live
from aiusagebar.model.accounts import Account
from aiusagebar.model.problems import ProblemError
from aiusagebar.model.time import MINUTE, WEEK, Period, last_days
from aiusagebar.settings.schema import Settings
from aiusagebar.store import readings, usage
from aiusagebar.store.accounts import StateColumn, get_state, set_state
from aiusagebar.store.database import Store
from aiusagebar.store.sql import Db
from aiusagebar.system.host import Host

DEFAULT_DAYS = 30
_LAST_PEAKS: dict[str, StateColumn] = {"baseline_5h": "peak_5h", "baseline_week": "peak_week"}


def find_peaks(db: Db, host: Host, account: Account, days: int = DEFAULT_DAYS) -> Peaks:
    now = host.now()
    period = last_days(days, now, host.zone)
    slots = usage.slots(db, usage.paid_by(account.id, period))
    return peaks(slots, readings.five_hour_resets(db, account.id, period.start), now, host.zone)


def as_baselines(found: Peaks) -> dict[str, int]:
    """Returns each baseline's setting with its value, which is 0 where there is no peak."""
    return {"baseline_5h": round(found.block.weighted) if found.block else 0, "baseline_week": found.week}


def auto_calibrate(
    store: Store,
    host: Host,
    settings: Settings,
    accounts: Sequence[Account],
    save: Callable[[Mapping[tuple[Account, str], int]], None],
) -> None:
    """Sets missing baselines after a week of use, and raises others when a new peak exceeds them.

    `save` writes the new values to the settings. No baseline is raised while live readings make it unnecessary.
    """
    db, now = store.db, host.now()
    changes: dict[tuple[Account, str], int] = {}
    seen: dict[tuple[int, StateColumn], int] = {}
    for account in accounts:
        span = usage.extent(db, usage.paid_by(account.id, Period())) if account.vendor.has_estimate else None
        if span is None:
            continue
        for name, peak in as_baselines(find_peaks(db, host, account)).items():
            baseline, before = getattr(account, name), get_state(db, account.id, _LAST_PEAKS[name])
            if before == peak or (before and not peak) or (not baseline and now - span.start < WEEK):
                continue
            seen[account.id, _LAST_PEAKS[name]] = peak
            if not baseline:
                wanted = not before  # a baseline that the user has cleared stays clear
            else:  # a baseline that the user has lowered is raised only by a new peak
                wanted = settings.auto_calibrate and before is not None and peak > max(before, baseline)
                windows, interval = readings.current_windows(db, account.id)[0], settings.poll_minutes * MINUTE
                wanted = wanted and not any(is_live(window, at, now, interval) for window, at in windows)
            if wanted and peak:
                changes[account, name] = peak
    if changes:
        try:
            save(changes)
        except ProblemError:
            return  # settings that cannot be written are no reason to fail a report
    for (number, column), peak in seen.items():
        set_state(db, number, column, peak)
