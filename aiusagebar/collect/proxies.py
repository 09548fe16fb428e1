"""Chooses the proxy for one host. Variables that do not apply to that host are never parsed, so they cannot fail."""

import re
import ssl
import urllib.request
from collections.abc import Mapping

import httpx
from msgspec import Struct

from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.system.host import Host

_SYSTEM_SETTINGS = {"darwin": "System Settings", "win32": "Internet Options"}


class ProxyChoice(Struct, frozen=True):
    setting: str  # the variable's name, or the name of the system's settings
    address: str | None  # None if this setting exempts the host

    def __repr__(self) -> str:
        return f"ProxyChoice({self.setting})"  # an address can hold a password


def choose_proxy(host: Host, server: str) -> ProxyChoice | None:
    """Returns the setting that decides how `server` (a name, with or without a port) is reached, if there is one."""
    environ = host.environ
    if chosen := _variable(environ, "https_proxy") or _variable(environ, "all_proxy"):
        address = environ[chosen]
    elif host.platform in _SYSTEM_SETTINGS and (address := urllib.request.getproxies().get("https", "")):
        chosen = _SYSTEM_SETTINGS[host.platform]
        if urllib.request.proxy_bypass(server):
            return ProxyChoice(chosen, None)
    else:
        return None
    if (exemptions := _variable(environ, "no_proxy")) and _is_exempt(server, environ[exemptions]):
        return ProxyChoice(exemptions, None)
    return ProxyChoice(chosen, address)


def _variable(environ: Mapping[str, str], lower: str) -> str | None:
    """Returns the spelling that is in force. As in curl and urllib, lower case wins, even when it is empty."""
    name = lower if lower in environ else lower.upper()
    return name if environ.get(name, "").strip() else None


def _is_exempt(server: str, exemptions: str) -> bool:
    name, _, port = server.lower().partition(":")
    spellings = (f".{name}", f".{name}:{port or 443}")
    for entry in re.findall(r"[^\s,]+", exemptions.lower()):
        suffix = "." + entry.removeprefix("https://").lstrip("*.")
        if entry == "*" or any(spelling.endswith(suffix) for spelling in spellings):
            return True
    return False


def parse_proxy(choice: ProxyChoice | None, trust: ssl.SSLContext | None = None) -> httpx.Proxy | None:
    """Returns the proxy for httpx, or None for a direct connection. `trust` verifies a proxy that speaks TLS."""
    if choice is None or choice.address is None:
        return None
    scheme, _, rest = choice.address.strip().rpartition("://")
    scheme = {"": "http", "socks": "socks5"}.get(scheme.lower(), scheme)  # GNOME's settings export socks://
    try:
        url = httpx.URL(f"{scheme}://{rest}")
        # An unescaped / or # in a password would make the user's name the proxy's.
        if url.host and "%" not in url.host and (url.port or 0) < 65536 and not re.search(r"[/?#].*@", rest):
            return httpx.Proxy(url, ssl_context=trust if url.scheme == "https" else None)
    except (httpx.InvalidURL, ValueError):
        pass
    raise ProblemError(Code.BAD_PROXY, choice.setting)  # outside the handler, whose error quotes the address
