"""Makes 1/misread.sqlite, which holds what the first release made of the logs in tests/support/odd_logs.py.

It has been run once. Run it as tests/released/record.py is run, with the release's Python and its checkout.
"""

import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path


def main():
    sys.path[:1] = [str(Path(sys.argv[1]).resolve()), str(Path(__file__).resolve().parents[2])]
    from tests.support import odd_logs, old_store
    from tests.support.home import Home

    with tempfile.TemporaryDirectory() as folder, Home(Path(folder).resolve() / "home") as home:
        odd_logs.clock_behind(home)
        home.now = odd_logs.NOW - 30 * 86_400_000
        home.json("report")
        home.now = odd_logs.NOW
        for write in odd_logs.CASES.values():
            if write is not odd_logs.clock_behind:
                write(home)
        home.json("report")
        old_store.move_format_1(home.host.store_path, home.path, old_store.STORED_HOME)
        with closing(sqlite3.connect(home.host.store_path)) as db:
            db.executescript("PRAGMA journal_mode = DELETE; PRAGMA page_size = 1024; VACUUM")
        shutil.copyfile(home.host.store_path, old_store.FORMATS / "1" / "misread.sqlite")


if __name__ == "__main__":
    main()
