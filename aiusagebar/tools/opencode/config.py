"""The addresses and keys in OpenCode's config for the whole user. Those in a project's are not read."""

import os
import re
from collections.abc import Callable
from functools import partial

from msgspec import Raw, Struct, field

from aiusagebar.services.replies import try_decode
from aiusagebar.services.tokens import read_key_file
from aiusagebar.system.host import Host
from aiusagebar.tools.credentials import text_of, without_comments

_REFERENCE = re.compile(r"\{(env|file):([^{}\0]+)}")


class Configured(Struct):
    file: str
    base_url: str | None = None
    read_key: Callable[[], str] | None = None


class _Options(Struct):
    base_url: str | None = field(default=None, name="baseURL")
    key: Raw = field(default=Raw(), name="apiKey")


class _Provider(Struct):
    api: str | None = None  # also an address
    options: _Options | None = None
    settings: _Options | None = None  # release 2's name


class _Config(Struct):
    provider: dict[str, _Provider] = {}
    providers: dict[str, _Provider] = {}  # release 2's name


def providers_in_config(files: list[str], host: Host) -> dict[str, Configured] | None:
    """Merges the files, of which the last wins. Returns None if one that may name an address is not understood."""
    found: dict[str, Configured] = {}
    for file in files:
        content = read_key_file(file)
        if b'"provider' not in content:
            continue
        if (config := try_decode(without_comments(content), _Config)) is None:
            if b'"baseURL"' in content or b'"api"' in content:
                return None
            continue
        for name, provider in (*config.provider.items(), *config.providers.items()):
            options, own = provider.settings or provider.options or _Options(), found.setdefault(name, Configured(file))
            if url := options.base_url or provider.api:
                own.base_url = _expand_references(url, file, host)
            if options.key:
                own.file, own.read_key = file, partial(_key, options.key, file, host)
    return found


def _key(raw: Raw, file: str, host: Host) -> str:
    return _expand_references(text_of(raw), file, host)


def _expand_references(value: str, file: str, host: Host) -> str:
    def content(reference: re.Match[str]) -> str:
        kind, name = reference.groups()
        if kind == "env":
            return host.environ.get(name, "")
        path = host.expand(name) if name.startswith("~") else os.path.join(os.path.dirname(file), name)
        return read_key_file(path).decode(errors="replace").strip()

    return _REFERENCE.sub(content, value)
