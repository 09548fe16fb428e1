"""Lists the accounts that are reached with API keys. A service has none until the user has turned it on."""

import os
from collections.abc import Callable, Sequence
from itertools import chain, count

from msgspec.structs import replace

from aiusagebar.collect.keys import FIRST_KEY, FURTHER_KEY, by_account, find_keys, turned_on
from aiusagebar.model.accounts import DEFAULT_ACCOUNT, ELSEWHERE, Account
from aiusagebar.model.sources import Source
from aiusagebar.model.time import DAY
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings.schema import Settings
from aiusagebar.store import readings
from aiusagebar.store.accounts import account_id, known_account
from aiusagebar.store.sql import Db
from aiusagebar.system.host import Host


def with_keys(
    db: Db, host: Host, settings: Settings, usual: list[Account], sources: Callable[[], Sequence[Source]]
) -> list[Account]:
    """Returns the accounts in tools' folders, each with any keys that are its own, and those that are only keys."""
    if not (services := turned_on(settings)):
        return usual
    keys, accounts = find_keys(services, sources(), settings, host), []
    for name in SERVICES:
        in_folders = [account for account in usual if account.vendor.id == name]
        groups = by_account(db, host, name, [key for key in keys if key.place.service == name], in_folders)
        places = {folder: tuple(key.place for key in group) for folder, group in groups.items()}
        if name in services and not (places or in_folders) and has_recent_reading(db, host, name, FIRST_KEY):
            places[FIRST_KEY] = ()  # another process has the key, in a variable
        accounts += [replace(account, keys=places.pop(account.folder, ())) for account in in_folders]
        taken = {DEFAULT_ACCOUNT, *(account.name for account in in_folders)}
        for folder in sorted(places, key=bool):
            account = stored_account(account_id(db, name, folder), name, folder)
            if folder != FIRST_KEY:
                first = places[folder][0]
                account = replace(account, name=free_name(first.tool or first.holder.lower().replace(" ", "-"), taken))
                taken.add(account.name)
            accounts.append(replace(account, live=bool(places[folder]), keys=places[folder]))
    return accounts


def stored_account(number: int, service: str, folder: str) -> Account:
    """Builds an account from the store's record alone."""
    vendor = SERVICES[service].vendor
    if os.path.isabs(folder):
        return Account(vendor, os.path.basename(folder), folder, folder, live=False, id=number)
    if folder.startswith(ELSEWHERE):
        return Account(vendor, folder.rpartition("/")[2], folder, None, live=False, id=number)
    name = DEFAULT_ACCOUNT if folder == FIRST_KEY else f"key-{number}" if folder.startswith(FURTHER_KEY) else folder
    return Account(replace(vendor, has_estimate=False), name, folder, None, live=False, id=number)


def has_recent_reading(db: Db, host: Host, service: str, folder: str) -> bool:
    number = known_account(db, service, folder)
    return number is not None and any(at > host.now() - DAY for _, at in readings.current_windows(db, number)[0])


def free_name(wanted: str, taken: set[str]) -> str:
    return next(name for name in chain([wanted], (f"{wanted}-{number}" for number in count(2))) if name not in taken)
