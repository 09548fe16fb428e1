"""Finds the idle accounts with no warning, which a view of many accounts folds to one line each."""

from collections.abc import Sequence

from aiusagebar.model.limits import Severity, Status
from aiusagebar.model.problems import Code
from aiusagebar.model.time import HOUR, Period
from aiusagebar.monitor.core import Monitor
from aiusagebar.store import readings, usage

_FEW = 3  # this many accounts fit any view without folding
_LATELY = 5 * HOUR
_NO_FAULTS = (Code.NEEDS_CONSENT, Code.POLLING_OFF, Code.API_KEY)


def quiet_accounts(monitor: Monitor, statuses: Sequence[Status]) -> frozenset[int]:
    """Returns the accounts that have no warning and have not been used lately, here or elsewhere."""
    if len(statuses) <= _FEW:
        return frozenset()
    return frozenset(each.account.id for each in statuses if not (has_warning(each) or _was_used_lately(monitor, each)))


def has_warning(status: Status) -> bool:
    return (
        status.severity is not Severity.CALM
        or any(problem.code not in _NO_FAULTS for problem in status.problems)
        or any(gauge.forecast and gauge.forecast.runs_out for gauge in status.gauges)
        or bool(status.outage and status.outage.is_trouble)
    )


def _was_used_lately(monitor: Monitor, status: Status) -> bool:
    db, account, since = monitor.store.db, status.account.id, monitor.host.now() - _LATELY
    if usage.last_call_at(db, usage.paid_by(account, Period(since))):
        return True
    for gauge in status.gauges:
        series = readings.series(db, account, gauge.label, since)
        if series and series[-1].used_percent > min(each.used_percent for each in series):
            return True
    return False
