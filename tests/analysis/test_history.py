"""Each History column, against a small month whose figures are worked out here."""

import csv
import io
import shutil

import pytest

from aiusagebar.model.time import DAY, SECOND
from tests.support.home import at
from tests.support.logs import ClaudeLog, CodexLog

FIRST = at("2026-12-01T09:00:00")


def session(home, day, name, wait, idle, children):
    """The parent thinks 10 s, uses a tool 10 s, waits, thinks 10 s, idles and thinks 10 s. It uses 1000/600/100."""
    start = FIRST + day * DAY

    def s(count):
        return start + count * SECOND

    parent = CodexLog(home, start, id=name, cwd=f"/code/{name}").prompt(start, f"Task {name}", model="gpt-6-astra")
    parent.call(s(10)).result(s(20)).call(s(20), "wait_agent").result(s(20 + wait))
    parent.finish(s(30 + wait), input=400, cached=100, output=40)
    parent.prompt(s(30 + wait + idle), model="gpt-6-astra").finish(
        s(40 + wait + idle), input=600, cached=500, output=60
    )
    for model, begin, thinking, tool, (fresh, cached, output), ending in children:
        child, end = CodexLog(home, s(begin), parent=name), s(begin + thinking + tool)
        child.prompt(s(begin), model=model, effort="low").call(s(begin + thinking))
        child.count(s(begin + thinking), input=fresh + cached, cached=cached).result(end)
        if ending == "interrupted":
            child.count(end, output=output).add(end, "event_msg", type="turn_aborted")
        else:
            child.finish(end, output=output, error={"message": "no"} if ending == "failed" else None)


@pytest.fixture
def month(home):
    luna, sol = "gpt-5.6-luna", "gpt-5.6-sol"
    # Children work from 20 to 60 s, two at once; from 20 to 100 s, three at once; and from 20 to 30 s.
    session(home, 0, "a", 50, 10, [
        (luna, 20, 10, 10, (100, 900, 50), "completed"),
        (luna, 30, 20, 10, (200, 800, 150), "failed"),
        (sol, 50, 5, 5, (1000, 0, 100), "completed"),
    ])  # fmt: skip
    session(home, 5, "b", 80, 280, [
        (luna, 20, 60, 20, (300, 1700, 300), "completed"),
        (luna, 20, 20, 20, (400, 600, 100), "interrupted"),
        (luna, 30, 10, 0, (500, 4500, 600), "completed"),
    ])  # fmt: skip
    session(home, 9, "c", 10, 50, [(sol, 20, 10, 0, (500, 500, 100), "completed")])
    session(home, 12, "alone", 0, 60, [])
    session(home, -20, "old", 10, 10, [(luna, 20, 10, 0, (9, 9, 9), "completed")])
    start = FIRST + 15 * DAY
    ClaudeLog(home).prompt(start).reply(start + 8 * SECOND, input=10, write=30, read=60, output=30)
    ClaudeLog(home, agent="a1").prompt(start).reply(start + 6 * SECOND, input=20, write=80, read=300, output=90)
    return home


def test_sessions(month):
    rows = month.json("history")["sessions"]
    assert [row["id"] for row in rows] == ["s1", "alone", "c", "b", "a"]
    assert rows[-1].pop("cost_usd") > 0
    assert rows[-1] == {
        "repo": "/code/a", "machine": None,
        "id": "a", "service": "codex", "start": "2026-12-01T09:00:00Z", "folder": "/code/a", "title": "Task a",
        "seconds": {"thinking": 30, "tool": 10, "child_wait": 40, "other_wait": 10, "input_wait": 10, "total": 100},
        "calls": 8, "input": 400 + 1300, "cache_write": 0, "cache_read": 600 + 1700, "output": 100 + 300,
        "children": {"running": 0, "completed": 2, "interrupted": 0, "failed": 1},
        "child_models": ["gpt-5.6-luna", "gpt-5.6-sol"],
    }  # fmt: skip


def test_by_parent(month):
    (row,) = month.json("history")["by_parent"]
    # The three take 100, 400 and 100 s, with input of 4,000, 9,000 and 2,000, and output of 400, 1,100 and 200.
    assert row == pytest.approx({
        "service": "codex", "model": "gpt-6-astra", "effort": "high", "sessions": 3, "median_total_seconds": 100,
        "active_share": 120 / 600, "child_wait_share": 130 / 600, "input_wait_share": 340 / 600,
        "children_per_session": 7 / 3, "child_completion": 5 / 7,
        "median_input": 4000, "cached_share": (2300 + 7400 + 1100) / 15_000, "median_output": 400,
    })  # fmt: skip


def test_input_wait_can_be_left_out_of_the_shares(month):
    (row,) = month.json("history", "--no-input-wait")["by_parent"]
    assert (row["active_share"], row["child_wait_share"], row["input_wait_share"]) == (120 / 260, 130 / 260, None)


def test_leaving_input_wait_out_changes_a_sessions_share_and_none_of_its_seconds(month):
    assert month.json("history", "--no-input-wait")["sessions"] == month.json("history")["sessions"]
    *_, first = csv.DictReader(month.run("history", "--csv", "--no-input-wait").out.splitlines())
    assert (float(first["input_wait_seconds"]), float(first["active_share"])) == (10, pytest.approx(40 / 90, abs=1e-6))


def test_by_child(month):
    (row,) = month.json("history")["by_child"]
    assert row == pytest.approx({
        "service": "codex", "model": "gpt-5.6-luna", "effort": "low", "children": 5, "completion": 3 / 5,
        "median_active_seconds": 30, "tool_share": 60 / 180, "thinking_per_call_seconds": 120 / 10,
        "input_per_child": 10_000 / 5, "cached_share": 0.85, "uncached_input_per_child": 1500 / 5,
        "output_per_child": 1200 / 5, "output_per_thinking_minute": 1200 / 2,
    })  # fmt: skip


def test_the_thresholds_can_be_lowered_and_input_includes_cache_writes(month):
    found = month.json("history", "--min-children", 1, "--min-sessions", 1)
    assert [row["sessions"] for row in found["by_parent"]] == [3, 1]
    assert [row["children"] for row in found["by_child"]] == [5, 2, 1]
    assert (found["by_child"][2]["input_per_child"], found["by_child"][2]["uncached_input_per_child"]) == (400, 100)


def test_totals(month):
    claude, codex = month.json("history")["totals"]
    assert claude == {
        "service": "claude", "all_input": 500, "cached_share": 360 / 500, "output": 120,
        "children_output_share": 90 / 120, "median_most_at_once": None,
    }  # fmt: skip
    assert codex == {
        "service": "codex", "all_input": 16_000, "cached_share": 11_400 / 16_000, "output": 1800,
        "children_output_share": 1400 / 1800, "median_most_at_once": 2.5,
    }  # fmt: skip


def test_a_sessions_table_by_child_model(month):
    (found,) = month.json("agents", "b")["sessions"]
    assert found["most_at_once"] == 3
    assert found["by_child_model"] == [{
        "model": "gpt-5.6-luna", "children": 3, "calls": 6, "thinking_per_call_seconds": 15,
        "thinking_seconds": 90, "tool_seconds": 40, "output": 1000,
    }]  # fmt: skip


@pytest.mark.parametrize("table", ["by_parent", "by_child", "totals"])
def test_csv_has_the_figures_of_the_json(month, table):
    rows = list(csv.DictReader(io.StringIO(month.run("history", "--table", table, "--csv").out)))
    for row, expected in zip(rows, month.json("history")[table], strict=True):
        found = {key: float(text) if text[:1].isdigit() else text or None for key, text in row.items()}
        assert found == pytest.approx(expected, abs=1e-6)


def test_history_is_unchanged_with_the_logs_deleted(month):
    before = month.json("history"), month.run("history")
    assert "gpt-5.6-luna" in before[1].out
    for folder in (".claude", ".codex"):
        shutil.rmtree(month.path / folder)
    assert (month.json("history"), month.run("history")) == before
