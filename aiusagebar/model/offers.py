"""Services that could be polled with a key that another program keeps."""

from msgspec import Struct

from aiusagebar.model.accounts import Vendor


class Offer(Struct, frozen=True):
    """A service for which a key was found. It has nothing of the key, and no path."""

    vendor: Vendor
    holders: tuple[str, ...]  # the programs that keep a key, and the names of variables
    servers: tuple[str, ...]  # the only ones to which the keys would go
    answer: bool | None = None  # whether the user has accepted it; None until they have said
