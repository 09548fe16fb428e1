"""Codex."""

import os
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from aiusagebar.model.keys import Key
from aiusagebar.model.live import Presence
from aiusagebar.model.logs import Activity
from aiusagebar.model.payers import PayerSign
from aiusagebar.model.sources import Source
from aiusagebar.services import codex as service
from aiusagebar.system.host import Host
from aiusagebar.tools.base import PricedAs, Tool

if TYPE_CHECKING:
    from aiusagebar.model.demo import ToolDemo
    from aiusagebar.tools.reader import Reader
    from aiusagebar.tools.remedies import Remedies
    from aiusagebar.tools.wiring import Wiring

_INDEX, _CONFIG = "session_index.jsonl", "config.toml"


class Codex(Tool):
    vendor = service.Codex.vendor
    has_usual_service = True
    default_folder = (".codex",)
    own_files = ("auth.json",)
    folder_variable = "CODEX_HOME"
    caller_variable = "CODEX_THREAD_ID"  # its commands get this, but its hooks get no variable
    process_names = ("codex", "codex.exe")
    log_suffixes = (".jsonl", ".jsonl.zst")
    reader_version = 2
    program, resume_arguments = "codex", ("resume",)
    logs_limits = True
    has_hooks = True
    billed_providers = frozenset({"amazon-bedrock", "azure", "openrouter"})
    price_provider = "openai"

    def log_roots(self, source: Source, host: Host) -> list[str]:
        return [os.path.join(source.folder, name) for name in ("sessions", "archived_sessions", _INDEX)]

    def reader(self, path: str, saved_state: bytes, now: int) -> "Reader":
        from aiusagebar.tools.codex.logs import CodexReader
        from aiusagebar.tools.codex.titles import IndexReader

        return IndexReader(now) if path.endswith(_INDEX) else CodexReader(path, saved_state, now)

    def activity(self, lines: list[bytes], thread: str, before: Activity) -> Activity:
        from aiusagebar.tools.codex.activity import latest_activity

        return latest_activity(lines, before)

    def presence(self, source: Source, session: str, log: str) -> Presence:
        from aiusagebar.tools.codex.writer_lock import presence

        return presence(source.folder, session)

    def provider_of_model(self, model: str) -> str:
        from aiusagebar.tools.codex.providers import provider_of_model

        return provider_of_model(model)

    def payer_files(self, source: Source, host: Host, may_read_sign_in: bool) -> list[str]:
        return [os.path.join(source.folder, name) for name in ("auth.json", _CONFIG)] if may_read_sign_in else []

    def payer_signs(self, source: Source, host: Host) -> Iterable[PayerSign]:
        from aiusagebar.tools.codex.payer import payer_signs

        sign_in_file, config_file = self.payer_files(source, host, True)
        return payer_signs(sign_in_file, config_file, host)

    def keys(self, folder: str, services: Collection[str], host: Host) -> Iterable[Key]:
        from aiusagebar.tools.codex.payer import credentials
        from aiusagebar.tools.credentials import keys_of

        return keys_of(credentials(os.path.join(folder, _CONFIG), host), services, self.vendor.product)

    def wiring(self) -> "Wiring":
        from aiusagebar.tools.codex.wiring import CodexWiring

        return CodexWiring()

    def priced_as(self, model: str, region: str) -> PricedAs:
        from aiusagebar.tools.model_names import listed_name

        return PricedAs(listed_name(model).removesuffix("-spark"), approximate=model.endswith("-spark"))

    def remedies(self) -> "Remedies":
        from aiusagebar.tools.codex.remedies import CodexRemedies

        return CodexRemedies()

    def demo(self) -> "ToolDemo":
        from aiusagebar.tools.codex.demo import DEMO

        return DEMO
