"""OpenCode's Go subscription."""

from typing import ClassVar

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.keys import CHINA as CHINA
from aiusagebar.model.keys import GLOBAL
from aiusagebar.model.keys import Key as Key
from aiusagebar.model.limits import LimitReport
from aiusagebar.model.limits import Window as Window
from aiusagebar.model.outages import StatusPage as StatusPage
from aiusagebar.model.problems import Code
from aiusagebar.services.base import Exchange, KeyService, Request
from aiusagebar.services.base import Lookup as Lookup
from aiusagebar.services.base import SignIn as SignIn
from aiusagebar.system.host import Host as Host


class OpenCodeGo(KeyService):
    vendor = Vendor(
        "opencode-go", "OpenCode Go", "O", "OpenCode Go", "opencode", "OpenCode", "#a1785c", has_estimate=False
    )
    api_host = "opencode.ai"
    variables: ClassVar = {"OPENCODE_API_KEY": GLOBAL}
    base_urls: ClassVar = {"opencode.ai/zen/go": GLOBAL}

    def fetch(self, exchange: Exchange) -> LimitReport:
        from aiusagebar.services.opencode_go.live import PATH, read_reply

        return read_reply(exchange.send(Request(self.host_for(exchange.sign_in), PATH)), exchange.now)

    def reason_for_refusal(self, body: bytes) -> Code:
        from aiusagebar.services.opencode_go.live import reason_for_refusal

        return reason_for_refusal(body)
