"""Remembers which files were connected, and what they had before. It holds none of their values.

Disconnecting works without a receipt, but then leaves `{}` in a file that we made, and removes the user's empty lists.
"""

import os
from contextlib import suppress

import msgspec
from msgspec import Struct

from aiusagebar.system.files import read_small, replace_text
from aiusagebar.system.host import Host


class Receipt(Struct, frozen=True):
    tool: str
    account: str
    made_file: bool = False
    users_keys: tuple[str, ...] = ()
    is_mcp: bool = False


def _path(host: Host) -> str:
    return os.path.join(host.data_dir, "connections.json")


def read_receipts(host: Host) -> dict[str, Receipt]:
    """Returns the receipts by the path of the tool's settings file."""
    try:
        return msgspec.json.decode(read_small(_path(host)), type=dict[str, Receipt])
    except (OSError, ValueError):
        return {}


def keep_receipt(host: Host, path: str, receipt: Receipt | None) -> None:
    receipts = {name: each for name, each in (read_receipts(host) | {path: receipt}).items() if each}
    if receipts:
        replace_text(_path(host), msgspec.json.encode(receipts).decode())
    else:
        with suppress(OSError):
            os.unlink(_path(host))
