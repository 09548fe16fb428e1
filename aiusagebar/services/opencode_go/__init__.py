"""OpenCode's Go subscription."""

from typing import ClassVar

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.keys import GLOBAL
from aiusagebar.model.limits import LimitReport
from aiusagebar.model.problems import Code
from aiusagebar.services.base import KeyService, PollContext, Request


class OpenCodeGo(KeyService):
    vendor = Vendor(
        "opencode-go", "OpenCode Go", "O", "OpenCode Go", "opencode", "OpenCode", "#a1785c", has_estimate=False
    )
    api_host = "opencode.ai"
    variables: ClassVar = {"OPENCODE_API_KEY": GLOBAL}
    base_urls: ClassVar = {"opencode.ai/zen/go": GLOBAL}

    def fetch(self, poll: PollContext) -> LimitReport:
        from aiusagebar.services.opencode_go.live import PATH, read_reply

        return read_reply(poll.send(Request(self.host_for(poll.sign_in), PATH)), poll.now)

    def reason_for_refusal(self, body: bytes) -> Code:
        from aiusagebar.services.opencode_go.live import reason_for_refusal

        return reason_for_refusal(body)
