"""z.ai's GLM coding plan, which is Zhipu's in China."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.keys import CHINA, GLOBAL
from aiusagebar.model.limits import LimitReport
from aiusagebar.services.base import KeyService, PollContext, Request, SignIn

if TYPE_CHECKING:
    from aiusagebar.model.demo import ServiceDemo


class Zai(KeyService):
    vendor = Vendor("zai", "z.ai", "Z", "GLM Coding Plan", "", "z.ai", "#2f9fd0", has_estimate=False)
    api_host = "api.z.ai"
    other_hosts: ClassVar = {CHINA: "open.bigmodel.cn"}
    variables: ClassVar = {
        "ZAI_API_KEY": GLOBAL,
        "Z_AI_API_KEY": GLOBAL,
        "ZHIPU_API_KEY": CHINA,
        "ZAI_CODING_CN_API_KEY": CHINA,
    }
    base_urls: ClassVar = {  # /api/paas is billed by use
        "api.z.ai/api/anthropic": GLOBAL,
        "api.z.ai/api/coding": GLOBAL,
        "open.bigmodel.cn/api/anthropic": CHINA,
        "open.bigmodel.cn/api/coding": CHINA,
    }

    def authorization(self, sign_in: SignIn) -> Mapping[str, str]:
        return {"Authorization": sign_in.token}  # with no "Bearer", as the vendor's own plugin sends it

    def fetch(self, poll: PollContext) -> LimitReport:
        from aiusagebar.services.zai.live import PATH, read_reply

        return read_reply(poll.send(Request(self.host_for(poll.sign_in), PATH)), poll.now)

    def demo(self) -> "ServiceDemo":
        from aiusagebar.services.zai.demo import DEMO

        return DEMO
