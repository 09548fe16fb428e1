"""Finds keys where other programs keep them, tells whose they are, and reads the one that a poll needs."""

import os
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from aiusagebar.model.accounts import Account
from aiusagebar.model.keys import Key, KeyPlace
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.sources import Source
from aiusagebar.services.base import SignIn, SignInContext
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings.schema import Settings
from aiusagebar.store import readings
from aiusagebar.store.accounts import known_account
from aiusagebar.store.sql import Db
from aiusagebar.system.host import Host
from aiusagebar.tools.registry import TOOLS

# In place of a folder, the store knows an account that is only a key by one of these.
FIRST_KEY, FURTHER_KEY = "", "key:"
_NONE_OF_ITS_OWN = (Code.SIGNED_OUT, Code.API_KEY, Code.EXPIRED)


def may_read_keys(source: Source, settings: Settings) -> bool:
    """`live = false` keeps us out of a tool's keys, except those in settings that are read in any case."""
    return TOOLS[source.tool.id].has_keys_in_settings or settings.service(source.tool.id).live is not False


def turned_on(settings: Settings) -> list[str]:
    """Returns the services that may be polled with the keys that are found for them."""
    return [name for name in SERVICES if (own := settings.services.get(name)) and own.enabled and own.live]


def find_keys(services: Collection[str], sources: Iterable[Source], settings: Settings, host: Host) -> list[Key]:
    """Returns these services' keys: the tools' first, and last those in variables, which not every process has."""
    if not services:
        return []
    readable = [source for source in sources if may_read_keys(source, settings)]
    found = [key for source in readable for key in _kept_by_tool(source.tool.id, source.folder, services, host)]
    elsewhere = [key for service in services for key in _kept_elsewhere(service, host)]
    return [key for key in found if key.place.file] + elsewhere + [key for key in found if not key.place.file]


def _kept_by_tool(tool: str, folder: str, services: Collection[str], host: Host) -> list[Key]:
    return [
        replace(key, place=replace(key.place, tool=tool, folder=folder))
        for key in TOOLS[tool].keys(folder, services, host)
        if key.place.service in services and SERVICES[key.place.service].accepts(key)
    ]


def _kept_elsewhere(name: str, host: Host) -> list[Key]:
    service = SERVICES[name]
    return list(filter(service.accepts, (*service.own_keys(host), *service.keys_in_variables(host))))


def by_account(db: Db, host: Host, service: str, keys: Sequence[Key], usual: Sequence[Account]) -> dict[str, list[Key]]:
    """Groups a service's keys by the folder of their account. `usual` has its accounts in its own tool's folders.

    A key belongs to the folder that is signed in to the same account. Otherwise the first key is the default account's
    for as long as it is found, so that a replaced key keeps its history. Each further key is an account of its own.
    """
    default = usual[0].folder if usual else FIRST_KEY
    owners = {who: each.folder for each in reversed(usual) if keys and (who := signed_in_as(db, host, each))}
    free = [
        key.identity
        for key in keys
        if key.identity and key.identity not in owners and not known_account(db, service, FURTHER_KEY + key.identity)
    ]
    if free and default not in owners.values():
        held = readings.sign_in_of(db, known_account(db, service, default) or 0)
        owners[held if held in free else free[0]] = default
    groups: dict[str, list[Key]] = {}
    for key in sorted(keys, key=lambda key: not key.identity):
        folder = owners.get(key.identity, FURTHER_KEY + key.identity) if key.identity else default
        groups.setdefault(folder, []).append(key)
    return groups


def signed_in_as(db: Db, host: Host, account: Account) -> str | None:
    """Returns who is signed in to the account's folder: as its file says, or else as the last poll found."""
    if not os.path.isdir(account.folder):
        return None
    at_present = SERVICES[account.vendor.id].signed_in_as(account, host) if account.live else None
    return at_present or readings.sign_in_of(db, account.id)


def sign_in_file(account: Account, host: Host) -> str:
    """Returns the file to watch for a renewed sign-in."""
    own = SERVICES[account.vendor.id].sign_in_file(account, host) if account.has_folder else ""
    return account.keys[0].file if account.keys and not os.path.exists(own) else own


def read_sign_in(account: Account, host: Host, lookup: SignInContext) -> SignIn:
    """Returns the sign-in in the account's folder, or else the first of its keys that has not expired."""
    service, expired, failure = SERVICES[account.vendor.id], None, None
    for place in (*[None] * account.has_folder, *account.keys):
        try:
            if place is None:
                sign_in = service.read_sign_in(account, host, lookup)
            else:
                sign_in = service.sign_in_with(_read_again(place, host), host, lookup)
        except ProblemError as error:
            if place is None and error.problem.code not in _NONE_OF_ITS_OWN:
                raise
            if failure is None or failure.problem.code is Code.SIGNED_OUT:
                failure = error
            continue
        if sign_in.expires_at is None or sign_in.expires_at > host.now():
            return sign_in
        expired = expired or sign_in
    if expired:
        return expired
    raise failure or ProblemError(Code.SIGNED_OUT)


def _read_again(place: KeyPlace, host: Host) -> Key:
    """The place must match as a whole, so a key that has meanwhile become another vendor's or region's is not sent."""
    if place.tool:
        keys = _kept_by_tool(place.tool, place.folder, [place.service], host)
    else:
        keys = _kept_elsewhere(place.service, host)
    for key in keys:
        if key.place == place:
            return key
    raise ProblemError(Code.SIGNED_OUT)
