"""The key or sign-in that MiniMax's CLI stored. Its refresh token is never decoded."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from msgspec import Struct

from aiusagebar.model.keys import CHINA, GLOBAL, Key, KeyPlace, api_key
from aiusagebar.services.replies import epoch_seconds, try_decode
from aiusagebar.services.tokens import expiry, read_key_file

_REGIONS = {"global": GLOBAL, "cn": CHINA}


class _OAuth(Struct):
    access_token: str
    expires_at: datetime | None = None


class _Stored(Struct):
    region: str = "global"
    base_url: str | None = None
    api_key: str | None = None
    oauth: _OAuth | None = None


def keys_in(file: str, servers: Mapping[str, str]) -> Iterator[Key]:
    """`servers` has the region of each of MiniMax's own. A key for any other server is left alone."""
    stored = try_decode(read_key_file(file), _Stored) or _Stored()
    server = (stored.base_url or "").removeprefix("https://").partition("/")[0]
    if (region := servers.get(server) if stored.base_url else _REGIONS.get(stored.region)) is None:
        return
    if stored.oauth and stored.oauth.access_token:
        place = KeyPlace("minimax", region, "mmx", file, "oauth")
        yield Key(place, stored.oauth.access_token, expires_at=expiry(epoch_seconds(stored.oauth.expires_at)))
    if stored.api_key:
        yield api_key(KeyPlace("minimax", region, "mmx", file, "api_key"), stored.api_key)
