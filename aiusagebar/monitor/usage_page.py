"""Gathers what the Usage tab shows."""

from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.time import day_of, last_days
from aiusagebar.model.usage import Usage, total_of
from aiusagebar.monitor import usage
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.selection import Selection, scope_of

_DAYS_FOR_COMPARISON = 14  # a chart of one bar would say nothing


class UsagePage(Struct, frozen=True):
    days: list[usage.Day]  # for the chart
    day: date | None  # the one among them to which all that follows is narrowed
    total: Usage
    models: list[usage.Row]
    by: usage.By
    rows: list[usage.Row]
    gaps: usage.Gaps


def usage_page(monitor: Monitor, selection: Selection, by: usage.By) -> UsagePage:
    zone = monitor.host.zone
    with monitor.store.reading():
        scope = charted = scope_of(monitor, selection)
        start = scope.query.period.start
        if selection.has_one_date:
            charted = scope.within(last_days(_DAYS_FOR_COMPARISON, start, zone))
        elif selection.day:
            charted = scope_of(monitor, replace(selection, day=None))
        days, rows = usage.daily(monitor, charted), usage.report(monitor, scope, [by])
        gaps = usage.gaps(monitor, scope)
    day = None if charted is scope else day_of(start, zone)
    models = usage.by_model(each for each in days if day in (None, each.date))
    return UsagePage(days, day, total_of(row.usage for row in rows), models, by, rows, gaps)
