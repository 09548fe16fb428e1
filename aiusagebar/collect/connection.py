"""Makes one HTTP request with the user's proxy and certificates, and names the cause when that fails."""

import ipaddress
import socket
import ssl
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpcore
import httpx
from msgspec import Struct

from aiusagebar import __version__
from aiusagebar.collect.certificates import load_trust
from aiusagebar.collect.proxies import choose_proxy, parse_proxy
from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.services.base import Request
from aiusagebar.system.host import Host

_OVERRIDE = "AIUSAGEBAR_API_URL"
_HEADERS = {"User-Agent": f"AIUsageBar/{__version__}", "Accept": "application/json", "Accept-Encoding": "identity"}


class NetworkPath(Struct, frozen=True):
    """How a server would be reached. It names variables and holds none of their values."""

    proxy: str | None = None  # the variable that names the proxy, or the system's settings
    exempted_by: str | None = None  # what keeps this server off a proxy that is set, such as NO_PROXY
    overridden: bool = False  # AIUSAGEBAR_API_URL sends the request to this computer instead
    certificates: Mapping[str, bool] = {}  # each certificate variable that is set, and whether it can be read
    problems: tuple[Problem, ...] = ()


def describe_path(host: Host, server: str) -> NetworkPath:
    """Describes the network path to `server` (a name, with or without a port) without sending anything."""
    certificates = load_trust(host)[1]
    problems, choice, overridden = [], None, False
    try:
        overridden = api_override(host.environ) is not None
        choice = None if overridden else choose_proxy(host, server)
        parse_proxy(choice)
    except ProblemError as error:
        problems.append(error.problem)
    problems += [Problem(Code.CERTIFICATE_FILE, name) for name, readable in certificates.items() if not readable]
    proxy = choice.setting if choice and choice.address else None
    exempted_by = choice.setting if choice and not choice.address else None
    return NetworkPath(proxy, exempted_by, overridden, certificates, tuple(problems))


def api_override(environ: Mapping[str, str]) -> str | None:
    """Returns the loopback origin that stands in for every server, if the user has set one."""
    if not (url := environ.get(_OVERRIDE)):
        return None
    try:
        parts = urlsplit(url)
        # Only addresses are accepted, since a name could resolve to another computer.
        address = ipaddress.ip_address("127.0.0.1" if parts.hostname == "localhost" else parts.hostname or "")
        if address.is_loopback and parts.scheme in ("http", "https") and "@" not in parts.netloc:
            host = f"[{address}]" if address.version == 6 else address
            return f"{parts.scheme}://{host}" + (f":{parts.port}" if parts.port else "")
    except ValueError:
        pass
    raise ProblemError(Code.BAD_API_URL)


def perform(host: Host, request: Request, read: Callable[[httpx.Response], bytes], timeout_seconds: float) -> bytes:
    """Sends a request over verified TLS and returns what `read` makes of the response. No redirect is followed."""
    override = api_override(host.environ)
    url = (override or f"https://{request.host}") + request.path
    trust, certificates = (
        load_trust(host) if url.startswith("https:") else (ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), {})
    )
    choice = None if override else choose_proxy(host, request.host)
    proxy, trace = parse_proxy(choice, trust), _ConnectionTrace(timeout_seconds)
    try:
        with (
            httpx.Client(verify=trust, proxy=proxy, timeout=timeout_seconds, trust_env=False) as client,
            client.stream(
                "GET" if request.body is None else "POST",
                url,
                headers={**_HEADERS, **request.headers},
                json=request.body,
                extensions={"trace": trace.on_event},
            ) as response,
        ):
            return read(response)
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        unreadable = [name for name, readable in certificates.items() if not readable]
        if _is_certificate_error(error):
            problem = Problem(Code.CERTIFICATE_FILE, unreadable[0]) if unreadable else Problem(Code.CERTIFICATE)
        elif choice and isinstance(error, httpx.ProxyError):
            problem = Problem(Code.PROXY_REFUSED, choice.setting)
        elif choice and proxy and not trace.reached_server:
            problem = Problem(Code.PROXY_UNREACHABLE, choice.setting)
        else:
            problem = Problem(Code.TIMEOUT if isinstance(error, httpx.TimeoutException) else Code.NETWORK)
    raise ProblemError(problem.code, problem.detail)  # outside the handler: httpx's errors hold the request


def _is_certificate_error(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


class _ConnectionTrace:
    """Follows httpcore's trace events, to tell a proxy's fault from the server's and to time the SOCKS handshake."""

    def __init__(self, timeout_seconds: float) -> None:
        self.reached_server = False  # the proxy has opened its tunnel
        self._timer = threading.Timer(timeout_seconds, self._hang_up)
        self._timer.daemon = True

    def on_event(self, event: str, details: dict[str, Any]) -> None:
        if event in ("proxy.start_tls.started", "socks.start_tls.started"):
            self.reached_server = True
        elif event == "socks.setup_socks5_connection.started":
            # httpcore 1.0.9 gives this handshake no timeout. If it fails, the socket stays open, and a reply that is
            # not SOCKS raises an error that httpx does not translate.
            self._socket: socket.socket = details["stream"].get_extra_info("socket")
            self._timer.start()
        elif event.startswith("socks.setup_socks5_connection."):
            self._timer.cancel()
            if event.endswith(".failed"):
                self._socket.close()
                if not isinstance(details["exception"], httpcore.ProxyError):
                    raise ConnectionError("no SOCKS5 answer")

    def _hang_up(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
