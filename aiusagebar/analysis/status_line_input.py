"""Finds the new figures in a status line's input. The input has no timestamp, and idle terminals resend old ones."""

from collections.abc import Sequence

from aiusagebar.model.limits import Window, same_reset
from aiusagebar.model.time import HOUR, MINUTE

# Points by which a terminal can trail a poll. Two sign-ins may share their reset times, so those alone do not tell.
_MOST_POINTS_BEHIND = 10


def fresh_windows(
    given: Sequence[Window], known: Sequence[Window], former: Sequence[Window], now: int
) -> tuple[Window, ...]:
    """Returns those of the `given` windows that are up to date, judging by the `known` ones.

    `former` are the previous sign-in's windows, which a terminal keeps sending until its next reply.
    """
    present, earlier = ({window.label: window for window in each} for each in (known, former))
    if all(_repeats(window, earlier.get(window.label)) for window in given):
        return ()
    newer = [window for window in given if _is_newer(window, present.get(window.label), now)]
    if not newer:
        return ()
    # If one figure has moved, the unchanged ones beside it are current too.
    return tuple(window for window in given if window in newer or _confirms(window, present[window.label]))


def _repeats(window: Window, before: Window | None) -> bool:
    if before is None or not same_reset(window.resets_at, before.resets_at):
        return False
    return 0 <= before.used_percent - window.used_percent <= _MOST_POINTS_BEHIND


def _confirms(window: Window, before: Window) -> bool:
    return same_reset(window.resets_at, before.resets_at) and window.used_percent == before.used_percent


def _is_newer(window: Window, before: Window | None, now: int) -> bool:
    if before is None:
        return True
    if same_reset(window.resets_at, before.resets_at):
        return window.used_percent > before.used_percent
    if window.resets_at is None:  # an unused window is new only once the previous one is over
        return (before.resets_at or 0) <= now
    # A reset further off than the window is long was a mistake, and must not shut out all that follows.
    if before.resets_at is None or before.resets_at > now + (before.minutes or 0) * MINUTE + HOUR:
        return window.resets_at > now
    return window.resets_at > before.resets_at
