"""Antigravity's databases are read without a trace, also while they are open."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.figures import totals
from tests.support.home import tokens


@pytest.fixture
def sample(home):
    truth = home.add_recording("antigravity/basic")
    (path,) = home.path.rglob("*.db")
    return path, truth["totals"]


def test_calls_fall_on_their_own_days(home, sample):
    rows = {row["key"]: tuple(tokens(row).values()) for row in home.json("report")["rows"]}
    assert rows == {"2026-12-20": (13_500, 0, 11_000, 1100), "2026-12-21": (4250, 7000, 17_500, 1082)}
    assert totals(home)["calls"] == 6


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_the_database_and_its_folder_are_left_as_they_were(home, sample, journal):
    path, truth = sample
    with closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA journal_mode = {journal}")

    def state():
        return list(path.parent.iterdir()), path.read_bytes(), path.stat().st_mtime_ns, path.parent.stat().st_mtime_ns

    before = state()
    assert tokens(totals(home)) == truth
    assert state() == before


def test_calls_that_are_still_in_the_write_ahead_log_count_and_stay_there(home, sample, tmp_path):
    path, truth = sample
    whole = shutil.copy(path, tmp_path / "whole.db")
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("DELETE FROM steps; DELETE FROM gen_metadata; PRAGMA journal_mode = WAL")
        assert totals(home)["calls"] == 0
        before = path.read_bytes()
        database.execute("ATTACH ? AS whole", (str(whole),))
        for table in ("steps", "gen_metadata"):
            database.execute(f"INSERT INTO {table} SELECT * FROM whole.{table}")
        assert tokens(totals(home)) == truth
        assert path.read_bytes() == before


def test_a_conversation_that_repeats_anothers_calls_adds_none(home, sample):
    path, truth = sample
    shutil.copy(path, path.with_name("child.db"))
    assert tokens(totals(home)) == truth


def test_a_database_of_another_layout_is_counted_as_unreadable(home, sample):
    with closing(sqlite3.connect(sample[0])) as database:
        database.executescript("ALTER TABLE steps RENAME TO a; ALTER TABLE gen_metadata RENAME TO b")
    assert home.json("report")["unreadable_lines"] == 1
