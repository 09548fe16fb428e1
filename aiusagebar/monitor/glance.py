"""Gathers what the popover shows beside the limits."""

from collections.abc import Sequence

from msgspec import Struct

from aiusagebar.analysis.split import Split
from aiusagebar.model.limits import Status
from aiusagebar.monitor import agents, insight, usage
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.selection import Selection, scope_of

_GLANCE_DAYS = 14


class Glance(Struct, frozen=True):
    """What the popover adds to the overview."""

    days: list[usage.Day]
    models: list[usage.Row]
    splits: dict[int, Split]  # of each account's headline window
    working: int
    gaps: usage.Gaps


def glance(monitor: Monitor, statuses: Sequence[Status]) -> Glance:
    scope = scope_of(monitor, Selection(_GLANCE_DAYS))
    days, names = usage.daily(monitor, scope), scope.names
    splits = {}
    for status in statuses:
        gauge = status.headline
        if not (gauge and gauge.is_official and gauge.resets_at and gauge.used_percent):
            continue
        view = insight.window_view(monitor, status.account, gauge.window, gauge.resets_at, names)
        if view and (view.split.repos or status.account.has_folder):  # else its tool may be one whose logs are not read
            splits[status.account.id] = view.split
    now = agents.now_view(monitor, scope)
    return Glance(days, usage.by_model(days), splits, now.working, usage.gaps(monitor, scope))
