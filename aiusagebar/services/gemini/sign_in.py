"""The sign-in that Antigravity stored. The refresh token is never decoded."""

import base64
from datetime import datetime

from msgspec import Struct

from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import SECOND
from aiusagebar.services.base import Lookup, SignIn
from aiusagebar.services.replies import decode, epoch_seconds, header_safe, read_sign_in_file
from aiusagebar.system import secrets
from aiusagebar.system.host import Host


class _Token(Struct):
    access_token: str | None = None
    expiry: datetime | None = None


class _Stored(Struct):
    token: _Token | None = None


def read_sign_in(host: Host, file: str, use_secret_store: bool, lookup: Lookup) -> SignIn:
    content = read_sign_in_file(file)
    from_file = None if content is None else parse_sign_in(content)
    # agy writes the file only where it has no secret store, so an expired one may be left over from an SSH session.
    if use_secret_store and (from_file is None or (from_file.expires_at or 0) <= host.now()):
        try:
            if (stored := _read_secret_store(host, lookup.may_prompt)) is not None:
                return parse_sign_in(stored)
        except ProblemError as error:
            if from_file is None or error.problem.code is not Code.NO_SECRET_TOOL:
                raise
    if from_file is None:
        raise ProblemError(Code.SIGNED_OUT)
    return from_file


def _read_secret_store(host: Host, may_prompt: bool) -> bytes | None:
    if host.platform == "darwin":
        return secrets.read_keychain(host, "gemini", "antigravity", may_prompt)
    if host.platform == "win32":
        return secrets.read_credential("gemini:antigravity")
    return secrets.read_secret_service(host, "gemini", "antigravity", may_prompt)


def parse_sign_in(content: bytes) -> SignIn:
    prefix, _, rest = content.strip().partition(b":")
    try:
        if prefix == b"go-keyring-base64":
            content = base64.b64decode(rest)
        elif prefix == b"go-keyring-encoded":
            content = bytes.fromhex(rest.decode())
    except ValueError:
        content = b""
    token = decode(content, _Stored, Code.SIGN_IN_UNREADABLE).token
    if token is None or not token.access_token:
        raise ProblemError(Code.SIGNED_OUT)
    expiry = epoch_seconds(token.expiry)
    return SignIn(header_safe(token.access_token), round(expiry) * SECOND if expiry and expiry > 0 else None)
