"""Every recorded home reads as its truth.json says."""

import json

import pytest

from tests.support.home import RECORDED, tokens

HOMES = sorted(f"{truth.parts[-3]}/{truth.parts[-2]}" for truth in RECORDED.glob("*/*/truth.json"))
WITH_THREADS = [name for name in HOMES if not name.startswith("antigravity")]
OUTCOMES = {"error": "failed", "killed": "interrupted", "unfinished": "interrupted"}
# Seconds of thinking and of tool time that the script does not count, but the log cannot tell apart.
UNSCRIPTED = {
    "claude/api-errors": (2, 0),  # the back-off between retries
    "claude/slow-stream": (2, 0),  # a compaction in the middle of the turn
    "codex/approval": (0, 5),  # an approval, which leaves no record
}


def logged_efforts(home):
    """Returns the last effort that Claude Code logged for each thread. Its truth.json files do not record it."""
    lines = (line for log in home.path.glob(".claude/**/*.jsonl") for line in log.read_bytes().splitlines())
    replies = [record for record in map(json.loads, lines) if record["type"] == "assistant" and "effort" in record]
    replies.sort(key=lambda record: record["timestamp"])
    return {record.get("agentId") or record["sessionId"]: record["effort"] for record in replies}


def test_all_the_recordings_are_here():
    assert (len(WITH_THREADS), len(HOMES)) == (55, 56)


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
    efforts = logged_efforts(home)
    for expected in truth["threads"]:
        thread = found[expected["id"]]
        assert (thread["parent"], thread["model"]) == (expected["parent"], expected["model"])
        assert thread["effort"] == expected.get("effort", efforts.get(expected["id"]))
        assert thread["outcome"] == OUTCOMES.get(expected["outcome"], expected["outcome"])
        assert tokens(thread) == tokens(expected)
        seconds = thread["seconds"]
        assert -2 <= seconds["thinking"] - expected["scripted_think_s"] <= 2 + more_thinking
        assert -2 <= seconds["tool"] - expected["scripted_tool_s"] <= 2 + more_tool
        assert sum(seconds.values()) - seconds["total"] == pytest.approx(seconds["total"])
