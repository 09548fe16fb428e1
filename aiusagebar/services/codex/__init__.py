"""Codex's share of a ChatGPT subscription."""

import os
from typing import TYPE_CHECKING

from aiusagebar.model.accounts import Account, Vendor
from aiusagebar.model.keys import Key
from aiusagebar.model.limits import LimitReport
from aiusagebar.model.outages import StatusPage
from aiusagebar.services.base import PollContext, Service, SignIn, SignInContext
from aiusagebar.system.host import Host

if TYPE_CHECKING:
    from aiusagebar.model.demo import ServiceDemo


class Codex(Service):
    vendor = Vendor("codex", "Codex", "X", "Codex", "codex", "OpenAI", "#2a9d8f")
    api_host = "chatgpt.com"
    status_page = StatusPage(
        "status.openai.com",
        (
            "01KMP3KP5MGE23B80K1EK4S8PV",  # Codex's API
            "01KMKFAMWKNQ84Z1766MV08ZDE",  # CLI
            "01KMP3KP5M8X0EBTVW6KN327EE",  # VS Code extension
            "01KMKFAMWKQ81YWSE1Z18R6VHR",  # desktop app
        ),
    )
    certificate_variables = ("CODEX_CA_CERTIFICATE",)

    def sign_in_file(self, account: Account, host: Host) -> str:
        return os.path.join(account.folder, "auth.json")

    def read_sign_in(self, account: Account, host: Host, context: SignInContext) -> SignIn:
        from aiusagebar.services.codex.sign_in import read_sign_in

        return read_sign_in(host, account.folder, self.sign_in_file(account, host), context)

    def signed_in_as(self, account: Account, host: Host) -> str | None:
        from aiusagebar.services.codex.sign_in import account_in

        return account_in(self.sign_in_file(account, host))

    def sign_in_with(self, key: Key, host: Host, context: SignInContext) -> SignIn:
        from aiusagebar.services.codex.sign_in import sign_in_with

        return sign_in_with(key)

    def poll_host(self, account: Account) -> str:
        from urllib.parse import urlsplit

        from aiusagebar.services.codex.config import read_config

        return urlsplit(read_config(account.folder).usage_url).netloc if account.has_folder else self.api_host

    def fetch(self, poll: PollContext) -> LimitReport:
        from aiusagebar.services.codex.live import fetch

        return fetch(poll)

    def demo(self) -> "ServiceDemo":
        from aiusagebar.services.codex.demo import DEMO

        return DEMO
