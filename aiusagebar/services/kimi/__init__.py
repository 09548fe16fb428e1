"""Kimi for Coding."""

import os
from collections.abc import Iterable
from typing import ClassVar

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.keys import CHINA, GLOBAL, Key
from aiusagebar.model.limits import LimitReport
from aiusagebar.services.base import KeyService, PollContext, Request
from aiusagebar.system.host import Host


class Kimi(KeyService):
    vendor = Vendor("kimi", "Kimi", "K", "Kimi Code", "kimi", "Moonshot AI", "#b8921a", has_estimate=False)
    api_host = "api.kimi.ai"
    other_hosts: ClassVar = {CHINA: "api.kimi.com"}
    variables: ClassVar = {"KIMI_CODE_API_KEY": CHINA, "KIMI_API_KEY": CHINA}
    base_urls: ClassVar = {"api.kimi.ai/coding": GLOBAL, "api.kimi.com/coding": CHINA}
    folder_variables = ("KIMI_CODE_HOME",)

    def own_keys(self, host: Host) -> Iterable[Key]:
        for folder in (host.environ.get("KIMI_CODE_HOME") or ".kimi-code", ".kimi"):  # the second is the older CLI's
            if os.path.isdir(credentials := os.path.join(host.expand(folder), "credentials")):
                from aiusagebar.services.kimi.sign_in import keys_in

                yield from keys_in(credentials)

    def fetch(self, poll: PollContext) -> LimitReport:
        from aiusagebar.services.kimi.live import PATH, read_reply

        return read_reply(poll.send(Request(self.host_for(poll.sign_in), PATH)), poll.now)
