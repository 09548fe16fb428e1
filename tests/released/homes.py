"""The homes and commands whose outputs are pinned. Each function plays one home and fills in a transcript.

This file also runs on the release's checkout (see record.py), so it may use only the helpers that the release has.
"""

import json
from zoneinfo import ZoneInfo

from tests.support import old_store
from tests.support.home import RECORDED, at
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, claude_status_line, codex_reply
from tests.support.server import sign_in

MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000
GROUPINGS = ("day", "week", "month", "model", "project", "session", "block")
TABLES = ("sessions", "by_parent", "by_child", "totals")
EVERY_ROW = "--min-sessions 1 --min-children 1"


def _sample(name):
    return json.loads((RECORDED / "endpoints" / f"{name}.json").read_bytes())


def empty(home, server, transcript):
    """No tool is installed. Also the wrong calls, which need no history."""
    transcript.run(
        *(f"{command} --json" for command in ("status", "refresh", "report", "agents", "history", "why", "gate")),
        *(f"{command} --json" for command in ("calibrate", "debug", "reset", "config", "autostart status")),
        *("--redact", "--json", "--version", "--help", "report --help", "report --csv", "report --by block --csv"),
        *(f"history --table {table} --csv" for table in TABLES),
        *("status --service codex --json", "gate --service claude --json", "agents nothing --json"),
    )
    transcript.line("statusline")
    transcript.line("gate --pick")
    transcript.scene = "wrong calls"
    transcript.run(
        *("nonsense", "status --nonsense", "status --off", "status --service nonsense", "report --by nonsense"),
        *("report --json --csv", "report --days 0", "report --days x", "report --days 3 --all"),
        *("report --since yesterday", "report --since 2026-12-20 --until 2026-12-10", "history --table nonsense"),
        *("history --min-sessions 0", "why --back -1", "gate --max 101", "calibrate --days 0", "statusline --json"),
        *("config get", "config set theme", "config nonsense", "autostart", "autostart maybe", "reset --erase"),
        *(f"{command} --json --account nobody" for command in ("status", "refresh", "report", "agents", "history")),
        *(f"{command} --json --account nobody" for command in ("why", "gate", "calibrate", "debug")),
    )


def settings(home, server, transcript):
    """Settings are changed and read back, and then the file gets a mistake."""
    transcript.run(
        "config set theme dark",
        "config set alerts.thresholds 50,90",
        "config set bar.show left",
        "config set services.claude.accounts.work.folder ~/.claude-work",
        "config set services.gemini.live true --json",
        "config get alerts.thresholds --json",
        "config unset theme --json",
        *("config get nonsense --json", "config set nonsense 1 --json", "config set poll_minutes often --json"),
        *("config set theme purple", "config unset nonsense", "autostart off --json"),
    )
    for key in ("theme", "poll_minutes", "alerts.thresholds", "services.gemini.live"):
        transcript.line(f"config get {key}")
    transcript.scene = "mistake in the settings"
    home.write(home.host.settings_path, 'poll_minutes = "often"\n')
    transcript.run(*(f"{command} --json" for command in ("status", "report", "gate", "config", "debug")))
    transcript.line("statusline")
    transcript.run("autostart status", "config unset poll_minutes", "status --offline --json")


def recorded(home, server, transcript):
    """Logs of the three tools are read for the first time, with nobody signed in."""
    for recording in ("claude/subagent-outcomes", "claude/non-ascii", "codex/subagents", "antigravity/basic"):
        (folder,) = (RECORDED / recording / "home").iterdir()
        old_store.add_logs(home, recording, folder.name)
    home.now = at("2026-12-25T17:30:00")
    transcript.run(
        "refresh --json",
        *(f"report --by {row} --{form}" for row in GROUPINGS for form in ("json", "csv")),
        *(f"report --by {row} --redact --json" for row in ("project", "session")),
        *("agents --json", "agents 2d018c57 --json", "agents a5f7f6bd --redact --json", "agents 01a2ae14-95 --json"),
        *("history --json", "history --csv", "history --redact --csv"),
        *(f"history --table {table} {EVERY_ROW} --{form}" for table in TABLES[1:] for form in ("json", "csv")),
        f"history --table by_parent --no-input-wait {EVERY_ROW} --json",
        *("why --offline --json", "why --service claude --json", "gate --json", "gate --service claude --json"),
        *("debug --dedup --json", "debug --redact --service codex --json", "calibrate --json"),
        *("status", "report", "agents", "history", "why", "gate", "calibrate", "debug"),
    )
    transcript.scene = "recorded, next day"
    home.now += DAY
    transcript.run("agents --json", "calibrate --days 7 --json", "status --offline --json")


def at_work(home, server, transcript):
    """A session is running, with a child, an estimate, a line that cannot be read, and then a status line."""
    start = home.now - 10 * MINUTE
    parent = ClaudeLog(home, "running").prompt(start, "Ship the release")
    parent.reply(start + MINUTE, tool="Bash", given={"command": "make test"}, input=3000, write=8000, output=200)
    child = ClaudeLog(home, "running", agent="a1", description="Check the docs", model="claude-haiku-4-5")
    child.prompt(start + 2 * MINUTE).reply(start + 3 * MINUTE, text="All links work.", input=900, output=40)
    home.write(child.name, "not JSON\n", append=True)
    transcript.run("config set services.claude.baseline_5h 40000", "config set services.claude.live false")
    transcript.run(*(f"{command} --json" for command in ("status", "gate", "agents", "agents running", "report")))
    transcript.run("agents running --redact --json", "debug --json")
    transcript.scene = "status line"
    transcript.line("statusline", claude_status_line(42, home.now + HOUR, 17, home.now + 3 * DAY))
    transcript.line("statusline --then 'echo mine'", b"not JSON")
    transcript.line("statusline --account nobody", claude_status_line(99, home.now + HOUR))
    transcript.run("status --json", "gate --json", "why --json")
    transcript.scene = "status line, compact"
    transcript.run("config set bar.show left", "config set bar.compact true")
    transcript.line("statusline")


def signed_in(home, server, transcript):
    """The three services answer polls, then run out, then fail in several ways."""
    for service in ("claude", "codex", "gemini"):
        sign_in(home, service)
    home.now = at("2026-12-21T12:00:00")  # the time of the sample replies
    server.reply("claude", _sample("claude/limits-array"))
    server.reply("codex", _sample("codex/additional-limits"))
    server.reply("gemini", _sample("antigravity/two-pools"))
    server.reply("gemini-plan", _sample("antigravity-plan/paid"))
    transcript.run("status --service gemini --json", "config set services.gemini.live true", "status --json")
    transcript.run("refresh --due --service codex --json", "--json --service Antigravity status", "debug --json")
    transcript.run("gate --json", "gate --pick --json", "gate --wait --json", "gate --window nonsense --json")
    transcript.run("why --window nonsense --json", "why --service codex --back 5 --json")
    transcript.line("gate --pick")

    transcript.scene = "nearly spent"
    home.now += DAY
    server.reply("claude", claude_reply(96, home.now + HOUR, 50, home.now + 2 * DAY))
    server.reply("codex", codex_reply(20, home.now + 2 * HOUR))
    transcript.run("config set services.gemini.enabled false", "gate --json", "gate", "gate --service codex --json")
    transcript.run("gate --max 97 --json", "gate --max 96% --json", "gate --pick --max 10 --json")
    transcript.line("gate --pick")
    transcript.line("gate --pick --max 10")

    failures = {"401": ({}, 401), "403": ({}, 403), "500": ({}, 500), "a new shape": ([], 200), "429": ({}, 429)}
    for name, (body, status) in failures.items():
        transcript.scene = f"the server answers {name}"
        home.now += 30 * MINUTE
        server.reply("codex", body, status)
        transcript.run("refresh --service codex --json", "gate --service codex --json")
    transcript.scene = "sign-in expired"
    sign_in(home, "claude", expires=home.now // 1000 - 60)
    transcript.run("refresh --service claude --json", "gate --service claude --json")


def upgraded(home, server, transcript):
    """The rich format-1 store, with two weeks of history and two Claude accounts. See also old_store.picture."""
    old_store.install_rich(home)
    periods = ("--days 1", "--days 12", "--since 2026-12-15", "--until 2026-12-14", "--days 2 --until 2026-12-12")
    transcript.run(
        *(f"report {period} --csv" for period in (*periods, "--since 2026-12-11 --until 2026-12-14")),
        *(f"report --all --by {row} --csv" for row in ("week", "month", "model", "session", "block")),
        *(f"report --by model --service {service} --csv" for service in ("claude", "codex", "gemini")),
        *("report --by session --account work --redact --json", "report --by block --account work --json"),
        *("report --by project --service claude --account default --csv", "report --since 2027-01-01 --json"),
        *(
            "agents --until 2026-12-11 --json",
            "agents --days 1 --account work --redact --json",
            "agents old-login --json",
        ),
        *("history --account work --json", "history --until 2026-12-14 --service codex --csv"),
        *(f"history --all --table {table} {EVERY_ROW} --csv" for table in TABLES[1:]),
        *("status --offline --redact --account work --json", "status --account work --json"),
        *("why --offline --redact --json", "why --offline --back 2 --json", "why --offline --account work --json"),
        *("gate --account work --json", "gate --account work --max 80 --redact --json", "debug --json"),
    )
    transcript.line("gate --service claude --pick")
    transcript.line("statusline --account work", claude_status_line(26, at("2026-12-25T20:30:00")))

    transcript.scene = "upgraded, in Seoul"
    utc, home.zone = home.zone, ZoneInfo("Asia/Seoul")
    transcript.run("report --days 3 --csv", "report --by week --json")
    home.zone = utc

    transcript.scene = "upgraded, names hidden"
    transcript.run("config set hide_names true", "report --by project --csv", "gate --account work --json")
    transcript.run("config unset hide_names")

    transcript.scene = "upgraded, first sign-in again"
    sign_in(home, "claude", account="account-a")
    transcript.run("why --offline --service claude --account default --window 5h --json", "calibrate --json")

    transcript.scene = "upgraded, reset"
    transcript.run("reset --json", "status --offline --account work --json", "report --by month --csv")
    transcript.scene = "upgraded, erased"
    transcript.run("reset --erase --yes --json", "report --by session --csv")


HOMES = {play.__name__: play for play in (empty, settings, recorded, at_work, signed_in, upgraded)}
