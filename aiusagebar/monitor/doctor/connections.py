"""Checks whether each tool will run our status line and hooks."""

from collections.abc import Iterator

from aiusagebar.model.checks import Area, Check, Health
from aiusagebar.model.connections import Connection, ConnectionState
from aiusagebar.monitor import connect
from aiusagebar.monitor.doctor.context import CheckContext
from aiusagebar.text import connections as words


def check_connections(context: CheckContext) -> Iterator[Check]:
    found = connect.connections(context.monitor)
    for each in found:
        message, name = words.state_sentence(each, context.host, context.hide), words.title(each.target, context.hide)
        code = None if each.state is ConnectionState.CONNECTED else each.problem.code if each.problem else each.state
        yield Check(Area.CONNECTION, _health(context, each), message, name, code)
    if not found:
        yield Check(Area.CONNECTION, Health.NOTE, words.nothing_to_connect())


def _health(context: CheckContext, connection: Connection) -> Health:
    if connection.state is ConnectionState.CONNECTED:
        return Health.OK
    if connection.state is ConnectionState.UNKNOWN:
        return Health.PROBLEM if connect.was_connected(context.host, connection.target) else Health.NOTE
    return Health.NOTE if connection.state is ConnectionState.NOT_CONNECTED else Health.PROBLEM
