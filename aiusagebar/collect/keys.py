"""Finds keys where other programs keep them, and decides to which account each belongs."""

import os
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from aiusagebar.model.accounts import Account
from aiusagebar.model.keys import Key, KeyPlace
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.sources import Source
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings.schema import Settings
from aiusagebar.store import readings
from aiusagebar.store.accounts import known_account
from aiusagebar.store.sql import Db
from aiusagebar.system.host import Host
from aiusagebar.tools.registry import TOOLS

# An account that is only a key has no folder, so the store uses one of these in its place.
FIRST_KEY, FURTHER_KEY = "", "key:"


def may_read_keys(source: Source, settings: Settings) -> bool:
    """Tells whether a tool's keys may be read. `live = false` forbids it, unless they are in its settings file."""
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


def read_key(place: KeyPlace, host: Host) -> Key:
    """Reads a key again. Its whole place must match, so that one now for another vendor or region is not sent."""
    if place.tool:
        keys = _kept_by_tool(place.tool, place.folder, [place.service], host)
    else:
        keys = _kept_elsewhere(place.service, host)
    for key in keys:
        if key.place == place:
            return key
    raise ProblemError(Code.SIGNED_OUT)
