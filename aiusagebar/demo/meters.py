"""The vendors' meters, moved by the demo's own calls."""

from bisect import bisect_right
from itertools import accumulate

from msgspec import Struct

from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK, LimitReport, Window
from aiusagebar.model.time import MINUTE, WEEK, Period
from aiusagebar.monitor.insight import priced_calls
from aiusagebar.store.sql import Db

READ_EVERY = 5 * MINUTE


class Limit(Struct, frozen=True):
    minutes: int
    used_at_start: int  # of the demo
    minutes_left: int  # at its start
    scope: str = ""
    order: int = 0
    elsewhere: float = 0  # points, taken evenly over the window


PLANS = {"claude": "Max 20x", "codex": "Pro", "gemini": "Google AI Pro"}
_LIMITS = {
    "claude": (Limit(FIVE_HOURS, 62, 171), Limit(ONE_WEEK, 31, 5400)),
    "codex": (Limit(FIVE_HOURS, 38, 72), Limit(ONE_WEEK, 54, 3300)),
    "gemini": (
        Limit(FIVE_HOURS, 0, 224, "Gemini", elsewhere=17),
        Limit(ONE_WEEK, 0, 8000, "Gemini", elsewhere=7),
        Limit(FIVE_HOURS, 0, 224, "Claude/GPT", 1),
        Limit(ONE_WEEK, 0, 8000, "Claude/GPT", 1),
    ),
}
# Claude is also used on the web for a while, which the logs do not show.
_ON_THE_WEB = {"claude": (6, 85 * MINUTE)}


class Meter:
    def __init__(self, db: Db, service: str, account: int, start: int) -> None:
        self._service, self._account, self._start = service, account, start
        self._read_at = start - (2 * WEEK if service != "gemini" else 76 * MINUTE // READ_EVERY * READ_EVERY)
        self._load(db)
        self._rates = {}
        for limit in _LIMITS[service]:
            points = limit.used_at_start - self._unlogged(limit, start)
            self._rates[limit] = points / (self._spent(self._opens(limit, start), start) or 1)

    def reports(self, db: Db, now: int) -> list[LimitReport]:
        """Those that have come due."""
        if self._read_at > now:
            return []
        self._load(db)
        times = range(self._read_at, now + 1, READ_EVERY)
        self._read_at = times[-1] + READ_EVERY
        limits, plan = _LIMITS[self._service], PLANS[self._service]
        return [LimitReport(at, at, tuple(self._read(each, at) for each in limits), plan=plan) for at in times]

    def _load(self, db: Db) -> None:
        calls, _ = priced_calls(db, self._account, Period(self._start - 3 * WEEK))
        self._times, self._sums = [call.at for call in calls], [0, *accumulate(call.weighted for call in calls)]

    def _spent(self, since: int, until: int) -> float:
        return self._sums[bisect_right(self._times, until)] - self._sums[bisect_right(self._times, since)]

    def _opens(self, limit: Limit, at: int) -> int:
        return at - (at - self._start - limit.minutes_left * MINUTE) % (limit.minutes * MINUTE)

    def _unlogged(self, limit: Limit, at: int) -> float:
        points, ago = _ON_THE_WEB.get(self._service, (0, 0))
        on_the_web = limit.minutes == FIVE_HOURS and self._opens(limit, at) < self._start - ago <= at
        return points * on_the_web + limit.elsewhere * (at - self._opens(limit, at)) / (limit.minutes * MINUTE)

    def _read(self, limit: Limit, at: int) -> Window:
        opens = self._opens(limit, at)
        used = self._rates[limit] * self._spent(opens, at) + self._unlogged(limit, at)
        resets_at = opens + limit.minutes * MINUTE
        return Window(limit.minutes, min(100, round(used)), resets_at, limit.scope, not limit.order, limit.order)
