"""Every later version must open these files. Never change one: a new format gets a new folder."""

import json
import shutil
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import old_store
from tests.support.figures import threads, totals
from tests.support.home import RECORDED, TOKEN_FIELDS, tokens
from tests.support.replies import claude_reply
from tests.support.server import sign_in

HERE = Path(__file__).parent
# 1/history.sqlite has read these at /home/tester, and a status line with 42% of 5 hours and 17% of the week.
RECORDINGS = ("claude/subagent-nested", "claude/resume-fork", "codex/approval", "antigravity/basic")
TRUTHS = [json.loads((RECORDED / name / "truth.json").read_bytes()) for name in RECORDINGS]
TOTALS = {name: sum(truth["totals"][name] for truth in TRUTHS) for name in TOKEN_FIELDS}


@pytest.fixture
def upgraded(home):
    old_store.install(home, HERE / "1" / "history.sqlite")
    return home


def test_an_old_store_has_its_tokens_threads_and_readings_without_any_log(upgraded):
    assert tokens(totals(upgraded)) == TOTALS
    found = threads(upgraded)
    for expected in (thread for truth in TRUTHS for thread in truth.get("threads", ())):
        thread = found[expected["id"]]
        assert (thread["parent"], tokens(thread)) == (expected["parent"], tokens(expected))
        assert thread["seconds"]["thinking"] == pytest.approx(expected["scripted_think_s"], abs=2)
    rows = upgraded.json("history", "--all")["sessions"]
    assert {row["id"] for row in rows} == {id_ for id_, thread in found.items() if thread["parent"] is None}
    (claude,) = upgraded.json("status", "--offline", "--service", "claude")["services"]
    assert [window["used_percent"] for window in claude["windows"]] == [42, 17]
    assert upgraded.json("debug")["damaged_store"] is None


def test_logs_that_an_old_store_has_read_do_not_count_again(upgraded):
    for name in RECORDINGS:
        upgraded.add_recording(name)
    assert tokens(totals(upgraded)) == TOTALS


def leaves(table, path=()):
    for key, value in table.items():
        yield from leaves(value, (*path, key)) if isinstance(value, dict) else [((*path, key), value)]


@pytest.mark.parametrize("file", sorted(HERE.glob("*/settings.toml")), ids=lambda file: file.parent.name)
def test_old_settings_keep_every_value(home, file):
    shutil.copy(file, home.write(home.host.settings_path, ""))
    written, in_force = dict(leaves(tomllib.loads(file.read_text()))), dict(leaves(home.json("config")["settings"]))
    assert {key: in_force[key] for key in written} == written


@pytest.mark.parametrize("logs", [True, False], ids=["with logs", "without logs"])
def test_the_rich_store_opens_whole(home, logs):
    old_store.install_rich(home, logs)
    old_store.assert_whole(home)
    assert home.json("debug")["damaged_store"] is None
    assert Path(home.host.settings_path).read_bytes() == (HERE / "1" / "rich.toml").read_bytes()


def test_reading_the_remaining_logs_again_changes_nothing(home):
    old_store.install_rich(home)
    home.json("refresh", "--rescan", "--due", "--account", "work")  # the 429's wait keeps it from polling
    old_store.assert_whole(home)


def test_logs_that_come_back_from_a_backup_change_nothing(home):
    old_store.install_rich(home)
    for recording, folder in old_store.DELETED_LOGS.items():
        old_store.add_logs(home, recording, folder)
    old_store.assert_whole(home)


def test_a_stored_429_still_holds_back_requests_until_its_time(home, server):
    old_store.install_rich(home)
    server.reply("claude", claude_reply(30, home.now + 3_600_000))
    home.now = old_store.WORK_WAITS_UNTIL - 1000
    for command in ("status", "refresh", "why", "gate"):
        assert home.run(command, "--account", "work").code == (3 if command == "gate" else 0)
    assert server.seen == []
    home.now += 2000
    (work,) = home.json("status", "--account", "work")["services"]
    assert (server.count("claude"), work["problem"], work["headline_percent"]) == (1, None, 30)


def test_the_readings_of_an_earlier_sign_in_come_back_with_it(home):
    old_store.install_rich(home)
    sign_in(home, "claude", account="account-a")
    (claude,) = home.json("status", "--offline", "--service", "claude", "--account", "default")["services"]
    (weekly,) = (window for window in claude["windows"] if window["label"] == "Weekly")
    assert (weekly["used_percent"], weekly["resets_at"]) == (64, "2026-12-28T23:00:00Z")


@pytest.mark.parametrize(
    "loss",
    [
        "",  # none, which shows that the others are noticed for their own sake
        "UPDATE threads SET title = NULL WHERE id = 'old-login'",
        "DELETE FROM bundles WHERE thread = (SELECT number FROM threads WHERE id = 'old-own-model')",
        "DELETE FROM timelines WHERE thread = (SELECT number FROM threads WHERE id = 'old-login')",
        "UPDATE threads SET account = 1 WHERE account = 2; UPDATE bundles SET account = 1 WHERE account = 2",
        "DELETE FROM alerts WHERE account = 2",
        "UPDATE alerts SET key = 'another ' || key",
        "DELETE FROM polls WHERE account = 2",
        "DELETE FROM sign_ins",
        "DELETE FROM readings WHERE label = '5h' AND used_percent = 18",
        "DELETE FROM meta WHERE key LIKE 'peak %'",
        "DELETE FROM meta WHERE key LIKE 'heard %'",
        "DELETE FROM meta WHERE key = 'cleared_at'",
    ],
)
def test_a_loss_from_the_rich_store_would_be_noticed(home, loss):
    with closing(sqlite3.connect(old_store.install_rich(home, logs=False))) as db:
        # Without the last statement, sums that were made before the loss would hide it.
        db.executescript(f"{loss}; DELETE FROM meta WHERE key = 'prices'")
    assert bool(old_store.losses(home)) == bool(loss)
