"""Cursor's subscription, with the sign-in of its editor or its CLI."""

import os
from collections.abc import Iterable

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.keys import GLOBAL, Key, KeyPlace
from aiusagebar.model.limits import LimitReport
from aiusagebar.model.outages import StatusPage
from aiusagebar.model.problems import Code
from aiusagebar.services.base import KeyService, PollContext, SignIn, SignInContext
from aiusagebar.services.cursor import places
from aiusagebar.system.host import Host


class Cursor(KeyService):
    vendor = Vendor("cursor", "Cursor", "U", "Cursor", "cursor-agent", "Cursor", "#7d8590", has_estimate=False)
    api_host = "api2.cursor.sh"
    status_page = StatusPage("status.cursor.com", ("rflc60xp5jp2", "vsny1qv7v86c"), moves_to="status.x.ai")  # IDE, CLI
    folder_variables = ("XDG_CONFIG_HOME",)

    def own_keys(self, host: Host) -> Iterable[Key]:
        # The database is not named as the key's file: it changes all the time, and each change would bring a poll.
        if os.path.exists(places.editor_database(host)):
            yield Key(KeyPlace("cursor", GLOBAL, "Cursor", entry=places.EDITOR))
        if os.path.exists(file := places.cli_file(host)):
            yield Key(KeyPlace("cursor", GLOBAL, "Cursor CLI", file))
        if host.platform == "darwin" and os.path.exists(places.cli_settings(host)):
            yield Key(KeyPlace("cursor", GLOBAL, "Cursor CLI", entry=places.KEYCHAIN))

    def sign_in_with(self, key: Key, host: Host, context: SignInContext) -> SignIn:
        from aiusagebar.services.cursor.sign_in import read_sign_in

        return read_sign_in(key.place, host, context)

    def fetch(self, poll: PollContext) -> LimitReport:
        from aiusagebar.services.cursor.live import fetch

        return fetch(self.host_for(poll.sign_in), poll)

    def reason_for_refusal(self, body: bytes) -> Code:
        return Code.REJECTED
