"""Holds, stops and releases threads. The hook carries this out, at a thread's next tool call."""

from contextlib import suppress

from msgspec import Struct

from aiusagebar.model.connections import Connection, ConnectionState
from aiusagebar.model.control import Action, Intervention, InterventionKind, Order
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.threads import StoredThread
from aiusagebar.monitor.alert_command import Message, start_alert_command
from aiusagebar.monitor.core import Monitor
from aiusagebar.settings.schema import Settings
from aiusagebar.store import sessions, spending, threads
from aiusagebar.store.ledger import Ledger
from aiusagebar.system.host import Host
from aiusagebar.text.control import notice_line
from aiusagebar.tools.registry import TOOLS


class Target(Struct, frozen=True):
    """A session, or one child."""

    tool: str
    thread: str
    session: str
    above: tuple[str, ...] = ()  # the ids of its ancestors


class Controls(Struct, frozen=True):
    """The current orders and interventions, by thread id."""

    orders: dict[str, Order] = {}
    interventions: dict[str, Intervention] = {}  # threads that are held now, or that were stopped


def find_target(monitor: Monitor, typed: str) -> Target:
    """Finds a thread by its id, or the start of it."""
    db = monitor.store.db
    matches = threads.with_prefix(db, typed) if typed else []
    # A child that has no id of its own is named after its parent, which sorts first.
    matches = [(number, id_) for number, id_ in matches if not id_.startswith(f"{matches[0][1]}/")]
    numbers = [number for number, id_ in matches if id_ == typed] or [number for number, _ in matches]
    if len(numbers) != 1:
        raise ProblemError(Code.SEVERAL_SESSIONS if numbers else Code.NO_SUCH_SESSION, typed)
    root = threads.roots_of(db, numbers)[numbers[0]]
    headings = sessions.headings(db, [numbers[0], root])
    above = tuple(spending.ids_above(db, numbers[0]))
    return Target(threads.tool_of(db, root), headings[numbers[0]].id, headings[root].id, above)


def stored_root(monitor: Monitor, target: Target) -> StoredThread | None:
    """Returns the root thread of the target's session, or None if no scan has read it."""
    db = monitor.store.db
    root = spending.thread_number(db, target.tool, target.session) or 0
    return next((each for each in threads.families(db, [root]).get(root, ()) if each.number == root), None)


def order(host: Host, target: Target, action: Action) -> None:
    if not TOOLS[target.tool].has_hooks:
        raise ProblemError(Code.NO_HOOKS, TOOLS[target.tool].vendor.product)
    Ledger(host).give(Order(action, target.thread, target.session, host.now()))


def accounts_without_hook(monitor: Monitor, tool_id: str | None = None) -> list[Connection]:
    """Returns the accounts in use whose tool will not run our hook, so that nothing can be held or stopped there."""
    from aiusagebar.monitor.connect import connections

    with_hooks = (each for each in connections(monitor, tool_id) if TOOLS[each.target.tool.id].has_hooks)
    return [each for each in with_hooks if each.state is not ConnectionState.CONNECTED]


def release(host: Host, target: Target) -> bool:
    """Withdraws the orders on a thread, and excuses it from the budgets that have held or stopped it.

    Releasing a session releases its children too. Returns whether there was anything to do.
    """
    ledger = Ledger(host)
    orders = [each for each in ledger.orders() if target.thread in (each.thread, each.session)]
    interventions = [each for each in ledger.interventions() if target.thread in (each.thread, each.session)]
    if from_above := ledger.order_for({target.session, *target.above} - {target.thread}):
        raise ProblemError(Code.SESSION_IS_HELD, from_above.thread)
    if breaches := [cause for each in interventions for cause in each.causes]:
        ledger.excuse(target.thread, breaches)
    for each in orders:
        ledger.withdraw(each)
    for intervention in interventions:
        ledger.forget(intervention.thread)
    return bool(orders or interventions)


def controls(host: Host) -> Controls:
    ledger = Ledger(host)
    current = [each for each in ledger.interventions() if each.step is not InterventionKind.HELD or _is_alive(each.pid)]
    return Controls({each.thread: each for each in ledger.orders()}, {each.thread: each for each in current})


def _is_alive(pid: int) -> bool:
    """Tells whether a hook's process still runs. One that was killed leaves its record of a hold behind."""
    import psutil

    return pid > 0 and psutil.pid_exists(pid)


def notify(host: Host, settings: Settings, intervention: Intervention) -> None:
    """Queues a notification for the app, and starts the alert command, which works without the app."""
    with suppress(ProblemError):
        Ledger(host).announce(intervention)
    hide = settings.hide_names
    message = Message(
        kind=intervention.step,
        at=intervention.at,
        text=notice_line(intervention, host, hide),
        service=intervention.tool,
        repo=None if hide else intervention.repo,
        session=intervention.session,
        thread=intervention.thread,
    )
    start_alert_command(host, settings, message)


def take_news(host: Host) -> list[Intervention]:
    """Returns what hooks have done that the app has not yet announced."""
    return Ledger(host).take_news()
