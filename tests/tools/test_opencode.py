"""OpenCode's database, which changes in place while it is read."""

import json
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND
from aiusagebar.model.usage import ACTS, AFTER_COMPACTION, ASIDE, REPEATS, SEVERAL_TOOLS, WAITS
from aiusagebar.monitor import agents
from aiusagebar.tools.opencode import database as queries
from aiusagebar.tools.opencode import logs
from aiusagebar.tools.registry import TOOLS
from tests.support.figures import everything, scope_of, seconds, threads, totals
from tests.support.home import RECORDED, Home, tokens
from tests.support.opencode import DATABASE, OpenCodeDatabase, tool_part


def one_turn(database, session, at, output=10):
    database.prompt(session, at)
    database.reply(session, at + 1, at + SECOND, output=output)


def files_of(home):
    return {path: path.read_bytes() for path in (home.path / DATABASE).parent.rglob("*") if path.is_file()}


def test_a_closed_database_and_its_folder_are_left_as_they_were(home):
    truth = home.add_recording("opencode/upgraded")
    before = files_of(home)
    assert tokens(totals(home)) == truth["totals"]
    assert files_of(home) == before
    assert home.monitor().scan().logs_read == 0


def test_a_wal_that_a_kill_left_is_read_and_not_applied(home):
    truth = home.add_recording("opencode/errors")
    before = files_of(home)
    assert tokens(totals(home)) == truth["totals"]
    assert {path: path.read_bytes() for path in before} == before


def test_a_writer_neither_waits_nor_is_waited_for(home, monkeypatch):
    database = OpenCodeDatabase(home)  # it fails at once on a lock
    session = database.session(home.now - HOUR)
    one_turn(database, session, home.now - HOUR)
    read, busy = logs.Turns.read, []

    def read_while_the_wal_is_emptied(turns, row):
        busy.append(database.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])
        read(turns, row)

    with monkeypatch.context() as patch:
        patch.setattr(logs.Turns, "read", read_while_the_wal_is_emptied)
        assert totals(home)["output"] == 10
    assert busy == [0, 0]
    one_turn(database, session, home.now - 2 * MINUTE, output=5)
    database.db.execute("BEGIN IMMEDIATE")
    one_turn(database, session, home.now - MINUTE, output=7)
    assert totals(home)["output"] == 15
    database.db.execute("COMMIT")
    assert totals(home)["output"] == 22


def test_a_scan_reads_no_table_of_secrets(home, monkeypatch):
    home.add_recording("opencode/v2-sign-ins")
    tables, start = set(), queries.Database.__init__

    def watch(database, connection):
        connection.set_authorizer(lambda action, table, *_: (action == sqlite3.SQLITE_READ and tables.add(table)) or 0)
        start(database, connection)

    monkeypatch.setattr(queries.Database, "__init__", watch)
    assert totals(home)["calls"]
    assert tables == {"sqlite_master", "session_v2", "session_message", "event_sequence", "kv"}


def test_what_was_read_without_locks_is_dropped_if_opencode_wrote_meanwhile(home, monkeypatch):
    truth = home.add_recording("opencode/plain")
    read = logs.Turns.read

    def read_a_torn_row(turns, row):
        with closing(sqlite3.connect(home.path / DATABASE)) as writer:
            writer.execute(f"CREATE TABLE added_{row.id} AS SELECT zeroblob(9000)")
        if row.message.tokens:
            row.message.tokens.output += 999
        read(turns, row)

    with monkeypatch.context() as patch:
        patch.setattr(logs.Turns, "read", read_a_torn_row)
        assert totals(home)["calls"] == 0
    assert tokens(totals(home)) == truth["totals"]


def test_undone_and_deleted_calls_stay_counted_even_after_a_fix_to_the_reader(home, monkeypatch):
    database, start = OpenCodeDatabase(home), home.now - HOUR
    kept, deleted = database.session(start), database.session(start)
    for session, minute, output in ((kept, 0, 1), (kept, 1, 20), (deleted, 0, 300)):
        one_turn(database, session, start + minute * MINUTE, output)
    assert totals(home)["output"] == 321
    database.undo(kept, start + MINUTE)
    one_turn(database, kept, start + 2 * MINUTE, output=4000)
    database.undo(deleted, 0)
    database.db.execute("DELETE FROM session WHERE id = ?", (deleted,))
    assert {name: each["output"] for name, each in threads(home).items()} == {kept: 4021, deleted: 300}
    monkeypatch.setattr(TOOLS["opencode"], "reader_version", 99)
    assert totals(home)["output"] == 4321


def play(database, start, chance):
    """Yields after each write of two sessions' turns, with rows that are first open and then rewritten."""
    parent = database.session(start)
    sessions, at = [parent, database.session(start, parent)], start
    for _ in range(6):
        session, at = chance.choice(sessions), at + chance.choice([1, SECOND, 40 * MINUTE])
        database.prompt(session, at)
        yield
        for _ in range(chance.randrange(3)):
            began, name = at + 5, chance.choice(["bash", "bash", "task", "question"])
            at += chance.choice([30, 20 * SECOND])
            message = database.reply(session, began)
            yield
            database.reply(session, began, parts=[tool_part(began + 9, name=name)], message=message)
            yield
            if chance.random() < 0.2:  # a prompt that waits for its turn
                database.prompt(session, began + 12)
                yield
            parts = [tool_part(began + 9, at - 1, name), tool_part(began + 10, began + 11)]
            database.reply(session, began, at, parts, chance.randrange(1, 99), message)
            yield
        began, at = at + 5, at + SECOND
        message = database.reply(session, began)
        yield
        if chance.random() < 0.8:  # or else it was killed
            fields = chance.choice([{}, {}, {"error": {"name": "MessageAbortedError"}}, {"summary": True}])
            database.reply(session, began, at, message=message, **fields)
            yield


@pytest.mark.parametrize("seed", range(8))
def test_scans_between_writes_give_what_one_scan_gives(home, tmp_path, seed):
    start, has_counter = home.now - 8 * HOUR, seed % 2
    with Home(tmp_path / "whole") as whole:
        list(play(OpenCodeDatabase(whole), start, random.Random(seed)))
        expected = everything(whole), stored_calls(whole)
    monitor = home.monitor()
    for _ in play(OpenCodeDatabase(home, has_counter=has_counter), start, random.Random(seed)):
        monitor.scan()
    assert (everything(home), stored_calls(home)) == expected


def stored_calls(home):
    monitor = home.monitor()
    monitor.scan()
    return monitor.store.db.execute("SELECT flags, used_tool FROM calls ORDER BY at").fetchall()


def test_a_call_from_before_the_latest_turn_is_found_after_the_clock_stepped_back(home):
    database = OpenCodeDatabase(home)
    session = database.session(home.now - 3 * HOUR)
    one_turn(database, session, home.now - HOUR)
    assert totals(home)["output"] == 10
    one_turn(database, session, home.now - 2 * HOUR, output=5)
    assert totals(home)["output"] == 15


def test_a_large_database_is_read_in_parts_within_one_scan(home, monkeypatch):
    monkeypatch.setattr(logs, "MESSAGES_AT_ONCE", 1)
    truth = home.add_recording("opencode/v2-session")
    assert tokens(totals(home)) == truth["totals"]
    assert home.monitor().scan().logs_read == 0


def test_only_the_latest_turn_of_a_changed_session_is_read_again(home, monkeypatch):
    database, start = OpenCodeDatabase(home), home.now - HOUR
    sessions = [database.session(start), database.session(start)]
    for turn in range(10):
        one_turn(database, sessions[turn % 2], start + turn * MINUTE)
    assert totals(home)["calls"] == 10
    rows, read = [], logs.Turns.read
    monkeypatch.setattr(logs.Turns, "read", lambda turns, row: (rows.append(row), read(turns, row)))
    one_turn(database, sessions[0], start + 20 * MINUTE)
    assert (totals(home)["calls"], len(rows)) == (11, 4)


def test_the_files_of_the_older_store_may_arrive_one_by_one(home, tmp_path):
    with Home(tmp_path / "whole") as whole:
        whole.add_recording("opencode/old-json")
        home.now, expected = whole.now, everything(whole)
    recorded, monitor = RECORDED / "opencode/old-json/home", home.monitor()
    for kind in ("session", "part", "message"):
        for path in sorted(recorded.glob(f"**/storage/{kind}/*/*.json")):
            home.write(path.relative_to(recorded), path.read_bytes())
            monitor.scan()
    assert everything(home) == expected


@pytest.mark.parametrize("first", [".claude", ".local"])
def test_calls_that_claude_code_made_for_opencode_count_once_whichever_log_comes_first(home, tmp_path, first):
    truth = home.add_recording("opencode/v2-claude-agent")
    (second,) = {".claude", ".local"} - {first}
    shutil.move(home.path / second, tmp_path / "aside")
    assert tokens(totals(home)) == truth["totals"]
    shutil.copytree(tmp_path / "aside", home.path / second, dirs_exist_ok=True)
    assert tokens(totals(home)) == truth["totals"]
    assert {name: tokens(each) for name, each in threads(home).items()} == {truth["threads"][0]["id"]: truth["totals"]}


def test_a_session_that_goes_on_in_claude_code_has_its_further_calls_there(home):
    truth = home.add_recording("opencode/v2-claude-agent")
    (log,) = home.path.glob(".claude/projects/*/*.jsonl")
    last = [each for each in map(json.loads, log.read_bytes().splitlines()) if each["type"] == "assistant"][-1]
    last |= {"uuid": "later", "requestRef": "later", "timestamp": "2026-12-26T21:00:00Z"}
    last["message"] |= {"id": "msg_01later", "usage": {"input_tokens": 3, "output_tokens": 7}}
    home.write(log, [last], append=True)
    outputs = {name: each["output"] for name, each in threads(home).items()}
    assert outputs == {truth["threads"][0]["id"]: truth["totals"]["output"], log.stem: 7}


@pytest.mark.parametrize(
    ("logged", "model", "speed"),
    [
        ("gpt-6.1-sol-fast", "gpt-6.1-sol", "priority"),
        ("claude-opus-5-5-fast", "claude-opus-5-5", "fast"),
        ("grok-4-fast", "grok-4-fast", ""),
    ],
)
def test_an_ending_is_a_price_tier_only_where_opencode_adds_it(home, logged, model, speed):
    database, monitor = OpenCodeDatabase(home), home.monitor()
    database.reply(database.session(home.now - HOUR), home.now - MINUTE, home.now - SECOND, modelID=logged)
    monitor.scan()
    assert monitor.store.db.execute("SELECT model, speed, provider FROM calls").fetchall() == [
        (model, speed, "anthropic")
    ]


def test_calls_carry_what_they_did_with_tools(home):
    database, at = OpenCodeDatabase(home), home.now - HOUR
    session = database.session(at)
    database.prompt(session, at)
    steps = [[{"command": "make", "description": f"Try {n}"}] for n in range(3)]
    steps += [[{"command": "sleep 30"}], [{"name": "read", "filePath": "a"}, {"name": "grep", "pattern": "b"}]]
    for number, step in enumerate(steps, 1):
        began = at + number * MINUTE
        database.reply(session, began, began + 9, [tool_part(began + 1, began + 2, **each) for each in step])
    database.reply(session, at + 10 * MINUTE, at + 11 * MINUTE, summary=True)
    one_turn(database, session, at + 12 * MINUTE)
    assert stored_calls(home) == [
        (ACTS, "bash"),
        (ACTS, "bash"),
        (ACTS | REPEATS, "bash"),
        (WAITS, "bash"),
        (ACTS | SEVERAL_TOOLS, "read"),
        (ASIDE, ""),
        (AFTER_COMPACTION, ""),
    ]


def test_a_running_child_shows_its_command_and_its_parent_waits(home):
    database, at = OpenCodeDatabase(home), home.now - MINUTE
    parent = database.session(at)
    database.prompt(parent, at)
    database.reply(parent, at, parts=[tool_part(at + 10 * SECOND, name="task", description="Find fruit")])
    child = database.session(at + 10 * SECOND, parent, "Find fruit (@explore subagent)")
    database.prompt(child, at + 10 * SECOND)
    database.reply(child, at + 11 * SECOND, parts=[tool_part(at + 30 * SECOND, command="rg pear")], agent="explore")
    found = threads(home)
    assert (seconds(found[parent]), seconds(found[child])) == ((10, 0, 50, 0, 0), (20, 30, 0, 0, 0))
    assert (found[child]["name"], found[child]["agent_type"]) == ("Find fruit", "explore")
    monitor = home.monitor()
    view = agents.now_view(monitor, scope_of(monitor), agents.ViewCache())
    assert "rg pear" in [each.command for each in view.activity.values()]


def test_a_session_without_a_title_is_named_after_its_first_prompt(home):
    database = OpenCodeDatabase(home)
    session = database.session(home.now - DAY, title="New session - 2026-12-24T19:00:00.000Z")
    one_turn(database, session, home.now - DAY)
    assert threads(home)[session]["name"] == "Go on."


@pytest.mark.parametrize(
    ("name", "variables"),
    [
        ("data/opencode/opencode.db", {"XDG_DATA_HOME": "{home}/data"}),
        (".local/share/opencode/opencode-dev.db", {}),
        (".local/share/opencode/mine.sqlite", {"OPENCODE_DB": "mine.sqlite"}),
        ("elsewhere/mine.db", {"OPENCODE_DB": "{home}/elsewhere/mine.db"}),
    ],
)
def test_a_database_is_found_wherever_opencode_puts_it(home, name, variables):
    (home.path / DATABASE).parent.mkdir(parents=True)
    home.environ |= {variable: value.format(home=home.path) for variable, value in variables.items()}
    database = OpenCodeDatabase(home, name)
    one_turn(database, database.session(home.now - HOUR), home.now - HOUR)
    assert totals(home)["output"] == 10


def test_a_row_that_cannot_be_read_is_reported_once_and_spoils_no_other(home):
    database, at = OpenCodeDatabase(home), home.now - HOUR
    session = database.session(at)
    database.prompt(session, at)
    database.reply(session, at + 1, at + 2, tokens={"input": -1, "output": 5})
    for number in (1, 2):
        database.reply(session, at + number * MINUTE, at + number * MINUTE + SECOND)
        report = home.json("report", "--all")
        assert (report["totals"]["output"], report["unreadable_lines"]) == (10 * number, 1)


def test_resume_names_the_session(home):
    database = OpenCodeDatabase(home)
    session = database.session(home.now - HOUR, folder=str(home.path))
    one_turn(database, session, home.now - HOUR)
    assert f"opencode --session {session}" in home.run("resume", session, "--print").out


def test_output_that_was_cut_in_the_middle_of_a_character_loses_no_call(home):
    truth = home.add_recording("opencode/v2-session")
    with closing(sqlite3.connect(home.path / DATABASE)) as database, database:
        spoil = r"UPDATE session_message SET data = replace(data, '(no output)', '\ud83d') WHERE data LIKE '%(no out%'"
        assert database.execute(spoil).rowcount
    assert tokens(totals(home)) == truth["totals"]


def test_output_from_which_the_reasoning_was_taken_twice_is_what_the_server_reported(home):
    database = OpenCodeDatabase(home)
    logged = {"total": 530, "input": 100, "output": -370, "reasoning": 400}
    database.reply(database.session(home.now - HOUR), home.now - MINUTE, home.now - SECOND, tokens=logged)
    assert totals(home)["output"] == 30


def test_a_reply_with_no_new_prompt_is_found_where_nothing_counts_changes(home):
    database = OpenCodeDatabase(home, has_counter=False)
    session = database.session(home.now - HOUR)
    one_turn(database, session, home.now - HOUR)
    assert totals(home)["output"] == 10
    database.reply(session, home.now - MINUTE, home.now - SECOND, output=5)
    assert totals(home)["output"] == 15


def test_a_database_of_another_shape_is_reported_and_not_taken_for_an_empty_one(home):
    database = OpenCodeDatabase(home)
    database.db.execute("ALTER TABLE session RENAME TO session_v9")
    assert home.json("report", "--all")["unreadable_lines"] == 1


def test_the_wal_of_a_database_that_is_a_link_is_read_and_watched(home):
    database, link = OpenCodeDatabase(home, "disk/moved.db"), home.path / ".local/share/opencode/opencode.db"
    link.parent.mkdir(parents=True)
    link.symlink_to(database.path)
    session = database.session(home.now - HOUR)
    one_turn(database, session, home.now - HOUR)
    assert totals(home)["output"] == 10
    one_turn(database, session, home.now - MINUTE, output=5)
    assert totals(home)["output"] == 15
