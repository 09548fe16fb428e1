"""Decides what the app offers to do with a thread, and gives an order only where a hook will carry it out."""

from msgspec import Struct

from aiusagebar.model.connections import Connection, ConnectionState
from aiusagebar.model.control import Action
from aiusagebar.monitor import control
from aiusagebar.monitor.connect import connections
from aiusagebar.monitor.control import Target
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.live import remote_of
from aiusagebar.monitor.remotes import Remote
from aiusagebar.store import spending, threads
from aiusagebar.tools.registry import TOOLS


class Reach(Struct, frozen=True):
    """How far an order on a thread would get."""

    has_hooks: bool
    can_stop: bool
    connection: Connection | None  # None if the thread's tool does not run from a folder that is set up here
    remote: Remote | None = None  # the machine on which it runs, unless that is this one

    @property
    def is_passed_on(self) -> bool:
        """Whether an order goes to another machine, which says itself if its tool is not connected."""
        return self.has_hooks and self.remote is not None and self.remote.takes_orders

    @property
    def is_connected(self) -> bool:
        return self.has_hooks and self.connection is not None and self.connection.state is ConnectionState.CONNECTED


def reach_of(monitor: Monitor, target: Target) -> Reach:
    db, tool = monitor.store.db, TOOLS[target.tool]
    if remote := remote_of(monitor, target):
        return Reach(tool.has_hooks, tool.can_stop, None, remote)
    root = spending.thread_number(db, target.tool, target.session) or 0
    sources = {each.source for each in threads.families(db, [root]).get(root, ()) if each.number == root}
    names = {each.name for each in monitor.sources() if each.id in sources}
    own = (each for each in connections(monitor, target.tool) if each.target.account in names)
    return Reach(tool.has_hooks, tool.can_stop, next(own, None))


def order_if_connected(monitor: Monitor, target: Target, action: Action) -> Reach:
    if (reach := reach_of(monitor, target)).is_connected:
        control.order(monitor.host, target, action)
    return reach


def release_if_here(monitor: Monitor, target: Target) -> bool:
    """Returns False for a thread on another machine, which has to be asked."""
    if is_here := remote_of(monitor, target) is None:
        control.release(monitor.host, target)
    return is_here
