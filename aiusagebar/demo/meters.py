"""Makes up a service's readings, which rise with the demo's own calls."""

from bisect import bisect_right
from itertools import accumulate

from aiusagebar.model.demo import DemoLimit, ServiceDemo
from aiusagebar.model.limits import LimitReport, Window
from aiusagebar.model.time import MINUTE, WEEK, Period
from aiusagebar.monitor.insight import priced_calls
from aiusagebar.store.sql import Db

READ_EVERY = 5 * MINUTE
_BURST_AGO = 85 * MINUTE  # before the demo starts
_READINGS_WITHOUT_CALLS = 15  # a service that no tool uses has only a short history


class Meter:
    """The limit windows of one account."""

    def __init__(self, db: Db, demo: ServiceDemo, account: int, start: int) -> None:
        self._demo, self._account, self._start = demo, account, start
        self._load(db)
        self._read_at = start - (2 * WEEK if self._times else _READINGS_WITHOUT_CALLS * READ_EVERY)
        self._rates = {}
        for limit in demo.limits:
            points = limit.used_percent - self._points_used_elsewhere(limit, start)
            self._rates[limit] = points / (self._spent(self._window_start(limit, start), start) or 1)

    def reports(self, db: Db, now: int) -> list[LimitReport]:
        """Returns the reports that have come due since the last call."""
        if self._read_at > now:
            return []
        self._load(db)
        times = range(self._read_at, now + 1, READ_EVERY)
        self._read_at = times[-1] + READ_EVERY
        limits, plan = self._demo.limits, self._demo.plan
        return [LimitReport(at, at, tuple(self._read(each, at) for each in limits), plan=plan) for at in times]

    def _load(self, db: Db) -> None:
        calls, _ = priced_calls(db, self._account, Period(self._start - 3 * WEEK))
        self._times, self._sums = [call.at for call in calls], [0, *accumulate(call.weighted for call in calls)]

    def _spent(self, since: int, until: int) -> float:
        return self._sums[bisect_right(self._times, until)] - self._sums[bisect_right(self._times, since)]

    def _window_start(self, limit: DemoLimit, at: int) -> int:
        return at - (at - self._start - limit.minutes_left * MINUTE) % (limit.minutes * MINUTE)

    def _points_used_elsewhere(self, limit: DemoLimit, at: int) -> float:
        opens = self._window_start(limit, at)
        burst = limit.burst_points if opens < self._start - _BURST_AGO <= at else 0
        return burst + limit.steady_points * (at - opens) / (limit.minutes * MINUTE)

    def _read(self, limit: DemoLimit, at: int) -> Window:
        opens = self._window_start(limit, at)
        used = self._rates[limit] * self._spent(opens, at) + self._points_used_elsewhere(limit, at)
        resets_at = opens + limit.minutes * MINUTE
        used = min(100, round(used))
        return Window(limit.minutes, used, resets_at, limit.scope, not limit.order, limit.order, limit.name)
