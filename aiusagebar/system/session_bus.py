"""Asks a Linux desktop's session bus which services it has."""

from collections.abc import Mapping

_GIVE_UP_SECONDS = 2


def names_on_bus(environ: Mapping[str, str]) -> set[str]:
    """Returns the services that run or would be started on demand; none if there is no bus."""
    from jeepney import DBusErrorResponse
    from jeepney.bus_messages import message_bus
    from jeepney.io.blocking import Proxy, open_dbus_connection

    address = environ.get("DBUS_SESSION_BUS_ADDRESS") or f"unix:path={environ.get('XDG_RUNTIME_DIR', '')}/bus"
    try:
        with open_dbus_connection(address) as connection:
            bus = Proxy(message_bus, connection, timeout=_GIVE_UP_SECONDS)
            return {*bus.ListNames()[0], *bus.ListActivatableNames()[0]}
    except (OSError, ValueError, RuntimeError, DBusErrorResponse):
        return set()
