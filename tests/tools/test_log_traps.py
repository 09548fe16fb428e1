"""The ways in which other meters have miscounted Claude Code's and Codex's logs."""

import shutil

import pytest

from aiusagebar.collect import read
from aiusagebar.model.time import HOUR, MINUTE, SECOND
from aiusagebar.system.host import wall_clock
from tests.benchmarks.measuring import ask
from tests.support.figures import threads, totals
from tests.support.logs import ClaudeLog, CodexLog, uuid7


def by_model(home):
    return {row["key"]: row["output"] for row in home.json("report", "--by", "model")["rows"]}


@pytest.mark.parametrize("child_first", [False, True])
def test_a_child_that_replays_its_parents_counts_has_only_its_own(home, child_first):
    start, forked = home.now - HOUR, home.now - MINUTE
    turn = uuid7(start)
    parent = CodexLog(home, start).prompt(start, turn=turn).count(start + 1, output=60).finish(start + 2, output=40)
    child = CodexLog(home, forked, parent=parent.id, forked_from_id=parent.id)
    child.prompt(forked, turn=turn).count(forked, output=60).finish(forked + 1, output=40)
    child.prompt(forked + 2).finish(forked + SECOND, output=50)
    later = parent if child_first else child
    content = later.path.read_bytes()
    later.path.unlink()
    assert totals(home)["output"] == (50 if child_first else 100)
    later.path.write_bytes(content)
    assert {id: each["output"] for id, each in threads(home).items()} == {parent.id: 100, child.id: 50}


def test_a_forked_child_that_starts_from_zero_keeps_its_tokens(home):
    start = home.now - HOUR
    parent = CodexLog(home, start).prompt(start).finish(start + 1, output=100)
    CodexLog(home, start + 9, forked_from_id=parent.id).prompt(start + 9).finish(start + 10, output=15)
    assert totals(home)["output"] == 115


def test_a_later_line_of_a_response_raises_the_stored_count(home):
    log = ClaudeLog(home).reply(home.now, id="m", output=9).reply(home.now, id="m", output=9)
    assert totals(home)["output"] == 9
    log.reply(home.now, id="m", output=159)
    assert (totals(home)["calls"], totals(home)["output"]) == (1, 159)


@pytest.mark.parametrize("scan_between", [False, True])
def test_a_response_copied_into_a_side_question_counts_once_for_the_original(home, scan_between):
    side = ClaudeLog(home, agent="aside")
    side.common["requestId"] = "req_new"
    side.reply(home.now - 9, id="m", output=70).prompt(home.now - 2).reply(home.now - 1, output=3)
    if scan_between:
        home.monitor().scan()
    ClaudeLog(home).prompt(home.now - 10).reply(home.now - 9, id="m", output=70).reply(home.now - 9, id="m", output=70)
    assert {id: each["output"] for id, each in threads(home).items()} == {"s1": 70, "aside": 3}


def test_a_workflows_agent_is_found_and_its_journal_is_no_agent(home):
    ClaudeLog(home).prompt(home.now).reply(home.now, output=1)
    agent = ClaudeLog(home, agent="a", root="elsewhere").prompt(home.now).reply(home.now, output=20)
    folder = ".claude/projects/p/s1/subagents/workflows/w"
    home.write(f"{folder}/agent-a.jsonl", agent.path.read_bytes())
    home.write(f"{folder}/journal.jsonl", [{"type": "started", "agentId": f"j{n}"} for n in range(20)])
    assert {id: (each["parent"], each["output"]) for id, each in threads(home).items()} == {
        "s1": (None, 1),
        "a": ("s1", 20),
    }
    assert home.json("report")["unreadable_lines"] == 0


@pytest.mark.parametrize("size", [40 << 10, 20_000_000])
def test_a_long_turn_context_keeps_its_model(home, size):
    log = CodexLog(home, home.now).prompt(home.now, model="before").count(home.now, output=1)
    log.add(home.now, "turn_context", instructions="x" * size, model="after").count(home.now, output=20)
    assert by_model(home) == {"before": 1, "after": 20}


def test_after_a_turn_context_that_is_too_long_the_model_is_unknown(home, monkeypatch):
    monkeypatch.setattr(read, "LONGEST_LINE", 1 << 20)
    log = CodexLog(home, home.now).prompt(home.now, model="before").count(home.now, output=1)
    log.add(home.now, "turn_context", instructions="x" * 3_000_000, model="after").count(home.now, output=20)
    assert (by_model(home), home.json("report")["unreadable_lines"]) == ({"before": 1, "unknown": 20}, 1)


def test_korean_and_emoji_survive_a_system_that_is_not_utf8(home):
    home.now = wall_clock()
    log = ClaudeLog(home, cwd="/코드").prompt(home.now, "결제 고치기 🙂")
    home.write(log.name, "깨진 줄\n".encode("cp949"), append=True)
    log.reply(home.now, output=4)
    home.environ |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "cp932"}
    (row,) = ask(home, "report", "--all", "--by", "session")["rows"]
    assert (row["folder"], row["title"], row["output"]) == ("/코드", "결제 고치기 🙂", 4)
    assert "결제 고치기 🙂" in home.spawn("agents", "--all").communicate()[0].decode()


def test_a_character_that_was_cut_in_half_loses_no_call(home):
    log = ClaudeLog(home).reply(home.now, text="HALF", output=4).reply(home.now, text="BYTE", output=50)
    log.path.write_bytes(log.path.read_bytes().replace(b"HALF", b"\\ud83d").replace(b"BYTE", "한".encode()[:2]))
    assert (totals(home)["output"], home.json("report")["unreadable_lines"]) == (54, 0)


def test_a_rollout_counts_once_when_archived_and_when_both_copies_are_kept(home):
    log = CodexLog(home, home.now).prompt(home.now).finish(home.now, output=8)
    assert totals(home)["output"] == 8
    archived = home.write(f".codex/archived_sessions/{log.path.name}", log.path.read_bytes())
    log.path.unlink()
    assert totals(home)["output"] == 8
    shutil.copy(archived, log.path)
    assert (totals(home)["output"], list(threads(home))) == (8, [log.id])


def test_only_an_erase_removes_history_whose_logs_are_gone(home):
    gone = ClaudeLog(home, "gone").reply(home.now, output=1)
    ClaudeLog(home, "kept").reply(home.now, output=20)
    home.monitor().scan()
    gone.path.unlink()
    assert (home.run("reset").code, totals(home)["output"]) == (0, 21)
    assert (home.run("reset", "--erase", "--yes").code, totals(home)["output"]) == (0, 20)
