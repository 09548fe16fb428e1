"""What Codex's config.toml says about where its sign-in is kept and where it is sent."""

import os
import re
import tomllib
from typing import Any

from msgspec import Struct

from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.system.files import read_small

_BASE_URL = "chatgpt_base_url"
_PUBLIC_BASES = ("https://chatgpt.com", "https://chat.openai.com")
PUBLIC_USAGE_URL = "https://chatgpt.com/backend-api/wham/usage"
_HTTPS_URL = re.compile(r"https://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?(/[\w./~%:@+=,-]*)?", re.ASCII)


class Config(Struct, frozen=True):
    usage_url: str
    credentials_store: str = "file"  # or keyring, auto or ephemeral
    encrypts: bool | None = None  # None leaves it to the platform


def read_config(folder: str) -> Config:
    """Reads the config of a Codex folder. Raises ProblemError if it names a server that a token may not go to."""
    path, content = os.path.join(folder, "config.toml"), b""
    try:
        content = read_small(path)
        settings = tomllib.loads(content.decode())
    except (OSError, ValueError, RecursionError):
        if _BASE_URL.encode() in content:  # the user chose a server, and the public one must not take its place
            raise ProblemError(Code.BAD_BASE_URL, _BASE_URL, path) from None
        settings = {}
    # Codex 0.177 no longer accepts `profile`, but older versions take the address from the profile that it selects.
    profile = _table(_table(settings, "profiles"), str(settings.get("profile")))
    base = str(profile.get(_BASE_URL, settings.get(_BASE_URL, _PUBLIC_BASES[0]))).strip().rstrip("/")
    if not _HTTPS_URL.fullmatch(base):
        raise ProblemError(Code.BAD_BASE_URL, _BASE_URL, path)
    if base in _PUBLIC_BASES:
        base += "/backend-api"
    encrypts = _table(settings, "features").get("secret_auth_storage")
    return Config(
        base + ("/wham/usage" if "/backend-api" in base else "/api/codex/usage"),
        str(settings.get("cli_auth_credentials_store", "file")),
        encrypts if isinstance(encrypts, bool) else None,
    )


def _table(parent: dict[str, Any], name: str) -> dict[str, Any]:
    table = parent.get(name)
    return table if isinstance(table, dict) else {}
