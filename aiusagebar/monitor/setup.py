"""Finds the tools and services on this computer, for the settings dialog and the first start."""

from msgspec import Struct

from aiusagebar.analysis.blocks import Peaks
from aiusagebar.model.accounts import Account, Vendor
from aiusagebar.model.offers import Offer
from aiusagebar.model.sources import Source
from aiusagebar.monitor.baselines import peaks_of
from aiusagebar.monitor.core import PAIRED, VENDORS, Monitor
from aiusagebar.monitor.offers import all_offers
from aiusagebar.services.registry import SERVICES
from aiusagebar.tools.registry import TOOLS


class Tool(Struct, frozen=True):
    vendor: Vendor
    api_host: str
    client_version: str  # the default; empty where none is sent
    accounts: list[Account]
    sources: list[Source]  # one for each account
    found: bool


class ExtraVendor(Struct, frozen=True):
    """A tool with no service of its own, a service that is polled with a key, or both under one id."""

    vendor: Vendor
    tool: Vendor | None
    is_service: bool
    sources: list[Source]
    offer: Offer | None  # None if no key is found

    @property
    def found(self) -> bool:
        return bool(self.sources or self.offer)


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
        if name in PAIRED
    ]


def extras(monitor: Monitor) -> list[ExtraVendor]:
    sources, offers = monitor.local_sources(), {offer.vendor.id: offer for offer in all_offers(monitor)}
    return [
        ExtraVendor(
            vendor,
            TOOLS[name].vendor if name in TOOLS else None,
            name in SERVICES,
            [source for source in sources if source.tool.id == name],
            offers.get(name),
        )
        for name, vendor in VENDORS.items()
        if name not in PAIRED
    ]


def has_hooks(tool: Vendor) -> bool:
    return TOOLS[tool.id].has_hooks


def peaks(monitor: Monitor) -> dict[int, Peaks]:
    return {account.id: found for account, found in peaks_of(monitor, monitor.all_accounts())}
