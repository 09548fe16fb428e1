"""Gemini CLI. The id `gemini` is Antigravity's, which keeps its own folder inside this tool's."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.logs import Activity
from aiusagebar.model.payers import PayerSign
from aiusagebar.model.sources import Source
from aiusagebar.system.host import Host
from aiusagebar.tools.base import PricedAs, Tool

if TYPE_CHECKING:
    from aiusagebar.model.demo import ToolDemo
    from aiusagebar.tools.reader import Reader

CHATS, PROJECT_ROOT = "chats", ".project_root"


class GeminiCli(Tool):
    vendor = Vendor(
        "gemini-cli",
        "Gemini CLI",
        "I",
        "Gemini CLI",
        "gemini",
        "Google",
        "#38b0d0",
        has_estimate=False,
        omits_calls=True,
    )
    default_folder = below_variable = (".gemini",)
    folder_variable = "GEMINI_CLI_HOME"
    log_suffixes = (".jsonl", ".json")
    program, resume_arguments = "gemini", ("--resume",)
    price_provider = "google"

    def is_installed(self, folder: str, host: Host) -> bool:
        return any(map(os.path.isdir, self._roots(folder, host)))

    def log_roots(self, source: Source, host: Host) -> list[str]:
        return self._roots(source.folder, host)

    def _roots(self, folder: str, host: Host) -> list[str]:
        roots = [os.path.join(folder, "tmp")]
        if host.platform == "darwin" and os.path.realpath(folder) == os.path.realpath(host.expand(".gemini")):
            roots.append(os.path.join(host.home, ".cache", ".gemini", "tmp"))  # where it writes inside the sandbox
        return roots

    def reader(self, path: str, saved_state: bytes, now: int) -> "Reader":
        from aiusagebar.tools.gemini_cli.logs import reader_for

        return reader_for(path, saved_state, now)

    def changes_with(self, log: str) -> str:
        project, is_in_chats, _ = log.rpartition(f"{os.sep}{CHATS}{os.sep}")
        return os.path.join(project, PROJECT_ROOT) if is_in_chats else ""  # a synced copy may get it after the log

    def activity(self, lines: list[bytes], thread: str, before: Activity) -> Activity:
        from aiusagebar.tools.gemini_cli.activity import latest_activity

        return latest_activity(lines, before)

    def payer_files(self, source: Source, host: Host, may_read_sign_in: bool) -> list[str]:
        return [os.path.join(source.folder, "settings.json")]

    def payer_signs(self, source: Source, host: Host) -> Iterable[PayerSign]:
        from aiusagebar.tools.gemini_cli.payer import payer_signs

        return payer_signs(*self.payer_files(source, host, True))

    def priced_as(self, model: str, region: str) -> PricedAs:
        return PricedAs(model.removeprefix("models/").removesuffix("-customtools"))

    def demo(self) -> "ToolDemo":
        from aiusagebar.tools.gemini_cli.demo import DEMO

        return DEMO
