"""Keys are found where tools keep them and offered. Once accepted, each goes to its own vendor and nowhere else."""

import json
import sqlite3
from contextlib import closing

import pytest

from aiusagebar.model.time import HOUR
from aiusagebar.monitor import offers
from tests.support.keys import (
    KEY,
    OPENCODE,
    PI,
    ZAI,
    chatgpt,
    in_claude_code,
    in_codex,
    in_opencode,
    in_pi,
    offered,
    point_claude_code,
    stored_bytes,
    turn_on,
    zai_reply,
)
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, codex_reply, entry
from tests.support.server import sign_in

CONFIG = ".config/opencode/opencode.jsonc"


def sent(server, header="Authorization"):
    return [(seen.service, seen.headers.get(header)) for seen in server.seen]


@pytest.mark.parametrize(
    "keep",
    [
        in_claude_code("https://api.z.ai.example.com/api/anthropic"),
        in_claude_code("https://example.com/api.z.ai/api/anthropic"),
        in_claude_code("https://example.com\\@api.z.ai/api/anthropic"),
        in_claude_code("https://api.z.ai:8443/api/anthropic"),
        in_claude_code("http://api.z.ai/api/anthropic"),
        in_claude_code("https://[api.z.ai"),
        in_claude_code("https://api.moonshot.ai/anthropic"),
        in_claude_code("https://opencode.ai/zen/gone"),
        lambda home: point_claude_code(home, ZAI, "sk-ant-api03-made-up"),
        lambda home: point_claude_code(home, "https://api.minimax.io/anthropic", "sk-api-made-up"),
        in_codex("https://api.z.ai/api/paas/v4"),
        in_opencode("zai"),
        in_pi("zai", "$NOT_SET"),
        in_pi("zai", "NOT_SET"),
        in_pi("zai", 7),
        lambda home: home.write(f"{PI}/auth.json", '{"zai": {"type": "api_key", "key": "cut'),
        lambda home: home.write(f"{PI}/auth.json", {"anthropic": {"type": "oauth", "access": KEY}}),
        lambda home: home.write(f"{PI}/auth.json", {"openai": {"type": "oauth", "access": KEY}}),
        lambda home: home.write(
            f"{OPENCODE}/auth.json", {"github-copilot": {"type": "oauth", "refresh": KEY, "enterpriseUrl": "a.ghe.com"}}
        ),
        lambda home: home.write(f"{OPENCODE}/opencode.db", "not a database" * 100),
    ],
)
def test_a_key_that_is_not_surely_the_plans_is_neither_offered_nor_sent(home, server, keep):
    keep(home)
    assert offered(home) == {}
    turn_on(home, "zai", "kimi", "minimax", "opencode-go", "copilot", "codex")
    home.run("refresh")
    assert not server.seen


def test_until_it_is_accepted_a_key_changes_nothing_but_the_offer(home, server):
    sign_in(home, "claude")
    server.reply("claude", claude_reply(10, home.now + HOUR))
    ClaudeLog(home).reply(home.now - HOUR, output=1)

    def views():
        status = home.json("status")
        return status["bar"], status["services"], home.run("gate"), home.run("bar"), home.run("statusline")

    before = views()
    in_pi("zai")(home)
    in_opencode("kimi-for-coding")(home)
    assert views() == before
    assert home.json("status")["offers"] == [
        {"service": "zai", "found_in": ["pi"], "servers": ["api.z.ai"]},
        {"service": "kimi", "found_in": ["OpenCode"], "servers": ["api.kimi.com"]},
    ]
    assert "usagectl config set services.zai.live true" in home.run("status").out
    checks = json.loads(home.run("doctor", "--json").out)["checks"]
    assert [check["subject"] for check in checks if check["code"] == "key_found"] == ["z.ai", "Kimi"]
    assert {seen.service for seen in server.seen if "Authorization" in seen.headers} == {"claude"}


def test_an_offer_can_be_accepted_and_declined_in_any_order(home, server):
    in_pi("zai")(home)
    server.reply("zai", zai_reply(30, home.now + HOUR))
    monitor = home.monitor()

    def state():
        shown = [each["service"] for each in home.json("refresh")["services"]]
        return len(offers.offers(monitor)), [each.answer for each in offers.all_offers(monitor)], shown

    assert state() == (1, [None], [])
    offers.decline(monitor, "zai")
    assert (state(), server.seen) == ((0, [False], []), [])
    offers.accept(monitor, "zai")
    assert state() == (0, [True], ["zai"])
    offers.decline(monitor, "zai")
    home.now += HOUR
    assert (state(), server.count("zai")) == ((0, [False], []), 1)


def test_no_command_is_run_to_get_a_key(home, server):
    command = f"echo {KEY} > '{home.path / 'ran'}'"
    in_pi("zai", f"!{command}")(home)
    home.write(".claude/settings.json", {"apiKeyHelper": command, "env": {"ANTHROPIC_BASE_URL": ZAI}})
    turn_on(home, "zai")
    home.run("refresh")
    assert not server.seen and not (home.path / "ran").exists()


@pytest.mark.parametrize("value", ["MY_KEY", "$MY_KEY", "${MY_KEY}", f" {KEY}\n"])
def test_pi_may_name_a_variable_for_its_key(home, server, value):
    home.environ["MY_KEY"] = KEY
    in_pi("zai", value)(home)
    turn_on(home, "zai")
    home.run("refresh")
    assert sent(server) == [("zai", KEY)]


@pytest.mark.parametrize("key", [KEY, "{env:MY_KEY}", "{file:~/key.txt}", "{file:../../key.txt}"])
@pytest.mark.parametrize(("table", "options"), [("provider", "options"), ("providers", "settings")])
def test_a_provider_in_opencodes_config_goes_by_its_address(home, server, key, table, options):
    home.environ["MY_KEY"] = KEY
    home.write("key.txt", f"{KEY}\r\n")
    home.write(f"{OPENCODE}/auth.json", {})
    own = f'"baseURL": "https://api.z.ai/api/coding/paas/v4", /* the plan */ "apiKey": "{key}",'
    home.write(CONFIG, f'\ufeff{{\r\n// "mine"\r\n"{table}": {{"glm": {{"{options}": {{{own}}},}}}},\r\n}}')
    turn_on(home, "zai")
    home.run("refresh")
    assert sent(server) == [("zai", KEY)]


@pytest.mark.parametrize("end", ["}}}}", "}"])
def test_a_key_that_a_config_sends_elsewhere_is_not_the_plans_even_if_the_config_is_broken(home, end):
    in_opencode("zai-coding-plan")(home)
    in_pi("zai")(home)
    home.write(CONFIG, '{"provider": {"zai-coding-plan": {"options": {"baseURL": "https://relay.example"' + end)
    home.write(f"{PI}/models.json", '{"providers": {"zai": {"baseUrl": "https://relay.example"' + end[1:])
    assert offered(home) == {}


def test_claude_codes_address_and_key_must_come_from_the_same_place(home, server):
    turn_on(home, "zai")
    home.write(".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": ZAI}})
    home.environ["ANTHROPIC_AUTH_TOKEN"] = KEY
    home.run("refresh")
    assert not server.seen
    home.environ["ANTHROPIC_BASE_URL"] = ZAI
    home.run("refresh")
    assert sent(server) == [("zai", KEY)]


def test_one_key_in_three_places_is_one_account_and_another_key_is_another(home, server):
    point_claude_code(home, ZAI)
    in_pi("zai")(home)
    home.environ["ZAI_API_KEY"] = KEY
    home.write(f"{OPENCODE}/auth.json", {"zai-coding-plan": {"type": "api", "key": "second"}})
    server.reply("zai", lambda seen: zai_reply(30 if seen.headers["Authorization"] == KEY else 70, home.now + HOUR))
    turn_on(home, "zai")
    found = home.json("status", "--service", "zai")["services"]
    assert [(each["account"], each["headline_percent"]) for each in found] == [("default", 30), ("opencode", 70)]
    assert server.count("zai") == 2


def test_opencodes_database_gives_the_active_credentials_and_is_left_as_it_was(home, server):
    home.add_recording("opencode/v2-sign-ins")
    folder = home.path / OPENCODE
    with closing(sqlite3.connect(folder / "opencode.db")) as db, db:
        value = json.dumps({"type": "key", "key": "not-in-use"})
        db.execute(f"INSERT INTO credential VALUES ('c', 'zai-coding-plan', '', ?, '', '', 0, 1, {2**42})", (value,))
    before = {file: file.read_bytes() for file in folder.iterdir()}
    assert offered(home) == {"codex": ["chatgpt.com"], "copilot": ["api.github.com"], "zai": ["api.z.ai"]}
    turn_on(home, "zai", "copilot")
    home.run("refresh")
    assert sorted(sent(server)) == [("copilot", "token made-up-github-token"), ("zai", "made-up-plan-key")]
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_with_only_opencode_installed_its_sign_in_polls_the_plan_once_that_is_on(home, server):
    home.write(f"{OPENCODE}/auth.json", {"openai": chatgpt("account-a")})
    server.reply("codex", codex_reply(40, home.now + HOUR))
    assert (offered(home), home.json("status")["services"], server.seen) == ({"codex": ["chatgpt.com"]}, [], [])
    turn_on(home, "codex")
    assert entry(home, "codex")["headline_percent"] == 40
    assert (sent(server), sent(server, "ChatGPT-Account-Id")) == (
        [("codex", f"Bearer {KEY}")],
        [("codex", "account-a")],
    )
    home.write(f"{OPENCODE}/auth.json", {"openai": chatgpt("account-a", expires=home.now)})
    home.now += HOUR
    assert "from OpenCode has expired" in entry(home, "codex")["problem"]["message"]
    assert server.count("codex") == 1


def test_the_sign_in_that_codex_has_too_is_not_offered_and_not_polled_twice(home, server):
    sign_in(home, "codex", account="account-a")
    home.write(f"{OPENCODE}/auth.json", {"openai": chatgpt("account-a")})
    server.reply("codex", codex_reply(40, home.now + HOUR))
    assert offered(home) == {}
    home.write(f"{PI}/auth.json", {"openai-codex": chatgpt("account-b")})
    assert [each["found_in"] for each in home.json("status")["offers"]] == [["pi"]]
    turn_on(home, "codex")
    assert [each["account"] for each in home.json("status")["services"]] == ["default", "pi"]
    assert [account for _, account in sent(server, "ChatGPT-Account-Id")] == ["account-a", "account-b"]


def test_a_tool_with_live_turned_off_keeps_its_keys_to_itself(home, server):
    in_pi("zai")(home)
    home.run("config", "set", "services.pi.live", "false")
    assert offered(home) == {}
    turn_on(home, "zai")
    home.run("refresh")
    assert not server.seen


@pytest.mark.parametrize(
    ("key", "status"), [(KEY, 200), (KEY, 401), (KEY, 500), (f"{KEY}\nX-Header: 1", 200), (f"{KEY}é", 200)]
)
def test_a_key_is_in_no_output_and_no_file_of_ours_even_if_the_vendor_repeats_it(home, server, key, status):
    point_claude_code(home, ZAI, key)
    ClaudeLog(home, model="glm-5").reply(home.now - HOUR, output=1)
    server.reply("zai", {"success": False, "code": 1000, "msg": f"bad key {KEY}"}, status)
    commands = [["status"], ["status", "--json"], ["doctor"], ["payers"], ["gate", "--service", "zai"], ["config"]]
    results = [home.run(*each) for each in commands]
    turn_on(home, "zai")
    results += [home.run(*each) for each in commands]
    assert entry(home, "zai")["problem"]
    assert KEY not in repr(results) and KEY.encode() not in stored_bytes(home)


def test_a_tool_with_no_plan_and_a_service_with_no_key_are_each_told_as_such(home):
    in_pi("anthropic")(home)
    assert home.run("status").out.startswith("No plan with limits")
    turn_on(home, "zai")
    assert home.run("status", "--service", "zai").out.startswith("No key or sign-in for z.ai was found.")
    checks = json.loads(home.run("doctor", "--offline", "--json").out)["checks"]
    assert [check["subject"] for check in checks if check["code"] == "signed_out"] == ["z.ai"]
