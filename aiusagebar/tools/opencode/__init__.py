"""OpenCode."""

import os
from typing import TYPE_CHECKING

from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Vendor
from aiusagebar.model.logs import Activity
from aiusagebar.model.sources import Source
from aiusagebar.system.host import Host
from aiusagebar.tools.base import PricedAs, Tool

if TYPE_CHECKING:
    from aiusagebar.model.demo import ToolDemo
    from aiusagebar.tools.reader import Reader

_DATABASE_VARIABLE = "OPENCODE_DB"
_JSON = ".json"  # releases up to 1.1 kept a file for each session, message and part


class OpenCode(Tool):
    vendor = Vendor("opencode", "OpenCode", "O", "OpenCode", "opencode", "OpenCode", "#8a9a3b", has_estimate=False)
    default_folder = (".local", "share", "opencode")  # on every system
    folder_variable, below_variable = "XDG_DATA_HOME", ("opencode",)
    other_variables = (_DATABASE_VARIABLE,)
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

    def priced_as(self, model: str, region: str) -> PricedAs:
        from aiusagebar.tools.model_names import listed_name

        return PricedAs(listed_name(model))

    def demo(self) -> "ToolDemo":
        from aiusagebar.tools.opencode.demo import DEMO

        return DEMO
