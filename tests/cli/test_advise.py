"""usagectl advise. A million tokens of Opus 5 cost $5 as input, $6.25 written, $0.50 read and $25 as output."""

import json
import shlex
import tomllib
from itertools import count

import pytest
from pytest import approx

from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND
from aiusagebar.tools.registry import TOOLS
from tests.benchmarks.simulated_habits import HABITS, write_month
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, poll
from tests.support.server import sign_in

_calls = count()


def play(home, calls, session="s1", ago=HOUR, every=10 * SECOND, **about):
    """Logs a thread whose calls are given as keywords of `reply`. Each gets a result."""
    at = home.now - ago
    log = ClaudeLog(home, session, **about).prompt(at, "Mend the secret till")
    for each in calls:
        at, call = at + every, f"t{next(_calls)}"
        log.reply(at, **{"tool": "Bash", "given": {"command": call}, "call": call, **each}).result(at + 1, call)
    return log


def loop(home, runs=62, read=100_000, **about):
    """All runs but two are repeats, at 5 cents each."""
    play(home, [{"given": {"command": "make"}, "read": read}] * runs, **about)


def savings(home, *flags):
    return {each["rule"]: each["saving_usd"] for each in home.json("advise", *flags)["advice"]}


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("seed", [1, 5])  # one for each tool
def test_a_planted_habit_comes_first_at_its_true_cost(home, habit, seed):
    cost = write_month(home, seed, habit)
    first = home.json("advise")["advice"][0]
    assert (first["rule"], first["saving_usd"]) == (habit, approx(cost, rel=0.15))


@pytest.mark.parametrize("seed", [1, 2, 5])
def test_a_thrifty_month_gets_no_advice(home, seed):
    write_month(home, seed)
    assert home.json("advise")["advice"] == []
    assert "Nothing to change" in home.run("advise").out


def test_repeats_lead_to_their_session_and_say_what_to_do(home):
    loop(home)
    [advice] = home.json("advise")["advice"]
    assert (advice["rule"], advice["subject"], advice["saving_usd"]) == ("repeats", "claude", 3)
    assert advice["evidence"]["count"] == 60
    assert [(each["session"], each["saving_usd"]) for each in advice["evidence"]["sessions"]] == [("s1", 3)]
    assert "CLAUDE.md" in advice["action"]
    assert "about 100K tokens of context each" in home.run("advise").out


def test_the_budget_that_is_advised_can_be_set_as_it_stands(home):
    loop(home, 102)
    for number in range(5):
        play(home, [{"input": 20_000, "output": 50_000}], f"other{number}")  # $1.35
    command = home.json("advise")["advice"][0]["action"].splitlines()[-1]
    assert "--each session --usd 2 " in command
    assert home.run(*shlex.split(command)[1:]).code == 0


def test_one_wait_and_one_more_for_each_child_that_ends_are_needed(home):
    play(home, [{"tool": "TaskOutput", "read": 100_000}] * 53)
    for name in ("a", "b"):
        play(home, [{"input": 1}], agent=name, ago=HOUR - MINUTE)
    assert savings(home) == {"waiting": 2.5}


def test_a_rebuild_counts_only_after_a_pause(home):
    play(home, [{"write": 100_000}] * 5, "paused", ago=DAY, every=2 * HOUR)
    play(home, [{"write": 100_000}] * 5, "broken")
    [advice] = home.json("advise")["advice"]
    assert (advice["rule"], advice["saving_usd"]) == ("cache_rebuild", 2.3)  # 4 x 100,000 x (6.25 - 0.5)
    assert "promptCacheTtl" not in advice["action"]  # an hour would not have lasted either


def test_a_longer_cache_is_advised_with_what_is_left_after_its_dearer_writes(home):
    play(home, [{"write": 100_000}] * 6, ago=DAY, every=20 * MINUTE)
    [advice] = home.json("advise")["advice"]
    assert '"promptCacheTtl": "1h"' in advice["action"]
    assert "about $2.50" in advice["action"]  # 5 x 0.575, less 100,000 x (10 - 6.25)


def test_a_long_context_is_replayed_with_a_compaction_that_is_paid_for(home):
    play(home, [{"write": 20_000}, {"read": 20_000, "write": 180_000}, *[{"read": 200_000}] * 40])
    [advice] = home.json("advise")["advice"]
    # 40 calls read 40,000 for 200,000. The summary is 5,000 of output, and the new context is written once.
    assert (advice["rule"], advice["saving_usd"]) == ("long_context", approx(3.2 - 0.125 - 0.25))
    assert '"autoCompactWindow": 183000' in advice["action"]


def test_a_large_result_is_carried_until_the_context_is_compacted(home):
    calls, context = [{"write": 10_000, "tool": "mcp__till__dump"}], 10_000
    for tool in ("mcp__till__dump", "mcp__till__dump", "Bash"):
        calls.append({"read": context, "write": 45_000, "tool": tool})
        context += 45_000
    play(home, [*calls, *[{"read": context}] * 30, {"write": 30_000}, *[{"read": 30_000}] * 30])
    [advice] = home.json("advise")["advice"]
    # 3 x 40,000 are written, and read by 2 + 1 + 3 x 30 later calls.
    assert (advice["subject"], advice["saving_usd"]) == ("mcp__till__dump", approx(0.75 + 93 * 0.02))
    assert "MAX_MCP_OUTPUT_TOKENS" in advice["action"]
    assert "till" not in home.run("advise", "--redact").out + home.run("advise", "--redact", "--json").out


def test_a_heavy_start_is_measured_against_the_lean_repos_even_if_they_are_filtered_out(home):
    play(home, [{"write": 10_000}], "lean", cwd="/code/docs")
    for number in range(3):
        play(home, [{"write": 90_000}, *[{"read": 90_000}] * 10], f"heavy{number}")
    expected = {"startup_context": approx(3 * (0.5 + 10 * 0.04))}  # 80,000 written once and read ten times
    assert savings(home) == savings(home, "--repo", "shop") == expected
    assert "shop" not in home.run("advise", "--redact").out + home.run("advise", "--redact", "--json").out


def test_short_children_are_priced_on_a_cheaper_model_that_was_never_used(home):
    play(home, [{"output": 1}])
    play(home, [{"output": 10_000}] * 20, agent="short")
    play(home, [{"output": 1000}] * 51, agent="long")
    play(home, [{"output": 1000}] * 20, agent="judge", agentType="code-reviewer")
    [advice] = home.json("advise")["advice"]
    assert (advice["subject"], advice["saving_usd"]) == ("claude-sonnet-5", 3)  # 200,000 x (25 - 10)
    assert "your call" in advice["action"] and "Explore" not in advice["action"]
    play(home, [{"output": 10_000}], agent="scout", agentType="Explore")
    assert "of the type Explore, set its model to sonnet" in home.json("advise")["advice"][0]["action"]


@pytest.mark.parametrize(("children", "expected"), [(5, {}), (10, {"child_model": 3})])
def test_a_few_dear_children_are_no_habit_though_they_cost_as_much_as_many(home, children, expected):
    play(home, [{"output": 2_000_000}])  # $50, so the saving is 5% of the cost
    for number in range(children):
        play(home, [{"output": 200_000 // children}], agent=f"a{number}")
    assert savings(home) == expected


def test_no_token_is_saved_twice(home):
    """Each call is a repeat, with a long context, that rebuilds the cache, by a short child on a dear model."""
    play(home, [{"output": 1}])
    play(home, [{"given": {"command": "make"}, "write": 400_000}] * 6, agent="a", ago=DAY, every=10 * MINUTE)
    found = home.json("advise")
    assert found["advice"][0]["saving_usd"] == 10  # 4 x 2.5
    assert 10 < found["saving_usd"] < found["cost_usd"] == approx(15, abs=0.01)


def test_a_finding_under_two_dollars_or_three_percent_is_left_out(home):
    loop(home, 41, ago=3 * DAY)
    assert savings(home) == {}
    loop(home, 12, session="s2", ago=3 * DAY)
    assert savings(home) == {"repeats": 2.45}
    play(home, [{"output": 4_000_000}], "dear")
    assert savings(home) == {}


def test_only_calls_in_the_period_and_the_filters_count(home):
    loop(home, 102)
    loop(home, 202, session="cheap", model="claude-sonnet-5", cwd="/code/docs")
    loop(home, session="old", ago=40 * DAY)
    assert savings(home) == {"repeats": 9}
    assert savings(home, "--all") == {"repeats": 12}
    assert savings(home, "--model", "claude-sonnet-5") == savings(home, "--repo", "docs") == {"repeats": 4}


@pytest.mark.parametrize(("output", "trend"), [(0, "better"), (120_000, "same"), (800_000, "worse")])
def test_the_trend_compares_shares_of_the_cost_with_the_days_before(home, output, trend):
    loop(home)
    play(home, [{"output": 120_000}], "work")
    loop(home, session="old", ago=13 * DAY)
    play(home, [{"output": output}], "old work", ago=7 * DAY)
    play(home, [{"output": 9_000_000}], "too old", ago=14 * DAY)
    assert [each["trend"] for each in home.json("advise", "--days", 7)["advice"]] == [trend]


def test_a_habit_that_has_gone_is_named(home):
    loop(home, ago=40 * DAY)
    play(home, [{"output": 400_000}], "work")
    assert [each["rule"] for each in home.json("advise")["mended"]] == ["repeats"]
    assert "down from 97%" in home.run("advise").out


@pytest.mark.parametrize("key", ["repeats:claude", "repeats"])
def test_advice_stays_dismissed_until_it_is_restored(home, key):
    loop(home)
    assert home.run("advise", "--dismiss", key).code == 0
    found = home.json("advise")
    assert (found["advice"], found["saving_usd"], found["dismissed"][0]["id"]) == ([], 0, "repeats:claude")
    assert "Dismissed: repeats:claude ($3.00)" in home.run("advise").out
    home.run("advise", "--restore", "repeats:claude")
    assert savings(home) == {"repeats": 3}


def test_a_mistyped_id_is_refused(home):
    result = home.run("advise", "--dismiss", "repeat")
    assert (result.code, "long_context" in result.err) == (2, True)


def test_points_are_those_of_the_payers_shortest_window(home, server):
    sign_in(home, "claude")
    loop(home)
    poll(home, server, claude_reply(31, home.now + 2 * HOUR))  # for $3.10
    [advice] = home.json("advise")["advice"]
    assert (advice["saving_points"], advice["points_of"]["window"]) == (30, "5h")


def test_it_says_what_it_cannot_know(home):
    assert "No calls in this period" in home.run("advise").out
    play(home, [{"input": 5}], "local", model="no-such-model")
    assert "have no price" in home.run("advise").out
    assert home.json("advise")["cost_usd"] is None
    loop(home)
    [advice] = home.json("advise")["advice"]
    assert (advice["saving_points"], advice["trend"]) == (None, None)
    out = home.run("advise").out
    assert all(words in out for words in ("only 1 day", "what a point is worth", "no trend", "no price are left out"))


@pytest.mark.parametrize("tool", ["claude", "codex"])
def test_every_setting_is_valid_in_its_file(tool):
    remedies = TOOLS[tool].remedies()
    model = remedies.cheaper_model({"claude": "claude-opus-5", "codex": "gpt-5.6-sol"}[tool])
    snippets = [remedies.child_model(model), remedies.compact_at(150_000), remedies.result_limit("Bash", 5000)]
    for snippet in [*snippets, remedies.longer_cache(True) or remedies.longer_waits()]:
        assert json.loads(f"{{{snippet}}}") if tool == "claude" else tomllib.loads(snippet)
