"""What the settings dialog and the first start need to know of this computer."""

from msgspec import Struct

from aiusagebar.analysis.blocks import Peaks
from aiusagebar.model.accounts import Account, Vendor
from aiusagebar.model.time import Period
from aiusagebar.monitor import usage
from aiusagebar.monitor.baselines import find_peaks
from aiusagebar.monitor.core import Monitor
from aiusagebar.services.registry import SERVICES


class Tool(Struct, frozen=True):
    vendor: Vendor
    api_host: str
    client_version: str  # the default; empty where none is sent
    accounts: list[Account]
    found: bool


def tools(monitor: Monitor) -> list[Tool]:
    everyone, in_use = monitor.all_accounts(), {account.vendor.id for account in monitor.accounts()}
    return [
        Tool(
            service.vendor,
            service.api_host,
            service.default_client_version,
            [account for account in everyone if account.vendor.id == name],
            name in in_use,
        )
        for name, service in SERVICES.items()
    ]


def peaks(monitor: Monitor) -> dict[int, Peaks]:
    return {each.id: find_peaks(monitor, each) for each in monitor.all_accounts() if each.vendor.has_estimate}


def unpriced_models(monitor: Monitor) -> list[str]:
    rows = usage.model_totals(monitor, monitor.accounts(past=True), Period())
    return [row.key for row in rows if row.key and row.usage.unpriced_calls]
