"""Antigravity."""

import os
from typing import TYPE_CHECKING

from aiusagebar.model.sources import Source
from aiusagebar.services.gemini import Gemini
from aiusagebar.system.host import Host
from aiusagebar.tools.base import PricedAs, Tool

if TYPE_CHECKING:
    from aiusagebar.tools.reader import Reader
    from aiusagebar.tools.wiring import Wiring


class Antigravity(Tool):
    vendor = Gemini.vendor
    has_usual_service = True
    default_folder = (".gemini", "antigravity-cli")
    log_suffixes = (".db",)
    companion = (".db", ".db-wal")
    companion_changes = True
    price_provider = "google"

    def log_roots(self, source: Source, host: Host) -> list[str]:
        return [os.path.join(source.folder, "conversations")]

    def reader(self, path: str, saved_state: bytes, now: int) -> "Reader":
        from aiusagebar.tools.gemini.logs import ConversationReader

        return ConversationReader(now)

    def wiring(self) -> "Wiring":
        from aiusagebar.tools.gemini.wiring import AntigravityWiring

        return AntigravityWiring()

    def priced_as(self, model: str, region: str) -> PricedAs:
        return PricedAs(f"{model}-preview" if model in ("gemini-3.1-pro", "gemini-3-flash") else model)
