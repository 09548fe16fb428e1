"""Gathers what the Limits tab shows of one window."""

from msgspec import Struct

from aiusagebar.analysis.meter import Run
from aiusagebar.model.accounts import Account
from aiusagebar.model.limits import Window
from aiusagebar.model.time import MINUTE, WEEK
from aiusagebar.monitor import insight
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.names import names_for_app

_PAST_WINDOWS = 40


class LimitPage(Struct, frozen=True):
    runs: list[Run]
    view: insight.WindowView | None
    tokens_per_point: list[tuple[Run, float]]


def limit_page(monitor: Monitor, account: Account, window: Window, resets_at: int | None) -> LimitPage:
    """Returns the page of the window that resets then, or of the latest."""
    since = monitor.host.now() - max(5 * WEEK, _PAST_WINDOWS * (window.minutes or 0) * MINUTE)
    runs = insight.listed_runs(monitor, account, window, since)[-_PAST_WINDOWS:]
    if not runs:
        return LimitPage([], None, [])
    view = insight.window_view(monitor, account, window, resets_at or runs[-1].resets_at, names_for_app(monitor))
    return LimitPage(runs, view, insight.tokens_per_point(monitor, account, window, runs))
