"""Checks all that the product depends on, and says what to do about each fault. It changes nothing.

It reads sign-ins, so it never runs in the app's process: the app's page starts `usagectl doctor`.
"""

from collections.abc import Callable, Iterable, Iterator

from aiusagebar.model.checks import Area, Check, Health
from aiusagebar.model.problems import ProblemError
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.doctor import accounts, connections, desktop, hook, machines, network, storage
from aiusagebar.monitor.doctor.context import CheckContext
from aiusagebar.text.language import _


def examine(monitor: Monitor, hide: bool, online: bool) -> list[Check]:
    """Runs every check. Only if `online` does it send anything: it asks vendors' servers for the time."""
    context = CheckContext(monitor, hide, online)
    # The store comes first, as it gives the others a copy to read, even if that has to be an empty one.
    steps: list[tuple[Area, Callable[[CheckContext], Iterable[Check]]]] = [
        (Area.STORE, storage.check_store),
        (Area.SETTINGS, storage.check_settings),
        (Area.FOLDER, accounts.check_folders),
        (Area.SIGN_IN, accounts.check_sign_ins),
        (Area.CONNECTION, connections.check_connections),
        (Area.MACHINE, machines.check_machines),
        (Area.NETWORK, network.check_network),
        (Area.CLOCK, network.check_clock),
        (Area.BUDGETS, hook.check_hook),
        (Area.TRAY, desktop.check_tray),
        (Area.LOGIN, desktop.check_login),
    ]
    checks = [check for area, step in steps for check in _run_step(context, area, step)]
    return sorted(checks, key=lambda check: list(Area).index(check.area))


def _run_step(context: CheckContext, area: Area, step: Callable[[CheckContext], Iterable[Check]]) -> Iterator[Check]:
    """Yields a step's checks, and turns an error in it into a failed check."""
    try:
        yield from step(context)
    except ProblemError as error:
        yield context.problem(area, error.problem)
    except Exception as error:  # one check must not take the others with it; only the type is safe to show
        words = _("This could not be checked ({error}). Please report it, with usagectl doctor --redact.")
        yield Check(area, Health.PROBLEM, words.format(error=type(error).__name__), code="check_failed")
