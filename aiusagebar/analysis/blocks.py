"""Groups usage into five-hour blocks, and finds the peaks from which baselines are set."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import timedelta
from itertools import accumulate

from msgspec import Struct

from aiusagebar.model.time import HOUR, Zone, day_of, day_start
from aiusagebar.model.usage import Slot

BLOCK = 5 * HOUR


class Block(Struct):
    start: int
    end: int
    official: bool  # its end is a vendor's reset time
    first_at: int  # of its calls
    last_at: int = 0
    weighted: float = 0


class Peaks(Struct, frozen=True):
    block: Block | None
    week: int
    week_end: int | None


def blocks(slots: Sequence[Slot], resets: Sequence[int] = ()) -> list[Block]:
    """Groups slots into blocks, each by its last call. `resets` are the vendor's known reset times, in order."""
    found: list[Block] = []
    for slot in slots:
        at = slot.last_at
        following = bisect_right(resets, at)
        reset = resets[following] if following < len(resets) and resets[following] - BLOCK <= at else None
        if not found or at >= found[-1].end or (reset and not found[-1].official):
            if reset:
                start = reset - BLOCK
                if found:
                    found[-1].end = min(found[-1].end, start)
            else:
                start = max(at - at % HOUR, found[-1].end if found else 0, resets[following - 1] if following else 0)
            found.append(Block(start, start + BLOCK, bool(reset), slot.first_at))
        found[-1].last_at = at
        found[-1].weighted += slot.weighted
    return found


def peaks(slots: Sequence[Slot], resets: Sequence[int], now: int, zone: Zone) -> Peaks:
    """Returns the heaviest finished block, and the heaviest seven days before today."""
    finished = [block for block in blocks(slots, resets) if block.end <= now]
    times, sums = [slot.first_at for slot in slots], [0.0, *accumulate(slot.weighted for slot in slots)]
    week, week_end = 0.0, None
    day = day_of(now, zone)
    while times and (end := day_start(day, zone)) > times[0]:
        used = sums[bisect_left(times, end)] - sums[bisect_left(times, day_start(day - timedelta(7), zone))]
        if used > week:
            week, week_end = used, end
        day -= timedelta(1)
    return Peaks(max(finished, key=lambda block: block.weighted, default=None), round(week), week_end)
