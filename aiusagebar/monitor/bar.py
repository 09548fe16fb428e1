"""Applies and saves the choice of accounts for the bar. `bar.accounts` holds SERVICE or SERVICE/ACCOUNT."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from aiusagebar.model.accounts import Account
from aiusagebar.model.limits import Status
from aiusagebar.monitor.core import Monitor


def with_bar_places(statuses: list[Status], chosen: Sequence[str]) -> list[Status]:
    """Gives each status its place in the bar. If none of them is chosen, all show: the bar is never empty."""
    places = [_place(status.account, chosen) for status in statuses]
    if all(place is None for place in places):
        return statuses
    return [replace(status, bar_place=place) for status, place in zip(statuses, places, strict=True)]


def in_order(statuses: Sequence[Status]) -> list[Status]:
    """Returns the bar's accounts in its order, then the others."""
    return sorted(statuses, key=lambda status: math.inf if status.bar_place is None else status.bar_place)


def _place(account: Account, chosen: Sequence[str]) -> int | None:
    return next((chosen.index(name) for name in (_full_name(account), account.vendor.id) if name in chosen), None)


def _full_name(account: Account) -> str:
    return f"{account.vendor.id}/{account.name}"


def choose_for_bar(monitor: Monitor, chosen: Sequence[int]) -> None:
    """Saves the choice. Choosing all accounts in their usual order clears it, so that later accounts show too."""
    accounts = {account.id: account for account in monitor.accounts(elsewhere=True)}
    services = [account.vendor.id for account in accounts.values()]
    names = [
        account.vendor.id if services.count(account.vendor.id) == 1 else _full_name(account)
        for number in chosen
        if (account := accounts.get(number))
    ]
    monitor.change_settings({("bar", "accounts"): None if list(chosen) == list(accounts) else names})
