"""Simulates weeks of work on two computers under limits like the vendors', and keeps each call's true points."""

import random
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate, count

from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK, Reading
from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND, SLOT, WEEK
from aiusagebar.model.usage import PricedCall, Slot

START = 1_790_000_000_000 // DAY * DAY
POLL = 5 * MINUTE
PRICES = {"opus": 1.0, "sonnet": 0.6, "haiku": 0.2}
ELSEWHERE = -1  # the session of all use on the other computer


@dataclass
class TrueWindow:
    start: int
    resets_at: int
    calls: list = field(default_factory=list)
    points: list = field(default_factory=list)  # what each call really took
    level: float = 0
    readings: list = field(default_factory=list)


class World:
    """One simulated user. It adds `runaways` looping children, each at `pace` 5-hour points a minute."""

    headroom = (0.9, 1.4)  # the weekly limit, over the mean week's use

    def __init__(self, seed, weeks=4, elsewhere=0.2, runaways=0, pace=(1.5, 3)):
        self.random, self.end = random.Random(seed), START + weeks * WEEK
        self._numbers, self.sessions = count(1), {ELSEWHERE: ELSEWHERE}
        self.true_weights = {model: self.random.uniform(0.7, 1.3) for model in PRICES}
        ours = [call for day in range(7 * weeks) for call in self._day(day)]
        wanted, theirs = sum(call.weighted for call in ours) * elsewhere / (1 - elsewhere), []
        while wanted > 0:  # in the same working hours
            session = self._session(self._working_time(self._day_elsewhere(weeks)))
            theirs += [PricedCall(call.at, ELSEWHERE, call.model, call.weighted) for call in session]
            wanted -= sum(call.weighted for call in session)
        everything = sorted(ours + theirs, key=lambda call: call.at)
        # A plan that this user fills now and then: about one 5-hour window in ten, and the odd week.
        totals = sorted(window.level for window in self._play(everything, {FIVE_HOURS: 1}, 10**18)[FIVE_HOURS])
        weekly = sum(totals) / weeks * self.random.uniform(*self.headroom)
        self.tokens_per_point = {FIVE_HOURS: totals[int(0.9 * len(totals))] / 100, ONE_WEEK: weekly / 100}
        self.runaways = {}  # when each began, by thread
        for day in self.random.sample(range(7, 7 * weeks), runaways):
            everything += self._runaway(self._working_time(day), self.random.uniform(*pace))
        self.windows = self._play(sorted(everything, key=lambda call: call.at), self.tokens_per_point, 100)
        self.calls = [call for each in self.windows[FIVE_HOURS] for call in each.calls if call.thread != ELSEWHERE]
        self.times = [call.at for call in self.calls]
        phase = self.random.randrange(POLL)
        for windows in self.windows.values():
            for window in windows:
                self._read(window, phase)

    def _working_time(self, day):
        return START + day * DAY + round(self.random.triangular(8, 22, 13) * HOUR)

    def _day_elsewhere(self, weeks):
        return self.random.randrange(7 * weeks)

    def _day(self, day):
        sessions = self.random.randint(0, 3) if day % 7 > 4 else self.random.randint(4, 12)
        return [call for _ in range(sessions) for call in self._session(self._working_time(day))]

    def _thread(self, session=None):
        thread = next(self._numbers)
        self.sessions[thread] = session or thread
        return thread

    def _call(self, at, thread, model, context):
        output = self.random.lognormvariate(6, 0.9)
        rebuilt = self.random.random() < 0.01
        return PricedCall(round(at), thread, model, PRICES[model] * (context * (1.25 if rebuilt else 0.1) + 7 * output))

    def _burst(self, at, thread, model, context, length):
        calls = []
        for _ in range(length):
            at += self.random.uniform(5, 40) * SECOND
            context = context + 1500 if context < 180_000 else 30_000
            calls.append(self._call(at, thread, model, context))
        return calls, at, context

    def _session(self, at):
        """Adds a session of turns with pauses between them. Some turns start up to eight children at once."""
        chance, root = self.random, self._thread()
        model, fans_out = chance.choice(["opus", "opus", "sonnet"]), chance.choice([0, 0, 0.1, 0.4])
        end, context, calls = at + min(5 * HOUR, chance.lognormvariate(0, 0.8) * 45 * MINUTE), 20_000, []
        while at < end:
            turn, at, context = self._burst(at, root, model, context, 1 + int(chance.expovariate(1 / 12)))
            calls += turn
            if chance.random() < fans_out:
                theirs = chance.choice([model, "sonnet", "haiku"])
                children = [
                    self._burst(at, self._thread(root), theirs, 15_000, chance.randint(8, 45))
                    for _ in range(chance.randint(1, 8))
                ]
                calls += [call for child, _, _ in children for call in child]
                at = max(ended for _, ended, _ in children)
            at += chance.expovariate(1 / 4) * MINUTE
        return calls

    def _runaway(self, at, points_a_minute):
        """Adds a child that loops on a full context for half an hour."""
        child = self._thread(self._thread())
        self.runaways[child] = at
        weighted = points_a_minute * self.tokens_per_point[FIVE_HOURS] / 10 / self.true_weights["opus"]
        return [PricedCall(at + step * 6 * SECOND, child, "opus", weighted) for step in range(300)]

    def _play(self, calls, tokens_per_point, full):
        """Applies the limits. A window opens at the first call after a reset, and a full one refuses calls."""
        windows = {minutes: [] for minutes in tokens_per_point}
        for call in calls:
            if any(each and call.at < each[-1].resets_at and each[-1].level >= full for each in windows.values()):
                continue
            for minutes, each in windows.items():
                if not each or call.at >= each[-1].resets_at:
                    each.append(TrueWindow(call.at, call.at + minutes * MINUTE))
                window, points = each[-1], call.weighted * self.true_weights[call.model] / tokens_per_point[minutes]
                points = min(points, full - window.level)
                window.calls.append(call)
                window.points.append(points)
                window.level = min(full, window.level + points + 1e-9)
        return windows

    def _read(self, window, phase):
        """Adds a window's readings: one every five minutes, in whole points and up to a minute late."""
        times, levels = [call.at for call in window.calls], [0, *accumulate(window.points)]
        for at in range(window.start + (phase - window.start) % POLL, window.resets_at, POLL):
            level = levels[bisect_right(times, at - self.random.uniform(0, MINUTE))]
            window.readings.append(Reading(at, int(level + 1e-6), window.resets_at))

    def calls_between(self, start, end):
        return self.calls[bisect_right(self.times, start - 1) : bisect_right(self.times, end)]


def as_stored(readings):
    """Returns the readings that the store would keep: the first and the last of each stretch of equal ones."""
    levels = [None, *(reading.used_percent for reading in readings), None]
    return [each for index, each in enumerate(readings) if not levels[index] == levels[index + 1] == levels[index + 2]]


def as_slots(calls, key=lambda call: None):
    """Returns each key's sums per quarter of an hour, as the store keeps them."""
    found = {}
    for call in calls:
        slots = found.setdefault(key(call), [])
        if slots and slots[-1].first_at // SLOT == call.at // SLOT:
            slots[-1] = Slot(slots[-1].first_at, call.at, slots[-1].weighted + call.weighted)
        else:
            slots.append(Slot(call.at, call.at, call.weighted))
    return found
