"""Gathers what the Advice tab shows."""

from msgspec import Struct

from aiusagebar.model.plans import Review
from aiusagebar.model.query import Query
from aiusagebar.model.time import Period
from aiusagebar.monitor.advice import AdviceView, advice_view
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.plans import reviews_for
from aiusagebar.monitor.selection import Selection, scope_of
from aiusagebar.store import usage

FEW_CALLS = 3000  # replaying these takes no longer than loading another tab


class AdvicePage(Struct, frozen=True):
    view: AdviceView
    reviews: list[Review]


def advice_page(monitor: Monitor, selection: Selection) -> AdvicePage:
    return AdvicePage(advice_view(monitor, scope_of(monitor, selection)), reviews_for(monitor, selection))


def advice_page_if_quick(monitor: Monitor, selection: Selection) -> AdvicePage | None:
    """Returns None if there are many calls in the period, or in the one before, which is replayed for the trend."""
    period = scope_of(monitor, selection).query.period
    both = Period(2 * period.start - period.end, period.end)
    is_slow = usage.has_more_calls(monitor.store.db, Query(period=both), FEW_CALLS)
    return None if is_slow else advice_page(monitor, selection)
