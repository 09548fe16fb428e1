"""Made-up users whose weeks differ: in the days that they work, night batches, holidays and bursts."""

from aiusagebar.model.time import DAY, HOUR, WEEK
from tests.benchmarks.simulated_use import START, World

MONDAY = (4 * DAY - START) % WEEK // DAY  # the first, in days from the start
BUSY_DAYS = {
    "weekdays": range(5),
    "weekdays and nights": range(5),
    "weekends": (4, 5, 6),
    "every day": range(7),
}


class VariedWorld(World):
    """One kind of user for each seed in turn. Each week is busier or calmer than the last, and some have a holiday."""

    headroom = (1.05, 1.65)  # so that, as in the plain world, about one week in five runs out

    def __init__(self, seed, weeks=8):
        self.kind = list(BUSY_DAYS)[seed % len(BUSY_DAYS)]
        self._busyness, self._away_until, self.days_at_work = 0, 0, []
        super().__init__(seed, weeks, runaways=weeks // 3)

    def _sessions_on(self, day):
        is_busy = (day - MONDAY) % 7 in BUSY_DAYS[self.kind]
        return self.random.randint(4, 12) if is_busy else self.random.randint(0, 3)

    def _day(self, day):
        chance = self.random
        if (day - MONDAY) % 7 == 0:
            self._busyness = 0.5 * self._busyness + chance.gauss(0, 0.15)
        if day >= self._away_until and chance.random() < 1 / 70:
            self._away_until = day + chance.randint(3, 10)
        starts = []
        if day >= self._away_until:
            burst = chance.uniform(2, 3) if chance.random() < 1 / 20 else 1
            count = round(self._sessions_on(day) * burst * max(0.2, 1 + self._busyness))
            starts = [self._working_time(day) for _ in range(count)]
            self.days_at_work += [day] * count
        if self.kind == "weekdays and nights":  # a scheduled job takes no holiday
            starts += [START + day * DAY + 2 * HOUR] * 3
        return [call for at in starts for call in self._session(at)]

    def _day_elsewhere(self, weeks):
        return self.random.choice(self.days_at_work)
