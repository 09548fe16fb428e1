"""The hook's entry point. It always exits 0, since exit 2 would block the tool call."""

import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from aiusagebar.system.quick_start import load_msgspec

_DEFAULT_TIMEOUT_SECONDS = 60  # the least that any of the tools gives a hook


def main(arguments: Sequence[str]) -> NoReturn:
    """Takes `TOOL [--timeout SECONDS]`, and ignores whatever else a later version may have added."""
    try:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # Esc during a hold
        load_msgspec()
        from aiusagebar.hook.run import run
        from aiusagebar.system.host import this_host

        given = dict(zip(arguments[1::2], arguments[2::2], strict=False))
        run(this_host(), arguments[0], float(given.get("--timeout", _DEFAULT_TIMEOUT_SECONDS)))
    finally:
        os._exit(0)
