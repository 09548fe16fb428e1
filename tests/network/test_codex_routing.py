"""Codex's token goes where Codex's own config sends it, over https alone."""

import base64
import json

import pytest

from aiusagebar.model.time import HOUR
from aiusagebar.services.registry import SERVICES
from tests.support.replies import codex_reply, entry
from tests.support.server import sign_in

CORP = "codex.corp.test"


@pytest.mark.parametrize(
    ("config", "host", "path"),
    [
        ("", "chatgpt.com", "/backend-api/wham/usage"),
        ("not = toml = at all", "chatgpt.com", "/backend-api/wham/usage"),
        ('chatgpt_base_url = "https://chatgpt.com/"', "chatgpt.com", "/backend-api/wham/usage"),
        (f'chatgpt_base_url = "https://{CORP}/backend-api/"', CORP, "/backend-api/wham/usage"),
        (f'\ufeffchatgpt_base_url = "https://{CORP}:8443/ai"\r\n', f"{CORP}:8443", "/ai/api/codex/usage"),
        (f'profile = "work"\n[profiles.work]\nchatgpt_base_url = "https://{CORP}"', CORP, "/api/codex/usage"),
        (f'[profiles.unused]\nchatgpt_base_url = "https://{CORP}"', "chatgpt.com", "/backend-api/wham/usage"),
    ],
)
def test_the_poll_goes_to_the_base_that_codex_uses(home, proxy, config, host, path):
    sign_in(home, "codex")
    home.write(".codex/config.toml", config)
    proxy.reply("codex" if path == "/backend-api/wham/usage" else path, codex_reply(16, home.now + HOUR))
    assert entry(home, "codex")["headline_percent"] == 16
    assert [seen.headers["Host"] for seen in proxy.seen] == [host]
    assert [target for _, target in proxy.tunnels] == [host if ":" in host else f"{host}:443"]


def test_the_service_can_say_which_host_an_account_polls(home):
    home.write(".codex/config.toml", f'chatgpt_base_url = "https://{CORP}:8443/ai"')
    [account] = [each for each in home.monitor().all_accounts() if each.vendor.id == "codex"]
    assert SERVICES["codex"].poll_host(account) == f"{CORP}:8443"


@pytest.mark.parametrize(
    "value",
    [f'"http://{CORP}"', f'"{CORP}"', f'"https://kim:hunter2@{CORP}"', f'"https://{CORP}?x"', '""', "1", '"unclosed'],
)
def test_a_base_that_is_no_https_address_stops_the_poll_and_is_named(home, proxy, value):
    sign_in(home, "codex")
    home.write(".codex/config.toml", f"chatgpt_base_url = {value}")
    problem = entry(home, "codex")["problem"]
    assert (problem["code"], proxy.tunnels) == ("bad_base_url", [])
    assert "chatgpt_base_url in ~" in problem["message"]
    assert "hunter2" not in problem["message"]


@pytest.mark.parametrize(("fedramp", "header"), [(True, "true"), (False, None)])
def test_a_fedramp_account_says_so(home, server, fedramp, header):
    claims = json.dumps({"https://api.openai.com/auth": {"chatgpt_account_is_fedramp": fedramp}})
    stored = json.loads(sign_in(home, "codex").read_bytes())
    stored["tokens"]["id_token"] = f"e30.{base64.urlsafe_b64encode(claims.encode()).decode().rstrip('=')}.x"
    home.write(".codex/auth.json", stored)
    home.run("refresh")
    assert [seen.headers.get("X-OpenAI-Fedramp") for seen in server.seen] == [header]
