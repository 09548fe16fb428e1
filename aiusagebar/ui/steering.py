"""What any view may do with a thread: go to its terminal, hold, stop or release it."""

from functools import partial

from aiusagebar.model.connections import ConnectionState
from aiusagebar.model.control import Action
from aiusagebar.monitor import steering
from aiusagebar.monitor.control import Target
from aiusagebar.monitor.go_to import focus
from aiusagebar.monitor.names import names_for_app
from aiusagebar.monitor.steering import OrderRoute
from aiusagebar.text.connections import state_sentence
from aiusagebar.text.language import _
from aiusagebar.ui.connect import REPAIRABLE
from aiusagebar.ui.hub import Hub


def go_to(hub: Hub, session: str) -> None:
    hub.ask(hub, lambda monitor: focus(monitor, session, names_for_app(monitor)), hub.focused.emit, hub.said.emit)


def order(hub: Hub, target: Target, action: Action) -> None:
    def follow_up(route: OrderRoute) -> None:
        if route.is_forwarded:
            hub.syncer.forward_order(action, target.thread, hub.said.emit)
        else:
            offer_to_connect(hub, route)

    hub.ask(hub, partial(steering.order_if_connected, target=target, action=action), follow_up, hub.said.emit)
    hub.tick()


def release(hub: Hub, target: Target) -> None:
    def follow_up(was_here: bool) -> None:
        if not was_here:
            hub.syncer.forward_order("release", target.thread, hub.said.emit)

    hub.ask(hub, partial(steering.release_if_here, target=target), follow_up, hub.said.emit)
    hub.tick()


def offer_to_connect(hub: Hub, route: OrderRoute) -> None:
    """Unless the thread's tool is connected, offers to connect it or says what stands in the way."""
    if route.is_connected:
        return
    if (connection := route.connection) is None:
        hub.said.emit(_("This session runs elsewhere, so it cannot be held or stopped from here."))
    elif connection.state in (ConnectionState.NOT_CONNECTED, *REPAIRABLE):
        hub.connection_wanted.emit(connection.target)
    else:
        hub.said.emit(state_sentence(connection, hub.host, hub.settings.hide_names))
