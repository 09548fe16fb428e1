"""The promises of docs/privacy.md about tokens and requests."""

import json
import logging
import os
import shutil
import socket
import ssl
import subprocess
from urllib.parse import urlsplit

import httpx
import pytest

from aiusagebar import __version__
from aiusagebar.collect.connection import api_override
from aiusagebar.model.problems import ProblemError
from aiusagebar.model.time import HOUR
from aiusagebar.services import replies, tokens
from aiusagebar.system import secrets
from tests.support.exchange import export
from tests.support.home import RECORDED
from tests.support.replies import REPLIES, entry
from tests.support.server import PATHS, TOKEN, Server, sign_in

COMMANDS = ("refresh", "status", "gate", "why", "debug", "config", "report", "calibrate", "reset")


@pytest.fixture
def signed_in(home, server):
    home.run("config", "set", "services.gemini.live", "true")
    for service, reply in REPLIES.items():
        server.reply(service, reply(16, home.now + HOUR))
    return [sign_in(home, service) for service in REPLIES]


def files_holding(home, text):
    return {path for path in home.path.rglob("*") if path.is_file() and text.encode() in path.read_bytes()}


@pytest.mark.parametrize("status", [200, 401, 500])
def test_no_token_reaches_any_output_log_or_file(home, server, signed_in, caplog, status):
    caplog.set_level(logging.DEBUG)
    for service, reply in REPLIES.items():
        server.reply(service, {**reply(16, home.now + HOUR), "echo": TOKEN}, status)
    printed = [home.run(command, *form) for command in COMMANDS for form in ([], ["--json"])]
    assert {request.service for request in server.seen} == {*REPLIES, "gemini-plan"}
    assert TOKEN not in repr(printed) + caplog.text
    assert files_holding(home, TOKEN) == set(signed_in)


def test_a_token_that_is_no_valid_header_is_neither_sent_nor_quoted(home, server):
    home.write(".claude/.credentials.json", {"claudeAiOauth": {"accessToken": f"{TOKEN}\r\nX: é"}})
    found = entry(home)
    assert (found["problem"]["code"], server.seen) == ("sign_in_unreadable", [])
    assert TOKEN not in json.dumps(found)


def test_sign_ins_are_never_rewritten_and_refresh_tokens_never_sent(home, server, signed_in):
    before = [(path.read_bytes(), path.stat().st_mtime_ns) for path in signed_in]
    for status in (200, 401):
        for service, reply in REPLIES.items():
            server.reply(service, reply(16, home.now + HOUR), status)
        home.run("refresh")
    assert {request.service for request in server.seen} == {*REPLIES, "gemini-plan"}
    assert "refresh-" not in repr(server.seen)
    assert [(path.read_bytes(), path.stat().st_mtime_ns) for path in signed_in] == before


def test_requests_hold_only_what_the_manual_lists(home, server, signed_in):
    home.add_recording("claude/plain")
    home.run("refresh")
    plumbing = {"Host", "Connection", "Accept", "Accept-Encoding", "Content-Length", "Content-Type", "Authorization"}
    sent = {
        seen.service: (seen.method, {k: v for k, v in seen.headers.items() if k not in plumbing}, seen.body)
        for seen in server.seen
    }
    ours, google = {"User-Agent": f"AIUsageBar/{__version__}"}, {"User-Agent": "AIUsageBar antigravity/cli/1.3.6"}
    client = b'{"metadata":{"ideType":"ANTIGRAVITY","platform":"PLATFORM_UNSPECIFIED","pluginType":"GEMINI"}}'
    assert sent == {
        "claude": ("GET", {**ours, "anthropic-beta": "oauth-2025-04-20"}, b""),
        "codex": ("GET", {**ours, "ChatGPT-Account-Id": "account-a"}, b""),
        "gemini": ("POST", google, b"{}"),
        "gemini-plan": ("POST", google, client),
    }


def test_each_token_goes_only_to_its_own_vendor(home, signed_in, monkeypatch):
    sent = set()

    def stop_before_the_socket(transport, request):
        sent.add((request.url.scheme, request.url.host, request.headers["Authorization"].rpartition("-")[2]))
        return httpx.Response(500)

    for service, path in zip(REPLIES, signed_in, strict=True):
        path.write_text(path.read_text().replace(TOKEN, f"{TOKEN}-{service}"))
    home.write(".codex/config.toml", 'openai_base_url = "https://127.0.0.1:9"')  # for the model's calls alone
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", stop_before_the_socket)
    del home.environ["AIUSAGEBAR_API_URL"]
    home.run("refresh")
    assert sent == {
        ("https", "api.anthropic.com", "claude"),
        ("https", "chatgpt.com", "codex"),
        ("https", "daily-cloudcode-pa.googleapis.com", "gemini"),
    }


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_no_redirect_is_followed(home, server, status):
    sign_in(home, "claude")
    with Server() as other:
        server.reply("claude", {}, status, {"Location": other.url + PATHS["claude"]})
        assert entry(home)["problem"]["code"] == "web_page"
        assert (server.count("claude"), other.seen) == (1, [])


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_no_token_goes_to_a_server_whose_certificate_is_not_trusted(home):
    key, certificate = home.path / "key.pem", home.path / "certificate.pem"
    config = home.write("openssl.cnf", "[req]\ndistinguished_name = name\n[name]\n")  # Windows may have none
    make = ["openssl", "req", "-config", config, "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*make, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    sign_in(home, "claude")

    class TlsServer(Server):
        def finish_request(self, request, address):
            with tls.wrap_socket(socket.socket(fileno=request.detach()), server_side=True) as secured:
                super().finish_request(secured, address)

    with TlsServer() as server:
        home.environ["AIUSAGEBAR_API_URL"] = server.url.replace("http:", "https:")
        assert entry(home)["problem"]["code"] == "certificate"
        assert server.seen == []


@pytest.mark.parametrize(
    "url",
    ["http://example.invalid", "http://127.0.0.1.invalid", "http://127.0.0.1@example.invalid", "http://192.0.2.1",
     "http://0.0.0.0:80", "ftp://127.0.0.1", "127.0.0.1:80", "http://127.0.0.1:x", "http://["],
)  # fmt: skip
def test_the_override_takes_only_a_loopback_address(url):
    with pytest.raises(ProblemError, match="bad_api_url"):
        api_override({"AIUSAGEBAR_API_URL": url})


def test_a_refused_override_is_named_and_nothing_is_sent(home, server, signed_in):
    home.environ["AIUSAGEBAR_API_URL"] = server.url.replace("http://", "http://user@")
    assert "must be a loopback address" in entry(home)["problem"]["message"]
    home.environ["AIUSAGEBAR_API_URL"] = f"http://localhost:{urlsplit(server.url).port}/"
    assert server.seen == []
    assert entry(home)["headline_percent"] == 16


def test_the_override_is_never_sent_through_a_proxy(home, server, signed_in, monkeypatch):
    with Server() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert entry(home)["headline_percent"] == 16
        assert proxy.seen == []


@pytest.mark.parametrize("switch", ["live", "enabled"])
def test_with_polling_off_no_sign_in_is_read_and_no_request_sent(home, server, signed_in, monkeypatch, switch):
    read = []

    def read_small(path, _limit=0):
        if os.path.basename(path) not in ("settings.json", ".claude.json"):  # these say who pays, and hold no sign-in
            read.append(path)
        return b""

    monkeypatch.setattr(replies, "read_small", read_small)
    monkeypatch.setattr(tokens, "read_small", read_small)
    monkeypatch.setattr(secrets, "read_keychain", lambda *item: read.append(item))
    home.platform = "darwin"
    for service in REPLIES:
        home.run("config", "set", f"services.{service}.{switch}", "false")
    for command in (*COMMANDS, "agents", "advise", "plan", "payers", "doctor"):
        home.run(command)
    export(home)
    assert (read, server.seen) == ([], [])
    home.run("config", "set", f"services.claude.{switch}", "true")
    home.run("status")
    assert len(read) == 2  # so the watch above does see a read: the keychain, then the file


def test_gemini_is_not_polled_without_consent(home, server):
    sign_in(home, "gemini")
    status = home.run("refresh").out
    assert status.startswith("Gemini –\n")
    assert "Google's terms" in status
    assert "usagectl config set services.gemini.live true" in status
    assert server.seen == []


def test_no_email_address_is_kept(home, server, signed_in):
    for service, example in (("codex", "codex/plus-two-windows"), ("gemini-plan", "antigravity-plan/paid")):
        reply = json.loads((RECORDED / f"endpoints/{example}.json").read_bytes())
        server.reply(service, {**reply, "email": "tester@example.com"})
    assert "example.com" not in home.run("refresh", "--json").out
    line = (RECORDED / "endpoints/antigravity-statusline/with-quota.json").read_bytes()
    assert b"example.com" in line
    with home.spawn("statusline") as process:
        assert b"example.com" not in b"".join(process.communicate(line))
    assert files_holding(home, "example.com") == set()
