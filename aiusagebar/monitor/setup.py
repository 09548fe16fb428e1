"""Finds the tools, services and folders on this computer, for the settings dialog and the first start."""

import os
from collections.abc import Iterable

from msgspec import Struct

from aiusagebar.analysis.blocks import Peaks
from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Account, Vendor
from aiusagebar.model.offers import Offer
from aiusagebar.model.sources import Source
from aiusagebar.monitor.accounts import configured
from aiusagebar.monitor.baselines import peaks_of
from aiusagebar.monitor.core import PAIRED, VENDORS, Monitor
from aiusagebar.monitor.key_accounts import free_name
from aiusagebar.monitor.offers import all_offers
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings.schema import Settings
from aiusagebar.system.host import Host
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


class OtherFolder(Struct, frozen=True):
    """A tool's config folder that no account reads yet."""

    vendor: Vendor
    folder: str  # with ~ for the home folder
    name: str  # for its account; no other account of the service has it


def other_folders(host: Host, settings: Settings) -> list[OtherFolder]:
    """Finds config folders such as a second sign-in's, among the entries of the home folder and of ~/.config."""
    entries, found = [*_entries(host.home), *_entries(os.path.join(host.home, ".config"))], []
    for service, tool in TOOLS.items():
        if service not in PAIRED or not settings.service(service).enabled:
            continue
        sources = [source for _, source in configured(tool, settings.service(service), host)]
        known = {source.folder for source in sources}
        known |= {os.path.realpath(os.path.dirname(root)) for each in sources for root in tool.log_roots(each, host)}
        taken = {"", DEFAULT_ACCOUNT, *settings.service(service).accounts}
        for folder, wanted in tool.config_folders(entries, host).items():
            if (resolved := os.path.realpath(folder)) not in known:
                name = free_name(wanted or "other", taken)
                known.add(resolved)
                taken.add(name)
                found.append(OtherFolder(tool.vendor, host.shorten(folder), name))
    return found


def add_accounts(monitor: Monitor, folders: Iterable[OtherFolder]) -> None:
    """Adds an account for each folder to the settings."""
    monitor.change_settings(
        {("services", each.vendor.id, "accounts", each.name, "folder"): each.folder for each in folders}
    )


def _entries(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.isprintable()]
    except OSError:
        return []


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
