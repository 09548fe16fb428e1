"""Reads the record that Claude Code logs when a request is refused at a usage limit."""

from msgspec import Raw

from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK, LimitReport, Window
from aiusagebar.services.replies import reset_time, spend_window, try_decode
from aiusagebar.tools.claude.records import Quota

# Each type's length, and the scope under which the usage endpoint lists it.
_WINDOWS = {
    "five_hour": (FIVE_HOURS, ""),
    "seven_day": (ONE_WEEK, ""),
    "seven_day_opus": (ONE_WEEK, "Opus"),
    "seven_day_sonnet": (ONE_WEEK, "Sonnet"),
    "seven_day_overage_included": (ONE_WEEK, "Fable"),
}


def limit_hit(logged: Raw, at: int) -> LimitReport | None:
    """Returns the refused window at 100%, or None if the record does not say which it is and when it resets."""
    quota = try_decode(logged, Quota)
    if quota is None or quota.status not in (None, "rejected") or not (resets_at := reset_time(quota.resets_at, at)):
        return None
    if quota.rate_limit_type == "overage":
        window = spend_window(100.0, resets_at)
    elif quota.rate_limit_type in _WINDOWS:
        minutes, scope = _WINDOWS[quota.rate_limit_type]
        window = Window(minutes, 100.0, resets_at, scope, not scope, 1 if scope else 0)
    else:
        return None
    return LimitReport(at, at, (window,), covers=None)
