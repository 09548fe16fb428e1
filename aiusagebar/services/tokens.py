"""Reads the files that hold keys and sign-ins, and checks the tokens in them."""

import re
from typing import TypeVar

from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import LATEST, SECOND
from aiusagebar.services.replies import try_decode
from aiusagebar.system.files import read_small

T = TypeVar("T")


def token_claims(token: str, shape: type[T]) -> T:
    """Reads a JWT's claims. A token that is none has the shape's defaults: the server will say whether it is good."""
    import base64

    try:
        return try_decode(base64.urlsafe_b64decode(token.split(".")[1] + "=="), shape) or shape()
    except (IndexError, ValueError):
        return shape()


def read_sign_in_file(path: str) -> bytes | None:
    try:
        return read_small(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        raise ProblemError(Code.SIGN_IN_UNREADABLE) from None


def read_key_file(path: str) -> bytes:
    """Returns nothing for a file that cannot be read: the search for keys never fails."""
    try:
        return read_small(path)
    except OSError:
        return b""


def expiry(seconds: float | None) -> int | None:
    """Returns when a token expires; None for a time that is missing or absurd."""
    return round(seconds) * SECOND if seconds and 0 < seconds < LATEST / SECOND else None


def header_safe(text: str) -> str:
    """An HTTP library would quote a bad header value, token and all, in its error."""
    if not re.fullmatch(r"[!-~]+", text):
        raise ProblemError(Code.SIGN_IN_UNREADABLE)
    return text
