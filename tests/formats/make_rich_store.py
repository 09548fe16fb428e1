"""Makes 1/rich.sqlite and 1/rich.toml by playing two weeks of use through the first release.

It has been run once, and stays to tell what the store holds. To run it, see tests/released/record.py.
"""

import shutil
import sqlite3
from contextlib import closing

from tests.monitor.test_alerts import look as raise_alerts
from tests.released.transcript import Transcript
from tests.support import old_store
from tests.support.home import at
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.old_store import WORK_FOLDER
from tests.support.replies import claude_reply, codex_reply, gemini_reply
from tests.support.server import sign_in

MINUTE = 60_000
WEEK_ENDS = at("2026-12-29T09:00:00")
SETTINGS = """\
[services.claude.accounts.work]
folder = "~/.claude-work"

[services.gemini]
live = true

[prices."own-model-1.5"]
input = 2.0
output = 8.0
cache_write = 2.5
cache_read = 0.25
"""


def session(home, id_, start, title, size, **options):
    """Writes a titled Claude Code session of two calls and a command."""
    log, start = ClaudeLog(home, id_, **options), at(start)
    log.prompt(start).add(start, "custom-title", customTitle=title)
    log.reply(start + MINUTE, tool="Bash", input=size, write=2 * size, output=size // 10).result(start + 2 * MINUTE)
    log.reply(start + 3 * MINUTE, input=size // 2, read=3 * size, output=size // 5)


def poll(home, server, moment, reply, service="claude", account="default", **response):
    home.now = at(moment)
    server.reply(service, reply, **response)
    home.json("refresh", "--service", service, "--account", account)
    raise_alerts(home)


def early_days(home, server):
    """Old sessions, calibration with a cleared and a lowered baseline, and figures that a reset then hides."""
    session(home, "old-login", "2026-12-10T09:00:00", "Fix the login form", 40_000)
    session(home, "old-own-model", "2026-12-14T10:00:00", "Try our own model", 9000, model="own-model-1.5")
    session(home, "old-unpriced", "2026-12-15T10:00:00", "A model with no price", 700, model="claude-unheard-of-9")
    session(home, "old-work", "2026-12-11T13:00:00", "=Invoice export", 25_000, root=WORK_FOLDER, cwd="/code/client")
    codex = CodexLog(home, start := at("2026-12-12T15:00:00"), id="01a26adb-0000-7000-8000-000000000001")
    codex.prompt(start, "Speed up the search").finish(start + MINUTE, input=30_000, cached=20_000, output=900)
    poll(home, server, "2026-12-24T08:00:00", gemini_reply(35, at("2026-12-24T12:00:00")), "gemini")
    home.json("config", "unset", "services.claude.baseline_week")  # the scan has just set it
    home.json("config", "set", "services.claude.accounts.work.baseline_5h", "50000")
    home.json("config", "set", "services.gemini.live", "false")
    home.now += MINUTE
    home.json("reset")


def first_sign_in(home, server):
    """A window in which Claude Code also ran another vendor's model. Then the user signs in as someone else."""
    reset, week_ends = at("2026-12-24T14:00:00"), at("2026-12-28T23:00:00")
    poll(home, server, "2026-12-24T09:05:00", claude_reply(0, reset, 62, week_ends))
    session(home, "on-the-plan", "2026-12-24T09:10:00", "Add refunds", 20_000)
    session(home, "other-vendor", "2026-12-24T09:12:00", "Translate it", 160_000, model="glm-4.6", cwd="/code/docs")
    poll(home, server, "2026-12-24T09:20:00", claude_reply(10, reset, 64, week_ends))
    sign_in(home, "claude", account="account-b")


def earlier_windows(home, server):
    """Two 5-hour windows that are over."""
    reset = at("2026-12-24T20:00:00")
    poll(home, server, "2026-12-24T15:05:00", claude_reply(0, reset, 20, WEEK_ENDS))
    session(home, "afternoon", "2026-12-24T15:10:00", "Tidy the checkout", 20_000)
    poll(home, server, "2026-12-24T15:20:00", claude_reply(10, reset, 22, WEEK_ENDS))
    reset = at("2026-12-25T13:00:00")
    poll(home, server, "2026-12-25T08:05:00", claude_reply(2, reset, 25, WEEK_ENDS))
    session(home, "morning", "2026-12-25T08:10:00", "Review the cart", 30_000, model="claude-sonnet-4-5")
    poll(home, server, "2026-12-25T08:20:00", claude_reply(18, reset, 28, WEEK_ENDS))


def last_window(home, server):
    """The recordings, a status line, a runaway child and other alerts, and at the end a 429."""
    reset, work_reset = at("2026-12-25T21:00:00"), at("2026-12-25T20:30:00")
    poll(home, server, "2026-12-25T16:05:00", claude_reply(1, reset, 30, WEEK_ENDS))
    poll(home, server, "2026-12-25T16:06:00", claude_reply(5, work_reset, 74, WEEK_ENDS), account="work")
    for recording, folder in (old_store.DELETED_LOGS | old_store.REMAINING_LOGS).items():
        old_store.add_logs(home, recording, folder)
    poll(home, server, "2026-12-25T17:30:00", claude_reply(40, reset, 36, WEEK_ENDS))
    poll(home, server, "2026-12-25T17:31:00", claude_reply(21, work_reset, 78, WEEK_ENDS), account="work")
    home.now = at("2026-12-25T18:20:00")
    Transcript(home, "").line("statusline", old_store.HEARD_STATUS_LINE)
    for minute, used in ((30, 56), (35, 57), (40, 58)):
        poll(home, server, f"2026-12-25T18:{minute}:00", claude_reply(used, reset, 39, WEEK_ENDS))
    start = at("2026-12-25T18:40:00")
    parent = ClaudeLog(home, "evening").prompt(start, "Make the tests pass")
    child = ClaudeLog(home, "evening", agent="a1", description="Retry the flaky test").prompt(start + 1000)
    for minute, used in ((42, 66), (44, 75), (45, 83)):
        child.reply(at(f"2026-12-25T18:{minute}:00") - 1000, input=60_000, output=2000)
        poll(home, server, f"2026-12-25T18:{minute}:00", claude_reply(used, reset, 42, WEEK_ENDS))
    parent.reply(start + 6 * MINUTE, input=500, output=50)
    poll(home, server, "2026-12-25T18:50:00", claude_reply(24, work_reset, 81, WEEK_ENDS), account="work")
    poll(home, server, "2026-12-25T18:57:00", claude_reply(84, reset, 42, WEEK_ENDS))
    poll(home, server, "2026-12-25T18:58:00", codex_reply(33, at("2026-12-25T21:30:00")), "codex")
    poll(home, server, "2026-12-25T19:00:00", {}, account="work", status=429, headers={"Retry-After": "1800"})


def make(home, server):
    home.write(home.host.settings_path, SETTINGS)
    for service in ("claude", "codex", "gemini"):
        sign_in(home, service)
    sign_in(home, "claude", folder=WORK_FOLDER, account="account-work")
    early_days(home, server)
    first_sign_in(home, server)
    earlier_windows(home, server)
    last_window(home, server)

    for folder in (".claude/projects", f"{WORK_FOLDER}/projects", ".codex/sessions"):
        shutil.rmtree(home.path / folder)
    shutil.rmtree(home.path / ".gemini/antigravity-cli/conversations")
    for recording, folder in old_store.REMAINING_LOGS.items():
        old_store.add_logs(home, recording, folder)
    home.json("report")

    old_store.move_format_1(home.host.store_path, home.path, old_store.STORED_HOME)
    with closing(sqlite3.connect(home.host.store_path)) as db:
        db.execute("VACUUM")
    shutil.copyfile(home.host.store_path, old_store.FORMATS / "1" / "rich.sqlite")
    shutil.copyfile(home.host.settings_path, old_store.FORMATS / "1" / "rich.toml")
