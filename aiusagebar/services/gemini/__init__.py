"""Gemini, through Antigravity."""

import os
from typing import TYPE_CHECKING

from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Account, Vendor
from aiusagebar.model.limits import LimitReport, Window
from aiusagebar.services.base import PollContext, Service, SignIn, SignInContext
from aiusagebar.system.host import Host

if TYPE_CHECKING:
    from aiusagebar.model.demo import ServiceDemo


class Gemini(Service):
    vendor = Vendor(
        "gemini", "Gemini", "G", "Antigravity", "agy", "Google", "#5b7fe8", needs_consent=True, has_estimate=False
    )
    default_client_version = "1.3.6"
    api_host = "daily-cloudcode-pa.googleapis.com"

    def sign_in_file(self, account: Account, host: Host) -> str:
        return os.path.join(account.folder, "antigravity-oauth-token")

    def read_sign_in(self, account: Account, host: Host, context: SignInContext) -> SignIn:
        from aiusagebar.services.gemini.sign_in import read_sign_in

        # The secret store has room for one sign-in only, which is the default folder's.
        return read_sign_in(host, self.sign_in_file(account, host), account.name == DEFAULT_ACCOUNT, context)

    def fetch(self, poll: PollContext) -> LimitReport:
        from aiusagebar.services.gemini.live import fetch

        return fetch(self.api_host, poll)

    def read_status_line(self, content: bytes, now: int) -> LimitReport | None:
        from aiusagebar.services.gemini.live import read_status_line

        return read_status_line(content, now)

    def counts_against(self, window: Window, model: str) -> bool:
        pool = "Argon" if "argon" in model else "Claude/GPT" if model.startswith(("claude", "gpt")) else "Gemini"
        return window.scope == pool

    def demo(self) -> "ServiceDemo":
        from aiusagebar.services.gemini.demo import DEMO

        return DEMO
