"""The GitHub sign-ins of Copilot's CLI, its editor plugins and `gh`. Only the token for github.com is decoded."""

import os
import re
from collections.abc import Iterator
from functools import partial

from msgspec import Raw, Struct, field

from aiusagebar.model.keys import GLOBAL, Key, KeyPlace, account_hash
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.services.base import SignIn, SignInContext
from aiusagebar.services.replies import try_decode
from aiusagebar.services.secret_stores import read_go_keyring, read_guarded_keychain
from aiusagebar.services.tokens import header_safe, read_key_file
from aiusagebar.system import secrets
from aiusagebar.system.host import Host

_CLI, _EDITORS, _GH = "Copilot CLI", "GitHub Copilot", "GitHub CLI"
_SERVER, _ADDRESS = "github.com", "https://github.com"
_CLI_ITEM = "copilot-cli"
_COMMENT = re.compile(rb"(?m)^[ \t]*//.*")
_GH_BLOCK = re.compile(r"""(?m)^["']?github\.com["']?:[ \t\r]*\n((?:[ \t#].*\n|\r?\n)*)""")


class _User(Struct):
    host: str
    login: str


class _CliSettings(Struct):
    user: _User | None = field(default=None, name="lastLoggedInUser")
    tokens: dict[str, Raw] = field(default_factory=dict, name="copilotTokens")
    last_logged_in_user: _User | None = None  # earlier releases' names
    copilot_tokens: dict[str, Raw] = {}


class _App(Struct):
    oauth_token: str
    user: str = ""


def keys_in(file: str) -> Iterator[Key]:
    """Yields the sign-ins that a file tells of, with the user's name as their entry."""
    name = os.path.basename(file)
    holder, read = {"config.json": (_CLI, _parse_cli_config), "hosts.yml": (_GH, _parse_gh_hosts)}.get(
        name, (_EDITORS, _parse_editor_config)
    )
    for login, token in read(read_key_file(file)):
        yield Key(KeyPlace("copilot", GLOBAL, holder, file, login), token)


def _parse_cli_config(content: bytes) -> Iterator[tuple[str, str]]:
    settings = try_decode(_COMMENT.sub(b"", content), _CliSettings) or _CliSettings()
    if (user := settings.user or settings.last_logged_in_user) and user.host == _ADDRESS:
        token = (settings.tokens or settings.copilot_tokens).get(f"{_ADDRESS}:{user.login}", Raw())
        yield user.login, try_decode(token, str) or ""


def _parse_editor_config(content: bytes) -> Iterator[tuple[str, str]]:
    for name, entry in (try_decode(content, dict[str, Raw]) or {}).items():
        if name.partition(":")[0] == _SERVER and (app := try_decode(entry, _App)) and app.oauth_token:
            yield app.user, app.oauth_token
            return


def _parse_gh_hosts(content: bytes) -> Iterator[tuple[str, str]]:
    """Reads the YAML that `gh` writes. The active user's values are the host's own; other users' lie deeper."""
    block = _GH_BLOCK.search(content.decode(errors="replace") + "\n")
    lines = re.findall(r"""(?m)^( +)(\w+):[ \t]*["']?([^\s"']*)""", block[1] if block else "")
    own = {name: value for indent, name, value in lines if indent == lines[0][0]}
    if own.get("user") or own.get("oauth_token"):
        yield own.get("user", ""), own.get("oauth_token", "")


def sign_in_with(key: Key, host: Host, context: SignInContext) -> SignIn:
    place, token = key.place, key.secret
    if not token and place.holder == _GH:  # it keeps the active user's token under an empty name
        token = (read_go_keyring(host, f"gh:{_SERVER}", "", context) or b"").decode(errors="replace")
    elif not token and place.holder == _CLI:
        token = (_read_cli_item(host, f"{_ADDRESS}:{header_safe(place.entry)}", context) or b"").decode(
            errors="replace"
        )
    if not token:
        raise ProblemError(Code.SIGNED_OUT)
    login = place.entry.lower() if place.holder in (_CLI, _EDITORS, _GH) and not place.tool else ""
    return SignIn(header_safe(token), key.expires_at, id=key.identity or (account_hash(login) if login else None))


def _read_cli_item(host: Host, account: str, context: SignInContext) -> bytes | None:
    """Looks for the item as Rust's keyring names it, and then as keytar did in earlier releases."""
    if host.platform == "darwin":
        return read_guarded_keychain(host, _CLI_ITEM, account, context)
    if host.platform == "win32":
        item = secrets.read_credential(f"{account}.{_CLI_ITEM}") or secrets.read_credential(f"{_CLI_ITEM}/{account}")
        return item and item.replace(b"\0", b"")  # a token is ASCII, in UTF-16 or UTF-8
    read = partial(secrets.read_secret_service, host, _CLI_ITEM, account, context.may_prompt)
    return read(attribute="username") or read(attribute="account")
