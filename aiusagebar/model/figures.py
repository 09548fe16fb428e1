"""Decides which figure is a vendor's latest word on a window, when the clocks that dated them may have been wrong.

A poll is known to be the latest. A log line, a cached reply or a status line is second-hand, so its time is checked
against the vendor's own order: within one window use only rises, and a later window has a later reset.
"""

from bisect import bisect_left
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.limits import JITTER, Reading, Window, same_reset
from aiusagebar.model.time import MINUTE

# Two clocks that are both set may differ by this much.
CLOCK_TOLERANCE = 2 * MINUTE
# A figure that is at most this old when it is first read was evidently dated by a clock that agrees with ours.
_FRESH = 5 * MINUTE
_MAX_CLOCK_SKEW = 20 * MINUTE  # as far as another machine's clock is allowed for


class Doubt(StrEnum):
    """Why a figure, though shown, cannot be taken as live."""

    UNDATED = "undated"  # its time lay in the future
    FALLEN = "fallen"  # another reading, seemingly older, is well above it


class Figure(Struct, frozen=True, gc=False):
    window: Window
    at: int
    doubt: Doubt | None = None


def latest_figure(stored: Figure | None, heard: Sequence[Figure], now: int, cleared_at: int) -> Figure | None:
    """Returns the figure that stands, given the one that stood and some new, second-hand ones.

    A reading from before the user's last `reset`, at `cleared_at`, lifts no doubt: its other windows are hidden.
    """
    dated = [replace(each, at=min(each.at, now)) for each in heard if each.at <= now + CLOCK_TOLERANCE]
    undated = [each.window for each in heard if each.at > now + CLOCK_TOLERANCE]
    figure = _latest_of_dated(stored, dated, max(now - _FRESH, cleared_at + 1)) if dated else stored
    for window in undated:
        if figure is None or not _precedes(window, figure.window):
            figure = _with_undated(figure, window, now)
    return figure


def fits_among(reading: Reading, own: Sequence[Reading]) -> bool:
    """Tells whether another machine's reading keeps the vendor's order with those made here just before and after it.

    If not, that machine's clock is off, and the reading would look like a fall. `own` is in the order of time.
    """
    index = bisect_left(own, reading.at, key=lambda each: each.at)
    return not any(
        each.used_percent > reading.used_percent if each.at < reading.at else each.used_percent < reading.used_percent
        for each in own[max(0, index - 1) : index + 1]
        if abs(each.at - reading.at) <= _MAX_CLOCK_SKEW and same_reset(each.resets_at, reading.resets_at)
    )


def _latest_of_dated(stored: Figure | None, dated: Sequence[Figure], fresh_since: int) -> Figure:
    figure = max(reversed(dated), key=lambda each: each.at)
    is_fresh = figure.at >= fresh_since
    if stored is not None:
        is_older = figure.at < stored.at
        if is_older and (stored.doubt is not Doubt.UNDATED or _precedes(figure.window, stored.window)):
            figure = stored
        elif (
            stored.doubt and not is_fresh and (is_older or same_reset(figure.window.resets_at, stored.window.resets_at))
        ):
            figure = Figure(figure.window, max(figure.at, stored.at), stored.doubt)
        else:
            figure = Figure(figure.window, max(figure.at, stored.at))
    rivals = [each.window for each in (*dated, stored) if each and _is_above(each.window, figure)]
    highest = max(rivals, key=lambda window: window.used_percent, default=None)
    if highest is None:
        return figure
    if highest.used_percent - figure.window.used_percent > JITTER:
        return replace(figure, doubt=Doubt.FALLEN)
    return replace(figure, window=replace(figure.window, used_percent=highest.used_percent))


def _with_undated(figure: Figure | None, window: Window, now: int) -> Figure:
    if figure is None or not same_reset(figure.window.resets_at, window.resets_at):
        return Figure(window, now, Doubt.UNDATED)
    if window.used_percent == figure.window.used_percent:
        return figure
    # A rise is at least as new as the figure that it tops.
    return replace(figure, window=window) if now - figure.at <= _FRESH else Figure(window, now, Doubt.UNDATED)


def _precedes(one: Window, other: Window) -> bool:
    """Returns whether `one` comes first in the vendor's own order."""
    if same_reset(one.resets_at, other.resets_at):
        return one.used_percent < other.used_percent
    return (one.resets_at or 0) < (other.resets_at or 0)


def _is_above(window: Window, figure: Figure) -> bool:
    """Returns whether `window` is fuller than the figure, and not of an earlier window."""
    other = figure.window
    is_earlier = (window.resets_at or 0) < (other.resets_at or figure.at)
    return window.used_percent > other.used_percent and (
        same_reset(window.resets_at, other.resets_at) or not is_earlier
    )
