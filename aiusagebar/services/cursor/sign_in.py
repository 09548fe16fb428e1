"""The access token that Cursor stored. Its refresh token is never read."""

import os
import sqlite3
from contextlib import closing

from msgspec import Struct

from aiusagebar.model.keys import KeyPlace, account_hash
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import SECOND
from aiusagebar.services.base import SignIn, SignInContext
from aiusagebar.services.cursor import places
from aiusagebar.services.replies import decode
from aiusagebar.services.tokens import header_safe, read_sign_in_file, token_claims
from aiusagebar.system import secrets
from aiusagebar.system.databases import read_only_uri
from aiusagebar.system.host import Host

_WAIT_SECONDS = 1
_LARGEST_VALUE = 1 << 20


class _Stored(Struct, rename="camel"):
    access_token: str | None = None


class _Claims(Struct):
    exp: int | None = None
    sub: str | None = None


def read_sign_in(place: KeyPlace, host: Host, context: SignInContext) -> SignIn:
    if place.entry == places.EDITOR:
        return parse_token(_read_database(places.editor_database(host)))
    if place.entry == places.KEYCHAIN:
        return parse_token(secrets.read_keychain(host, "cursor-access-token", "cursor-user", context.may_prompt))
    return parse_sign_in(read_sign_in_file(place.file) or b"{}")


def _read_database(path: str) -> bytes | None:
    if not os.path.isfile(path):  # a named pipe would block
        raise ProblemError(Code.SIGN_IN_UNREADABLE)
    try:
        with closing(sqlite3.connect(read_only_uri(path), uri=True, timeout=_WAIT_SECONDS)) as database:
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LARGEST_VALUE)
            query = "SELECT CAST(value AS BLOB) FROM ItemTable WHERE key = 'cursorAuth/accessToken'"
            row = database.execute(query).fetchone()
    except (sqlite3.Error, UnicodeDecodeError):  # SQLite quotes a damaged schema in its message
        raise ProblemError(Code.SIGN_IN_UNREADABLE) from None
    return row[0] if row else None


def parse_sign_in(content: bytes) -> SignIn:
    """Reads the CLI's file."""
    return parse_token((decode(content, _Stored, Code.SIGN_IN_UNREADABLE).access_token or "").encode())


def parse_token(value: bytes | None) -> SignIn:
    """Reads a token that may be in UTF-8 or UTF-16."""
    if not value:
        raise ProblemError(Code.SIGNED_OUT)
    token = header_safe(value.decode("utf-16" if b"\0" in value else "utf-8", "replace").strip('" \r\n'))
    claims = token_claims(token, _Claims)
    return SignIn(token, claims.exp and claims.exp * SECOND, id=account_hash(claims.sub or token))
