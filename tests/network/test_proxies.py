"""Polls through a real proxy on loopback, with the variables as people's shells have them."""

import json
import socket
import urllib.request

import pytest

from aiusagebar.collect import http
from aiusagebar.model.time import HOUR
from tests.support.replies import REPLIES, claude_reply, entry
from tests.support.server import sign_in

ANTHROPIC = "api.anthropic.com:443"


@pytest.fixture(autouse=True)
def claude(home, proxy):
    sign_in(home, "claude")
    proxy.reply("claude", claude_reply(16, home.now + HOUR))


def test_every_service_is_polled_through_the_proxy(home, proxy):
    home.run("config", "set", "services.gemini.live", "true")
    for service, reply in REPLIES.items():
        sign_in(home, service)
        proxy.reply(service, reply(16, home.now + HOUR))
    assert home.json("status")["bar"] == "Claude 16% Codex 16% Gemini 16%"
    assert {target for _, target in proxy.tunnels} == {
        ANTHROPIC,
        "chatgpt.com:443",
        "daily-cloudcode-pa.googleapis.com:443",
    }


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ALL_PROXY", "socks5://127.0.0.1:9"),
        ("all_proxy", "socks://127.0.0.1:9/"),
        ("HTTP_PROXY", "socks4://127.0.0.1:9"),
        ("NO_PROXY", "localhost,[::1]"),
        ("NO_PROXY", "127.0.0.0/8,::1/128"),
        ("no_proxy", "fd00::/8, thropic.com,anthropic.com:8443,,."),
    ],
)
def test_a_variable_that_does_not_apply_does_not_stop_the_poll(home, proxy, export, name, value):
    export(**{name: value})
    assert entry(home)["headline_percent"] == 16
    assert proxy.tunnels == [("connect", ANTHROPIC)]


@pytest.mark.parametrize(
    ("name", "scheme", "protocol"),
    [
        ("HTTPS_PROXY", "http://", "connect"),
        ("HTTPS_PROXY", "https://", "connect"),
        ("https_proxy", "", "connect"),
        ("ALL_PROXY", "http://", "connect"),
        ("ALL_PROXY", "socks5://", "socks"),
        ("all_proxy", "socks://", "socks"),
        ("HTTPS_PROXY", "socks5h://", "socks"),
    ],
)
@pytest.mark.parametrize("login", ["", "kim:p%40ss@"])
def test_each_kind_of_proxy_carries_the_poll(home, proxy, export, name, scheme, protocol, login):
    proxy.login = login and "kim:p@ss"
    export(HTTPS_PROXY=None)
    export(**{name: f"{scheme}{login}{proxy.address}"})
    assert entry(home)["headline_percent"] == 16
    assert proxy.tunnels == [(protocol, ANTHROPIC)]


@pytest.mark.parametrize("exempt", ["*", "[::1],.anthropic.com", "a.test *.Anthropic.com", "api.anthropic.com:443"])
def test_an_exempt_host_is_not_sent_to_the_proxy(home, proxy, export, exempt):
    export(NO_PROXY=exempt)
    assert entry(home)["problem"]["code"] == "network"  # the suite refuses the direct connection
    assert proxy.tunnels == []


@pytest.mark.parametrize(
    ("address", "code"),
    [
        ("socks4://kim:hunter2@{proxy}", "bad_proxy"),
        ("http://kim:hunter2@127.0.0.1:port", "bad_proxy"),
        ("http://kim:hunter2@127.0.0.1:99999", "bad_proxy"),
        ("http://kim:1#hunter2@{proxy}", "bad_proxy"),
        ("http://kim:hunter2@", "bad_proxy"),
        ("http://kim:hunter2@127.0.0.1:9", "proxy_unreachable"),
        ("socks5://kim:hunter2@127.0.0.1:9", "proxy_unreachable"),
        ("http://kim:hunter2@{proxy}", "proxy_refused"),
        ("socks5://kim:hunter2@{proxy}", "proxy_refused"),
    ],
)
def test_a_bad_proxy_is_named_by_its_variable_and_never_its_value(home, proxy, export, address, code):
    proxy.login = "kim:another"
    export(HTTPS_PROXY=address.format(proxy=proxy.address))
    found = entry(home)
    assert (found["problem"]["code"], proxy.seen) == (code, [])
    assert "HTTPS_PROXY" in found["problem"]["message"]
    assert "hunter2" not in json.dumps(found)
    assert not [path for path in home.path.glob(".aiusagebar/*/*.*") if b"hunter2" in path.read_bytes()]


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_silent_proxy_is_blamed_and_not_the_vendor(home, export, monkeypatch, scheme):
    monkeypatch.setattr(http, "TIMEOUT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        export(HTTPS_PROXY=f"{scheme}://127.0.0.1:{silent.getsockname()[1]}")
        assert entry(home)["problem"]["code"] == "proxy_unreachable"


def test_a_silent_vendor_is_blamed_and_not_the_proxy(home, proxy, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT_SECONDS", 1)
    proxy.reply("claude", None)
    assert entry(home)["problem"]["code"] == "timeout"


def test_with_no_variable_the_systems_own_proxy_setting_applies(home, proxy, export, monkeypatch):
    export(HTTPS_PROXY=None)
    monkeypatch.setattr(urllib.request, "getproxies", lambda: {"https": proxy.url})
    home.platform = "win32"
    assert entry(home)["headline_percent"] == 16
