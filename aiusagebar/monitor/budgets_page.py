"""Gathers what the Budgets page shows."""

from msgspec import Struct

from aiusagebar.model.connections import ConnectionState
from aiusagebar.monitor.budgets import ShownBudget, list_budgets
from aiusagebar.monitor.connect import connections
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.names import names_for_app
from aiusagebar.monitor.selection import FilterValues, filter_values
from aiusagebar.tools.registry import TOOLS


class Budgets(Struct, frozen=True):
    budgets: list[ShownBudget]
    values: FilterValues
    are_enforced: bool  # a tool that has hooks is connected


def budgets_page(monitor: Monitor) -> Budgets:
    connected = [each.target.tool.id for each in connections(monitor) if each.state is ConnectionState.CONNECTED]
    are_enforced = any(TOOLS[tool].has_hooks for tool in connected)
    return Budgets(list_budgets(monitor, names_for_app(monitor)), filter_values(monitor), are_enforced)
