"""MiniMax's token plan."""

import os
from collections.abc import Iterable
from typing import ClassVar

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.keys import CHINA, GLOBAL, Key
from aiusagebar.model.limits import LimitReport
from aiusagebar.services.base import KeyService, PollContext, Request
from aiusagebar.system.host import Host


class MiniMax(KeyService):
    vendor = Vendor("minimax", "MiniMax", "M", "MiniMax Token Plan", "mmx", "MiniMax", "#d9548c", has_estimate=False)
    api_host = "api.minimax.io"
    other_hosts: ClassVar = {CHINA: "api.minimax.cn"}
    variables: ClassVar = {"MINIMAX_API_KEY": GLOBAL, "MINIMAX_CN_API_KEY": CHINA}
    base_urls: ClassVar = {"api.minimax.io": GLOBAL, "api.minimax.cn": CHINA, "api.minimaxi.com": CHINA}
    billed_prefix = "sk-api-"
    folder_variables = ("MMX_CONFIG_DIR",)

    def own_keys(self, host: Host) -> Iterable[Key]:
        file = os.path.join(host.expand(host.environ.get("MMX_CONFIG_DIR") or ".mmx"), "config.json")
        if os.path.exists(file):
            from aiusagebar.services.minimax.sign_in import keys_in

            yield from keys_in(file, self.base_urls)

    def fetch(self, poll: PollContext) -> LimitReport:
        from aiusagebar.services.minimax.live import PATH, read_reply

        return read_reply(poll.send(Request(self.host_for(poll.sign_in), PATH)), poll.now)
