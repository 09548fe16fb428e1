"""Logs of the kinds that the first release misread give their right figures."""

import os

import pytest

from aiusagebar.model.time import DAY
from tests.support import odd_logs
from tests.support.figures import everything, seconds, threads, totals
from tests.support.home import Home, tokens
from tests.support.odd_logs import CASES, NOW, Claude, Codex, usage


def by(home, grouping, figure="output"):
    return {row["key"]: row[figure] for row in home.json("report", "--all", "--by", grouping)["rows"]}


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_a_scan_after_every_line_and_in_either_order_of_logs_changes_nothing(home, tmp_path, name, backwards):
    with Home(tmp_path / "whole") as whole:
        CASES[name](whole)
        logs = {log.relative_to(whole.path): log.read_bytes() for log in whole.path.rglob("*.jsonl*")}
        expected = everything(whole), by(whole, "payer")
    monitor = home.monitor()
    for log in sorted(logs, reverse=backwards):
        for line in logs[log].splitlines(keepends=True):
            home.write(log, line, append=True)
            monitor.scan()
    assert (everything(home), by(home, "payer")) == expected


def test_a_result_that_is_logged_before_its_call_ends_it(home):
    odd_logs.result_before_call(home)
    found = {id: (each["outcome"], seconds(each)) for id, each in threads(home).items()}
    assert found == dict.fromkeys(("early", "earlier", "early-old"), ("completed", (608, 2, 0, 0, 0)))


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("gateway_same")])
def test_responses_with_one_id_count_apart_and_a_forks_copies_count_once(home, name):
    CASES[name](home)
    found = {
        id.rpartition("-")[2]: (each["calls"], each["output"], seconds(each)) for id, each in threads(home).items()
    }
    assert found == {"a": (3, 600, (58, 2, 0, 0, 0)), "b": (3, 1500, (58, 2, 0, 0, 0)), "fork": (1, 7, (5, 0, 0, 0, 0))}


def test_responses_with_one_id_and_the_same_counts_count_apart(home):
    Claude(home, "a").turn(900, id="1").turn(800, id="1")
    Claude(home, "b").turn(700, id="1")
    assert by(home, "session") == {"a": 200, "b": 100}


def test_a_result_between_the_lines_of_a_gateways_response_does_not_split_it(home):
    odd_logs.gateway_result_amid_a_response(home)
    assert [totals(home)[name] for name in ("calls", "input", "output")] == [2, 120, 89]


def test_claude_codes_calls_to_other_providers_are_not_the_plans(home):
    odd_logs.other_models(home)
    assert by(home, "payer") == {"claude": 20_000, "api": 70_000, "unknown": 80_000}


def test_codexs_calls_are_the_plans_only_from_its_own_provider_or_a_proxy_for_it(home):
    odd_logs.codex_other_provider(home)
    assert by(home, "payer") == {"codex": 10_000, "api": 50_000, "unknown": 108_000}


def test_an_imported_chat_is_understood_and_its_later_use_counts(home):
    log = odd_logs.codex_import(home)
    (codex,) = home.json("status", "--offline", "--service", "codex")["services"]
    assert (codex["problem"], home.json("report")["unreadable_lines"]) == (None, 0)
    log.turn(30, output=70)
    assert (totals(home)["output"], home.json("report")["unreadable_lines"]) == (70, 0)
    log.turn(10, output=None)
    assert home.json("report")["unreadable_lines"] == 1


def test_a_teammate_in_a_pane_is_the_child_of_the_lead_that_started_it(home):
    odd_logs.team_panes(home)
    found = threads(home)
    children = {id: (each["parent"], each["name"]) for id, each in found.items() if each["parent"]}
    assert children == {f"{lead}-mate": (lead, "reader") for lead in ("lead1", "lead2", "lead3")}
    assert [seconds(found[lead]) for lead in ("lead1", "lead2", "lead3")] == [(14, 0, 300, 1, 0)] * 3


def test_a_compaction_is_no_child_and_its_tokens_count(home):
    odd_logs.compaction_as_child(home)
    assert {id: (each["calls"], each["output"]) for id, each in threads(home).items()} == {"compacted": (3, 3200)}


@pytest.mark.parametrize(
    ("platform", "root"),
    [
        ("linux", ".config/Claude/local-agent-mode-sessions/o/s/local_1/.claude"),
        ("win32", "AppData/Roaming/Claude/local-agent-mode-sessions/o/s/local_1/.claude"),
        ("win32", "AppData/Local/Packages/Claude_pz8/LocalCache/Roaming/Claude/claude-code-sessions/o/s/.claude"),
        ("darwin", "Library/Application Support/Claude/local-agent-mode-sessions/o/s/local_1/.claude"),
        ("darwin", "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig"),
    ],
)
def test_the_logs_of_programs_that_embed_claude_code_are_found(home, platform, root):
    home.platform = platform
    Claude(home, "embedded", root=root).turn(600, "Sort my receipts.", usage(10, 7000))
    assert totals(home)["output"] == 7000


def test_a_model_has_its_price_however_a_cloud_or_a_gateway_spells_it(home):
    costs = {
        "global.anthropic.claude-opus-4-5-20251101-v1:0": 2.5,
        "us.anthropic.claude-opus-4-5-20251101-v1:0": 2.75,
        "eu.anthropic.claude-opus-4-6-v1[1m]": 2.75,
        "anthropic.claude-opus-4-7": 2.75,
        "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-opus-4-6-v1": 2.5,
        "us.anthropic.claude-sonnet-4-20250514-v1:0": 1.5,  # regional prices began with release 4.5
        "anthropic.claude-3-5-sonnet-20241022-v2:0": 1.5,
        "anthropic/claude-opus-4.5": 2.5,
        "anthropic/claude-4-6-opus": 2.5,
        "anthropic/claude-4.5-haiku-20251001": 0.5,
        "claude-opus-5@default": 2.5,
        "claude-opus-4-5@20251101": 2.5,
        "openai/gpt-5.5": 3.0,
        "anthropic/claude-unheard-of-9": None,
    }
    for number, model in enumerate(costs):
        Claude(home, f"s{number}").turn(600, "Tidy.", usage(output=100_000), model=model)
    Codex(home, "bedrock", 700, "amazon-bedrock").turn(600, output=100_000, model="openai.gpt-5.5")
    assert by(home, "model", "cost_usd") == pytest.approx(costs | {"openai.gpt-5.5": 3.0})


def test_an_attempt_before_a_fallback_counts_if_it_gave_output(home):
    odd_logs.fallback_attempt(home)
    rows = home.json("report", "--all", "--by", "model")["rows"]
    assert {row["key"]: (row["calls"], *tokens(row).values()) for row in rows} == {
        "claude-fable-5": (1, 2, 10_000, 70_000, 600),
        "claude-opus-4-8": (2, 5, 0, 60_000, 950),
    }


def test_every_kind_of_token_costs_a_tenth_more_in_the_us_only(home):
    odd_logs.us_only_price(home)
    assert totals(home)["cost_usd"] == pytest.approx(1.1 * (0.5 + 2.5 + 0.625 + 0.05))


def test_each_web_search_costs_a_cent_once(home):
    odd_logs.web_search_fee(home)
    assert (totals(home)["calls"], totals(home)["cost_usd"]) == (2, pytest.approx(0.05 + 0.08))
    Claude(home, "direct").turn(60, "Look.", usage(output=1000, server_tool_use={"web_search_requests": 3}))
    assert by(home, "session", "cost_usd")["direct"] == pytest.approx(0.025 + 0.03)


def test_a_title_is_what_the_user_typed_or_chose(home):
    odd_logs.titles(home)
    assert by(home, "session", "title") == {
        "custom-title": "fix-checkout-rounding-for-vouchers",
        "ai-title": "fix-checkout-rounding-for-vouchers",
        "named": "move-search-index-to-the-new-host",
        "secret": "Connect to postgres://…@db.example/shop and look",
        "codex-ide": "Round the totals.",
        "opened": "Add a voucher field.",
        "selected": "Explain these.",
        "digest": "/digest last week",
        "bare": "/team:standup",
        "built-in": "Fix the footer.",
    }


TRUE_DAYS = {"2026-11-15": 600_300, "2026-12-25": 7_054_020}


def write_with_file_times(home, modified_at):
    odd_logs.clock_behind(home)
    for log in home.path.rglob("*.jsonl"):
        os.utime(log, (modified_at // 1000,) * 2)


def test_logs_that_are_read_with_the_clock_behind_keep_their_own_dates(home):
    write_with_file_times(home, NOW)
    home.now = NOW - 30 * DAY
    home.monitor().scan()
    home.now = NOW
    assert by(home, "day") == TRUE_DAYS


def test_a_reset_corrects_logs_that_were_also_copied_with_the_clock_behind(home, tmp_path):
    home.now = NOW - 30 * DAY
    write_with_file_times(home, home.now)
    assert by(home, "day") == {"2026-11-15": 7_604_300}  # the lines before lend their time
    home.now = NOW
    home.json("reset")
    with Home(tmp_path / "fresh") as fresh:
        write_with_file_times(fresh, NOW)
        assert (by(home, "day"), everything(home)) == (TRUE_DAYS, everything(fresh))


@pytest.mark.parametrize("wild", [NOW / 1000 - 5000, -70 * 365 * 86_400], ids=["1970", "2096"])
def test_a_call_with_no_usable_time_takes_a_neighbours_or_is_reported_as_unreadable(home, wild):
    Claude(home, "undated").turn(wild)
    Codex(home, "codex-undated", wild).turn(wild)
    report = home.json("report", "--all")
    assert (report["rows"], threads(home)) == ([], {}) and report["unreadable_lines"] >= 2
    Claude(home, "late").turn(wild).turn(600)
    Codex(home, "codex-late", wild).turn(wild).turn(600)
    assert by(home, "day") == {"2026-12-25": 400}
