"""Gathers what the Budgets page shows, and saves what is set there."""

from msgspec import Struct

from aiusagebar.model.connections import ConnectionState
from aiusagebar.model.control import Budget
from aiusagebar.monitor.budgets import ShownBudget, list_budgets
from aiusagebar.monitor.connect import connections
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.overview import names_in_force
from aiusagebar.monitor.selection import FilterValues, filter_values
from aiusagebar.settings import budgets
from aiusagebar.tools.registry import TOOLS


class Budgets(Struct, frozen=True):
    budgets: list[ShownBudget]
    values: FilterValues
    are_enforced: bool  # a tool that has hooks is connected


def budgets_page(monitor: Monitor) -> Budgets:
    connected = [each.target.tool.id for each in connections(monitor) if each.state is ConnectionState.CONNECTED]
    are_enforced = any(TOOLS[tool].has_hooks for tool in connected)
    return Budgets(list_budgets(monitor, names_in_force(monitor)), filter_values(monitor), are_enforced)


def save_budget(monitor: Monitor, name: str, budget: Budget, old_name: str | None) -> None:
    """Saves a budget whose filters are exact keys already. They are not looked up: a repo may have no history yet."""
    with monitor.store.lock("settings"):
        budgets.save(monitor.host.budgets_path, name, budget)
        if old_name is not None and old_name != name:
            budgets.save(monitor.host.budgets_path, old_name, None)
    monitor.save_tokens_per_point()
