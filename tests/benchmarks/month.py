"""A month in the running app on a fast clock.

It has work in six tools and on a second machine, hooks, backups, sleeps, travel, outages, and views opened and closed.
"""

import argparse
import gc
import os
import random
import sys
from pathlib import Path

import psutil
from PySide6.QtWidgets import QApplication

from aiusagebar.model.time import DAY, HOUR, MINUTE
from aiusagebar.ui import process
from tests.benchmarks.measuring import guarded_home, scratch_home
from tests.support import other_tools
from tests.support.home import tokens
from tests.support.hooks import call_hook
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.opencode import OpenCodeDatabase
from tests.support.other_machine import OtherMachine
from tests.support.replies import REPLIES
from tests.support.screen import Screen
from tests.support.server import Server, sign_in

ZONES = ("UTC", "Asia/Seoul", "America/Santiago")
SERVICES = ("claude", "codex")
WARM_DAYS = 7  # by then every view has been opened, in both themes


def stop_a_runaway(home, day):
    """A child passes its budget, and the hook stops it. Returns its tokens."""
    child = ClaudeLog(home, f"day{day}", f"child{day}").prompt(home.now).reply(home.now, tool="Bash", input=300_000)
    assert call_hook(home, f"day{day}", "PreToolUse", child.common["agentId"])["continue"] is False
    return 300_000


def work_elsewhere(screen, other, day):
    """The other machine makes a call, which the app's own sync brings. Returns its tokens."""
    other.now = screen.home.now
    ClaudeLog(other, f"far{day}").prompt(other.now - MINUTE).reply(other.now - 1000, input=700)
    other.prepare_export()
    other.close()  # its store, which would count among our open files
    return 700


def back_up_and_restore(home, day):
    """Backs up each day, and once a week goes back to the day before, under the running app."""
    file = home.path / "backup.sqlite"
    if day % 7 == 5:
        home.json("restore", file)
    home.json("backup", file)


def live_a_day(screen, server, other, database, day, chance):
    home, spent = screen.home, work_elsewhere(screen, other, day)
    others = [other_tools.Session(home, tool, f"{tool}{day}", home.now, database) for tool in other_tools.TOOLS]
    os.environ["TZ"] = home.environ["TZ"] = ZONES[day // 4 % len(ZONES)]
    claude, codex = ClaudeLog(home, f"day{day}"), CodexLog(home, home.now)
    for step in range(16):
        claude.prompt(home.now).reply(home.now + MINUTE, input=9000, output=1000)
        codex.prompt(home.now).finish(home.now + MINUTE, input=4000, output=1000)
        for session in others:
            session.turn(home.now)
        spent += 15_000 + len(others) * (other_tools.INPUT + other_tools.OUTPUT)
        if step == 8:
            spent += stop_a_runaway(home, day)
            back_up_and_restore(home, day)
        into = (home.now + 30 * MINUTE) % (5 * HOUR)
        for service in SERVICES:
            reply = REPLIES[service](90 * into // (5 * HOUR), home.now + 30 * MINUTE - into + 5 * HOUR)
            server.reply(service, reply, 500 if day % 5 == 3 else 200)
        screen.tick(30 * MINUTE)
        if step % 4 == 0:
            screen.popover().hide()
    screen.hub.change_settings({("theme",): "dark" if day // 2 % 2 else "light"})
    screen.settle()
    for tab in chance.sample(["limits", "usage", "now", "advice", "history"], 5):
        screen.tab(tab)
    for page in ("general", "services", "connections", "machines", "budgets", "payers", "alerts", "prices"):
        screen.settings(page)
    screen.app.settings.close()
    screen.app.window.hide()
    screen.tick(DAY - 8 * HOUR)  # asleep
    return spent


def weigh(home):
    gc.collect()
    me, log = psutil.Process(), home.path / ".aiusagebar/log/app.log"
    return {
        "MB": round(me.memory_info().rss / 1e6),
        "threads": me.num_threads(),
        "open files": me.num_fds(),
        "widgets": len(QApplication.allWidgets()),
        "log bytes": log.stat().st_size,
        "backups": len(list(Path(home.host.data_dir, "backups").glob("daily-*"))),
    }


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=30)
    days = parser.parse_args(arguments).days
    qt = QApplication(["month", "-platform", "offscreen"])
    with guarded_home() as home, scratch_home() as far, Server() as server:
        home.environ["AIUSAGEBAR_API_URL"], home.zone = server.url, None
        for service in SERVICES:
            sign_in(home, service)
        other, database = OtherMachine(home, folder=far.path), OpenCodeDatabase(home)
        home.json("budget", "set", "runaway", "--each", "child", "--usd", 1, "--action", "stop")
        process.start_log(home.host)
        sys.excepthook = sys.__excepthook__  # or a failure here would go to that log
        screen, chance, spent, weights = Screen(home).settle(), random.Random(1), 0, []
        polls = 0
        screen.hub.refresher.allow_polls()  # as the welcome's button does
        screen.app._tray_deadline.stop()
        for day in range(days):
            spent += live_a_day(screen, server, other, database, day, chance)
            screen.popover().hide()
            polls += server.count("claude")
            server.seen.clear()  # it shares our process
            weights.append(weigh(home))
            if day + 1 in (WARM_DAYS, days // 2, days):
                print(
                    f"day {day + 1}:", ", ".join(f"{value} {name}" for name, value in weights[-1].items()), flush=True
                )
        assert sum(tokens(home.json("report", "--all")["totals"]).values()) == spent
        assert polls >= 8 * days, polls
        print(f"{polls} polls a service; all {spent:,} tokens were counted")
        screen.close()
    qt.shutdown()
    warm, late = weights[:WARM_DAYS], weights[-WARM_DAYS:]
    slacks = {"MB": 15, "threads": 1, "open files": 2, "widgets": 50, "log bytes": 256 << 10, "backups": 0}
    for name, slack in slacks.items():
        assert max(each[name] for each in late) <= max(each[name] for each in warm) + slack, f"{name} grew"


if __name__ == "__main__":
    main()
