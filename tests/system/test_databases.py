"""SQLite accepts the address of any file."""

import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from aiusagebar.system.databases import read_only_uri, sqlite_uri


@pytest.mark.filterwarnings("ignore:pathlib.PurePath.as_uri")  # only a pure path can be a Windows one here
def test_a_file_on_a_windows_share_has_no_host_in_its_address():
    address = sqlite_uri(PureWindowsPath(r"\\wsl$\Ubuntu\opencode.db"), "mode=memory")
    assert address == "file:////wsl%24/Ubuntu/opencode.db?mode=memory"
    sqlite3.connect(address, uri=True).close()


def test_a_name_cannot_add_options(tmp_path):
    path = str(tmp_path / "a #%41&mode=rw.db")
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 7")
    with closing(sqlite3.connect(read_only_uri(path), uri=True)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (7,)
