"""Installs a store of format 1 in a test home, and tells whether it has opened whole.

    old_store.install_rich(home)
    ...  # interrupt the migration, fill the disk, damage a page
    old_store.assert_whole(home)

tests/formats/make_rich_store.py tells what the rich store holds.
"""

import os
import shutil
import sqlite3
from contextlib import closing
from hashlib import blake2b
from pathlib import Path
from zlib import crc32

from tests.released.comparison import differences
from tests.released.transcript import Transcript
from tests.support.home import RECORDED, at
from tests.support.replies import claude_status_line
from tests.support.server import sign_in

FORMATS = Path(__file__).parents[1] / "formats"
STORED_HOME = "/home/tester"  # the home folder that the stored files name

NOW = at("2026-12-25T19:00:00")  # when the rich store was last written
WORK_FOLDER = ".claude-work"
WORK_WAITS_UNTIL = at("2026-12-25T19:30:00")  # after a 429
# The recordings whose logs are still on disk, each with the folder that it is in.
REMAINING_LOGS = {"claude/old-1-0-resume": ".claude", "claude/interactive": WORK_FOLDER, "codex/plain": ".codex"}
# The recordings whose logs are gone, as are those of all the other sessions.
DELETED_LOGS = {
    "claude/compact-fork": ".claude",
    "claude/subagent-fork": ".claude",
    "claude/non-ascii": WORK_FOLDER,
    "codex/fork-0.130": ".codex",
    "codex/review": ".codex",
    "antigravity/basic": ".gemini",
}
# A poll has since put the weekly figure lower, so only its checksum tells that this is no news.
HEARD_STATUS_LINE = claude_status_line(55, at("2026-12-25T21:00:00"), 47, at("2026-12-29T09:00:00"))
# Each is (account, kind, window, the thread that it names).
LISTED_ALERTS = [
    ("default", "runaway", "5h", "Retry the flaky test"),
    ("default", "running_out", "5h", None),
    ("default", "threshold", "5h", None),
    ("work", "threshold", "Weekly", None),
]


def move_format_1(store, old_home, new_home):
    """Rewrites the accounts' folders and the logs' paths in a format-1 store, as if it were made in `new_home`."""

    def moved(path):
        return os.fsencode(Path(new_home) / Path(os.fsdecode(path)).relative_to(old_home))

    with closing(sqlite3.connect(store)) as db, db:
        for number, folder in db.execute("SELECT id, folder FROM accounts").fetchall():
            db.execute("UPDATE accounts SET folder = ? WHERE id = ?", (moved(folder), number))
        logs = db.execute("SELECT number, path, account, service FROM logs JOIN accounts ON id = account").fetchall()
        for number, old_path, account, service in logs:
            path = moved(old_path)
            # Format 1 finds a log by a hash of its folder. An index of titles is listed by itself.
            listing = path if path.endswith(b"session_index.jsonl") else os.path.join(os.path.dirname(path), b"")
            digest = blake2b(service.encode() + listing, digest_size=8).digest()
            folder = int.from_bytes(digest, signed=True) ^ account
            db.execute("UPDATE logs SET path = ?, folder = ? WHERE number = ?", (path, folder, number))


def install(home, file):
    """Copies a store from tests/formats/1 into `home` without letting the product open it. Returns its path."""
    store = home.write(home.host.store_path, file.read_bytes())
    move_format_1(store, STORED_HOME, home.path)
    return store


def add_logs(home, recording, folder):
    """Copies a recording's logs into `folder` of the home, each with a fixed time of change of its own.

    Logs are read in the order of those times, which gives the threads their numbers in `--redact`.
    """

    def copy(source, target):
        shutil.copyfile(source, target)
        changed = at("2026-12-25T17:00:00") // 1000 + crc32(os.fsencode(os.path.basename(target))) % 1500
        os.utime(target, (changed, changed))

    (source,) = (RECORDED / recording / "home").iterdir()
    shutil.copytree(source, home.path / folder, copy_function=copy, dirs_exist_ok=True)


def install_rich(home, logs=True):
    """Makes `home` what the release left: the rich store, settings, sign-ins and, with `logs`, the remaining logs.

    The product has not opened anything yet. Returns the store's path.
    """
    home.now = NOW
    home.write(home.host.settings_path, (FORMATS / "1" / "rich.toml").read_bytes())
    sign_in(home, "claude", account="account-b")
    sign_in(home, "claude", folder=WORK_FOLDER, account="account-work")
    sign_in(home, "codex")
    sign_in(home, "gemini")
    for recording, folder in REMAINING_LOGS.items() if logs else ():
        add_logs(home, recording, folder)
    return install(home, FORMATS / "1" / "rich.sqlite")


def alerts(home):
    """Does what the app does after a poll. Returns the alerts that it raises anew, and those that it lists."""
    # No command shows alerts. Imported here so that the rest of this file also runs on a release's checkout.
    from aiusagebar.monitor.alerts import raise_alerts, recent_alerts
    from aiusagebar.monitor.core import Monitor
    from aiusagebar.monitor.limits import statuses
    from aiusagebar.monitor.names import Names

    with closing(Monitor(home.host)) as monitor:
        arguments = (monitor, statuses(monitor, monitor.accounts()), Names(monitor, False))
        return [
            sorted((each.account.name, each.alert.kind, each.alert.window.label, each.name) for each in found)
            for found in (raise_alerts(*arguments), recent_alerts(*arguments))
        ]


def picture(home):
    """Returns all that usagectl shows of the rich store, by case. It is the same with and without the logs.

    It sends no request and leaves a whole store as it was, so it can be taken again.
    """
    transcript = Transcript(home, "rich store")
    transcript.run(
        *(f"report --all --by {row} --json" for row in ("day", "model", "project", "session")),
        "report --all --by model --account work --json",
        "agents --all --json",
        "history --all --table sessions --json",
        "status --offline --json",
        "why --offline --service claude --account default --window 5h --json",
        "why --offline --service claude --account default --window 5h --back 1 --json",
        "why --offline --account work --window Weekly --json",
        "why --offline --service codex --window 5h --json",
        "config --json",  # a scan sets a cleared baseline again if the store has lost its peaks
    )
    kept = ("service", "account", "calls", "threads", "token_expires_at", "last_poll_at", "next_poll_at", "problem")
    polls = [{key: each[key] for key in kept} for each in home.json("debug")["services"]]
    transcript.keep("polls", {"json": polls})
    transcript.line("statusline", HEARD_STATUS_LINE)
    transcript.run("status --offline --service claude --account default --json")  # the status line changed nothing
    return transcript.cases


def losses(home):
    """Returns a line for each thing that the rich store in `home` has lost or changed since the release."""
    found = differences("rich_store", picture(home))
    raised, listed = alerts(home)
    found += [f"alerts | {alert} was raised again" for alert in raised]
    return found + ([] if listed == LISTED_ALERTS else [f"alerts | the list is now {listed}"])


def assert_whole(home):
    found = losses(home)
    assert not found, "\n".join(["The store has not opened whole:", *found])
