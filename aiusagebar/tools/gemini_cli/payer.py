"""Tells from Gemini CLI's settings how it signs in. Its logs do not say."""

from collections.abc import Iterator

from msgspec import Struct, field

from aiusagebar.model.payers import API, PayerSign
from aiusagebar.services.replies import try_decode
from aiusagebar.services.tokens import read_key_file
from aiusagebar.tools.credentials import without_comments

_BILLED = ("gemini-api-key", "vertex-ai")
_SIGN_INS = ("oauth-personal", "compute-default-credentials", "cloud-shell")


class _Auth(Struct, rename="camel"):
    selected_type: str | None = None


class _Security(Struct):
    auth: _Auth = field(default_factory=_Auth)


class _Settings(Struct, rename="camel"):
    security: _Security = field(default_factory=_Security)
    selected_auth_type: str | None = None  # its earlier name


def payer_signs(file: str) -> Iterator[PayerSign]:
    settings = try_decode(without_comments(read_key_file(file)), _Settings) or _Settings()
    chosen = settings.security.auth.selected_type or settings.selected_auth_type
    if chosen in _BILLED:
        yield PayerSign(API, "security.auth.selectedType", file)
    elif chosen in _SIGN_INS:  # its quota counts requests a day, apart from the windows that Antigravity has
        yield PayerSign("gemini", "security.auth.selectedType", file, uses_windows=False)
