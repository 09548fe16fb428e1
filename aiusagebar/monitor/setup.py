"""What the settings dialog and the first start need to know of this computer."""

from msgspec import Struct

from aiusagebar.analysis.blocks import Peaks
from aiusagebar.model.accounts import Account, Vendor
from aiusagebar.model.sources import Source
from aiusagebar.monitor.baselines import peaks_of
from aiusagebar.monitor.core import Monitor
from aiusagebar.services.registry import SERVICES


class Tool(Struct, frozen=True):
    vendor: Vendor
    api_host: str
    client_version: str  # the default; empty where none is sent
    accounts: list[Account]
    sources: list[Source]  # one for each account
    found: bool


def tools(monitor: Monitor) -> list[Tool]:
    pairs, in_use = monitor.configured(), {account.vendor.id for account in monitor.accounts()}
    return [
        Tool(
            service.vendor,
            service.api_host,
            service.default_client_version,
            [account for account, _ in pairs if account.vendor.id == name],
            [source for account, source in pairs if account.vendor.id == name],
            name in in_use,
        )
        for name, service in SERVICES.items()
    ]


def peaks(monitor: Monitor) -> dict[int, Peaks]:
    return {account.id: found for account, found in peaks_of(monitor, monitor.all_accounts())}
