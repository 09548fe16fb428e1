"""Every recorded home reads as its truth.json says."""

import json
import sqlite3
from contextlib import closing, suppress

import pytest

from tests.support.home import RECORDED, tokens

HOMES = sorted(f"{truth.parts[-3]}/{truth.parts[-2]}" for truth in RECORDED.glob("*/*/truth.json"))
WITH_THREADS = [name for name in HOMES if not name.startswith("antigravity")]
OUTCOMES = {"error": "failed", "killed": "interrupted", "unfinished": "interrupted"}
OUTCOMES["waiting_permission"] = "interrupted"  # by now its process is gone
# What the logs cannot tell: a fatal error in prompt mode leaves no record, so the turn only goes stale.
UNLOGGED_OUTCOMES = {"gemini-cli/failures": {"error": "interrupted"}}
# That release logs input only in total for each model, which a parent and its child share here.
ONLY_OUTPUT_BY_THREAD = {"copilot/old-1-0-60"}
# Seconds of thinking and of tool time that the script does not count, but the log cannot tell apart.
UNSCRIPTED = {
    "claude/api-errors": (2, 0),  # the back-off between retries
    "claude/slow-stream": (2, 0),  # a compaction in the middle of the turn
    "codex/approval": (0, 5),  # an approval, which leaves no record
    # OpenCode takes about two seconds to make its first request after each start.
    "opencode/plain": (1, 0),
    "opencode/fork-revert": (2, 0),
    "opencode/sign-ins": (6, 0),
    "opencode/upgraded": (6, 0),
    "opencode/compaction": (3, 0),  # two compactions
    "opencode/errors": (3, 0),  # the back-off between retries, and a stream that was cut off
    "opencode/tools": (0, 4),  # a prompt for permission, which leaves no record
    "opencode/v2-session": (2, 4),  # a compaction, and such a prompt
    "pi/tools": (0, 4),  # such a prompt
    "gemini-cli/failures": (5, 0),  # the back-off between retries
    "gemini-cli/permission": (0, 4),  # a prompt for permission, which leaves no record
}


def logged_efforts(home):
    """Returns the last effort that Claude Code logged for each thread. Its truth.json files do not record it."""
    lines = (line for log in home.path.glob(".claude/**/*.jsonl") for line in log.read_bytes().splitlines())
    replies = [record for record in map(json.loads, lines) if record["type"] == "assistant" and "effort" in record]
    replies.sort(key=lambda record: record["timestamp"])
    return {record.get("agentId") or record["sessionId"]: record["effort"] for record in replies}


def logged_copilot_efforts(home):
    """Returns each thread's effort as its last row has it, or else as its session began."""
    lines = (line for log in home.path.glob(".copilot/*/*/events.jsonl") for line in log.read_bytes().splitlines())
    starts = [event["data"] for event in map(json.loads, lines) if event["type"] == "session.start"]
    found = {start["sessionId"]: start.get("reasoningEffort") for start in starts}
    for path in home.path.glob(".copilot/session-store.db"):
        rows = "SELECT coalesce(agent_id, session_id), reasoning_effort FROM assistant_usage_events ORDER BY id"
        with closing(sqlite3.connect(path)) as database, suppress(sqlite3.OperationalError):
            found |= dict(database.execute(rows))
    return found


def logged_pi_efforts(home):
    """Returns the level of thinking of each thread's last response, or else the last one that was set."""
    found = {}
    for log in home.path.glob(".pi/agent/sessions/*/*.jsonl"):
        header, *entries = map(json.loads, log.read_bytes().splitlines())
        for entry in (each.get("message", each) for each in entries):
            found[header["id"]] = entry.get("thinkingLevel", found.get(header["id"]))
            for run in (entry.get("details") or {}).get("results", ()):
                found[f"{header['id']}/{run['agent']}"] = run["messages"][-1]["thinkingLevel"]
    return found


def test_all_the_recordings_are_here():
    assert (len(WITH_THREADS), len(HOMES)) == (100, 101)


@pytest.mark.parametrize("name", HOMES)
def test_tokens_are_exact_in_total_and_by_model(home, name):
    truth = home.add_recording(name)
    report = home.json("report", "--all", "--by", "model")
    assert tokens(report["totals"]) == truth["totals"]
    assert {row["key"]: tokens(row) for row in report["rows"]} == truth["by_model"]
    assert report["unreadable_lines"] == 0


@pytest.mark.parametrize("name", WITH_THREADS)
def test_each_thread_has_its_parent_outcome_tokens_and_time(home, name):
    truth = home.add_recording(name)
    found = {each["id"]: each for session in home.json("agents", "--all")["sessions"] for each in session["threads"]}
    assert found.keys() == {each["id"] for each in truth["threads"]}
    more_thinking, more_tool = UNSCRIPTED.get(name, (0, 0))
    efforts = logged_efforts(home) | logged_copilot_efforts(home) | logged_pi_efforts(home)
    outcomes = OUTCOMES | UNLOGGED_OUTCOMES.get(name, {})
    for expected in truth["threads"]:
        thread = found[expected["id"]]
        assert (thread["parent"], thread["model"]) == (expected["parent"], expected["model"])
        assert thread["effort"] == expected.get("effort", efforts.get(expected["id"]))
        assert thread["outcome"] == outcomes.get(expected["outcome"], expected["outcome"])
        assert thread["output"] == expected["output"]
        assert tokens(thread) == tokens(expected) or name in ONLY_OUTPUT_BY_THREAD
        seconds = thread["seconds"]
        assert -2 <= seconds["thinking"] - expected["scripted_think_s"] <= 2 + more_thinking
        assert -2 <= seconds["tool"] - expected["scripted_tool_s"] <= 2 + more_tool
        assert sum(seconds.values()) - seconds["total"] == pytest.approx(seconds["total"])
