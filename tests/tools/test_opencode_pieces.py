"""OpenCode's recorded databases, scanned while they fill."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.figures import everything
from tests.support.home import Home, recordings_of
from tests.support.opencode import DATABASE


@pytest.mark.parametrize("name", [name for name in recordings_of("opencode") if not name.endswith("old-json")])
def test_a_recorded_database_that_fills_message_by_message_reads_as_if_whole(home, tmp_path, name):
    with Home(tmp_path / "whole") as whole:
        whole.add_recording(name)
        expected = everything(whole)
    home.add_recording(name)
    database = home.enter_context(closing(sqlite3.connect(home.path / DATABASE, isolation_level=None)))
    database.execute("PRAGMA synchronous = OFF")
    tables = {"message", "session_message"} & {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    messages = []
    for table in tables:
        database.execute(f"CREATE TEMP TABLE all_{table} AS SELECT * FROM {table}")
        database.execute(f"DELETE FROM {table}")
        messages += database.execute(f"SELECT time_created, '{table}', id FROM all_{table}")
    monitor = home.monitor()
    for _, table, message in sorted(messages):
        monitor.scan()
        database.execute(f"INSERT INTO {table} SELECT * FROM all_{table} WHERE id = ?", (message,))
    assert messages and everything(home) == expected
