"""Sends a poll's request, or downloads a public file. Its errors never contain a token or text from a server."""

import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from functools import partial
from urllib.parse import urlsplit

import httpx
from msgspec.structs import replace

from aiusagebar.collect.connection import perform
from aiusagebar.model.outages import StatusPage
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import DAY, SECOND, instant
from aiusagebar.services.base import Request, Service, SignIn
from aiusagebar.system.host import Host

TIMEOUT_SECONDS = 10.0
LARGEST_REPLY = 1 << 20
_DOWNLOAD_SECONDS = 60.0
# The messages for a poll's problems name a vendor and a next try, and a download has neither.
_FOR_A_DOWNLOAD = {
    Code.NETWORK: Code.DOWNLOAD_FAILED,
    Code.TIMEOUT: Code.DOWNLOAD_FAILED,
    Code.CERTIFICATE: Code.DOWNLOAD_UNTRUSTED,
}


def send(host: Host, service: Service, sign_in: SignIn, request: Request) -> bytes:
    """Sends a service's request with its token. Raises ProblemError unless the answer is a 200 and no web page."""
    signed = replace(request, headers={**request.headers, **service.authorization(sign_in)})
    return perform(host, signed, partial(_read_answer, host, service.reason_for_refusal), TIMEOUT_SECONDS)


def download(host: Host, url: str, largest: int) -> bytes:
    """Returns the file at a public https URL, of at most `largest` bytes. It sends no token and follows no redirect."""
    parts = urlsplit(url)
    if parts.scheme != "https" or "@" in parts.netloc:
        raise ValueError("not a public https URL")

    def read(response: httpx.Response) -> bytes:
        if response.status_code != 200:
            raise ProblemError(Code.DOWNLOAD_FAILED, f"{parts.netloc} (HTTP {response.status_code})")
        if (body := _read_body(response, largest, _DOWNLOAD_SECONDS)) is None:
            raise ProblemError(Code.DOWNLOAD_TOO_LARGE, parts.netloc)
        return body

    path = parts.path + (f"?{parts.query}" if parts.query else "")
    try:
        return perform(host, Request(parts.netloc, path), read, TIMEOUT_SECONDS)
    except ProblemError as error:
        if code := _FOR_A_DOWNLOAD.get(error.problem.code):
            raise ProblemError(code, parts.netloc) from None
        raise


def read_status_page(host: Host, page: StatusPage, path: str) -> bytes:
    """Returns a file of a public status page. It sends no token, and follows a redirect only to `page.moves_to`."""

    def read(response: httpx.Response) -> bytes:
        if response.has_redirect_location:
            target = response.next_request and response.next_request.url
            if target and (target.scheme, target.host, target.port) == ("https", page.moves_to, None):
                moved.append(Request(target.host, target.raw_path.decode()))
                return b""
        return _read_answer(host, lambda _body: Code.FORBIDDEN, response)

    moved: list[Request] = []
    body = perform(host, Request(page.host, path), read, TIMEOUT_SECONDS)
    return perform(host, moved[0], read, TIMEOUT_SECONDS) if moved else body


def server_time(host: Host, server: str) -> int | None:
    """Asks a server for its front page, with no token, and returns the time in its answer if that has one."""
    date = perform(
        host, Request(server, "/"), lambda response: response.headers.get("Date", "").encode(), TIMEOUT_SECONDS
    )
    try:
        return instant(parsedate_to_datetime(date.decode()))
    except (ValueError, OverflowError):
        return None


def _read_answer(host: Host, reason_for_refusal: Callable[[bytes], Code], response: httpx.Response) -> bytes:
    status, now = response.status_code, host.now()
    if status == 429:
        raise ProblemError(Code.RATE_LIMITED, retry_at=now + _retry_after(response.headers.get("Retry-After", ""), now))
    if status >= 500:
        raise ProblemError(Code.SERVER_ERROR, str(status))
    if (body := _read_body(response, LARGEST_REPLY, TIMEOUT_SECONDS)) is None:
        raise ProblemError(Code.REPLY_CHANGED)
    # A firewall's or a hotel's page can come with any status, and says nothing about the sign-in.
    if 300 <= status < 400 or "html" in response.headers.get("Content-Type", "") or body.lstrip().startswith(b"<"):
        raise ProblemError(Code.WEB_PAGE, str(status))
    if status == 401:
        raise ProblemError(Code.REJECTED)
    if status in (402, 403):
        raise ProblemError(reason_for_refusal(body), str(status))
    if status != 200:
        raise ProblemError(Code.SERVER_ERROR if status == 408 else Code.REPLY_CHANGED, str(status))
    return body


def _read_body(response: httpx.Response, largest: int, seconds: float) -> bytes | None:
    """Returns the body, or None if it is longer than `largest`."""
    body, deadline = bytearray(), time.monotonic() + seconds
    # No compression was asked for. A proxy's gzip is harmless, but with others one small chunk could fill the memory.
    for chunk in response.iter_bytes() if response.headers.get("Content-Encoding") == "gzip" else response.iter_raw():
        body += chunk
        if len(body) > largest:
            return None
        if time.monotonic() > deadline:
            raise ProblemError(Code.TIMEOUT)
    return bytes(body)


def _retry_after(header: str, now: int) -> int:
    """Parses a Retry-After header into a wait in milliseconds, of a day at most."""
    try:
        wait = round(float(header) * SECOND)
    except (ValueError, OverflowError):
        try:
            wait = instant(parsedate_to_datetime(header)) - now
        except (ValueError, OverflowError):
            wait = 0
    return max(0, min(wait, DAY))
