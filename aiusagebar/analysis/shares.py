"""Shares a window's points among the calls that used them. docs/methods.md gives the method and its accuracy."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

from msgspec import Struct

from aiusagebar.analysis.meter import Run, smoothed_readings
from aiusagebar.model.time import SECOND
from aiusagebar.model.usage import PricedCall, Slot

LAG = 90 * SECOND  # how long a call can take to show in the vendor's percentage
# Vendors weigh tokens otherwise than their list prices do, so calls can explain this much more than we expect.
_TOLERANCE = 1.2
# Points beyond that, over a stretch of rises, before we say that they were used elsewhere.
_CLEAR_EXCESS = 1.5
_SAMPLE_POINTS = 6
_LEAST_SAMPLES = 5
# Use elsewhere only ever lowers a sample's tokens per point, so the usual figure lies above the median.
_USUAL_QUANTILE = 0.65
# A model's own rate comes from the samples in which it had more than this share.
_DOMINANT_SHARE = 0.6
# Further from the overall rate than this, a model's is more likely to be use elsewhere than the vendor's weighting.
_MOST_RATE_FACTOR = 2


class TokensPerPoint(Struct, frozen=True):
    """An account's usual weighted tokens per point."""

    overall: float
    by_model: dict[str, float] = {}


class Shares(Struct, frozen=True):
    points: list[float]  # one for each call
    elsewhere: float


class _Rise(Struct):
    points: float
    parts: list[tuple[int, float]]  # a call's index, and its weight in this rise
    weight: float
    local: float = 0


class CumulativeUsage:
    """Gives the weighted tokens used up to any instant, assuming that use is even within a slot."""

    def __init__(self, slots: Sequence[Slot]) -> None:
        self._slots, self._starts = slots, [slot.first_at for slot in slots]
        self._sums = [0.0, *accumulate(slot.weighted for slot in slots)]

    def until(self, at: int) -> float:
        index = bisect_right(self._starts, at) - 1
        if index < 0:
            return 0
        slot = self._slots[index]
        return self._sums[index] + slot.weighted * min(1, (at - slot.first_at + 1) / (slot.last_at - slot.first_at + 1))

    def between(self, start: int, end: int) -> float:
        return self.until(end) - self.until(start - 1)


def usual_rates(runs: Iterable[Run], spent: Mapping[str, CumulativeUsage]) -> TokensPerPoint | None:
    """Estimates tokens per point from each model's usage. Returns None until the meter has moved enough."""
    samples = list(_samples(runs, spent))
    if len(samples) < _LEAST_SAMPLES:
        return None
    overall = _usual([sum(sample.values()) for sample in samples])
    rates = dict.fromkeys(spent, overall)
    for _ in range(3):  # a model's samples hold a little of the others, whose rates get better each time
        explained = [sum(tokens / rates[model] for model, tokens in sample.items()) for sample in samples]
        for model in spent:
            led = [
                share
                for share, sample in zip(explained, samples, strict=True)
                if sample[model] / rates[model] > _DOMINANT_SHARE * share
            ]
            if len(led) >= _LEAST_SAMPLES:
                rates[model] = min(
                    max(rates[model] * _usual(led), overall / _MOST_RATE_FACTOR), overall * _MOST_RATE_FACTOR
                )
    return TokensPerPoint(overall, rates)


def _samples(runs: Iterable[Run], spent: Mapping[str, CumulativeUsage]) -> Iterator[dict[str, float]]:
    """Yields each model's weighted tokens per point, for each stretch in which the meter rose a few points."""
    for run in runs:
        anchor, *readings = smoothed_readings(run)
        for reading in readings:
            points = reading.used_percent - anchor.used_percent
            if points >= _SAMPLE_POINTS and reading.used_percent < 100:
                start, end = anchor.at - LAG // 3, reading.at - LAG // 3
                sample = {model: each.between(start, end) / points for model, each in spent.items()}
                if sum(sample.values()) > 0:
                    yield sample
                anchor = reading


def _usual(values: list[float]) -> float:
    return sorted(values)[int(len(values) * _USUAL_QUANTILE)]


def allocate_points(run: Run, calls: Sequence[PricedCall], rates: TokensPerPoint | None) -> Shares:
    """Divides a run's points among its calls, which must be in time order.

    The calls' points and `elsewhere` add up to the run's last reading.
    """
    weights = [call.weighted / (rates.by_model.get(call.model, rates.overall) if rates else 1) for call in calls]
    rises = _rises(run, [call.at for call in calls], weights)
    for rise in rises:
        rise.local = rise.points if rise.weight > 0 else 0
    if rates:
        _limit_to_explained(rises)
    points = [0.0] * len(calls)
    risen = sum(rise.points for rise in rises)
    scale = run.used_percent / risen if risen else 0  # the last reading can be below the highest
    for rise in rises:
        for index, weight in rise.parts if rise.local else ():
            points[index] += scale * rise.local * weight / rise.weight
    return Shares(points, max(0.0, run.used_percent - sum(points)))


def _rises(run: Run, times: Sequence[int], weights: Sequence[float]) -> list[_Rise]:
    """Returns each rise of the meter, with the calls that caused it."""
    readings = smoothed_readings(run)
    cursor = bisect_left(times, readings[0].at)
    rises: list[_Rise] = []
    carried: list[tuple[int, float]] = []  # of calls so late that the last rise may not have shown them
    for before, reading in pairwise(readings):
        if reading.used_percent <= before.used_percent:
            if carried and reading.at - times[carried[-1][0]] > LAG:  # it would have shown by now: it was in that rise
                rises[-1].parts += carried
                carried = []
            continue
        parts, carried, end = carried, [], bisect_right(times, reading.at)
        for index in range(cursor, end):
            reflected, weight = min(1.0, (reading.at - times[index] + SECOND) / LAG), weights[index]
            parts.append((index, weight * reflected))
            if reflected < 1:
                carried.append((index, weight * (1 - reflected)))
        cursor = max(cursor, end)
        rises.append(_Rise(reading.used_percent - before.used_percent, parts, 0))
    if carried:
        rises[-1].parts += carried
    for rise in rises:
        rise.weight = sum(weight for _, weight in rise.parts)
    return rises


def _limit_to_explained(rises: list[_Rise]) -> None:
    """Caps the local points of stretches that rose far more than their calls explain.

    It looks at stretches because a single rise is too coarse to judge.
    """
    first = 0
    while first < len(rises):
        excess, most, last = 0.0, 0.0, first
        for index in range(first, len(rises)):
            excess += rises[index].points - _TOLERANCE * rises[index].weight
            if excess > most:
                most, last = excess, index
            if excess <= max(0, most - _CLEAR_EXCESS):
                break
        if most > _CLEAR_EXCESS:
            for rise in rises[first : last + 1]:
                rise.local = rise.weight
        first = last + 1
