"""Makes the files in 2/, other than settings.toml, by playing a morning on two machines through the second release.

It has been run, and stays to tell what they hold: tests/isolated python -m tests.formats.make_second_store
"""

import json
import os
import re
import shutil
import socket
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from aiusagebar.monitor import exchange
from aiusagebar.monitor.machines.report import live_report
from tests import conftest  # noqa: F401 - gives this process and its children the suite's guard
from tests.monitor.test_alerts import look as raise_alerts
from tests.released.transcript import Transcript
from tests.support import second_store
from tests.support.exchange import export
from tests.support.home import Home, at
from tests.support.hooks import call_hook
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.old_store import STORED_HOME, WORK_FOLDER
from tests.support.other_machine import OtherMachine
from tests.support.replies import EVERY_REPLY, claude_reply, claude_status_line, example
from tests.support.second_store import FOLDER, NOW
from tests.support.server import Server, sign_in

MINUTE, HOUR = 60_000, 3_600_000
RESET, WEEK_ENDS, MONTH_ENDS = NOW + 2 * HOUR, NOW + 50 * HOUR, at("2027-01-01T00:00:00")
SETTINGS = """\
machine_name = "laptop"
check_outages = true

[services.claude.accounts.work]
folder = "~/.claude-work"
plan = "Pro"

[services.gemini]
live = true

[services.copilot]
live = true

[services.zai]
live = true

[prices."own-model-1.5"]
input = 2.0
output = 8.0
"""


def session(home, id_, ago, output, **options):
    """Writes a titled Claude Code session of one call, on a branch."""
    log, start = ClaudeLog(home, id_, **options), NOW - ago * MINUTE
    log.common["gitBranch"] = "refunds"
    log.prompt(start).add(start, "custom-title", customTitle=f"The session {id_}")
    return log.reply(start + MINUTE, input=10 * output, write=20 * output, output=output, id=f"msg_{id_}")


def poll(home, server, ago, reply, service="claude", account="default", **response):
    home.now = NOW - ago * MINUTE
    server.reply(service, reply, **response)
    home.json("refresh", "--service", service, "--account", account)
    raise_alerts(home)


def own_work(home, server):
    """Every tool, two Claude accounts, a repo, a corrected payer, alerts, an outage, a refusal and a 429."""
    for name in second_store.RECORDINGS:
        home.add_recording(name)
    assert home.now < NOW - 5 * HOUR
    server.reply("status-page", example("status-claude/api-down"))
    poll(home, server, 170, claude_reply(1, RESET, 30, WEEK_ENDS))
    start, git = NOW - 165 * MINUTE, {"repository_url": "git@git.example:acme/shop.git", "branch": "refunds"}
    codex = CodexLog(home, start, id="01a2c000-0000-7000-8000-000000000001", git=git)  # it gives /code/shop its repo
    codex.prompt(start, "Speed up the search").finish(start + MINUTE, input=30_000, cached=20_000, output=80_000)
    session(home, "refunds", 160, 9000)
    session(home, "both", 150, 200)  # the other machine has a copy of its log
    poll(home, server, 140, claude_reply(40, RESET, 34, WEEK_ENDS))
    session(home, "own-model", 130, 30, model="own-model-1.5")
    ClaudeLog(home, "fork").reply(NOW - 159 * MINUTE, input=90_000, write=180_000, output=9000, id="msg_refunds")
    session(home, "at-work", 120, 4, root=WORK_FOLDER, cwd="/code/client")
    home.json("payers", "set", "api", "--tool", "claude", "--until", "2026-12-25")
    poll(home, server, 100, example("codex/not-allowed"), "codex")
    for service, resets_at in (("gemini", RESET), ("copilot", MONTH_ENDS), ("zai", RESET)):
        poll(home, server, 90, EVERY_REPLY[service](35, resets_at), service)
    home.now = NOW - 80 * MINUTE
    Transcript(home, "").line("statusline", claude_status_line(45, RESET, 35, WEEK_ENDS))
    for ago, weekly in ((55, 78), (50, 79), (45, 80)):
        poll(home, server, ago, claude_reply(21, RESET, weekly, WEEK_ENDS), account="work")
    poll(home, server, 40, {}, account="work", status=429, headers={"Retry-After": "7200"})


def other_machine(home, server):
    """It shares the default Claude account and a session, has a Codex account of its own, and asks for permission."""
    other = OtherMachine(home, "server")
    sign_in(other, "claude")
    sign_in(other, "codex", account="account-server")
    session(other, "both", 150, 200)
    session(other, "there", 65, 5000, cwd="/srv/shop")
    poll(other, server, 60, claude_reply(83, RESET, 38, WEEK_ENDS))
    poll(other, server, -30, EVERY_REPLY["codex"](12, RESET), "codex")  # by a clock that was ahead for a while
    other.now = home.now = NOW
    other.ask_permission()
    other.prepare_export()
    home.environ["PATH"] += os.pathsep + str(other.path)
    home.json("config", "set", "machines.server.command", "stand-in")  # without its folder, which is this run's
    home.json("machines", "sync", "server")


def controls(home):
    """A budget that has warned, a stopped child, a held session, a permission prompt, and dismissed advice."""
    home.now = NOW - MINUTE
    log = ClaudeLog(home, "open").prompt(NOW - 10 * MINUTE, "Make the tests pass")
    log.reply(NOW - 9 * MINUTE, tool="Agent", input=700, output=70, id="msg_open")
    child = ClaudeLog(home, "open", agent="a1", description="Retry the flaky test", agentType="Explore")
    child.prompt(NOW - 8 * MINUTE).reply(NOW - 7 * MINUTE, tool="Bash", input=400_000, output=600, id="msg_child")
    session(home, "held", 6, 1).prompt(NOW - 4 * MINUTE).reply(NOW - 3 * MINUTE, tool="Bash", input=1)
    home.json("report")
    for budget in (
        "runaway --each child --usd 1 --action stop",
        "daily --each day --usd 0.5",
        "client --each session --points 30 --action hold --account work --model claude-opus-5",
        "reserve --percent 99 --action hold --except-repo git.example/acme/shop",
    ):
        home.json("budget", "set", *budget.split())
    call_hook(home, "open", "PreToolUse")
    call_hook(home, "open", "PreToolUse", "a1")
    call_hook(home, "held", "PermissionRequest")
    home.json("hold", "held")
    home.json("advise", "--all", "--dismiss", "child_model")


def freeze(home):
    store = home.host.store_path
    second_store.move(store, home.path, STORED_HOME)
    with closing(sqlite3.connect(store)) as db:
        db.execute("INSERT INTO outdated SELECT number, 0 FROM threads WHERE id = 'there'")  # as a kill leaves it
        db.commit()
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            assert db.execute(f"SELECT 1 FROM {table}").fetchone(), f"{table} is empty"
        db.executescript("PRAGMA journal_mode = DELETE; PRAGMA page_size = 1024; VACUUM")
    data, left_out = FOLDER / "data", shutil.ignore_patterns("locks", "backups", "machine-id")
    for source, target in ((home.host.data_dir, data), (home.host.config_dir, FOLDER / "config")):
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(source, target, ignore=left_out)
    shutil.copyfile(home.path / second_store.OPEN_LOG, FOLDER / "open.jsonl")


def main():
    with tempfile.TemporaryDirectory() as folder, Server() as server:
        with Home(Path(folder, "home").resolve()) as home:
            os.environ["AIUSAGEBAR_API_URL"] = home.environ["AIUSAGEBAR_API_URL"] = server.url
            home.write(home.host.settings_path, SETTINGS)
            second_store.sign_in_everywhere(home)
            own_work(home, server)
            export(home)  # from here on, changes are noted for the next one
            controls(home)
            other_machine(home, server)
            with (FOLDER / "export.jsonl").open("wb") as file:
                exchange.write_export(monitor := home.monitor(), file, live=live_report(monitor))
        freeze(home)
        with Home(Path(folder, "again").resolve()) as again:
            second_store.install(again)
            (FOLDER / "outputs.json").write_text(json.dumps(second_store.picture(again), separators=(",", ":")))
    for file in filter(Path.is_file, FOLDER.rglob("*")):
        for private in (folder, socket.gethostname(), sys.prefix):
            assert not re.search(rb"%s\b" % re.escape(private.encode()), file.read_bytes()), (file, private)


if __name__ == "__main__":
    main()
