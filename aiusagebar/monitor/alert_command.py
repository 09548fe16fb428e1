"""Gives an alert to the user's own command, as JSON on its standard input. Nothing of it is in the command line."""

import msgspec
from msgspec import Struct

from aiusagebar.model.time import iso
from aiusagebar.settings.schema import Settings
from aiusagebar.system.host import Host
from aiusagebar.system.shell import output_of, shell_for, start_detached

_GIVE_UP_SECONDS = 30


class Message(Struct, frozen=True, kw_only=True):
    """An alert as the command receives it. Names are redacted if the user hides them."""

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
    """Starts the command and does not wait for it, since a hook is about to exit."""
    if settings.alerts.command:
        start_detached([*shell_for(host), settings.alerts.command], _as_json(message))


def run_alert_command(host: Host, settings: Settings, message: Message) -> bool:
    """Runs the command for at most half a minute, and returns whether it succeeded."""
    command = [*shell_for(host), settings.alerts.command]
    return output_of(command, _as_json(message), _GIVE_UP_SECONDS, must_succeed=True) is not None
