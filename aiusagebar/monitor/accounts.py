"""Works out the accounts and sources from the environment and the settings."""

import os
from collections.abc import Iterator

from msgspec.structs import replace

from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Account
from aiusagebar.model.sources import Source
from aiusagebar.settings.schema import AccountSettings, KeyPath, ServiceSettings
from aiusagebar.system.host import Host
from aiusagebar.tools.base import Tool

Pair = tuple[Account, Source]


def folder_in_force(tool: Tool, host: Host) -> tuple[str, str | None]:
    """Returns the folder that the tool would use in this environment, resolved and as set."""
    typed, as_set = _folder_as_typed(tool, host)
    return os.path.realpath(typed), as_set


def _folder_as_typed(tool: Tool, host: Host) -> tuple[str, str | None]:
    as_set = host.environ.get(tool.folder_variable or "") or None
    return host.expand(os.path.join(*((as_set, *tool.below_variable) if as_set else tool.default_folder))), as_set


def _variable_for(tool: Tool, folder: str) -> str:
    """Returns what the tool's variable must hold for it to use this folder."""
    return folder.removesuffix(os.path.join(os.sep, *tool.below_variable)) if tool.below_variable else folder


def sources_of(tool: Tool, settings: ServiceSettings, host: Host) -> list[Source]:
    """Returns the folders of a tool with no usual service: those that the settings name, and its own if it is used."""
    is_wanted = bool(settings.log_folders) or tool.is_installed(_folder_as_typed(tool, host)[0], host)
    if not (is_wanted or settings.accounts):
        return []
    found = [source for _, source in configured(tool, settings, host)]
    return [each for each in found if is_wanted or each.name != DEFAULT_ACCOUNT or tool.is_installed(each.folder, host)]


def configured(tool: Tool, settings: ServiceSettings, host: Host) -> Iterator[Pair]:
    """Yields each of the tool's folders as an account of its usual service, and as the source of the same name."""
    vendor = tool.vendor
    live = not vendor.needs_consent if settings.live is None else settings.live

    def pair(name: str, folder: str, as_set: str | None, own: ServiceSettings | AccountSettings) -> Pair:
        logs = tuple(os.path.realpath(host.expand(each)) for each in own.log_folders)
        account = Account(vendor, name, folder, as_set, live, own.baseline_5h, own.baseline_week)
        return account, Source(vendor, name, folder, as_set, logs)

    built_in = os.path.realpath(os.path.join(host.home, *tool.default_folder))
    by_folder = {}
    folder, as_set = folder_in_force(tool, host)
    named_folders = {os.path.realpath(host.expand(own.folder)) for own in settings.accounts.values()}
    if folder in named_folders - {built_in} and os.path.isdir(built_in):  # this shell is set up for a named account
        folder, as_set = built_in, None
    by_folder[folder] = pair(DEFAULT_ACCOUNT, folder, as_set, settings)
    for name, own in settings.accounts.items():  # naming the default folder gives it that name
        typed = os.path.normpath(host.expand(own.folder))
        folder = os.path.realpath(typed)
        named = pair(name, folder, None if folder == built_in else _variable_for(tool, typed), own)
        by_folder[folder] = _renamed(by_folder[folder], named) if folder in by_folder else named
    yield from by_folder.values()


def _renamed(before: Pair, after: Pair) -> Pair:
    """Merges two entries for the same folder, under the later one's name."""
    (account, source), (named, named_source) = before, after
    baseline_5h, baseline_week = named.baseline_5h or account.baseline_5h, named.baseline_week or account.baseline_week
    return (
        replace(account, name=named.name, baseline_5h=baseline_5h, baseline_week=baseline_week),
        replace(
            source, name=named.name, log_folders=tuple(dict.fromkeys(named_source.log_folders + source.log_folders))
        ),
    )


def settings_key(account: Account, setting: str) -> KeyPath:
    table = () if account.name == DEFAULT_ACCOUNT else ("accounts", account.name)
    return ("services", account.vendor.id, *table, setting)
