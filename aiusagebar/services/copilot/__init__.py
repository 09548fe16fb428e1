"""GitHub Copilot's subscription, on github.com. An enterprise's own host has other tokens, which are never used."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.keys import GLOBAL, Key
from aiusagebar.model.limits import LimitReport
from aiusagebar.model.outages import StatusPage
from aiusagebar.model.problems import Code
from aiusagebar.services.base import KeyService, PollContext, Request, SignIn, SignInContext
from aiusagebar.system.host import Host

if TYPE_CHECKING:
    from aiusagebar.model.demo import ServiceDemo


def _files(host: Host) -> list[str]:
    """Returns the files in which Copilot's CLI, its editor plugins and `gh` say who is signed in."""
    variable, is_windows = host.environ.get, host.platform == "win32"
    editors = variable("XDG_CONFIG_HOME") or (variable("LOCALAPPDATA", "AppData/Local") if is_windows else ".config")
    gh = f"{editors}/gh"
    if is_windows and not variable("XDG_CONFIG_HOME"):
        gh = f"{variable('APPDATA', 'AppData/Roaming')}/GitHub CLI"
    names = (
        f"{variable('COPILOT_HOME') or '.copilot'}/config.json",
        f"{editors}/github-copilot/apps.json",
        f"{editors}/github-copilot/hosts.json",
        f"{variable('GH_CONFIG_DIR') or gh}/hosts.yml",
    )
    return [host.expand(name) for name in names]


class Copilot(KeyService):
    vendor = Vendor("copilot", "Copilot", "P", "GitHub Copilot", "copilot", "GitHub", "#9168d9", has_estimate=False)
    api_host = "api.github.com"
    status_page = StatusPage("www.githubstatus.com", ("pjmpxvq2cmr2", "cnnb39dkkk82"))  # Copilot, its model providers
    variables: ClassVar = {"COPILOT_GITHUB_TOKEN": GLOBAL}
    folder_variables = ("COPILOT_HOME", "GH_CONFIG_DIR", "XDG_CONFIG_HOME")

    def own_keys(self, host: Host) -> Iterable[Key]:
        for file in filter(os.path.exists, _files(host)):
            from aiusagebar.services.copilot.sign_in import keys_in

            yield from keys_in(file)

    def keys_in_variables(self, host: Host) -> Iterable[Key]:
        server = host.environ.get("COPILOT_GH_HOST") or host.environ.get("GH_HOST") or "github.com"
        return super().keys_in_variables(host) if server.removeprefix("https://") == "github.com" else ()

    def sign_in_with(self, key: Key, host: Host, context: SignInContext) -> SignIn:
        from aiusagebar.services.copilot.sign_in import sign_in_with

        return sign_in_with(key, host, context)

    def authorization(self, sign_in: SignIn) -> Mapping[str, str]:
        return {"Authorization": f"token {sign_in.token}"}

    def fetch(self, poll: PollContext) -> LimitReport:
        from aiusagebar.services.copilot.live import HEADERS, PATH, read_reply

        return read_reply(poll.send(Request(self.host_for(poll.sign_in), PATH, HEADERS)), poll.now)

    def reason_for_refusal(self, body: bytes) -> Code:
        return Code.RATE_LIMITED if b"rate limit" in body else Code.REJECTED  # GitHub gives both as a 403

    def demo(self) -> "ServiceDemo":
        from aiusagebar.services.copilot.demo import DEMO

        return DEMO
