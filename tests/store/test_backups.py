"""Automatic backups, and the backup and restore commands."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from aiusagebar.model.time import DAY, HOUR, MINUTE
from aiusagebar.store import backups
from tests.support import old_store
from tests.support.figures import everything, totals
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply
from tests.support.server import sign_in


def automatic(home):
    return sorted(file.name for file in Path(home.host.data_dir, "backups").iterdir())


def test_the_last_two_days_have_a_backup(home, past):
    for _ in range(3):
        home.now += DAY
        home.run("report")
    assert automatic(home) == ["daily-2026-12-27.sqlite", "daily-2026-12-28.sqlite"]


def test_a_backup_brings_back_an_erased_history_while_the_app_has_the_store_open(home, past):
    app, file = home.monitor(), home.path / "kept.sqlite"
    count = "SELECT count(*) FROM calls"
    calls = app.store.db.execute(count).fetchone()
    assert home.json("backup", file)["bytes"] == file.stat().st_size
    home.run("reset", "--erase", "--yes")
    assert (totals(home)["calls"], home.run("restore", file).code) == (0, 0)
    assert everything(home) == past
    assert app.attempt(lambda: app.store.db.execute(count).fetchone()) == calls
    assert app.store.db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_restore_is_topped_up_from_the_logs_and_can_be_undone(home):
    first = ClaudeLog(home, "first").reply(home.now - DAY, output=1)
    home.run("backup", home.path / "kept")
    gone = ClaudeLog(home, "gone").reply(home.now, output=20)
    ClaudeLog(home, "stays").reply(home.now, output=300)
    home.run("report")
    first.path.unlink()
    gone.path.unlink()
    replaced = home.json("restore", home.path / "kept")["replaced"]
    assert totals(home)["output"] == 301
    home.json("restore", replaced)
    assert totals(home)["output"] == 321


def test_a_backup_of_the_old_format_is_restored_whole_and_left_as_it_is(home):
    file = old_store.install_rich(home, logs=False).rename(home.path / "old.sqlite")
    before = file.read_bytes()
    assert home.run("restore", file).code == 0
    old_store.assert_whole(home)
    assert file.read_bytes() == before


def test_a_damaged_store_can_be_restored(home, past):
    home.run("backup", home.path / "kept")
    shutil.rmtree(Path(home.host.data_dir, "backups"))
    Path(home.host.store_path).write_bytes(b"\xa5" * 9000)
    assert home.run("restore", home.path / "kept").code == 0
    assert everything(home) == past


def test_a_429s_wait_outlasts_a_restore(home, server):
    sign_in(home, "claude")
    home.run("backup", home.path / "kept")
    server.reply("claude", {}, status=429)
    home.run("refresh")
    home.run("restore", home.path / "kept")
    assert (home.json("refresh")["services"][0]["problem"]["code"], server.count("claude")) == ("rate_limited", 1)


def test_an_account_that_has_filled_up_since_the_backup_is_still_full(home, server):
    sign_in(home, "claude")
    server.reply("claude", claude_reply(20, home.now + HOUR))
    assert (home.run("gate").code, home.run("backup", home.path / "kept").code) == (0, 0)
    home.now += 10 * MINUTE
    server.reply("claude", claude_reply(100, home.now + HOUR - 10 * MINUTE))
    home.run("refresh")
    home.run("config", "set", "services.claude.live", "false")
    assert home.run("restore", home.path / "kept").code == 0
    assert home.run("gate").code == 1


def test_a_store_that_is_cut_to_nothing_is_rescued_from_its_backup(home):
    log = ClaudeLog(home).reply(home.now, output=7)
    for _ in range(2):  # the second scan has something to back up
        home.run("report")
    log.path.unlink()
    Path(home.host.store_path).write_bytes(b"")
    assert "store_damaged" in home.run("doctor", "--offline", "--json").out
    assert totals(home)["output"] == 7


def test_redacted_output_names_no_file(home):
    for command in ("backup", "restore"):
        for flags in ([], ["--json"]):
            result = home.run(command, home.path / "secret", "--redact", *flags)
            assert (result.code, "secret" in result.out, "sqlite" in result.out) == (0, False, False)


@pytest.mark.parametrize("kind", ["missing", "empty", "text", "folder", "cut short", "bad page", "foreign", "newer"])
def test_a_file_that_is_no_whole_backup_is_refused_and_nothing_changes(home, past, kind):
    file = home.path / "kept"
    home.run("backup", file)
    content = file.read_bytes()
    spoilt = {
        "empty": b"",
        "text": b"hello" * 99,
        "cut short": content[:-9000],
        "bad page": content[:-4096] + bytes(4096),
    }
    if kind in spoilt:
        file.write_bytes(spoilt[kind])
    elif kind in ("foreign", "newer"):
        with closing(sqlite3.connect(file)) as db:
            db.execute("DROP TABLE calls" if kind == "foreign" else "PRAGMA user_version = 99")
    else:
        file = home.path if kind == "folder" else home.path / "nowhere"
    result = home.run("restore", file)
    assert result.code == 1 and ("a newer AIUsageBar" if kind == "newer" else "cannot be restored") in result.err
    assert everything(home) == past


def test_a_backup_replaces_an_earlier_one_but_no_other_file(home, past):
    notes = home.write("notes.txt", "mine")
    codes = [home.run("backup", file).code for file in (notes, home.host.store_path, *[home.path / "kept"] * 2)]
    assert (codes, notes.read_text()) == ([1, 1, 0, 0], "mine")
    assert home.json("backup", home.path)["path"] == str(home.path / "aiusagebar-2026-12-25.sqlite")


def test_a_name_that_ends_in_a_slash_is_a_folder_even_if_it_is_new(home):
    assert home.run("backup", f"{home.path}/new/").code == 0
    assert [each.name for each in (home.path / "new").iterdir()] == ["aiusagebar-2026-12-25.sqlite"]
    result = home.run("backup", f"{home.write('file', 'mine')}/")
    assert (result.code, (home.path / "file").read_text()) == (1, "mine")


def test_two_backups_into_one_file_at_once_both_succeed(home, past):
    file = home.path / "kept.sqlite"

    def meanwhile(_):
        with home.spawn("backup", file) as other:
            assert (other.communicate()[1], other.returncode) == (b"", 0)

    backups.write_copy(home.monitor().store.db, file, meanwhile)
    home.run("reset", "--erase", "--yes")
    assert (home.run("restore", file).code, everything(home)) == (0, past)


def test_a_backup_removes_what_a_killed_one_left_and_nothing_else(home, past):
    with home.spawn("--version") as ended:
        ended.communicate()
    others = {f"b.{os.getppid()}.aiusagebar.partial", f"film.{ended.pid}.partial"}
    for name in (f"a.{ended.pid}.aiusagebar.partial", *others):
        home.write(f"kept/{name}", "")
    home.json("backup", home.path / "kept/new")
    assert set(os.listdir(home.path / "kept")) == {"new", *others}


def test_another_programs_database_is_refused_before_it_is_read_into_memory(home, past, monkeypatch):
    with closing(sqlite3.connect(home.path / "other.db")) as db:
        db.execute("CREATE TABLE files (content)")
    monkeypatch.delattr(backups, "in_memory")
    result = home.run("restore", home.path / "other.db")
    assert result.code == 1 and "some other database" in result.err
