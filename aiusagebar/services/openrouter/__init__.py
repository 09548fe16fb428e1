"""OpenRouter, which has no subscription: a key may have a spending cap, and its account a balance."""

from typing import ClassVar

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.keys import GLOBAL
from aiusagebar.model.limits import LimitReport
from aiusagebar.services.base import KeyService, PollContext


class OpenRouter(KeyService):
    vendor = Vendor("openrouter", "OpenRouter", "R", "OpenRouter", "", "OpenRouter", "#5aa04a", has_estimate=False)
    api_host = "openrouter.ai"
    variables: ClassVar = {"OPENROUTER_API_KEY": GLOBAL}
    is_subscription = False
    base_urls: ClassVar = {"openrouter.ai": GLOBAL}

    def fetch(self, poll: PollContext) -> LimitReport:
        from aiusagebar.services.openrouter.live import fetch

        return fetch(self.host_for(poll.sign_in), poll)
