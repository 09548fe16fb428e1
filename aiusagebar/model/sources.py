"""Where logs come from: one tool's folder on one machine."""

from msgspec import Struct

from aiusagebar.model.accounts import Vendor

THIS_MACHINE = 1  # its id in the store


class Source(Struct, frozen=True):
    tool: Vendor
    name: str
    folder: str  # resolved: the source's identity on its machine
    folder_as_set: str | None  # what the tool's own variable would hold; None for its built-in default
    log_folders: tuple[str, ...] = ()
    machine: str = ""  # its name
    id: int = 0  # the store's
