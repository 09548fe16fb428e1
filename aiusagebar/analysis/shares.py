"""Shares a window's points among the calls that used them. docs/methods.md gives the method and its accuracy."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

from msgspec import Struct

from aiusagebar.analysis.meter import Run, steady
from aiusagebar.model.time import SECOND
from aiusagebar.model.usage import PricedCall, Slot

LAG = 90 * SECOND
# Vendors weigh tokens otherwise than their list prices do, so calls can explain this much more than we expect.
_TOLERANCE = 1.2
# Points beyond that, over a stretch of rises, before we say that they were used elsewhere.
_CLEAR_EXCESS = 1.5
_SAMPLE_POINTS = 6
_LEAST_SAMPLES = 5
# Use elsewhere only ever lowers a sample's tokens per point, so the usual figure lies above the median.
_USUAL_QUANTILE = 0.65
# A model's own rate comes from the samples in which it had more than this share.
_LEADING = 0.6
# Further from the overall rate than this, a model's is more likely to be use elsewhere than the vendor's weighting.
_MOST_APART = 2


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


class Spent:
    """Weighted tokens used up to any instant, taking use to be even within a slot."""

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


def usual_rates(runs: Iterable[Run], spent: Mapping[str, Spent]) -> TokensPerPoint | None:
    """From what was spent with each model; None until the meter has moved enough to tell."""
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
                if sample[model] / rates[model] > _LEADING * share
            ]
            if len(led) >= _LEAST_SAMPLES:
                rates[model] = min(max(rates[model] * _usual(led), overall / _MOST_APART), overall * _MOST_APART)
    return TokensPerPoint(overall, rates)


def _samples(runs: Iterable[Run], spent: Mapping[str, Spent]) -> Iterator[dict[str, float]]:
    """For each stretch of a few points, each model's weighted tokens per point."""
    for run in runs:
        anchor, *readings = steady(run)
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


def share_out(run: Run, calls: Sequence[PricedCall], rates: TokensPerPoint | None) -> Shares:
    """`calls` are in order of time. The points and `elsewhere` add up to the run's last reading."""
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
    readings = steady(run)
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
            shown, weight = min(1.0, (reading.at - times[index] + SECOND) / LAG), weights[index]
            parts.append((index, weight * shown))
            if shown < 1:
                carried.append((index, weight * (1 - shown)))
        cursor = max(cursor, end)
        rises.append(_Rise(reading.used_percent - before.used_percent, parts, 0))
    if carried:
        rises[-1].parts += carried
    for rise in rises:
        rise.weight = sum(weight for _, weight in rise.parts)
    return rises


def _limit_to_explained(rises: list[_Rise]) -> None:
    """Find stretches that rose far more than their weights, in points, explain. One rise is too coarse to tell."""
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
