"""A store of format 1 opens whole, whatever happens while it is migrated."""

import json
import os
import random
import shutil
import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from msgspec import msgpack

from aiusagebar.model.time import HOUR
from aiusagebar.monitor.core import Monitor
from aiusagebar.store import migrations
from tests.store.test_rescue import PAGE, ROUNDS, first_page_of, overwrite
from tests.support import old_store
from tests.support.figures import totals
from tests.support.home import Home
from tests.support.replies import claude_status_line

forks = pytest.mark.skipif(sys.platform != "linux", reason="it forks the test process")


@pytest.fixture
def store(home):
    return old_store.install_rich(home, logs=False)


def version(store):
    with closing(sqlite3.connect(store)) as db:
        return migrations.version_of(db)


def dump(store):
    with closing(sqlite3.connect(store)) as db:
        return migrations.version_of(db), list(db.iterdump())


def migrate(home):
    with closing(Monitor(home.host)) as monitor:
        monitor.attempt(lambda: monitor.store.db)


def test_a_migrated_store_has_the_tables_of_a_new_one(home, store, tmp_path):
    def tables(path):
        with closing(sqlite3.connect(path)) as db:
            return sorted(db.execute("SELECT type, name, sql FROM sqlite_master"), key=str)

    new = Home(tmp_path / "new")
    migrate(new)
    migrate(home)
    assert tables(store) == tables(new.host.store_path)


def test_a_copy_in_the_old_format_is_kept_until_the_history_is_erased(home, store):
    before = dump(store)
    home.run("report")
    assert dump(store.parent / "backups" / "format-1.sqlite") == before
    home.run("reset", "--erase", "--yes")
    kept = b"".join(file.read_bytes() for file in store.parent.rglob("*") if file.is_file())
    assert b"Retry the flaky test" not in kept


@pytest.mark.parametrize("restored", [False, True])
def test_a_secret_in_a_stored_title_is_left_in_no_file(home, store, tmp_path, restored):
    title, pasted, clean = "Make the tests pass", "Use glpat-madeUp12345", "Use …"
    with closing(sqlite3.connect(store)) as db, db:
        db.execute("PRAGMA secure_delete = OFF")
        db.execute("UPDATE threads SET title = ? WHERE title = ?", (pasted, title))
        for table, column in (("sessions", "history_row"), ("summaries", "session")):
            for root, packed in db.execute(f"SELECT root, {column} FROM {table}").fetchall():
                repacked = packed.replace(msgpack.encode(title), msgpack.encode(pasted))
                db.execute(f"UPDATE {table} SET {column} = ? WHERE root = ?", (repacked, root))
    assert store.read_bytes().count(b"madeUp") >= 2
    if restored:
        assert home.run("restore", str(store.rename(tmp_path / "old.sqlite"))).code == 0
    assert clean in home.run("agents", "--all").out
    files = [file for file in store.parent.rglob("*") if file.is_file()]
    assert [file.name for file in files if b"madeUp" in file.read_bytes()] == []
    if not restored:
        assert (store.parent / "backups" / "format-1.sqlite").read_bytes().count(clean.encode()) >= 2


@forks
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_migration_that_is_killed_at_any_moment_is_done_again_whole(home, store, monkeypatch):
    """The moment is a number of SQLite's steps, so that every kill falls inside the migration."""
    connect, steps, kill_at = sqlite3.connect, 0, None

    def step():
        nonlocal steps
        steps += 1
        if steps == kill_at:
            os.kill(os.getpid(), signal.SIGKILL)

    def watched(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA cache_size = 2")  # so that half-written pages reach the disk
        db.set_progress_handler(step, 20)
        return db

    old, before = store.read_bytes(), dump(store)
    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", watched)
        migrate(home)
    after, in_all = dump(store), steps
    old_store.assert_whole(home)
    for kill_at in random.Random(1).sample(range(1, in_all), 100 if ROUNDS == 1 else in_all - 1):
        shutil.rmtree(store.parent)
        home.write(store, old)
        if (child := os.fork()) == 0:
            steps, sqlite3.connect = 0, watched
            try:
                migrate(home)
            finally:
                os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL, kill_at
        assert dump(store) in (before, after), kill_at
        migrate(home)
        assert dump(store) == after, kill_at


@pytest.mark.parametrize("full", ["copy", "store"])
def test_on_a_full_disk_the_store_stays_as_it_was_and_is_still_shown(home, store, monkeypatch, full):
    connect, before = sqlite3.connect, dump(store)

    def limited(path, *arguments, **options):
        db = connect(path, *arguments, **options)
        if str(path).endswith(".partial" if full == "copy" else "history.sqlite"):
            db.execute("PRAGMA max_page_count = 1")  # no more pages than it has
        return db

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", limited)
        result = home.run("report", "--all", "--json")
    assert "is full" in result.err and dump(store) == before
    assert json.loads(result.out)["totals"] == totals(home)
    old_store.assert_whole(home)


@pytest.mark.parametrize(
    "where",
    ["header", "first page", "usage", "model_usage", "summaries", "call_keys", "bundles_by_thread", "accounts", "logs"],
)
def test_a_damaged_page_is_dealt_with_in_the_old_format_and_loses_nothing_that_is_elsewhere(home, store, where):
    page = 0 if where in ("header", "first page") else first_page_of(store, where)
    overwrite(store, page * PAGE, b"\xa5" * (20 if where == "header" else PAGE))
    assert "The history was damaged" in home.run("report").err
    assert b"\xa5" * 20 in Path(home.json("debug")["damaged_store"]).read_bytes()
    old_store.assert_whole(home)


def test_a_bundle_that_fails_its_checksum_costs_only_its_own_calls(home, store, tmp_path):
    sound = Home(tmp_path / "sound")
    old_store.install_rich(sound, logs=False)
    with closing(sqlite3.connect(store)) as db, db:
        number, packed = db.execute("SELECT number, calls FROM bundles").fetchone()
        db.execute("UPDATE bundles SET calls = ? WHERE number = ?", (packed[:-1] + bytes([packed[-1] ^ 1]), number))
        (lost,) = db.execute("SELECT count(*) FROM call_keys WHERE bundle = ?", (number,)).fetchone()
    assert "The history was damaged" in home.run("report").err
    assert totals(home)["calls"] == totals(sound)["calls"] - lost


def test_a_rescue_that_the_release_left_unfinished_is_started_again(home, store):
    overwrite(store, first_page_of(store, "usage") * PAGE, b"\xa5" * PAGE)
    store.rename(f"{store}.damaged-1")
    Path(f"{store}.to-rescue").write_text(".damaged-1")
    with closing(sqlite3.connect(store, isolation_level=None)) as db:
        migrations.create(db, 1)
    old_store.assert_whole(home)


def test_a_process_of_the_release_that_has_the_store_open_can_do_it_no_harm(home, store):
    with closing(sqlite3.connect(store, isolation_level=None)) as released:
        released.execute("BEGIN")
        (bundles,) = released.execute("SELECT count(*) FROM bundles").fetchone()
        migrate(home)
        assert released.execute("SELECT count(*) FROM bundles").fetchone() == (bundles,)  # a read that was under way
        released.rollback()
        assert migrations.version_of(released) == 2  # which it checks before each piece of work
        with pytest.raises(sqlite3.OperationalError):  # every commit of a scan writes threads
            released.execute("INSERT INTO threads (service, id, account) VALUES ('claude', 'late', 1)")
    old_store.assert_whole(home)


def test_processes_that_start_together_migrate_once(home, store):
    started = [home.spawn("report", "--all", "--json") for _ in range(4)]
    results = [each.communicate() for each in started]
    assert [json.loads(out)["totals"] for out, _ in results] == [totals(home)] * 4
    assert [err for _, err in results] == [b""] * 4


def test_a_status_line_shows_and_keeps_limits_without_migrating(home, store, monkeypatch):
    line = json.dumps(claude_status_line(97, home.now + 2 * HOUR)).encode()
    monkeypatch.setattr("aiusagebar.cli.statusline._read_input", lambda: line)
    result = home.run("statusline")
    assert (result.out.startswith("Claude 97% Claude·work "), result.err, version(store)) == (True, "", 1)
    assert home.json("status", "--offline")["bar"] == result.out.strip()
