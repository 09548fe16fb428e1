"""Sets baselines from past peaks, when the user asks."""

from collections.abc import Sequence

from aiusagebar.analysis.blocks import Peaks
from aiusagebar.collect.calibration import DEFAULT_DAYS, as_baselines, find_peaks
from aiusagebar.model.accounts import Account
from aiusagebar.monitor.core import Monitor


def peaks_of(monitor: Monitor, accounts: Sequence[Account], days: int = DEFAULT_DAYS) -> list[tuple[Account, Peaks]]:
    db, host = monitor.store.db, monitor.host
    return [(account, find_peaks(db, host, account, days)) for account in accounts if account.vendor.has_estimate]


def calibrate(monitor: Monitor, accounts: Sequence[Account], days: int = DEFAULT_DAYS) -> list[tuple[Account, Peaks]]:
    """Sets each baseline to its peak. One for which there is no peak is left as it is."""
    found = peaks_of(monitor, accounts, days)
    if changes := {(each, name): peak for each, peaks in found for name, peak in as_baselines(peaks).items() if peak}:
        monitor.set_baselines(changes)
    return found
