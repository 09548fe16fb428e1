"""pi."""

import os
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Vendor
from aiusagebar.model.keys import Key
from aiusagebar.model.logs import Activity
from aiusagebar.model.payers import PayerSign
from aiusagebar.model.sources import Source
from aiusagebar.system.host import Host
from aiusagebar.tools.base import PricedAs, Tool

if TYPE_CHECKING:
    from aiusagebar.model.demo import ToolDemo
    from aiusagebar.tools.reader import Reader

_SESSIONS_VARIABLE = "PI_CODING_AGENT_SESSION_DIR"


class Pi(Tool):
    vendor = Vendor("pi", "pi", "π", "pi", "pi", "Earendil", "#c060c0", has_estimate=False)
    default_folder = (".pi", "agent")
    folder_variable = "PI_CODING_AGENT_DIR"
    other_variables = (_SESSIONS_VARIABLE,)
    log_suffixes = (".jsonl",)
    program, resume_arguments = "pi", ("--session",)
    price_provider = ""

    def log_roots(self, source: Source, host: Host) -> list[str]:
        from aiusagebar.tools.pi.folders import session_folders

        moved = host.environ.get(_SESSIONS_VARIABLE) if source.name == DEFAULT_ACCOUNT else None
        return [os.path.join(source.folder, "sessions"), *session_folders(source.folder, moved, host)]

    def reader(self, path: str, saved_state: bytes, now: int) -> "Reader":
        from aiusagebar.tools.pi.logs import SessionReader

        return SessionReader(path, saved_state, now)

    def activity(self, lines: list[bytes], thread: str, before: Activity) -> Activity:
        from aiusagebar.tools.pi.activity import latest_activity

        return latest_activity(lines, before)

    def keys(self, folder: str, services: Collection[str], host: Host) -> Iterable[Key]:
        from aiusagebar.tools.credentials import keys_of
        from aiusagebar.tools.pi.keys import credentials

        return keys_of(credentials(folder, host), services, self.vendor.product)

    def payer_of(self, provider: str) -> int | str:
        from aiusagebar.tools.credentials import payer_by_name
        from aiusagebar.tools.pi.keys import service_of

        return service_of(provider) or payer_by_name(provider)

    def payer_files(self, source: Source, host: Host, may_read_sign_in: bool) -> list[str]:
        return [os.path.join(source.folder, name) for name in ("auth.json", "models.json") if may_read_sign_in]

    def payer_signs(self, source: Source, host: Host) -> Iterable[PayerSign]:
        from aiusagebar.tools.pi.keys import payer_signs

        return payer_signs(source.folder, host)

    def priced_as(self, model: str, region: str) -> PricedAs:
        from aiusagebar.tools.model_names import priced_by_maker

        return priced_by_maker(model)

    def demo(self) -> "ToolDemo":
        from aiusagebar.tools.pi.demo import DEMO

        return DEMO
