"""Groups and smooths a vendor's readings, which move in whole points, lag, and have occasional outliers."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from msgspec import Struct

from aiusagebar.model.limits import JITTER, SAME_RESET, Reading
from aiusagebar.model.time import MINUTE

# A larger step than this counts only once another reading confirms it, however fast the meter was rising.
_LARGEST_UNCONFIRMED_STEP = 20


class Run(Struct, frozen=True):
    """The readings of one occurrence of a window, from its start to its reset."""

    start: int
    resets_at: int
    readings: list[Reading]

    @property
    def used_percent(self) -> float:
        return self.readings[-1].used_percent


def runs(readings: Iterable[Reading], minutes: int) -> list[Run]:
    """Groups readings by their reset time, and returns the runs in that order."""
    groups: list[list[Reading]] = []
    for reading in sorted((r for r in readings if r.resets_at is not None), key=lambda r: r.resets_at or 0):
        if groups and (reading.resets_at or 0) - (groups[-1][0].resets_at or 0) <= SAME_RESET:
            groups[-1].append(reading)
        else:
            groups.append([reading])
    found = []
    for group in groups:
        group.sort(key=lambda reading: reading.at)
        resets_at = group[-1].resets_at or 0
        found.append(Run(min(resets_at - minutes * MINUTE, group[0].at), resets_at, group))
    return found


def smoothed_readings(run: Run) -> list[Reading]:
    """Returns the running maximum of the readings without outliers, from 0 at the start or at an early reset."""
    kept = [Reading(run.start, 0, run.resets_at)]
    readings = run.readings
    for index, reading in enumerate(readings):
        top, used = kept[-1].used_percent, reading.used_percent
        following = readings[index + 1].used_percent if index + 1 < len(readings) else None
        if used < top - JITTER:
            if following is None or following >= top - JITTER:
                continue  # a dip, unless the next reading confirms it
            if used <= top / 2:
                kept = [Reading(readings[index - 1].at, 0, run.resets_at)]
            else:  # the vendor has taken some points back
                kept = [Reading(each.at, each.used_percent * used / top, each.resets_at) for each in kept]
        elif following is not None and top - JITTER <= following < used - JITTER:
            after = readings[index + 2].used_percent if index + 2 < len(readings) else following
            if after < used - JITTER and len(kept) > 1:
                continue  # a spike
        kept.append(Reading(reading.at, max(used, kept[-1].used_percent), reading.resets_at))
    return kept


def confirmed_readings(run: Run) -> list[Reading]:
    """Returns the smoothed readings without their starting 0, and without a last one that jumps unusually far."""
    readings = smoothed_readings(run)[1:]
    steps = [0, 0, *(after.used_percent - before.used_percent for before, after in pairwise(readings[-3:]))]
    return readings if steps[-1] <= min(_LARGEST_UNCONFIRMED_STEP, JITTER + 2 * steps[-2]) else readings[:-1]


def level_at(readings: Sequence[Reading], at: int) -> float:
    """Returns the percentage at a time, by linear interpolation between the readings."""
    for before, after in pairwise(readings):
        if before.at <= at < after.at:
            share = (at - before.at) / (after.at - before.at)
            return before.used_percent + share * (after.used_percent - before.used_percent)
    return readings[0 if at < readings[0].at else -1].used_percent


def run_ending(found: Iterable[Run], resets_at: int | None) -> Run | None:
    """Returns the run whose reset is nearest to this one. Reset times drift, so two runs can be close enough."""

    def distance(run: Run) -> int:
        return abs(run.resets_at - (resets_at or 0))

    return min((run for run in found if distance(run) <= SAME_RESET), key=distance, default=None)
