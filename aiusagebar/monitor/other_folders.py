"""Finds tools' config folders that no account reads yet, and adds accounts for them."""

import os
from collections.abc import Iterable

from msgspec import Struct

from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Vendor
from aiusagebar.monitor.accounts import configured
from aiusagebar.monitor.core import PAIRED, Monitor
from aiusagebar.monitor.key_accounts import free_name
from aiusagebar.settings.schema import Settings
from aiusagebar.system.host import Host
from aiusagebar.tools.registry import TOOLS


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
