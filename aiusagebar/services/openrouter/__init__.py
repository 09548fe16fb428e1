"""OpenRouter, which has no subscription: a key may have a spending cap, and its account a balance."""

from typing import ClassVar

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.keys import CHINA as CHINA
from aiusagebar.model.keys import GLOBAL
from aiusagebar.model.keys import Key as Key
from aiusagebar.model.limits import LimitReport
from aiusagebar.model.limits import Window as Window
from aiusagebar.model.outages import StatusPage as StatusPage
from aiusagebar.model.problems import Code as Code
from aiusagebar.services.base import Exchange, KeyService
from aiusagebar.services.base import Lookup as Lookup
from aiusagebar.services.base import Request as Request
from aiusagebar.services.base import SignIn as SignIn
from aiusagebar.system.host import Host as Host


class OpenRouter(KeyService):
    vendor = Vendor("openrouter", "OpenRouter", "R", "OpenRouter", "", "OpenRouter", "#5aa04a", has_estimate=False)
    api_host = "openrouter.ai"
    variables: ClassVar = {"OPENROUTER_API_KEY": GLOBAL}
    is_subscription = False
    base_urls: ClassVar = {"openrouter.ai": GLOBAL}

    def fetch(self, exchange: Exchange) -> LimitReport:
        from aiusagebar.services.openrouter.live import fetch

        return fetch(self.host_for(exchange.sign_in), exchange)
