"""Which figure stands for each window, and which window stands for a service."""

from collections.abc import Callable, Sequence

from aiusagebar.analysis.blocks import blocks
from aiusagebar.model.accounts import Account
from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK, Gauge, Tier, Window
from aiusagebar.model.time import MINUTE, WEEK
from aiusagebar.model.usage import Slot

ESTIMATED = (Window(FIVE_HOURS, 0, None), Window(ONE_WEEK, 0, None))


def is_live(window: Window, at: int, now: int, interval: int) -> bool:
    """Returns whether a figure from `at` still stands for the present."""
    return now - at <= max(2 * interval, 10 * MINUTE) and (window.resets_at is None or now < window.resets_at)


def can_estimate(account: Account, window: Window) -> bool:
    return account.vendor.has_estimate and window.account_wide and window.minutes in (FIVE_HOURS, ONE_WEEK)


def observed(
    window: Window, at: int, last_call_at: int, now: int, interval: int, estimate: Callable[[], Gauge] | None
) -> Gauge:
    """A vendor's figure from `at`, or the estimate to which it has given way."""
    if window.resets_at is not None and now >= window.resets_at:
        used_since = last_call_at >= window.resets_at
        return estimate() if estimate and used_since else Gauge(window, Tier.OBSERVED, 0, None, at, used_since)
    if is_live(window, at, now, interval):
        return Gauge(window, Tier.LIVE, window.used_percent, window.resets_at, at)
    used_since = last_call_at > at
    if estimate and used_since and window.resets_at is None:
        return estimate()
    return Gauge(
        window, Tier.OBSERVED, window.used_percent, window.resets_at, at, used_since and window.used_percent < 100
    )


def estimated(account: Account, window: Window, slots: Sequence[Slot], now: int) -> Gauge:
    """`window.resets_at` is the vendor's last known reset, if any: use before it does not count."""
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
    wide = [gauge for gauge in gauges if gauge.window.account_wide]
    if spent := [gauge for gauge in wide if gauge.is_spent]:
        return max(spent, key=lambda gauge: gauge.resets_at or 0)
    pinned = [gauge for gauge in gauges if gauge.label.lower() == pin.lower()]
    spend = [gauge for gauge in gauges if gauge.window.minutes is None]
    chosen = next(iter(pinned or sorted(wide, key=lambda gauge: gauge.window.minutes or 0) or spend), None)
    return chosen if chosen and chosen.used_percent is not None else None
