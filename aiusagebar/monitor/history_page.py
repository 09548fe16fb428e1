"""Gathers what the History tab shows."""

from msgspec import Struct

from aiusagebar.analysis.history import History, Options
from aiusagebar.model.problems import Problem
from aiusagebar.monitor import agents
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.filters import search_problem
from aiusagebar.monitor.selection import Selection, scope_of


class HistoryPage(Struct, frozen=True):
    tables: History
    no_match: Problem | None  # if the search text is in no session of any date


def history_page(monitor: Monitor, selection: Selection, options: Options) -> HistoryPage:
    scope = scope_of(monitor, selection)
    tables = agents.history(monitor, scope, options)
    return HistoryPage(tables, None if tables.sessions else search_problem(monitor, scope))
