"""Only a payer's own calls count toward its limits, and every call stays in the reports."""

import os
import shutil

import pytest

from aiusagebar.model.time import DAY, HOUR, MINUTE
from tests.support.figures import totals
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.replies import claude_reply
from tests.support.server import sign_in

KEY = "sk-made-up-0123456789abcdefghij"


def paid(home, *arguments):
    return {row["key"]: row["output"] for row in home.json("report", "--all", "--by", "payer", *arguments)["rows"]}


def save(home, name, content, at):
    os.utime(home.write(name, content), (at / 1000, at / 1000))


def codex_turn(home, at, output, provider="openai", windows=False):
    log = CodexLog(home, at, model_provider=provider).prompt(at).finish(at + 1000, output=output)
    if windows:
        limits = {"primary": {"used_percent": 10, "window_minutes": 300, "resets_at": (at + HOUR) // 1000}}
        log.add(at + 1000, "event_msg", type="token_count", rate_limits=limits)


def test_with_no_sign_in_and_no_windows_calls_go_to_the_usual_service(home):
    ClaudeLog(home).reply(home.now - HOUR, output=1)
    codex_turn(home, home.now - HOUR, 20)
    assert paid(home) == {"claude": 1, "codex": 20}
    assert [(row["payer"], row["evidence"]) for row in home.json("payers")["payers"]] == [
        ("claude", "usual"),
        ("codex", "usual"),
    ]


def test_other_payers_calls_take_no_part_in_the_split_the_blocks_the_estimate_or_the_baselines(home, server):
    for at in (home.now - 30 * HOUR, home.now - 10 * MINUTE):
        ClaudeLog(home, "plan").reply(at, input=1000)
        ClaudeLog(home, "cloud").reply(at, id=f"msg_bdrk_{at}", input=20_000, output=20)
        ClaudeLog(home, "plan").reply(at + 1, model="glm-4.6", input=300_000, output=300)
    assert paid(home) == {"claude": 0, "api": 40, "unknown": 600}
    assert [row["input"] for row in home.json("report", "--by", "block")["rows"]] == [1000, 1000]
    assert home.json("calibrate")["baselines"][0]["baseline_5h"] == 1000
    assert home.json("status", "--offline")["services"][0]["windows"][0]["weighted"] == 1000
    sign_in(home, "claude")
    server.reply("claude", claude_reply(10, home.now + HOUR))
    assert [(row["session"], row["points"], row["weighted"]) for row in home.json("why")["rows"]] == [
        ("plan", 10, 1000)
    ]


@pytest.mark.parametrize(
    ("settings", "payer"),
    [
        ({"env": {"ANTHROPIC_API_KEY": KEY}}, "api"),
        ({"apiKeyHelper": "touch ran"}, "api"),
        ({"env": {"CLAUDE_CODE_USE_FOUNDRY": 1}}, "api"),
        ({"env": {"ANTHROPIC_BASE_URL": "https://relay.example", "ANTHROPIC_AUTH_TOKEN": KEY}}, "unknown"),
        ({"env": {"ANTHROPIC_BASE_URL": "http://localhost:8080"}}, "claude"),
        ({"env": {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_USE_BEDROCK": "0"}}, "claude"),
        ("{ not JSON", "claude"),
    ],
)
def test_settings_speak_from_when_they_were_saved_until_they_change(home, settings, payer):
    sign_in(home, "claude")
    log, start = ClaudeLog(home), home.now
    log.reply(start - HOUR, output=1)
    save(home, ".claude/settings.json", settings, start - 2 * MINUTE)
    log.reply(start - 3 * MINUTE, output=20).reply(start - MINUTE, output=300)
    home.run("report")
    home.now += HOUR
    save(home, ".claude/settings.json", {}, start + 2 * MINUTE)
    log.reply(start + MINUTE, output=4000).reply(start + 3 * MINUTE, output=50_000)
    assert paid(home) == ({"claude": 54_321} if payer == "claude" else {"claude": 50_021, payer: 4300})
    stored = b"".join(file.read_bytes() for file in (home.path / ".aiusagebar").rglob("*") if file.is_file())
    assert KEY.encode() not in stored and KEY not in home.run("payers").out


def test_a_key_that_the_user_told_the_tool_not_to_use_is_no_sign(home):
    home.write(".claude/settings.json", {"env": {"ANTHROPIC_API_KEY": KEY}})
    home.write(".claude.json", {"customApiKeyResponses": {"rejected": [KEY[-20:]]}})
    ClaudeLog(home).reply(home.now - HOUR, output=1)
    assert paid(home) == {"claude": 1}


def test_a_key_pays_for_the_whole_past_where_nothing_shows_a_plan(home):
    codex_turn(home, home.now - 9 * DAY, 1)
    home.write(".codex/auth.json", {"OPENAI_API_KEY": KEY})
    assert paid(home) == {"api": 1}
    assert "OPENAI_API_KEY" in home.run("payers").out


def test_a_key_pays_only_after_the_last_call_that_logged_the_plans_windows(home):
    codex_turn(home, home.now - 9 * DAY, 1)
    codex_turn(home, home.now - 8 * DAY, 20, windows=True)
    codex_turn(home, home.now - 7 * DAY, 300)
    home.write(".codex/auth.json", {"auth_mode": "apikey", "OPENAI_API_KEY": KEY, "tokens": {"access_token": "left"}})
    assert paid(home) == {"codex": 21, "api": 300}


@pytest.mark.parametrize("may_read_sign_in", [True, False])
def test_a_key_stops_paying_when_logs_carry_the_plans_windows_again(home, may_read_sign_in):
    codex_turn(home, home.now - DAY, 1)
    save(home, ".codex/auth.json", {"OPENAI_API_KEY": KEY}, home.now - 2 * DAY)
    assert paid(home) == {"api": 1}
    home.run("config", "set", "services.codex.live", str(may_read_sign_in).lower())
    home.now += 9 * DAY
    codex_turn(home, home.now - 8 * DAY, 20)
    codex_turn(home, home.now - 7 * DAY, 300, windows=True)
    save(home, ".codex/auth.json", {"auth_mode": "chatgpt"}, home.now - DAY)  # as a token's refresh leaves it
    assert paid(home) == {"api": 21, "codex": 300}


def test_a_console_sign_in_is_no_sign_of_a_plan(home):
    ClaudeLog(home).reply(home.now - 9 * DAY, output=1)
    save(home, ".claude.json", {"oauthAccount": {"billingType": "prepaid"}, "primaryApiKey": KEY}, home.now - HOUR)
    assert paid(home) == {"api": 1}


def test_a_payer_whose_service_is_switched_off_can_still_be_asked_for(home):
    ClaudeLog(home).reply(home.now - HOUR, output=1)
    home.json("payers", "set", "codex", "--tool", "claude")
    home.run("config", "set", "services.codex.enabled", "false")
    assert paid(home) == paid(home, "--payer", "codex") == {"codex": 1}


def test_with_names_hidden_a_provider_goes_by_its_stand_in(home):
    codex_turn(home, home.now - HOUR, 1, "secret-gateway")
    call = ["payers", "set", "api", "--tool", "codex", "--redact", "--provider"]
    assert "secret" not in home.run(*call, "other").err
    assert (home.run(*call, "Provider 1").code, paid(home)) == (0, {"api": 1})


def test_a_provider_is_the_plans_once_any_of_its_replies_carries_the_windows(home):
    for provider, output in (("proxy", 1), ("azure", 20), ("ollama", 300)):
        codex_turn(home, home.now - DAY, output, provider)
    assert paid(home) == {"api": 20, "unknown": 301}
    codex_turn(home, home.now - HOUR, 4000, "proxy", windows=True)
    assert paid(home) == {"codex": 4001, "api": 20, "unknown": 300}


def test_a_correction_holds_for_its_period_after_the_logs_are_gone_and_can_be_undone(home):
    log = ClaudeLog(home)
    for days, output in ((40, 1), (20, 20), (0, 300)):
        log.reply(home.now - days * DAY, output=output).reply(
            home.now - days * DAY, model="glm-4.6", output=output * 1000
        )
    before = totals(home)
    shutil.rmtree(home.path / ".claude")
    november = home.json("payers", "set", "api", "--tool", "claude", "--month", "2026-11")["added"]
    assert paid(home) == {"api": 1, "claude": 320, "unknown": 321_000}
    home.json("payers", "set", "claude", "--tool", "claude", "--provider", "zai", "--since", "2026-12-25")
    home.json("payers", "set", "unknown", "--tool", "claude", "--until", "2026-12-10")  # the newest word wins
    assert paid(home) == {"claude": 300_300, "unknown": 21_021}
    listed = home.json("payers")["payers"]
    assert sum(row["output"] for row in listed) == before["output"]
    for row in listed:
        assert home.run("payers", "unset", row["id"]).code == (0 if row["evidence"] == "user" else 1)
    assert (paid(home), totals(home)) == ({"claude": 321, "unknown": 321_000}, before)
    assert "no correction" in home.run("payers", "unset", november).err


def test_calls_can_be_given_to_another_account_and_reports_still_name_their_source(home):
    ClaudeLog(home).reply(home.now - HOUR, output=7)
    (home.path / "work").mkdir()
    home.run("config", "set", "services.claude.accounts.work.folder", "~/work")
    home.json("payers", "set", "claude/work", "--tool", "claude")
    assert [row["account"] for row in home.json("report", "--by", "block", "--account", "work")["rows"]] == ["work"]
    assert home.json("report", "--by", "block", "--account", "default")["rows"] == []
    assert (paid(home, "--account", "default"), paid(home, "--account", "work")) == ({"claude": 7}, {})
    assert "work" not in home.run("payers", "--redact").out + home.run("payers", "--redact", "--json").out


@pytest.mark.parametrize(
    ("call", "code", "words"),
    [
        (["set", "apl", "--tool", "claude"], 1, "api"),
        (["set", "api"], 1, "--tool"),
        (["set", "api", "--tool", "claude", "--provider", "zia"], 1, "zai"),
        (["set"], 2, "payers set PAYER"),
    ],
)
def test_a_correction_that_does_not_fit_is_refused_and_says_what_would(home, call, code, words):
    ClaudeLog(home).reply(home.now - HOUR, output=1).reply(home.now - HOUR, model="glm-4.6", output=20)
    result = home.run("payers", *call)
    assert (result.code, words in result.err, paid(home)) == (code, True, {"claude": 1, "unknown": 20})


def test_a_correction_says_how_many_calls_it_moved_and_how_to_undo_it(home):
    ClaudeLog(home).reply(home.now - 40 * DAY, output=1).reply(home.now - HOUR, output=2).reply(home.now, output=4)
    home.run("payers", "set", "codex", "--tool", "claude", "--month", "2026-11")
    done, undo = home.run("payers", "set", "codex", "--tool", "claude").out.splitlines()[:2]
    assert done == "2 calls moved to Codex plan (the whole history)."
    assert home.run(*undo.removeprefix("To undo it: usagectl ").split()).code == 0
    assert paid(home) == {"codex": 1, "claude": 6}


def test_a_period_lists_only_its_own_corrections(home):
    ClaudeLog(home).reply(home.now - 40 * DAY, output=1)
    home.run("payers", "set", "api", "--tool", "claude", "--month", "2026-12")
    for month, evidence in (("2026-11", ["usual"]), ("2026-12", ["user"])):
        assert [row["evidence"] for row in home.json("payers", "--month", month)["payers"]] == evidence


def test_a_payers_account_that_does_not_exist_is_called_that(home):
    result = home.run("payers", "set", "claude/wrok", "--tool", "claude")
    assert (result.code, "There is no account named wrok." in result.err) == (1, True)


def test_restore_tells_of_the_corrections_that_the_backup_lacks(home):
    ClaudeLog(home).reply(home.now, output=1)
    home.run("payers", "set", "api", "--tool", "claude", "--month", "2026-11")
    backup = home.json("backup", home.path / "copy.sqlite")["path"]
    home.run("payers", "set", "codex", "--tool", "claude")
    assert "1 payer correction made since the backup is gone." in home.run("restore", backup).err
    assert home.run("restore", backup).err == ""
