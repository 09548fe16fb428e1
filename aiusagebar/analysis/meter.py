"""Makes sense of a meter that moves in whole points, lags, and now and then gives an odd reading."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from msgspec import Struct

from aiusagebar.model.limits import JITTER, SAME_RESET, Reading
from aiusagebar.model.time import MINUTE

# However fast the meter was rising, a larger step than this is believed only once another reading bears it out.
_LARGEST_PLAIN_STEP = 20


class Run(Struct, frozen=True):
    """One window, from its start to its reset."""

    start: int
    resets_at: int
    readings: list[Reading]

    @property
    def used_percent(self) -> float:
        return self.readings[-1].used_percent


def runs(readings: Iterable[Reading], minutes: int) -> list[Run]:
    """In the order of their resets."""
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


def steady(run: Run) -> list[Reading]:
    """The running maximum, from 0 at the start or at a confirmed early reset, without lone odd readings."""
    kept = [Reading(run.start, 0, run.resets_at)]
    readings = run.readings
    for index, reading in enumerate(readings):
        top, used = kept[-1].used_percent, reading.used_percent
        following = readings[index + 1].used_percent if index + 1 < len(readings) else None
        if used < top - JITTER:
            if following is None or following >= top - JITTER:
                continue  # a dip, or not yet known to be more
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


def believed(run: Run) -> list[Reading]:
    """`steady`, less its starting point, and less a last step that is out of line with the one before it."""
    readings = steady(run)[1:]
    steps = [0, 0, *(after.used_percent - before.used_percent for before, after in pairwise(readings[-3:]))]
    return readings if steps[-1] <= min(_LARGEST_PLAIN_STEP, JITTER + 2 * steps[-2]) else readings[:-1]


def level_at(readings: Sequence[Reading], at: int) -> float:
    """Between two readings, on the line that joins them."""
    for before, after in pairwise(readings):
        if before.at <= at < after.at:
            share = (at - before.at) / (after.at - before.at)
            return before.used_percent + share * (after.used_percent - before.used_percent)
    return readings[0 if at < readings[0].at else -1].used_percent


def run_ending(found: Iterable[Run], resets_at: int | None) -> Run | None:
    """The nearest: reset times that drift can leave two runs within reach of one."""

    def distance(run: Run) -> int:
        return abs(run.resets_at - (resets_at or 0))

    return min((run for run in found if distance(run) <= SAME_RESET), key=distance, default=None)
