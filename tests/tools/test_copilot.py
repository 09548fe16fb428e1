"""Copilot CLI logs a call in up to three places. It counts once, whichever of them are there and come first."""

import json
import random
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from aiusagebar.model.usage import REPEATS, SEVERAL_TOOLS
from tests.support.copilot import DATABASE, ROWS, Database, Events
from tests.support.figures import everything, threads, totals
from tests.support.home import RECORDED, Home, at, recordings_of, tokens
from tests.support.running import start_process

WAITING = "41c33028-c23c-4e2d-b4b1-bd9707db5b1f"  # the session of the recording "permission"


def stored(home, columns):
    home.monitor().scan()
    return home.monitor().store.db.execute(f"SELECT {columns} FROM calls ORDER BY at").fetchall()


def remove_database(home):
    for path in home.path.glob(f"{DATABASE}*"):
        path.unlink()


@pytest.mark.parametrize("name", recordings_of("copilot"))
def test_rows_and_events_that_arrive_in_pieces_read_as_if_whole(home, tmp_path, name):
    with Home(tmp_path / "whole") as whole:
        whole.add_recording(name)
        expected, now = everything(whole), whole.now
    source, chance = RECORDED / name / "home", random.Random(name)
    for order in ("events first", "mixed"):
        with Home(tmp_path / order) as home:
            home.now = now
            shutil.copytree(source, home.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.jsonl", "*.db*"))
            database, monitor, pending = Database(home, name), home.monitor(), []
            for path in sorted(source.rglob("events.jsonl")):
                content = path.read_bytes()
                cuts = sorted(chance.sample(range(1, len(content)), 4))
                pieces = [content[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
                pending.append([(path.relative_to(source), piece) for piece in pieces])
            pending.append([(table, row) for table, rows in database.recorded.items() for row in rows])
            while pending := list(filter(None, pending)):
                place, piece = (chance.choice(pending) if order == "mixed" else pending[0]).pop(0)
                database.add(place, **piece) if isinstance(piece, dict) else home.write(place, piece, append=True)
                monitor.scan()
            assert everything(home) == expected, order
            assert home.json("report", "--all")["unreadable_lines"] == 0


@pytest.mark.parametrize("name", ["compaction", "resume", "subagents", "upgraded"])
def test_events_are_enough_without_the_database(home, name):
    truth = home.add_recording(f"copilot/{name}")
    remove_database(home)
    assert {name: tokens(each) for name, each in threads(home).items()} == {
        each["id"]: tokens(each) for each in truth["threads"]
    }


def test_the_database_is_enough_without_the_events(home):
    truth = home.add_recording("copilot/subagents")
    shutil.rmtree(home.path / ".copilot/session-state")
    (session,) = home.json("agents", "--all")["sessions"]
    assert (session["folder"], session["title"]) == ("/home/tester/shop", "Split the work [[a]]")
    assert {each["id"]: tokens(each) for each in session["threads"]} == {
        each["id"]: tokens(each) for each in truth["threads"] if each["output"]
    }


def test_a_call_that_is_rewound_or_deleted_stays_counted(home):
    log, database = Events(home).add("user.message", content="One").call(10), Database(home)
    path = home.path / log.folder / "events.jsonl"
    before = path.read_bytes()
    log.call(200)
    database.call(log.at, 3000, session="s2")
    assert totals(home)["output"] == 3210
    path.write_bytes(before)
    database.connection.execute(f"DELETE FROM {ROWS}")
    log.call(40000)
    assert totals(home)["output"] == 43210


def test_calls_with_the_same_counts_are_paired_one_to_one(home):
    log, database = Events(home), Database(home)
    for count in (1, 2, 3):
        database.call(log.call(10).at, 10)
        assert totals(home)["calls"] == count
    database.call(log.at + 1000, 10)
    assert totals(home)["calls"] == 4


@pytest.mark.parametrize("has_rows", [False, True])
def test_calls_with_the_same_counts_are_told_apart_however_many_lie_between(home, has_rows):
    log, database, outputs = Events(home), Database(home), [7, *range(100, 250), 7, *[9] * 150]
    for number, output in enumerate(outputs):
        log.call(output)
        if has_rows:
            database.call(log.at, output)
        if number == 100:
            totals(home)
    assert (totals(home)["calls"], totals(home)["output"]) == (len(outputs), sum(outputs))


def test_only_new_rows_are_read_unless_the_database_is_another(home):
    database = Database(home)
    for output in (1, 20):
        database.call(home.now - output, output)
        totals(home)
    assert home.monitor().store.db.execute("SELECT sum(records) FROM logs").fetchone() == (2,)
    database.connection.close()
    remove_database(home)
    database = Database(home)
    for output in (300, 4000, 50000):
        database.call(home.now - output, output, session="s2")
    assert totals(home)["output"] == 54321


def test_an_open_transaction_is_neither_waited_for_nor_counted(home):
    database = Database(home)
    database.call(home.now, 1)
    database.connection.execute("BEGIN IMMEDIATE")
    database.call(home.now, 20)
    assert totals(home)["output"] == 1
    database.connection.execute("COMMIT")  # with no patience, so a lock of ours would fail it
    assert totals(home)["output"] == 21


def test_a_row_that_cannot_be_read_is_reported_once_and_loses_no_other(home):
    database = Database(home)
    for output in (-5, "many", 1):
        database.call(home.now, output)
    totals(home)
    database.call(home.now, 20, created_at="2026-12-24 23:30:00")  # SQLite's own form, which is in UTC
    report = home.json("report", "--all")
    assert {row["key"]: row["output"] for row in report["rows"]} == {"2026-12-24": 20, "2026-12-25": 1}
    assert report["unreadable_lines"] == 2


def test_each_call_keeps_who_served_it(home):
    log, database = Events(home), Database(home)
    for output, usage in enumerate([{"isByok": False}, {"isByok": True}, {"isByok": True, "byokKind": "local_user"}]):
        database.call(log.at + 1000, output)
        totals(home)  # the row comes first, and does not say
        log.call(output, **usage)
    for output, charge in enumerate([{"total_nano_aiu": 5}, {"request_multiplier": 0.33}, {}], 10):
        database.call(log.at + output, output, session="old", **charge)
    assert [provider for (provider,) in stored(home, "provider")] == ["", "own-key", "local", "", "", "other"]


def test_a_session_has_its_repo_and_each_call_its_branch(home):
    log = Events(home, branch="main", repository="acme/shop", repositoryHost="github.com").call(1)
    log.add("session.context_changed", cwd="/work/shop", branch="fix").call(20)
    rows = home.json("report", "--all", "--by", "repo,branch")["rows"]
    assert {(*row["key"], row["output"]) for row in rows} == {
        ("github.com/acme/shop", "main", 1),
        ("github.com/acme/shop", "fix", 20),
    }


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("name: Fix the cart", "Fix the cart"),
        ("name: 'It''s: broken'\r", "It's: broken"),
        ('name: "Caf\\u00e9"', "Café"),
        ("name: |-\n  Two\n  lines", "Two"),
        ("summary: An old release", "An old release"),
        ("name: null", "The prompt"),
    ],
)
def test_a_session_is_renamed_by_its_workspace_file(home, line, title):
    log = Events(home).add("user.message", content="The prompt").call(1)
    assert home.json("agents", "s1")["sessions"][0]["title"] == "The prompt"
    home.write(f"{log.folder}/workspace.yaml", f"id: s1\n{line}\nuser_named: true\n")
    assert home.json("agents", "s1")["sessions"][0]["title"] == title


def test_a_call_keeps_its_tool_and_whether_it_repeats_a_command_to_no_effect(home):
    log = Events(home).add("user.message", content="Go")
    for number in range(1, 4):
        log.call(number, toolCounts={"bash": 1})
        totals(home)
        log.add("tool.execution_start", toolCallId=f"c{number}", toolName="bash", arguments={"command": "make"})
        log.add("tool.execution_complete", toolCallId=f"c{number}", result={"content": "failed"})
    log.call(4, toolCounts={"bash": 1, "view": 1})
    found = stored(home, f"used_tool, flags & {REPEATS | SEVERAL_TOOLS}")
    assert found == [("bash", 0), ("bash", 0), ("bash", REPEATS), ("view", SEVERAL_TOOLS)]


def test_a_parent_and_its_child_each_show_their_own_command(home):
    log = Events(home).add("user.message", content="Go").call(1).add("subagent.started", "child", agentName="task")
    log.add("tool.execution_start", toolCallId="a", toolName="bash", arguments={"command": "make"})
    log.add("tool.execution_start", "child", toolCallId="b", toolName="bash", arguments={"command": "pytest"})
    shown = home.run("agents").out.splitlines()
    assert [word for line in shown for word in ("make", "pytest") if word in line] == ["make", "pytest"]


def test_a_prompt_for_permission_needs_the_user_until_its_process_dies(home):
    def now():
        (session,) = home.json("agents")["sessions"]
        return session["process"], session["threads"][0]["outcome"], session["threads"][0]["attention"]

    home.add_recording("copilot/permission")
    home.platform, home.now, process = sys.platform, at("2026-12-26T21:30:00"), start_process(home)
    (lock,) = home.path.rglob("inuse.*.lock")
    lock.unlink()
    lock.with_name(f"inuse.{process.pid}.lock").write_text(str(process.pid))
    assert now() == ("alive", "running", "permission")
    assert "touch b.txt" in home.run("agents").out
    process.kill()
    process.wait()
    assert now()[:2] == ("killed", "interrupted")


def test_the_waits_for_permission_and_for_an_answer_are_input_wait(home):
    home.add_recording("copilot/permission")
    lines = (home.path / ".copilot/session-state" / WAITING / "events.jsonl").read_bytes().splitlines()
    events = [(event["type"], at(event["timestamp"]) / 1000) for event in map(json.loads, lines)]
    starts, ends = ([time for kind, time in events if kind == f"tool.execution_{end}"] for end in ("start", "complete"))
    asked, granted = (dict(reversed(events))[f"permission.{step}"] for step in ("requested", "completed"))
    running = ends[0] - starts[0] - (granted - asked)  # the second call is a question, and the third never runs
    assert threads(home)[WAITING]["seconds"]["tool"] == pytest.approx(running, abs=0.2)


def test_a_session_that_has_shut_down_has_exited(home):
    home.add_recording("copilot/plain")
    home.now -= 3_600_000
    assert [each["process"] for each in home.json("agents")["sessions"]] == ["exited"]


def test_a_schema_that_is_no_text_leaves_the_events_counted(home):
    truth, path = home.add_recording("copilot/subagents"), home.path / ".copilot/session-store.db"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA wal_checkpoint")
    path.write_bytes(path.read_bytes().replace(b"CREATE TABLE sessions", b"CREATE TA\xffLE sessions"))
    assert home.json("report", "--all")["totals"]["output"] == truth["totals"]["output"]
