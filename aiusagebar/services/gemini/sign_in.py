"""The sign-in that Antigravity stored. The refresh token is never decoded."""

from datetime import datetime

from msgspec import Struct

from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import SECOND
from aiusagebar.services.base import SignIn, SignInContext
from aiusagebar.services.replies import decode, epoch_seconds
from aiusagebar.services.secret_stores import read_go_keyring, without_go_prefix
from aiusagebar.services.tokens import header_safe, read_sign_in_file
from aiusagebar.system.host import Host


class _Token(Struct):
    access_token: str | None = None
    expiry: datetime | None = None


class _Stored(Struct):
    token: _Token | None = None


def read_sign_in(host: Host, file: str, use_secret_store: bool, context: SignInContext) -> SignIn:
    content = read_sign_in_file(file)
    from_file = None if content is None else parse_sign_in(content)
    # agy writes the file only where it has no secret store, so an expired one may be left over from an SSH session.
    if use_secret_store and (from_file is None or (from_file.expires_at or 0) <= host.now()):
        try:
            if (stored := read_go_keyring(host, "gemini", "antigravity", context)) is not None:
                return parse_sign_in(stored)
        except ProblemError as error:
            if from_file is None or error.problem.code is not Code.NO_SECRET_TOOL:
                raise
    if from_file is None:
        raise ProblemError(Code.SIGNED_OUT)
    return from_file


def parse_sign_in(content: bytes) -> SignIn:
    token = decode(without_go_prefix(content), _Stored, Code.SIGN_IN_UNREADABLE).token
    if token is None or not token.access_token:
        raise ProblemError(Code.SIGNED_OUT)
    expiry = epoch_seconds(token.expiry)
    return SignIn(header_safe(token.access_token), round(expiry) * SECOND if expiry and expiry > 0 else None)
