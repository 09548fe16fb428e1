"""Times the quick commands: tests/isolated python -m tests.benchmarks.statusline [--ccusage PATH] [CORPUS ...]

Each CORPUS is a home made by make_corpus.py. It is only read; an empty home is always timed too.
"""

import argparse
import json
import os
import subprocess
import sys
from itertools import count
from statistics import median

from aiusagebar.model.time import DAY, HOUR
from tests.benchmarks.measuring import BARE_PYTHON, INSTALLED, add_clock_option, forget, ratio, scratch_home, timed
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_status_line

BARE, PEER, CACHED_PEER = "a bare Python", "ccusage's with --no-cache", "ccusage's with its cache"
LIBRARIES = "only importing the libraries"  # no command that opens the store can be quicker
IMPORTS = "import argparse, sqlite3; from aiusagebar.system.quick_start import load_msgspec; load_msgspec()"


def given(home, log, used):
    """Returns what Claude Code gives a status line, with this percentage if there is one."""
    limits = {} if used is None else claude_status_line(used, home.now + HOUR, 0, home.now + DAY)
    session = {"session_id": log.common["sessionId"], "transcript_path": str(log.path), "cwd": log.common["cwd"]}
    model = {"model": {"id": log.model, "display_name": "Opus"}}
    workspace = {"workspace": {"current_dir": log.common["cwd"], "project_dir": log.common["cwd"]}}
    return json.dumps(session | model | workspace | limits).encode()


def turns(home, log, options):
    """Runs each command once in a turn, so that all meet the same load. Returns each one's times."""
    times, usagectl = {}, [os.path.abspath(options.usagectl)] if options.usagectl else INSTALLED

    def run(name, command, expected="", used=None):
        seconds, out = options.clock(home, command, input=given(home, log, used))
        assert expected in out.decode(), (name, out)
        times.setdefault(name, []).append(seconds)

    for used in range(1, options.runs + 2):
        run(BARE, BARE_PYTHON)
        run(LIBRARIES, [sys.executable, "-c", IMPORTS])
        run("--version", [*usagectl, "--version"], "usagectl ")
        run("--help", [*usagectl, "--help"], "Start here")
        run("statusline, a new figure", [*usagectl, "statusline"], f"Claude {used}%", used)
        run("statusline, a repeat", [*usagectl, "statusline"], f"Claude {used}%", used)
        run("statusline, no limits in the input", [*usagectl, "statusline"], f"Claude {used}%")
        if options.ccusage:
            peer = [os.path.abspath(options.ccusage), "statusline", "--offline"]
            run(PEER, [*peer, "--no-cache"], "today", used)
            run(CACHED_PEER, [*peer, "--refresh-interval", "3600"], "today", used)
    return {name: each[1:] for name, each in times.items()}  # the first turn only warms the caches


def during_first_scan(home, log):
    """Yields each call's time, and whether its line has the figure."""
    forget(home)
    with subprocess.Popen([*INSTALLED, "status", "--offline"], env=home.environ, stdout=subprocess.DEVNULL) as scan:
        for used in count(1):
            seconds, out = timed(home, [*INSTALLED, "statusline"], input=given(home, log, used))
            yield seconds, f"Claude {used}%" in out.decode()
            if scan.poll() is not None or used == 99:
                break
    assert scan.returncode == 0


def summary(times):
    return f"median {1000 * median(times):.1f} ms, slowest {1000 * max(times):.0f} ms"


def measure(corpus, options):
    with scratch_home(corpus) as home:
        home.environ["TMPDIR"] = str(home.path)  # ccusage keeps its cache there
        log = ClaudeLog(home).prompt(home.now - HOUR).reply(home.now - HOUR + 1, output=1)
        timed(home, [*INSTALLED, "status", "--offline"])
        times = turns(home, log, options)
        print(f"{corpus or 'empty'}, {options.runs} turns")
        for name, each in times.items():
            print(f"  {name}: {summary(each)}")
            if name in (BARE, PEER, CACHED_PEER):
                continue
            for other in filter(times.get, (BARE, PEER, CACHED_PEER) if name.startswith("statusline") else (BARE,)):
                print(f"    over {other}: {ratio(each, times[other])}")
        if corpus and options.scans:
            waits, shown = zip(
                *(each for _ in range(options.scans) for each in during_first_scan(home, log)), strict=True
            )
            missing = f"figure missing from {shown.count(False)} of {len(shown)} lines"
            print(f"  statusline during a first scan: {summary(waits)}, {missing}", flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*")
    parser.add_argument("--ccusage", metavar="PATH", help="its native binary; without it, there is no comparison")
    parser.add_argument("--usagectl", metavar="PATH", help="another copy to time in the turns, such as a bundle's")
    parser.add_argument("--runs", type=int, choices=range(1, 99), default=20, metavar="N")
    parser.add_argument("--scans", type=int, default=3, help="first scans during which the status line is timed")
    add_clock_option(parser)
    options = parser.parse_args(arguments)
    for each in [None, *options.corpus]:
        measure(each, options)


if __name__ == "__main__":
    main()
