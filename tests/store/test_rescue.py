"""A damaged store is set aside, and all that can be read of it is kept."""

import errno
import os
import random
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from aiusagebar.model.alerts import Alert, AlertKind
from aiusagebar.model.limits import Window
from aiusagebar.model.time import DAY
from aiusagebar.store import polls
from tests.support.figures import everything, totals
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.replies import claude_reply
from tests.support.server import sign_in

PAGE = 4096
ROUNDS = int(os.environ.get("AIUSAGEBAR_TEST_FUZZ_ROUNDS", "1"))


def first_page_of(store, table):
    with closing(sqlite3.connect(store)) as db:
        return db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)).fetchone()[0] - 1


def interrupt(*_arguments):
    raise KeyboardInterrupt


def overwrite(store, offset, content):
    with open(store, "r+b") as file:
        file.seek(offset)
        file.write(content)


@pytest.mark.parametrize(
    "where", ["header", "first page", "usage", "sessions", "summaries", "logs_by_directory", "meta", "calls", "threads"]
)
def test_a_damaged_store_is_set_aside_and_its_history_rescued(home, past, where):
    store = home.host.store_path
    page = 0 if where in ("header", "first page") else first_page_of(store, where)
    overwrite(store, page * PAGE, b"\xa5" * (20 if where == "header" else PAGE))
    home.now += DAY  # the day's backup checks every page
    told = "".join(home.run(*call, "--all").err for call in (["report"], ["history"], ["agents"]))
    assert told.count("The history was damaged") == 1
    assert b"\xa5" * 20 in Path(home.json("debug")["damaged_store"]).read_bytes()
    assert everything(home) == past


@pytest.mark.parametrize("step", ["os.rename", "aiusagebar.store.rescue._repair_references", "os.replace"])
def test_a_rescue_that_is_cut_short_is_finished_by_the_next_run(home, past, monkeypatch, step):
    store = home.host.store_path
    overwrite(store, first_page_of(store, "usage") * PAGE, b"\xa5" * PAGE)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(step, interrupt)
        home.run("report")
    assert "The history was damaged" in home.run("report").err
    assert (everything(home), home.run("report").err) == (past, "")


def test_a_rescue_that_is_cut_short_while_it_swaps_the_files_is_finished_by_the_next_run(home, past, monkeypatch):
    store, replace = home.host.store_path, os.replace
    overwrite(store, first_page_of(store, "usage") * PAGE, b"\xa5" * PAGE)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", lambda old, new: interrupt() if new == store else replace(old, new))
        home.run("report")
    assert not os.path.exists(store)
    assert everything(home) == past


def test_a_status_line_leaves_a_rescue_to_the_next_command(home, past, monkeypatch):
    overwrite(home.host.store_path, 0, b"\xa5" * 20)
    monkeypatch.setattr("aiusagebar.cli.statusline._read_input", lambda: b"")
    result = home.run("statusline")
    assert (result.code, result.out) == (0, "AIUsageBar !\n") and "usagectl report" in result.err
    assert everything(home) == past


def test_a_rescue_that_has_no_room_waits_until_there_is(home, past, monkeypatch):
    def no_room(*_arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    overwrite(home.host.store_path, 0, b"\xa5" * 20)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", no_room)
        assert "is full" in home.run("report").err
    assert everything(home) == past


def test_a_rescue_leaves_calls_with_their_account_when_another_has_a_copy(home):
    log = ClaudeLog(home, root="work").prompt(home.now - DAY).reply(home.now - DAY, output=700)
    os.utime(log.path, (1e9, 1e9))  # so that the copy is read first
    home.run("config", "set", "services.claude.accounts.work.folder", "~/work")
    home.run("report")
    shutil.copytree(home.path / "work", home.path / ".claude", copy_function=shutil.copy)
    overwrite(home.host.store_path, first_page_of(home.host.store_path, "usage") * PAGE, b"\xa5" * PAGE)
    assert home.json("report", "--account", "work")["totals"]["output"] == 700


def test_an_answer_that_is_on_its_way_when_damage_is_found_is_kept(home, server):
    def slowly(_request):
        time.sleep(0.5)
        return claude_reply(10, home.now + DAY)

    sign_in(home, "claude")
    server.reply("claude", slowly)
    home.run("report")
    overwrite(home.host.store_path, first_page_of(home.host.store_path, "logs_by_directory") * PAGE, b"\xa5" * PAGE)
    assert (home.run("gate").code, server.count("claude")) == (0, 1)


@pytest.mark.parametrize("lost", [["sources"], ["sources", "sqlite_autoindex_sources_1"], ["accounts"]])
def test_history_keeps_its_service_when_the_list_of_accounts_is_damaged(home, lost):
    CodexLog(home, home.now - 9).prompt(home.now - 9).finish(home.now, output=20)
    home.run("report")
    shutil.rmtree(home.path / ".codex")
    ClaudeLog(home, root="work").reply(home.now, output=300)
    home.run("config", "set", "services.claude.accounts.work.folder", "~/work")  # listed before Codex, numbered after
    home.run("report")
    store = home.host.store_path
    for page in [first_page_of(store, name) for name in lost]:
        overwrite(store, page * PAGE, b"\xa5" * PAGE)

    def output(*only):
        return home.json("report", *only)["totals"]["output"]

    assert (output("--service", "codex"), output("--service", "claude"), output("--account", "work")) == (20, 300, 300)


def test_a_rescue_keeps_each_alert_once_and_a_cleared_baseline_clear(home):
    ClaudeLog(home).reply(home.now - 8 * DAY, input=500)
    home.run("report")
    home.run("config", "set", "services.claude.baseline_5h", 0)
    alert, store = Alert(AlertKind.THRESHOLD, home.now, 1, Window(300, 80, home.now + DAY), 80), home.host.store_path
    with closing(sqlite3.connect(store)) as db, db:
        polls.raise_once(db, "80", alert)
    overwrite(store, first_page_of(store, "usage") * PAGE, b"\xa5" * PAGE)
    assert "The history was damaged" in home.run("report").err
    assert polls.alerts_since(home.monitor().store.db, 1, 0) == [alert]
    assert home.json("config", "get", "services.claude.baseline_5h")["value"] == 0


def test_a_damaged_poll_state_or_alert_is_passed_over(home):
    ClaudeLog(home).reply(home.now, output=1)
    home.run("refresh")
    with closing(sqlite3.connect(home.host.store_path)) as db, db:
        assert db.execute("UPDATE polls SET state = replace(state, 'signed_out', 'signed_ouu')").rowcount == 1
        db.execute("INSERT INTO alerts VALUES (1, '', '80', 0, 0, '{')")
        assert polls.alerts_since(db, 1, 0) == []
    assert home.json("status")["services"][0]["problem"]["code"] == "signed_out"


@pytest.mark.parametrize("index", ["calls_by_key", "usage_by_thread"])
def test_calls_outlive_an_index_of_them_and_do_not_count_again(home, past, index):
    store = home.host.store_path
    overwrite(store, first_page_of(store, index) * PAGE, b"\xa5" * PAGE)
    home.add_recording("claude/resume-fork")
    assert "The history was damaged" in home.run("report").err
    assert everything(home) == past


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE summaries SET session = x'c1'",
        "UPDATE sessions SET history_row = x'c1'",
        "UPDATE timelines SET events = x'010203'",
        "UPDATE threads SET title = CAST(x'ff' AS TEXT)",
        "UPDATE logs SET reader_state = x'c1'",
    ],
)
def test_a_value_that_is_damaged_within_a_sound_page_is_mended_from_the_log(home, damage):
    log = ClaudeLog(home).prompt(home.now - DAY).reply(home.now - DAY + 1000, output=1)
    ClaudeLog(home, "quiet").prompt(home.now - DAY).reply(home.now - DAY + 1000, output=300)
    home.run("report")
    with closing(sqlite3.connect(home.host.store_path)) as db, db:
        db.execute(damage)
    log.prompt(home.now - 2000).reply(home.now, output=20)
    rows = home.json("history")["sessions"]
    assert {row["id"]: (row["title"], row["output"], row["seconds"]["thinking"]) for row in rows} == {
        "s1": ("Do it.", 21, 3),
        "quiet": ("Do it.", 300, 1),
    }


def test_a_backup_fills_the_gap_and_the_logs_bring_what_is_newer(home):
    gone = ClaudeLog(home, "gone").reply(home.now - DAY, output=5000)
    home.run("report")
    home.run("report")
    gone.path.unlink()
    ClaudeLog(home).reply(home.now, output=20)
    home.run("report")
    Path(home.host.store_path).write_bytes(b"\xa5" * 10 * PAGE)
    assert "The history was damaged" in home.run("report").err
    assert totals(home)["output"] == 5020


def test_one_bad_page_among_many_calls_costs_only_the_calls_on_it(home):
    for session in range(12):
        log = ClaudeLog(home, f"s{session}")
        for step in range(50):
            log.reply(home.now - DAY + step, output=1)
    home.run("report")
    shutil.rmtree(home.path / ".claude")
    with closing(sqlite3.connect(home.host.store_path)) as db:
        query = "SELECT pageno, ncell FROM dbstat WHERE name = 'calls' AND pagetype = 'leaf' ORDER BY path"
        leaves = db.execute(query).fetchall()
    for page, _ in (leaves[2], leaves[-3]):
        overwrite(home.host.store_path, (page - 1) * PAGE, b"\xa5" * PAGE)
    assert "The history was damaged" in home.run("report").err
    # A read also loses the row that it had fetched ahead, on each side of a bad page.
    assert 600 - leaves[2][1] - leaves[-3][1] - 8 <= totals(home)["output"] < 600


@pytest.mark.parametrize("damage", ["summaries SET session", "sessions SET history_row"])
def test_a_summary_that_cannot_be_read_is_made_again_without_a_rescue(home, past, damage):
    rows = home.json("history", "--all")
    with closing(sqlite3.connect(home.host.store_path)) as db, db:
        db.execute(f"UPDATE {damage} = x'c1'")
    assert (home.json("history", "--all"), everything(home)) == (rows, past)
    assert home.json("debug")["damaged_store"] is None


@pytest.mark.parametrize("seed", range(12 * ROUNDS))
def test_after_damage_anywhere_the_logs_that_exist_give_their_figures_again(home, seed):
    for name in ("claude/subagent-nested", "claude/resume-fork", "codex/revert"):
        home.add_recording(name)
    expected, chance, store = everything(home), random.Random(seed), home.host.store_path
    pages = os.path.getsize(store) // PAGE
    if seed % 4:
        for page in chance.sample(range(pages), 5):
            overwrite(store, page * PAGE, chance.choice([bytes(PAGE), chance.randbytes(PAGE)]))
    else:
        os.truncate(store, chance.randrange(pages * PAGE))
    assert everything(home) == expected
