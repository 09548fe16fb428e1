"""OpenCode."""

import os
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Vendor
from aiusagebar.model.keys import Key
from aiusagebar.model.logs import Activity
from aiusagebar.model.payers import PayerSign
from aiusagebar.model.sources import Source
from aiusagebar.system.databases import wal_of
from aiusagebar.system.host import Host
from aiusagebar.tools.base import PricedAs, Tool

if TYPE_CHECKING:
    from aiusagebar.model.demo import ToolDemo
    from aiusagebar.tools.reader import Reader

_DATABASE_VARIABLE = "OPENCODE_DB"
_JSON = ".json"  # releases up to 1.1 kept a file for each session, message and part


def _key_files(folder: str, host: Host) -> list[str]:
    """Returns `auth.json`, the database and its WAL, and then the user's configs, of which the last wins."""
    variable, names = host.environ.get, ("opencode.json", "opencode.jsonc")
    database = os.path.join(folder, variable(_DATABASE_VARIABLE) or "opencode.db")
    configs = [f"{variable('XDG_CONFIG_HOME') or '.config'}/opencode/{name}" for name in ("config.json", *names)]
    configs += [file] if (file := variable("OPENCODE_CONFIG")) else []
    configs += [f"{more}/{name}" for name in names] if (more := variable("OPENCODE_CONFIG_DIR")) else []
    return [os.path.join(folder, "auth.json"), database, wal_of(database), *map(host.expand, configs)]


class OpenCode(Tool):
    vendor = Vendor("opencode", "OpenCode", "O", "OpenCode", "opencode", "OpenCode", "#8a9a3b", has_estimate=False)
    default_folder = (".local", "share", "opencode")  # on every system
    folder_variable, below_variable = "XDG_DATA_HOME", ("opencode",)
    other_variables = (_DATABASE_VARIABLE, "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "XDG_CONFIG_HOME")
    log_suffixes = (".db", _JSON)
    companion, companion_changes = ("", "-wal"), True
    program, resume_arguments = "opencode", ("--session",)
    price_provider = ""

    def log_roots(self, source: Source, host: Host) -> list[str]:
        from fnmatch import filter as matching

        # Single files, as the folder also holds whole worktrees and snapshots of them.
        try:
            names = ["opencode.db", *sorted(matching(os.listdir(source.folder), "opencode-*.db"))]
        except OSError:
            names = ["opencode.db"]
        if source.name == DEFAULT_ACCOUNT and (named := host.environ.get(_DATABASE_VARIABLE)):
            names.append(named)
        return [os.path.join(source.folder, name) for name in (*names, os.path.join("storage", "session"))]

    def changes_with(self, log: str) -> str:
        if not log.endswith(_JSON):
            return ""
        project, name = os.path.split(log)
        return os.path.join(os.path.dirname(os.path.dirname(project)), "message", name.removesuffix(_JSON))

    def reader(self, path: str, saved_state: bytes, now: int) -> "Reader":
        from aiusagebar.tools.opencode.logs import DatabaseReader, SessionFileReader

        return SessionFileReader(now) if path.endswith(_JSON) else DatabaseReader(saved_state, now)

    def look_up_activity(self, log: str, thread: str) -> Activity:
        from aiusagebar.tools.opencode.activity import latest_activity

        return latest_activity(log, thread, is_database=not log.endswith(_JSON))

    def keys(self, folder: str, services: Collection[str], host: Host) -> Iterable[Key]:
        from aiusagebar.tools.credentials import keys_of
        from aiusagebar.tools.opencode.keys import credentials

        try:
            return keys_of(credentials(_key_files(folder, host), host), services, self.vendor.product)
        except OSError:
            return ()

    def payer_of(self, provider: str) -> int | str:
        from aiusagebar.tools.credentials import payer_by_name
        from aiusagebar.tools.opencode.keys import service_of

        return service_of(provider) or payer_by_name(provider)

    def payer_files(self, source: Source, host: Host, may_read_sign_in: bool) -> list[str]:
        return _key_files(source.folder, host) if may_read_sign_in else []

    def payer_signs(self, source: Source, host: Host) -> Iterable[PayerSign]:
        from aiusagebar.tools.opencode.keys import payer_signs

        return payer_signs(_key_files(source.folder, host), host)

    def priced_as(self, model: str, region: str) -> PricedAs:
        from aiusagebar.tools.model_names import priced_by_maker

        return priced_by_maker(model)

    def demo(self) -> "ToolDemo":
        from aiusagebar.tools.opencode.demo import DEMO

        return DEMO
