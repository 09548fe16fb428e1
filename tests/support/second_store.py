"""Installs the frozen files of format 2 in a test home. tests/formats/make_second_store.py tells what they hold."""

import os
import sqlite3
from contextlib import closing
from hashlib import blake2b
from pathlib import Path

from tests.released.transcript import Transcript
from tests.support.home import RECORDED, at
from tests.support.old_store import FORMATS, STORED_HOME, WORK_FOLDER
from tests.support.server import sign_in

FOLDER = FORMATS / "2"
NOW = at("2026-12-29T12:00:00")  # when they were last written
RECORDINGS = (
    "claude/resume-fork",
    "claude/subagent-nested",
    "codex/review",
    "antigravity/basic",
    "opencode/subagents",
    "pi/providers",
    "copilot/subagents",
    "gemini-cli/subagents",
)
OPEN_LOG = ".claude/projects/p/open.jsonl"  # it has been read up to the middle of a turn, and is kept as open.jsonl
_PI_KEYS = ".pi/agent/auth.json"
_COMMANDS = (
    *(f"report --all --by {rows}" for rows in ("machine,tool,account,payer", "repo,project,branch", "model", "day")),
    "agents --all",
    "agents",
    "status --offline",
    "why --offline --service claude --account default --window 5h",
    "payers",
    "machines",
    "budget list",
)


def _place(tool, listing):
    return int.from_bytes(blake2b(tool.encode() + listing, digest_size=8).digest(), signed=True)


def move(store, old_home, new_home):
    """Rewrites the folders and the logs' paths in a store of format 2, as if it were made in `new_home`."""
    old_home, new_home = os.fsencode(old_home), os.fsencode(new_home)

    def moved(path):
        if not path.startswith(old_home):
            return path
        return new_home + path.removeprefix(old_home).replace(b"/", os.sep.encode())

    with closing(sqlite3.connect(store)) as db, db:
        for table in ("accounts", "sources"):
            for number, folder in db.execute(f"SELECT id, folder FROM {table}").fetchall():
                db.execute(f"UPDATE {table} SET folder = ? WHERE id = ?", (moved(folder), number))
        query = "SELECT number, path, directory, source, tool FROM logs JOIN sources ON id = source"
        for number, path, old, source, tool in db.execute(query).fetchall():
            # A log is found by a hash of the beginning of its path under which it was listed.
            [listing] = (path[:end] for end in range(len(path) + 1) if _place(tool, path[:end]) ^ source == old)
            new = _place(tool, moved(listing)) ^ source
            db.execute("UPDATE logs SET path = ?, directory = ? WHERE number = ?", (moved(path), new, number))
            db.execute("UPDATE tallies SET directory = ? WHERE directory = ?", (new, old))


def sign_in_everywhere(home):
    sign_in(home, "claude")
    sign_in(home, "claude", folder=WORK_FOLDER, account="account-work")
    for service in ("codex", "gemini", "copilot"):
        sign_in(home, service)
    home.write(_PI_KEYS, (RECORDED / "pi/providers/home" / _PI_KEYS).read_bytes())  # one of them is z.ai's


def install(home):
    """Makes `home` what the second release left, without the logs. Returns the store's path."""
    home.now = NOW
    sign_in_everywhere(home)
    for name, target in (("data", home.host.data_dir), ("config", home.host.config_dir)):
        for file in filter(Path.is_file, (FOLDER / name).rglob("*")):
            home.write(target / file.relative_to(FOLDER / name), file.read_bytes())
    move(home.host.store_path, STORED_HOME, home.path)
    return home.host.store_path


def picture(home):
    """Returns what usagectl shows of these files, by case. It sends no request."""
    transcript = Transcript(home, "format 2")
    transcript.run(*(f"{command} --json" for command in _COMMANDS))
    for case in transcript.cases.values():
        for wording in ("bar", "caveats"):
            (case["json"] or {}).pop(wording, None)
    kept = ("service", "account", "calls", "threads", "last_poll_at", "next_poll_at", "problem")
    transcript.keep("polls", [{key: each.get(key) for key in kept} for each in home.json("debug")["services"]])
    return transcript.cases
