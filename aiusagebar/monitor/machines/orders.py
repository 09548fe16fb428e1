"""Passes a hold, a release or a stop to the machine on which its thread runs."""

import tempfile

import msgspec
from msgspec import Struct

from aiusagebar.collect import transport
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.machines.sync import sync
from aiusagebar.monitor.remotes import Remote

_PATIENCE_SECONDS, _LONGEST_ANSWER = 30, 1 << 20


class _Answer(Struct):
    action: str | None


class ForwardedOrder(Struct, frozen=True):
    effect: str | None  # as that machine says; None if there was nothing to release
    warnings: list[str]


def forward_order(monitor: Monitor, remote: Remote, verb: str, thread: str) -> ForwardedOrder:
    """Sends an order to another machine, and then syncs so that it shows at once.

    It waits for that machine, so the app runs it in a child process.
    """
    if remote.entry is None or not remote.takes_orders:
        raise ProblemError(Code.MACHINE_TAKES_NO_ORDERS, remote.name)
    # With --here, two machines that each take the thread for the other's cannot pass it back and forth.
    host, arguments = monitor.host, [verb, "--json", "--here", transport.checked_id(thread)]
    with tempfile.TemporaryFile() as output:
        warnings = transport.run(
            host, remote.entry, arguments, output, patience_seconds=_PATIENCE_SECONDS, most_bytes=_LONGEST_ANSWER
        )
        output.seek(0)
        last_line = output.read().strip().rpartition(b"\n")[2]  # a login script may have printed others
    try:
        answer = msgspec.json.decode(last_line, type=_Answer)
    except (ValueError, RecursionError):
        raise ProblemError(Code.MACHINE_NOT_UNDERSTOOD) from None
    sync(monitor, remote.entry_name)
    return ForwardedOrder(answer.action, warnings)
