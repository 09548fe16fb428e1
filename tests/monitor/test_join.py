"""Each tool's calls go to the account that paid, and take their share of its windows."""

import json
import os
from collections import Counter
from contextlib import closing
from itertools import count

import pytest

from aiusagebar.model.time import HOUR, MINUTE
from aiusagebar.monitor.alerts import raise_alerts
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.limits import statuses
from aiusagebar.monitor.names import Names
from tests.support.home import RECORDED, TOKEN_FIELDS, Home, tokens
from tests.support.keys import KEY, OPENCODE, PI, ZAI, chatgpt, in_codex, in_pi, point_claude_code, turn_on, zai_reply
from tests.support.logs import ClaudeLog, CodexLog, stamp
from tests.support.opencode import OpenCodeDatabase
from tests.support.replies import claude_reply, codex_reply, entry, poll
from tests.support.server import sign_in

WITH_PAYERS = sorted(
    file.parent.relative_to(RECORDED).as_posix()
    for file in RECORDED.glob("*/*/truth.json")
    if "by_payer" in json.loads(file.read_bytes())
)
PAYERS = {"api_key": "api", "chatgpt": "codex", "claude": "claude", "copilot": "copilot"}
_numbers = count()


def paid(home, *arguments):
    return {row["key"]: row["output"] for row in home.json("report", "--all", "--by", "payer", *arguments)["rows"]}


def accounts_that_paid(home):
    found = Counter()
    for row in home.json("payers")["payers"]:
        found[row["payer"], row["payer_account"]] += row["output"]
    return +found


def shares(home, service, *arguments):
    return {row["session"]: row["points"] for row in home.json("why", "--service", service, *arguments)["rows"]}


def pi_call(home, at, provider, output, model="gpt-5.5", session="pi"):
    name = f"{PI}/sessions/--shop--/{session}.jsonl"
    if not (home.path / name).exists():
        home.write(name, [{"type": "session", "version": 3, "id": session, "timestamp": stamp(at), "cwd": "/shop"}])
    usage = {"input": 0, "output": output, "cacheRead": 0, "cacheWrite": 0}
    message = {"role": "assistant", "provider": provider, "model": model, "usage": usage, "stopReason": "stop"}
    line = {"type": "message", "id": f"{next(_numbers):08x}", "timestamp": stamp(at)}
    home.write(name, [line | {"message": message | {"timestamp": at}}], append=True)


def opencode_call(database, at, provider, output, cost=0):
    session = database.session(at - 1)
    counts = {"input": 0, "output": output, "reasoning": 0, "cache": {"read": 0, "write": 0}}
    database.reply(session, at, at + 1, providerID=provider, modelID="gpt-5.5", cost=cost, tokens=counts)
    return session


def test_every_recording_of_opencode_and_pi_tells_its_payers():
    assert Counter(name.partition("/")[0] for name in WITH_PAYERS) == {"opencode": 13, "pi": 9}


@pytest.mark.parametrize("name", WITH_PAYERS)
def test_payers_equal_the_truth(home, name):
    truth = home.add_recording(name)
    expected = {PAYERS[kind]: sums for kind, sums in truth["by_payer"].items() if kind != "coding_plan"}
    for provider, sums in truth["by_provider"].items():
        if sums["paid_by"] == ["coding_plan"]:
            [service] = [each for each in ("zai", "kimi", "opencode-go") if provider.startswith(each)]
            expected[service] = tokens(sums)
    assert {row["key"]: tokens(row) for row in home.json("report", "--all", "--by", "payer")["rows"]} == expected
    assert all(sum(sums[field] for sums in expected.values()) == truth["totals"][field] for field in TOKEN_FIELDS)


def test_three_tools_on_one_chatgpt_sign_in_share_its_window_and_others_do_not(home, server):
    sign_in(home, "codex", account="account-a")
    home.write(f"{OPENCODE}/auth.json", {"openai": chatgpt("account-a")})
    home.write(f"{PI}/auth.json", {"openai-codex": chatgpt("account-a")})
    at, database = home.now - 10 * MINUTE, OpenCodeDatabase(home)
    codex = CodexLog(home, at).prompt(at, model="gpt-5.5").finish(at + 1, output=1000)
    session = opencode_call(database, at, "openai", 2000)
    opencode_call(database, at, "openai", 50_000, cost=1.5)
    pi_call(home, at, "openai-codex", 3000)
    pi_call(home, at, "openai", 600_000)
    server.reply("codex", codex_reply(12, home.now + HOUR))
    assert shares(home, "codex") == {codex.id: 2, session: 4, "pi": 6}
    assert paid(home) == {"codex": 6000, "api": 650_000}
    assert paid(home, "--payer", "codex", "--tool", "opencode") == {"codex": 2000}
    assert server.count("codex") == 1


def test_calls_follow_their_sign_in_when_codex_turns_out_to_have_another(home, server):
    home.write(f"{PI}/auth.json", {"openai-codex": chatgpt("account-b")})
    pi_call(home, home.now - 10 * MINUTE, "openai-codex", 3000)
    assert accounts_that_paid(home) == {("codex", "default"): 3000}
    sign_in(home, "codex", account="account-a")
    server.reply("codex", codex_reply(12, home.now + HOUR))
    assert (shares(home, "codex"), paid(home)) == ({}, {"codex": 3000})
    turn_on(home, "codex")
    assert shares(home, "codex", "--account", "pi") == {"pi": 12}


def test_pi_on_a_claude_sign_in_is_claudes_but_uses_none_of_its_windows(home, server):
    sign_in(home, "claude")
    home.write(f"{PI}/auth.json", {"anthropic": {"type": "oauth", "access": KEY}})
    pi_call(home, home.now - 10 * MINUTE, "anthropic", 3000, "claude-opus-5")
    ClaudeLog(home).reply(home.now - 10 * MINUTE, output=1000)
    server.reply("claude", claude_reply(10, home.now + HOUR))
    assert (paid(home), shares(home, "claude")) == ({"claude": 4000}, {"s1": 10})
    assert [row["output"] for row in home.json("report", "--by", "block")["rows"]] == [1000]
    assert [each["account"] for each in home.json("status")["services"]] == ["default"]
    assert "outside the plan" in home.run("payers").out.replace("\n", " ")


def test_pis_calls_keep_the_payer_that_they_had_when_they_were_first_read(home):
    for output, kind in [(1, "api_key"), (20, "oauth"), (300, "api_key")]:
        home.now += HOUR
        file = home.write(f"{PI}/auth.json", {"openai": {"type": kind}})
        os.utime(file, (home.now / 1000, home.now / 1000))  # later than the call, as a renewed token leaves it
        pi_call(home, home.now - MINUTE, "openai", output)
        home.run("report")
    assert paid(home) == {"api": 301, "codex": 20}


@pytest.mark.parametrize(("now_has", "payer"), [({"openai": {"type": "api", "key": KEY}}, "api"), ({}, "unknown")])
def test_opencodes_calls_at_no_cost_are_the_plans_only_until_its_sign_in_went(home, now_has, payer):
    database, changed_at = OpenCodeDatabase(home), home.now - HOUR
    os.utime(home.write(f"{OPENCODE}/auth.json", now_has), (changed_at / 1000, changed_at / 1000))
    opencode_call(database, changed_at - MINUTE, "openai", 1)
    opencode_call(database, changed_at + MINUTE, "openai", 20)
    assert paid(home) == {"codex": 1, payer: 20}


def test_a_provider_that_is_no_service_is_billed_unless_it_is_a_plan_or_local(home):
    for output, provider in [(1, "deepseek"), (20, "ollama"), (300, "qwen-token-plan"), (4000, "zai")]:
        pi_call(home, home.now - HOUR, provider, output)
    assert paid(home) == {"api": 1, "unknown": 320, "zai": 4000}


def test_a_provider_of_the_users_own_goes_by_its_address(home):
    home.write(f"{PI}/models.json", {"providers": {"mine": {"baseUrl": "https://api.kimi.com/coding/v1"}}})
    pi_call(home, home.now - HOUR, "mine", 1)
    in_codex("https://api.minimax.io/v1")(home)
    CodexLog(home, home.now - HOUR, model_provider="mine").prompt(home.now - HOUR).finish(home.now - MINUTE, output=20)
    assert paid(home) == {"kimi": 1, "minimax": 20}


@pytest.mark.parametrize(("key", "payer"), [("sk-cp-made-up", "minimax"), ("sk-api-made-up", "api")])
def test_a_key_that_is_billed_by_use_is_not_the_plans(home, key, payer):
    in_pi("minimax", key)(home)
    pi_call(home, home.now - HOUR, "minimax", 1)
    assert paid(home) == {payer: 1}


def test_openrouter_is_billed_by_use_until_its_cap_is_watched(home, server):
    in_pi("openrouter")(home)
    pi_call(home, home.now - HOUR, "openrouter", 1000)
    assert paid(home) == {"api": 1000}
    turn_on(home, "openrouter")
    server.reply("openrouter", {"data": {"limit": 10, "limit_remaining": 7, "limit_reset": "daily"}})
    assert (shares(home, "openrouter"), paid(home)) == ({"pi": 30}, {"openrouter": 1000})
    home.run("config", "unset", "services.openrouter.live")
    assert paid(home) == {"api": 1000}


@pytest.mark.parametrize(
    ("chosen", "payer"), [("gemini-api-key", "api"), ("oauth-personal", "gemini"), ("", "unknown")]
)
def test_gemini_cli_goes_by_how_it_signs_in_and_never_uses_antigravitys_windows(home, chosen, payer):
    output = home.add_recording("gemini-cli/plain")["totals"]["output"]
    home.write(".gemini/settings.json", f'// mine\n{{"security": {{"auth": {{"selectedType": "{chosen}"}}}}}}')
    assert accounts_that_paid(home) == {(payer, "outside-plan" if payer == "gemini" else None): output}


@pytest.mark.parametrize(
    ("recorded", "changed", "payer"),
    [('"isByok":true', '"isByok":false', "copilot"), ("local_user", "remote_user", "api"), ("", "", "unknown")],
)
def test_copilot_cli_is_copilots_unless_the_call_was_on_the_users_own_key_or_server(home, recorded, changed, payer):
    output = home.add_recording("copilot/plain")["totals"]["output"]
    [events] = home.path.glob(".copilot/session-state/*/events.jsonl")
    events.write_text(events.read_text("utf-8").replace(recorded, changed), "utf-8")
    assert paid(home) == {payer: output}


def test_each_key_explains_only_its_own_window(home, server):
    point_claude_code(home, ZAI)
    in_pi("zai", "second")(home)
    ClaudeLog(home, model="glm-5").reply(home.now - 10 * MINUTE, output=1000)
    pi_call(home, home.now - 10 * MINUTE, "zai", 3000, "glm-5")
    assert accounts_that_paid(home) == {("zai", "default"): 4000}
    turn_on(home, "zai")
    server.reply("zai", zai_reply(8, home.now + HOUR))
    assert [shares(home, "zai", "--account", name) for name in ("default", "pi")] == [{"s1": 8}, {"pi": 8}]


def test_claude_code_is_on_each_plan_for_as_long_as_its_settings_say(home):
    sign_in(home, "claude")
    log = ClaudeLog(home)
    steps = [(None, "claude-opus-5", 1), (ZAI, "glm-5", 20), ("https://api.kimi.com/coding", "kimi-for-coding", 300)]
    for url, model, output in [*steps, (None, "claude-opus-5", 4000)]:
        home.now += HOUR
        file = point_claude_code(home, url) if url else home.write(".claude/settings.json", {})
        os.utime(file, ((home.now - 2 * MINUTE) / 1000,) * 2)
        log.reply(home.now - MINUTE, model=model, output=output)
        home.run("report")
    assert paid(home) == {"claude": 4001, "zai": 20, "kimi": 300}


def test_a_shell_that_points_claude_code_at_a_plan_speaks_only_for_that_vendors_calls(home):
    ClaudeLog(home).reply(home.now - HOUR, output=1).reply(home.now - HOUR, model="glm-5", output=20)
    assert paid(home) == {"claude": 1, "unknown": 20}
    home.environ |= {"ANTHROPIC_BASE_URL": ZAI, "ANTHROPIC_AUTH_TOKEN": KEY}
    assert paid(home) == {"claude": 1, "zai": 20}
    del home.environ["ANTHROPIC_BASE_URL"]
    assert paid(home) == {"claude": 1, "zai": 20}


def test_a_key_service_has_a_split_a_forecast_alerts_and_a_gate(home, server):
    point_claude_code(home, ZAI)
    in_pi("zai")(home)
    turn_on(home, "zai")
    resets_at, log = home.now + 4 * HOUR, ClaudeLog(home, model="glm-5")
    poll(home, server, zai_reply(0, resets_at), service="zai")
    for used in range(12, 85, 12):
        log.reply(home.now + MINUTE, output=1000)
        pi_call(home, home.now + MINUTE, "zai", 3000, "glm-5")
        found = poll(home, server, zai_reply(used, resets_at), after=10 * MINUTE, service="zai")
    assert shares(home, "zai") == {"s1": 21, "pi": 63}
    assert stamp(home.now) < found["windows"][0]["forecast"]["runs_out_at"] < stamp(home.now + HOUR)
    assert "z.ai 84%" in home.json("status")["bar"]
    assert entry(home, "claude")["windows"] == []  # no estimate is made from another plan's calls
    with closing(Monitor(home.host)) as monitor:
        raised = raise_alerts(monitor, statuses(monitor, monitor.accounts()), Names(monitor, False))
    passed = "z.ai has passed 80% of its limit (5 hours). Top session: “pi” in shop, about 63 points."
    assert passed in [each.line(home.host) for each in raised]
    assert [home.run("gate", "--service", "zai", "--max", most).code for most in (90, 80)] == [0, 1]


@pytest.mark.parametrize("service", ["copilot", "zai"])
def test_a_correction_can_name_a_service_that_has_no_account_yet(home, service):
    output = home.add_recording("copilot/plain")["totals"]["output"]
    home.json("payers", "set", service, "--tool", "copilot", "--provider", "local")
    assert accounts_that_paid(home) == {(service, "default"): output}


def test_another_machines_calls_take_their_share_though_it_polls_nothing(home, server, tmp_path):
    with Home(tmp_path / "other") as other:
        in_pi("zai")(other)
        pi_call(other, home.now - 10 * MINUTE, "zai", 3000, "glm-5")
        exported, _ = other.spawn("export").communicate()
    point_claude_code(home, ZAI)
    turn_on(home, "zai")
    ClaudeLog(home, model="glm-5").reply(home.now - 10 * MINUTE, output=1000)
    server.reply("zai", zai_reply(8, home.now + HOUR))
    assert home.run("import", home.write("export", exported)).code == 0
    assert shares(home, "zai") == {"s1": 2, "pi": 6}
