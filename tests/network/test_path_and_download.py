"""Describing the path to a server, and fetching a public file along it."""

import pytest

from aiusagebar.collect.connection import NetworkPath, describe_path
from aiusagebar.collect.http import download
from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.text.problems import explain

URL = "https://files.test/prices.json"


def test_the_path_names_variables_but_not_their_values_and_sends_nothing(home, proxy, export):
    export(HTTPS_PROXY=f"http://kim:hunter2@{proxy.address}", NODE_EXTRA_CA_CERTS="/nowhere.pem", NO_PROXY="corp.test")
    certificates = {"SSL_CERT_FILE": True, "NODE_EXTRA_CA_CERTS": False}
    problems = (Problem(Code.CERTIFICATE_FILE, "NODE_EXTRA_CA_CERTS"),)
    assert describe_path(home.host, "chatgpt.com") == NetworkPath("HTTPS_PROXY", None, False, certificates, problems)
    assert describe_path(home.host, "codex.corp.test") == NetworkPath(None, "NO_PROXY", False, certificates, problems)
    assert proxy.tunnels == []


def test_the_path_tells_of_a_bad_proxy_and_of_the_override(home, export):
    export(ALL_PROXY="socks4://127.0.0.1:9")
    assert describe_path(home.host, "chatgpt.com") == NetworkPath(overridden=True)
    export(AIUSAGEBAR_API_URL="ftp://127.0.0.1")
    assert describe_path(home.host, "chatgpt.com").problems == (Problem(Code.BAD_API_URL),)
    export(AIUSAGEBAR_API_URL=None)
    bad = (Problem(Code.BAD_PROXY, "ALL_PROXY"),)
    assert describe_path(home.host, "chatgpt.com") == NetworkPath("ALL_PROXY", problems=bad)
    export(ALL_PROXY=None)
    assert describe_path(home.host, "chatgpt.com") == NetworkPath()


def test_a_download_passes_through_the_proxy_with_no_token(home, proxy):
    proxy.reply("/prices.json", b"[1, 2]")
    assert download(home.host, URL, 6) == b"[1, 2]"
    assert proxy.tunnels == [("connect", "files.test:443")]
    assert set(proxy.seen[0].headers) == {"Host", "Connection", "User-Agent", "Accept", "Accept-Encoding"}


@pytest.mark.parametrize(
    ("reply", "variables", "words"),
    [
        ((b"[1, 2] ",), {}, "The file from files.test is larger than expected"),
        ((b"", 404), {}, "The download from files.test (HTTP 404) failed"),
        ((b"", 302, {"Location": URL}), {}, "The download from files.test (HTTP 302) failed"),
        ((b"[", 200, {"Content-Length": 5}), {}, "The download from files.test failed"),
        ((b"[]",), {"SSL_CERT_FILE": None}, "The certificate of files.test could not be verified"),
        ((b"[]",), {"HTTPS_PROXY": "127.0.0.1:9"}, "The proxy in HTTPS_PROXY did not answer"),
    ],
)
def test_a_failed_download_is_put_into_words_that_need_no_account(home, proxy, export, reply, variables, words):
    proxy.reply("/prices.json", *reply)
    export(**variables)
    with pytest.raises(ProblemError) as raised:
        download(home.host, URL, 6)
    assert explain(raised.value.problem, home.host).startswith(words)


def test_a_download_is_never_made_without_tls(home):
    with pytest.raises(ValueError, match="https"):
        download(home.host, "http://files.test/prices.json", 6)
