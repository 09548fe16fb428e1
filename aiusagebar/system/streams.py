"""Asks about this process's own standard streams."""

import sys


def output_is_closed() -> bool:
    """Tells whether the reader of standard output has gone. On Windows that cannot be told."""
    if sys.platform == "win32":
        return False
    import select

    output = select.poll()
    output.register(sys.stdout, select.POLLOUT)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in output.poll(0))
