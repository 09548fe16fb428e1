"""A month in the running app on a fast clock: work, sleeps, travel, outages, and views opened and closed."""

import argparse
import gc
import os
import random
import sys

import psutil
from PySide6.QtWidgets import QApplication

from aiusagebar.model.time import DAY, HOUR, MINUTE
from aiusagebar.ui import process
from tests.benchmarks.measuring import scratch_home
from tests.support.home import tokens
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.replies import REPLIES
from tests.support.screen import Screen
from tests.support.server import Server, sign_in

ZONES = ("UTC", "Asia/Seoul", "America/Santiago")
SERVICES = ("claude", "codex")
WARM_DAYS = 7  # by then every view has been opened, in both themes


def live_a_day(screen, server, day, chance):
    home, spent = screen.home, 0
    os.environ["TZ"] = home.environ["TZ"] = ZONES[day // 4 % len(ZONES)]
    claude, codex = ClaudeLog(home, f"day{day}"), CodexLog(home, home.now)
    for step in range(16):
        claude.prompt(home.now).reply(home.now + MINUTE, input=9000, output=1000)
        codex.prompt(home.now).finish(home.now + MINUTE, input=4000, output=1000)
        spent += 15_000
        into = (home.now + 30 * MINUTE) % (5 * HOUR)
        for service in SERVICES:
            reply = REPLIES[service](90 * into // (5 * HOUR), home.now + 30 * MINUTE - into + 5 * HOUR)
            server.reply(service, reply, 500 if day % 5 == 3 else 200)
        screen.tick(30 * MINUTE)
        if step % 4 == 0:
            screen.popover().hide()
    screen.hub.change_settings({("theme",): "dark" if day // 2 % 2 else "light"})
    screen.settle()
    for tab in chance.sample(["limits", "usage", "now", "history"], 4):
        screen.tab(tab)
    for page in ("general", "services", "alerts", "prices"):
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
    }


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=30)
    days = parser.parse_args(arguments).days
    qt = QApplication(["month", "-platform", "offscreen"])
    with scratch_home() as home, Server() as server:
        home.environ["AIUSAGEBAR_API_URL"], home.zone = server.url, None
        for service in SERVICES:
            sign_in(home, service)
        process.start_log(home.host)
        sys.excepthook = sys.__excepthook__  # or a failure here would go to that log
        screen, chance, spent, weights = Screen(home).settle(), random.Random(1), 0, []
        polls = 0
        screen.app._tray_deadline.stop()
        for day in range(days):
            spent += live_a_day(screen, server, day, chance)
            screen.popover().hide()
            polls += server.count("claude")
            server.seen.clear()  # it shares our process
            weights.append(weigh(home))
            if day + 1 in (WARM_DAYS, days // 2, days):
                print(
                    f"day {day + 1}:", ", ".join(f"{value} {name}" for name, value in weights[-1].items()), flush=True
                )
        assert sum(tokens(home.json("report", "--all")["totals"]).values()) == spent
        print(f"{polls} polls a service; all {spent:,} tokens were counted")
        screen.close()
    qt.shutdown()
    warm, late = weights[:WARM_DAYS], weights[-WARM_DAYS:]
    for name, slack in {"MB": 15, "threads": 1, "open files": 2, "widgets": 50, "log bytes": 256 << 10}.items():
        assert max(each[name] for each in late) <= max(each[name] for each in warm) + slack, f"{name} grew"


if __name__ == "__main__":
    main()
