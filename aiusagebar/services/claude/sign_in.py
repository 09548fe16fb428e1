"""The sign-in that Claude Code stored. The refresh token is never decoded."""

import base64
import math
import os
import re
import sys
import unicodedata
from contextlib import suppress

from msgspec import Struct

from aiusagebar.model.hashes import sha256
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.services.base import SignIn, SignInContext
from aiusagebar.services.fallback import fall_back_to_file
from aiusagebar.services.replies import decode, short_name
from aiusagebar.services.tokens import header_safe, read_sign_in_file
from aiusagebar.system import secrets
from aiusagebar.system.host import Host

_ANY_USER = "claude-code-user"


class _OAuth(Struct, rename="camel"):
    access_token: str | None = None
    expires_at: float | None = None
    scopes: list[str] | None = None
    subscription_type: str | None = None
    rate_limit_tier: str | None = None


class _Stored(Struct, rename="camel"):
    claude_ai_oauth: _OAuth | None = None


class _ChunkIndex(Struct):
    n: int


def item_name(folder: str | None) -> str:
    if folder is None:
        return "Claude Code-credentials"
    return "Claude Code-credentials-" + sha256(unicodedata.normalize("NFC", folder).encode()).hexdigest()[:8]


def read_sign_in(host: Host, folder: str | None, file: str, context: SignInContext) -> SignIn:
    content = None
    if host.platform == "darwin":  # the keychain outranks the file, which can be stale
        try:
            content = secrets.read_keychain(host, item_name(folder), _keychain_account(host), context.may_prompt)
        except ProblemError as error:  # over SSH, where Claude Code signs in to the file instead
            return fall_back_to_file(error, host, file, parse_sign_in)
    if content is None:
        content = read_sign_in_file(file)
    if content is None and host.platform == "win32":
        content = _read_credential(f"{item_name(folder)}/{_ANY_USER}")
    if content is None:
        raise ProblemError(Code.SIGNED_OUT)
    return parse_sign_in(content)


def _keychain_account(host: Host) -> str:
    """Returns the account under which Claude Code files its item: the user's name, if that is a plain one."""
    user = host.environ.get("USER", "")
    if not user and sys.platform != "win32":  # cron and launchd may set none
        import pwd

        with suppress(KeyError):
            user = pwd.getpwuid(os.getuid()).pw_name
    return user if re.fullmatch(r"[A-Za-z0-9._-]+", user) else _ANY_USER


def _read_credential(target: str) -> bytes | None:
    if (index := secrets.read_credential(f"{target}#m")) is None:
        return secrets.read_credential(target)
    count = min(decode(index, _ChunkIndex, Code.SIGN_IN_UNREADABLE).n, 1000)
    try:
        return base64.b64decode(b"".join(secrets.read_credential(f"{target}#{n}") or b"" for n in range(count)))
    except ValueError:
        raise ProblemError(Code.SIGN_IN_UNREADABLE) from None


def parse_sign_in(content: bytes) -> SignIn:
    if re.fullmatch(rb"(?:[0-9a-fA-F]{2})+\s*", content):  # `security -w` prints hex for non-ASCII values
        content = bytes.fromhex(content.decode())
    oauth = decode(content, _Stored, Code.SIGN_IN_UNREADABLE).claude_ai_oauth
    if oauth is None or not oauth.access_token:
        raise ProblemError(Code.SIGNED_OUT)
    plan = short_name(oauth.subscription_type or "").capitalize() or None
    if plan == "Max" and (multiple := re.search(r"_(\d{1,3}x)$", oauth.rate_limit_tier or "")):
        plan += f" {multiple[1]}"
    fault = Code.NO_SCOPE if oauth.scopes and "user:profile" not in oauth.scopes else None
    expires_at = round(oauth.expires_at) if oauth.expires_at is not None and math.isfinite(oauth.expires_at) else None
    return SignIn(header_safe(oauth.access_token), expires_at, plan, fault=fault)
