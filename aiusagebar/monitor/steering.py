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
from aiusagebar.tools.registry import TOOLS


class OrderRoute(Struct, frozen=True):
    """Whether and how an order can reach a thread."""

    has_hooks: bool
    can_stop: bool
    connection: Connection | None  # None if the thread's tool does not run from a folder that is set up here
    remote: Remote | None = None  # the machine on which it runs, unless that is this one

    @property
    def is_forwarded(self) -> bool:
        """Tells whether an order goes to another machine. That machine reports if its tool is not connected."""
        return self.has_hooks and self.remote is not None and self.remote.takes_orders

    @property
    def is_connected(self) -> bool:
        return self.has_hooks and self.connection is not None and self.connection.state is ConnectionState.CONNECTED


def route_of(monitor: Monitor, target: Target) -> OrderRoute:
    tool = TOOLS[target.tool]
    if remote := remote_of(monitor, target):
        return OrderRoute(tool.has_hooks, tool.can_stop, None, remote)
    root = control.stored_root(monitor, target)
    names = {each.name for each in monitor.sources() if root and each.id == root.source}
    own = (each for each in connections(monitor, target.tool) if each.target.account in names)
    return OrderRoute(tool.has_hooks, tool.can_stop, next(own, None))


def order_if_connected(monitor: Monitor, target: Target, action: Action) -> OrderRoute:
    if (route := route_of(monitor, target)).is_connected:
        control.order(monitor.host, target, action)
    return route


def release_if_here(monitor: Monitor, target: Target) -> bool:
    """Releases a thread of this machine. Returns False for one on another machine, which has to be asked."""
    if is_here := remote_of(monitor, target) is None:
        control.release(monitor.host, target)
    return is_here
