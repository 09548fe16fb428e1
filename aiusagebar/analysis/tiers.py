"""Chooses each window's figure (live, last observed or estimated), and the window that represents an account."""

from collections.abc import Callable, Sequence

from aiusagebar.analysis.blocks import blocks
from aiusagebar.model.accounts import Account
from aiusagebar.model.figures import CLOCK_TOLERANCE, Figure
from aiusagebar.model.limits import (
    FIVE_HOURS,
    ONE_WEEK,
    SPEND,
    Blocked,
    BlockReason,
    Gauge,
    Refusal,
    Status,
    Tier,
    Window,
)
from aiusagebar.model.time import LATEST, MINUTE, WEEK
from aiusagebar.model.usage import Slot

ESTIMATED = (Window(FIVE_HOURS, 0, None), Window(ONE_WEEK, 0, None))


def live_span(interval: int) -> int:
    """Returns for how long a vendor's reading counts as live."""
    return max(2 * interval, 10 * MINUTE)


def is_live(window: Window, at: int, now: int, interval: int) -> bool:
    """Tells whether a reading that was taken at `at` is still live."""
    return -CLOCK_TOLERANCE <= now - at <= live_span(interval) and (window.resets_at is None or now < window.resets_at)


def can_estimate(account: Account, window: Window) -> bool:
    return account.vendor.has_estimate and window.account_wide and window.minutes in (FIVE_HOURS, ONE_WEEK)


def observed(figure: Figure, last_call_at: int, now: int, interval: int, estimate: Callable[[], Gauge] | None) -> Gauge:
    """Returns the gauge for a vendor's reading: live, last observed, or an estimate if the reading is obsolete."""
    window, at = figure.window, figure.at
    if window.resets_at is not None and now >= window.resets_at:
        used_since = last_call_at >= window.resets_at
        return estimate() if estimate and used_since else Gauge(window, Tier.OBSERVED, 0, None, at, used_since)
    if is_live(window, at, now, interval) and not figure.doubt:
        return Gauge(window, Tier.LIVE, window.used_percent, window.resets_at, at)
    used_since = last_call_at > at
    if estimate and used_since and window.resets_at is None:
        return estimate()
    return Gauge(
        window, Tier.OBSERVED, window.used_percent, window.resets_at, at, used_since and window.used_percent < 100
    )


def estimated(account: Account, window: Window, slots: Sequence[Slot], now: int) -> Gauge:
    """Estimates a window's usage from the logs. Use before `window.resets_at`, the last known reset, is left out."""
    resets_at = None
    if window.minutes == FIVE_HOURS:
        baseline, found = account.baseline_5h, blocks(slots, [window.resets_at] if window.resets_at else [])
        current = next((block for block in found if block.start <= now < block.end), None)
        weighted, resets_at = (current.weighted, current.end) if current else (0.0, None)
    else:
        baseline, since = account.baseline_week, max(now - WEEK, window.resets_at or 0)
        weighted = sum(slot.weighted for slot in slots if slot.last_at >= since and slot.first_at <= now)
    used = round(min(100.0, 100 * weighted / baseline), 2) if baseline else None
    return Gauge(window, Tier.ESTIMATE, used, resets_at, weighted=weighted)


def headline(gauges: Sequence[Gauge], pin: str = "") -> Gauge | None:
    """Returns the window that represents an account: a full one, else the pinned one, else the shortest."""
    wide = [gauge for gauge in gauges if gauge.window.account_wide]
    if spent := [gauge for gauge in wide if gauge.is_spent]:
        return max(spent, key=lambda gauge: gauge.resets_at or 0)
    pinned = [gauge for gauge in gauges if gauge.label.lower() == pin.lower()]
    spend = [gauge for gauge in gauges if gauge.window.minutes is None]
    shortest_first = sorted(wide, key=lambda gauge: (gauge.window.minutes or LATEST, -(gauge.used_percent or 0)))
    chosen = next(iter(pinned or shortest_first or spend), None)
    return chosen if chosen and chosen.used_percent is not None else None


def refusal_is_active(refusal: Refusal, cap_resets_at: int | None, last_call_at: int, now: int, interval: int) -> bool:
    """Tells whether a vendor's refusal still applies, given that no later reply has cleared it.

    One that the polls have stopped repeating ends at a later call that got through, or when its cap resets.
    """
    stale_at = refusal.at + live_span(interval)
    cap_has_reset = refusal.reason is BlockReason.SPEND_CAP and (cap_resets_at or LATEST) <= now
    return now <= stale_at or not (cap_has_reset or stale_at < last_call_at <= now)


def blocked(status: Status, refusal: BlockReason | None) -> Blocked | None:
    """Returns what stops all of the account's work: the vendor's refusal, or else a spent window."""
    spent = [gauge for gauge in status.blocking if gauge.is_spent and not gauge.window.has_overage]
    if refusal is BlockReason.SPEND_CAP:
        spent += [gauge for gauge in status.gauges if gauge.window.minutes is None and gauge.is_spent]
    last = max(spent, key=lambda gauge: gauge.resets_at or LATEST, default=None)
    if refusal:  # a window's reset does not bring back credits
        has_end = refusal is BlockReason.SPEND_CAP and any(gauge.window.minutes is None for gauge in spent)
        return Blocked(refusal, last.resets_at if last and has_end else None, last)
    if last is None:
        return None
    return Blocked(BlockReason.SPEND_CAP if last.window.kind == SPEND else BlockReason.LIMIT, last.resets_at, last)
