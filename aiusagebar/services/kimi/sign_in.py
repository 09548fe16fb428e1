"""The sign-ins that Kimi's CLI stored. Their refresh tokens are never decoded."""

import os
from collections.abc import Iterator

from msgspec import Struct

from aiusagebar.model.keys import CHINA, GLOBAL, Key, KeyPlace
from aiusagebar.services.replies import try_decode
from aiusagebar.services.tokens import expiry, read_key_file

# The CLI names a file by a hash of the servers that it is for. Any other is for servers of the user's own.
_REGIONS = {"kimi-code.json": CHINA, "kimi-code-env-0e4f99c69cc27850.json": GLOBAL}


class _Stored(Struct):
    access_token: str
    expires_at: float | None = None


def keys_in(folder: str) -> Iterator[Key]:
    for name, region in _REGIONS.items():
        file = os.path.join(folder, name)
        stored = try_decode(read_key_file(file), _Stored)
        if stored and stored.access_token:  # signing out leaves an empty one
            place = KeyPlace("kimi", region, "Kimi Code", file)
            yield Key(place, stored.access_token, expires_at=expiry(stored.expires_at))
