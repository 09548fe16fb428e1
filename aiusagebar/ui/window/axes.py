"""Round numbers and round times for the charts' axes."""

import math
from collections.abc import Iterator
from datetime import timedelta

from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND, Zone, day_of, day_start, instant, local
from aiusagebar.text import formats

_STEPS = (
    *(count * SECOND for count in (1, 2, 5, 10, 15, 30)),
    *(count * MINUTE for count in (1, 2, 5, 10, 15, 30)),
    *(count * HOUR for count in (1, 2, 3, 6, 12)),
)


def round_values(peak: float) -> list[float]:
    """Returns round tick values from 0 to at least `peak`, in two to four steps."""
    peak = peak or 1
    unit = 10 ** math.floor(math.log10(peak / 4))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 4 >= peak)
    return [index * step for index in range(math.ceil(peak / step) + 1)]


def round_times(start: int, end: int, most: int, zone: Zone) -> Iterator[tuple[int, str]]:
    """Yields about `most` round times between start and end, each with its label."""
    least = (end - start) / max(1, most)
    step = next((each for each in _STEPS if each >= least), None)
    if step is None:
        days, day = math.ceil(least / DAY), day_of(start - 1, zone) + timedelta(1)
        while (at := day_start(day, zone)) <= end:
            yield at, formats.day(day)
            day += timedelta(days)
        return
    # Counted on the wall clock, so that the hours stay round across a change of the clocks.
    midnight = local(start, zone).replace(hour=0, minute=0, second=0, microsecond=0)
    index = max(0, (start - instant(midnight) - HOUR) // step)
    while (at := instant(midnight + timedelta(milliseconds=index * step))) <= end:
        if at >= start:
            is_midnight = index * step % DAY == 0
            yield at, formats.day(day_of(at, zone)) if is_midnight else formats.clock(at, zone, step < MINUTE)
        index += 1
