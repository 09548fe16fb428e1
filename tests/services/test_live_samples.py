"""Each example reply and sign-in, through a real server and a real store, reads as its expected file says."""

import json

import pytest

from aiusagebar.services.base import KeyService
from aiusagebar.services.claude.sign_in import item_name
from aiusagebar.services.codex.sign_in import keyring_account
from aiusagebar.services.registry import SERVICES
from tests.support.home import at
from tests.support.replies import EXAMPLES, REPLIES, cases, entry
from tests.support.server import sign_in, turn_on

SIGN_INS = json.loads((EXAMPLES / "credentials/expected.json").read_bytes())
KEY_SERVICES = [name for name, service in SERVICES.items() if isinstance(service, KeyService)]
WINDOW_KEYS = ("label", "minutes", "used_percent", "resets_at")


def load(home, case):
    expected = json.loads((EXAMPLES / f"{case}.expected.json").read_bytes())
    home.now = at(expected["now"])
    home.run("config", "set", "services.gemini.live", "true")
    return (EXAMPLES / f"{case}.json").read_bytes(), expected


@pytest.mark.parametrize("case", cases("claude", "codex", "antigravity"))
def test_a_reply_reads_as_expected(home, server, case):
    reply, expected = load(home, case)
    service = case.partition("/")[0].replace("antigravity", "gemini")
    sign_in(home, service)
    server.reply(service, reply)
    found = entry(home, service)
    assert found["problem"] is None
    assert [{key: window[key] for key in WINDOW_KEYS} for window in found["windows"]] == expected["windows"]
    assert {window["tier"] for window in found["windows"]} <= {"live"}
    assert found["headline_percent"] == expected["headline_percent"]
    assert found["plan"] == ("Max 20x" if service == "claude" else expected["plan"])
    assert home.run("status", "--offline").code == 0
    if "gate_exit" in expected:
        assert home.run("gate", "--service", service).code == home.run("gate").code == expected["gate_exit"]


@pytest.mark.parametrize("case", cases(*KEY_SERVICES))
def test_a_further_plans_reply_reads_as_expected(home, server, case):
    reply, expected = load(home, case)
    service = case.partition("/")[0]
    turn_on(home, service)
    server.reply(service, reply, expected.get("http_status", 200))
    found = entry(home, service)
    assert (found["problem"] or {"code": ""})["code"] == expected.get("error", "").replace("-", "_")
    assert [{key: window[key] for key in WINDOW_KEYS} for window in found["windows"]] == expected["windows"]
    assert {window["tier"] for window in found["windows"]} <= {"live"}
    assert (found["headline_percent"], found["plan"]) == (expected["headline_percent"], expected["plan"])
    assert home.run("status", "--offline").code == 0
    room = {None: 3, 100: 1}.get(expected["headline_percent"], 0)
    assert home.run("gate", "--service", service).code == room


@pytest.mark.parametrize("case", cases("antigravity-plan"))
def test_geminis_plan_comes_from_a_second_call(home, server, case):
    reply, expected = load(home, case)
    sign_in(home, "gemini")
    server.reply("gemini-plan", reply)
    server.reply("gemini", REPLIES["gemini"](5, home.now + 60_000))
    assert entry(home, "gemini")["plan"] == expected["plan"]


@pytest.mark.parametrize("name", SIGN_INS["files"])
def test_a_sign_in_reads_as_expected(home, server, name):
    expected, service = SIGN_INS["files"][name], name.partition("-")[0].replace("antigravity", "gemini")
    home.now = at(SIGN_INS["now"])
    home.run("config", "set", "services.gemini.live", "true")
    sign_in(home, service).write_bytes((EXAMPLES / "credentials" / name).read_bytes())
    server.reply(service, REPLIES[service](5, home.now + 60_000))
    found = entry(home, service)
    assert (found["problem"] or {"code": "ok"})["code"] == expected["state"].replace("-", "_")
    assert found["plan"] == expected["plan"]
    assert entry(home, service, "debug")["token_expires_at"] == expected["expires_at"]
    sent = {(seen.headers["Authorization"], seen.headers.get("ChatGPT-Account-Id")) for seen in server.seen}
    assert sent == ({(f"Bearer {expected['token']}", expected.get("account_id"))} if found["windows"] else set())


def test_secret_store_items_are_named_as_the_vendors_name_them():
    claude, codex = SIGN_INS["store_names"]
    assert item_name(claude["CLAUDE_CONFIG_DIR"]) == claude["service"]
    assert keyring_account(codex["CODEX_HOME"]) == codex["account"]
