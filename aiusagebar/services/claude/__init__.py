"""The Claude subscription."""

import os
from typing import TYPE_CHECKING

from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Account, Vendor
from aiusagebar.model.limits import LimitReport
from aiusagebar.model.outages import StatusPage
from aiusagebar.model.problems import Code
from aiusagebar.services.base import PollContext, Service, SignIn, SignInContext
from aiusagebar.system.host import Host

if TYPE_CHECKING:
    from aiusagebar.model.demo import ServiceDemo

LARGEST_CONFIG = 64 << 20


def config_file(folder: str, folder_as_set: str | None, host: Host) -> str:
    """Returns the file in which Claude Code notes who is signed in, and caches its limits."""
    return os.path.join(host.home if folder_as_set is None else folder, ".claude.json")


class Claude(Service):
    vendor = Vendor("claude", "Claude", "C", "Claude Code", "claude", "Anthropic", "#d0714f")
    api_host = "api.anthropic.com"
    status_page = StatusPage("status.claude.com", ("yyzkbfz2thpt", "k8w3r06qmzrp"))  # Claude Code, the API
    certificate_variables = ("NODE_EXTRA_CA_CERTS",)

    def sign_in_file(self, account: Account, host: Host) -> str:
        folder = self.storage_folder(account, host)
        return os.path.join(folder or os.path.join(host.home, ".claude"), ".credentials.json")

    def storage_folder(self, account: Account, host: Host) -> str | None:
        """The text from which Claude Code derives its sign-in's place; None for the default place."""
        if account.name == DEFAULT_ACCOUNT and "CLAUDE_SECURESTORAGE_CONFIG_DIR" in host.environ:
            return host.environ["CLAUDE_SECURESTORAGE_CONFIG_DIR"] or None
        return account.folder_as_set

    def read_sign_in(self, account: Account, host: Host, context: SignInContext) -> SignIn:
        from aiusagebar.services.claude.sign_in import read_sign_in

        return read_sign_in(host, self.storage_folder(account, host), self.sign_in_file(account, host), context)

    def fetch(self, poll: PollContext) -> LimitReport:
        from aiusagebar.services.claude.live import fetch

        return fetch(self.api_host, poll)

    def reason_for_refusal(self, body: bytes) -> Code:
        return Code.NO_SCOPE if b"user:profile" in body else Code.FORBIDDEN

    def cache_file(self, account: Account, host: Host) -> str:
        return config_file(account.folder, account.folder_as_set, host)

    def read_cache(self, content: bytes) -> tuple[str | None, LimitReport | None]:
        from aiusagebar.services.claude.live import read_cache

        return read_cache(content)

    def read_status_line(self, content: bytes, now: int) -> LimitReport | None:
        from aiusagebar.services.claude.live import read_status_line

        return read_status_line(content, now)

    def demo(self) -> "ServiceDemo":
        from aiusagebar.services.claude.demo import DEMO

        return DEMO
