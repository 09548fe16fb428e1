"""Sets, lists and removes budgets."""

import os

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.control import BUDGET_FILTERS, Budget, BudgetScope, Unit
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.filters import exact_value
from aiusagebar.monitor.limits import statuses
from aiusagebar.monitor.names import Names
from aiusagebar.settings import budgets
from aiusagebar.store.accounts import get_state
from aiusagebar.store.ledger import Ledger

_LONGEST_NAME = 64


class ShownBudget(Struct, frozen=True):
    name: str
    budget: Budget  # with names redacted if the user hides them
    lacks_reading: bool  # it cannot be judged at present, so nothing is held or stopped by it


def set_budget(monitor: Monitor, names: Names, name: str, typed: Budget) -> None:
    """Adds or replaces a budget, whose filters are as the user typed them."""
    if not (name.strip() and name.isprintable() and len(name) <= _LONGEST_NAME):
        raise ProblemError(Code.BAD_BUDGET_NAME, str(_LONGEST_NAME))
    exact = {each: _exact(monitor, names, each, getattr(typed, each)) for each in BUDGET_FILTERS if each != "search"}
    excepted = tuple(dict.fromkeys(_exact(monitor, names, "repo", each) or "" for each in typed.except_repo))
    save_budget(monitor, name, replace(typed, except_repo=excepted, **exact))


def save_budget(monitor: Monitor, name: str, budget: Budget, old_name: str | None = None) -> None:
    """Saves a budget whose filters are already exact keys. It binds released threads again."""
    path, ledger = monitor.host.budgets_path, Ledger(monitor.host)
    with monitor.store.lock("settings"):
        budgets.save(path, name, budget)
        ledger.end_excuses(name)
        if old_name is not None and old_name != name:
            budgets.save(path, old_name, None)
            ledger.end_excuses(old_name)
    monitor.save_tokens_per_point()


def _exact(monitor: Monitor, names: Names, kind: str, typed: str | None) -> str | None:
    """Resolves a typed filter value. An existing folder is accepted for a repo or a project that has no history yet."""
    try:
        return exact_value(monitor, names, kind, typed)
    except ProblemError as error:
        folder = os.path.abspath(os.path.expanduser(typed or ""))
        if error.problem.code is not Code.NO_MATCH or kind not in ("repo", "project") or not os.path.isdir(folder):
            raise
    from aiusagebar.collect.repos import repo_of

    return folder if kind == "project" else repo_of(monitor.store.db, monitor.host, True, folder)


def remove_budget(monitor: Monitor, name: str) -> None:
    with monitor.store.lock("settings"):
        if name not in (known := budgets.load(monitor.host.budgets_path)):
            raise ProblemError(Code.NO_SUCH_BUDGET, name, nearest=tuple(known))
        budgets.save(monitor.host.budgets_path, name, None)
        Ledger(monitor.host).end_excuses(name)


def list_budgets(monitor: Monitor, names: Names) -> list[ShownBudget]:
    in_force = budgets.load(monitor.host.budgets_path)
    found = statuses(monitor, monitor.accounts(), forecasts=False) if in_force else []
    read = [status.account for status in found if any(gauge.is_official for gauge in status.blocking)]
    rated = [account for account in read if get_state(monitor.store.db, account.id, "tokens_per_point")]

    def lacks_reading(budget: Budget) -> bool:
        if budget.unit is Unit.USD and budget.each is not BudgetScope.WINDOW:
            return False
        able = rated if budget.unit is Unit.POINTS else read
        return not any((budget.payer or budget.tool) in (None, account.vendor.id) for account in able)

    return [
        ShownBudget(f"#{number}" if names.hide else name, _shown(budget, names), lacks_reading(budget))
        for number, (name, budget) in enumerate(in_force.items(), 1)
    ]


def _shown(budget: Budget, names: Names) -> Budget:
    filters = {each: names.key(each, getattr(budget, each)) for each in BUDGET_FILTERS}
    filters["search"] = "…" if names.hide and budget.search else budget.search
    return replace(budget, except_repo=tuple(names.key("repo", each) for each in budget.except_repo), **filters)
