"""Sets baselines from past peaks."""

from collections.abc import Sequence

from aiusagebar.analysis.blocks import Peaks, peaks
from aiusagebar.model.accounts import Account
from aiusagebar.model.limits import FIVE_HOURS, SAME_RESET, Tier, length_label
from aiusagebar.model.problems import ProblemError
from aiusagebar.model.time import WEEK, Period, last_days
from aiusagebar.monitor.accounts import settings_key
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.limits import statuses
from aiusagebar.settings.schema import KeyPath
from aiusagebar.store import readings, usage
from aiusagebar.store.database import get_meta, set_meta

DEFAULT_DAYS = 30


def known_resets(monitor: Monitor, account: Account, since: int) -> list[int]:
    resets: list[int] = []
    for reset in readings.reset_times(monitor.store.db, account.id, length_label(FIVE_HOURS), since):
        if not resets or reset - resets[-1] > SAME_RESET:
            resets.append(reset)
    return resets


def find_peaks(monitor: Monitor, account: Account, days: int = DEFAULT_DAYS) -> Peaks:
    now, zone = monitor.host.now(), monitor.host.zone
    period = last_days(days, now, zone)
    slots = usage.slots(monitor.store.db, account.id, period)
    return peaks(slots, known_resets(monitor, account, period.start), now, zone)


def _values(found: Peaks) -> dict[str, int]:
    return {"baseline_5h": round(found.block.weighted) if found.block else 0, "baseline_week": found.week}


def calibrate(monitor: Monitor, accounts: Sequence[Account], days: int = DEFAULT_DAYS) -> list[tuple[Account, Peaks]]:
    """A baseline for which there is no peak is left as it is."""
    found = [(account, find_peaks(monitor, account, days)) for account in accounts if account.vendor.has_estimate]
    changes = {
        settings_key(account, name): peak for account, each in found for name, peak in _values(each).items() if peak
    }
    if changes:
        monitor.change_settings(changes)
    return found


def auto_calibrate(monitor: Monitor, accounts: Sequence[Account]) -> None:
    db, now = monitor.store.db, monitor.host.now()
    changes: dict[KeyPath, int] = {}
    seen: dict[str, int] = {}
    for account in accounts:
        span = usage.extent(db, Period(), [account.id]) if account.vendor.has_estimate else None
        if span is None:
            continue
        for name, peak in _values(find_peaks(monitor, account)).items():
            key, baseline = f"peak {account.id} {name}", getattr(account, name)
            before = get_meta(db, key)
            if before == peak or (before and not peak) or (not baseline and now - span.start < WEEK):
                continue
            seen[key] = peak
            if not baseline:
                wanted = not before  # a baseline that the user has cleared stays clear
            else:  # and one that the user has lowered gives way only to a new peak
                wanted = monitor.settings.auto_calibrate and before is not None and peak > max(before, baseline)
                wanted = wanted and all(g.tier is not Tier.LIVE for g in statuses(monitor, [account], False)[0].gauges)
            if wanted and peak:
                changes[settings_key(account, name)] = peak
    if changes:
        try:
            monitor.change_settings(changes)
        except ProblemError:
            return  # settings that cannot be written are no reason to fail a report
    for key, peak in seen.items():
        set_meta(db, key, peak)
