"""Keys and sign-ins that other programs keep for a service."""

from msgspec import Struct

from aiusagebar.model.hashes import sha256

GLOBAL = "global"  # the region of a service that has only one
CHINA = "china"


class KeyPlace(Struct, frozen=True):
    """Where a key is kept, and whom it is for. This may be shown and passed around: it has nothing of the key."""

    service: str
    region: str
    holder: str  # for the user: the program that keeps it, or the variable's name
    file: str = ""  # none for a variable or a secret store
    entry: str = ""  # tells it from other keys in the file
    # Filled in for a key that one of the tools keeps.
    tool: str = ""
    folder: str = ""


class Key(Struct, frozen=True):
    """A key as it was found. It lives only in memory, and only until it has been used."""

    place: KeyPlace
    secret: str = ""  # empty if the service reads it only when it polls
    # Keys with the same identity are one account. One with none is taken to be the service's default account's.
    identity: str = ""
    expires_at: int | None = None

    def __repr__(self) -> str:
        return "Key(…)"


def api_key(place: KeyPlace, secret: str) -> Key:
    """Returns a key that does not change by itself, and is therefore known by its hash."""
    secret = secret.strip()
    return Key(place, secret, account_hash(secret))


def account_hash(name: str) -> str:
    """Returns an id for an account, so that the user name or key that identifies it stays out of the store."""
    return sha256(name.encode(errors="replace")).hexdigest()[:16]
