"""Gives an alert to the user's own command, as JSON on its standard input. Nothing of it is in the command line."""

import msgspec
from msgspec import Struct

from aiusagebar.model.time import iso
from aiusagebar.settings.schema import Settings
from aiusagebar.system.host import Host
from aiusagebar.system.shell import output_of, shell_for, start_detached

_GIVE_UP_SECONDS = 30


class Message(Struct, frozen=True, kw_only=True):
    """An alert, with names as they may be shown."""

    kind: str
    at: int
    text: str
    service: str | None = None
    account: str | None = None
    repo: str | None = None
    session: str | None = None
    thread: str | None = None


def _as_json(message: Message) -> bytes:
    content = {
        "schema": 1,
        "kind": message.kind,
        "at": iso(message.at),
        "message": message.text,
        "service": message.service,
        "account": message.account,
        "repo": message.repo,
        "session": message.session,
        "thread": message.thread,
    }
    return msgspec.json.encode(content) + b"\n"


def start_alert_command(host: Host, settings: Settings, message: Message) -> None:
    """Does not wait for it, so that it suits a hook, which is about to exit."""
    if settings.alerts.command:
        start_detached([*shell_for(host), settings.alerts.command], _as_json(message))


def run_alert_command(host: Host, settings: Settings, message: Message) -> bool:
    """Returns whether it succeeded. It is ended after half a minute."""
    command = [*shell_for(host), settings.alerts.command]
    return output_of(command, _as_json(message), _GIVE_UP_SECONDS, must_succeed=True) is not None
