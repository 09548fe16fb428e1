"""GitHub Copilot CLI."""

import os
from typing import TYPE_CHECKING

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.live import LiveSession, Presence
from aiusagebar.model.logs import Activity
from aiusagebar.model.payers import OWN_PROVIDER
from aiusagebar.model.sources import Source
from aiusagebar.system.host import Host
from aiusagebar.tools.base import PricedAs, Tool

if TYPE_CHECKING:
    from aiusagebar.model.demo import ToolDemo
    from aiusagebar.tools.reader import Reader

SESSIONS, EVENTS, WORKSPACE = "session-state", "events.jsonl", "workspace.yaml"
DATABASE, OPEN_SESSIONS = "session-store.db", "open-sessions-state.json"
# The providers of calls that the plan does not pay for. The log names neither the key's vendor nor the server.
OWN_KEY, LOCAL_MODEL = "own-key", "local"


class CopilotCli(Tool):
    vendor = Vendor("copilot", "Copilot", "P", "Copilot CLI", "copilot", "GitHub", "#9168d9", has_estimate=False)
    default_folder = (".copilot",)
    folder_variable = "COPILOT_HOME"
    log_suffixes = (EVENTS, DATABASE)
    companion = (DATABASE, f"{DATABASE}-wal")
    companion_changes = True
    reader_version = 2
    program, resume_arguments = "copilot", ("--resume",)
    billed_providers = frozenset({OWN_KEY})
    price_provider = "openai"

    def is_installed(self, folder: str, host: Host) -> bool:
        """Editors make the folder too, for their own files."""
        return os.path.isdir(os.path.join(folder, SESSIONS)) or os.path.isfile(os.path.join(folder, DATABASE))

    def log_roots(self, source: Source, host: Host) -> list[str]:
        return [os.path.join(source.folder, name) for name in (SESSIONS, DATABASE)]

    def reader(self, path: str, saved_state: bytes, now: int) -> "Reader":
        from aiusagebar.tools.copilot.database import DatabaseReader
        from aiusagebar.tools.copilot.logs import EventsReader

        return DatabaseReader(saved_state, now) if path.endswith(DATABASE) else EventsReader(path, saved_state, now)

    def changes_with(self, log: str) -> str:
        return log.removesuffix(EVENTS) + WORKSPACE if log.endswith(EVENTS) else ""  # it has the session's name

    def id_in_log(self, thread: str, log: str) -> str:
        return "" if os.path.basename(os.path.dirname(log)) == thread else thread  # only children's events are marked

    def activity(self, lines: list[bytes], thread: str, before: Activity) -> Activity:
        from aiusagebar.tools.copilot.activity import latest_activity

        return latest_activity(lines, thread, before)

    def state_files(self, source: Source) -> list[str]:
        from aiusagebar.tools.copilot.locks import locks_of_open_sessions

        return locks_of_open_sessions(source.folder)

    def read_state_file(self, path: str, host: Host) -> LiveSession | None:
        from aiusagebar.tools.copilot.locks import read_lock

        return read_lock(path)

    def presence(self, source: Source, session: str, log: str) -> Presence:
        from aiusagebar.tools.copilot.locks import presence

        return presence(source.folder, log)

    def payer_of(self, provider: str) -> int | str:
        return self.vendor.id if provider == OWN_PROVIDER else super().payer_of(provider)

    def priced_as(self, model: str, region: str) -> PricedAs:
        from aiusagebar.tools.model_names import listed_name

        return PricedAs(listed_name(model))

    def demo(self) -> "ToolDemo":
        from aiusagebar.tools.copilot.demo import DEMO

        return DEMO
