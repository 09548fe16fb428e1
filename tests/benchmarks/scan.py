"""Times the scan beside ccusage: tests/isolated python -m tests.benchmarks.scan [--ccusage PATH] [CORPUS ...]

Each CORPUS is a home made by make_corpus.py, and is only read. With none, one of scale 1 is made.
"""

import argparse
import json
import os
import time
from statistics import median

from aiusagebar.model.time import HOUR, SECOND
from aiusagebar.monitor import agents
from tests.benchmarks.measuring import (
    INSTALLED,
    add_clock_option,
    corpora,
    forget,
    peak_megabytes,
    ratio,
    scratch_home,
    timed,
)
from tests.support.figures import corpus_truth, scope_of
from tests.support.home import TOKEN_FIELDS, tokens
from tests.support.logs import ClaudeLog

REPORT = [*INSTALLED, "report", "--all", "--json"]
LARGE_LOG = 17_000_000


def first_scan(home, clock):
    truth = corpus_truth(home.path)
    forget(home)
    seconds, out = clock(home, REPORT)
    assert tokens(json.loads(out)["totals"]) == {n: sum(each[n] for each in truth.values()) for n in TOKEN_FIELDS}
    return seconds


def repeat_report(home, clock):
    log, times = ClaudeLog(home, "growing").prompt(home.now), []
    before = json.loads(timed(home, REPORT)[1])["totals"]["output"]  # this run also makes the day's backup
    for number in range(1, 4):
        log.reply(home.now + number, output=1)
        seconds, out = clock(home, REPORT)
        assert json.loads(out)["totals"]["output"] == before + number
        times.append(seconds)
    log.path.unlink()
    return median(times)


def turns(home, peer, runs, clock):
    """Times a first scan, the peer and a repeat report in turns, so all meet the same load. One turn is a warm-up."""
    return [
        (first_scan(home, clock), clock(home, peer)[0] if peer else 0, repeat_report(home, clock))
        for _ in range(runs + 1)
    ][1:]


def refreshes(home, runs):
    """Times the Now view's refresh after a call has been added to a large log."""
    log, moment = ClaudeLog(home, "large").prompt(home.now - HOUR), home.now - HOUR
    while log.path.stat().st_size < LARGE_LOG:
        moment += SECOND // 2
        log.reply(moment, tool="Read", output=50).result(moment + 100, output="A line of a file.\n" * 200)
    monitor, tails, times = home.monitor(), agents.ViewCache(), []
    monitor.scan()
    monitor.scan(small=True)
    for number in range(runs + 1):
        size = log.path.stat().st_size
        log.reply(home.now - runs + number, tool="Bash", given={"command": f"make {number}"}, call=f"c{number}")
        start = time.perf_counter()
        scanned = monitor.scan(wait=False, small=True, only_recent=True)
        view = agents.now_view(monitor, scope_of(monitor), tails)
        times.append(time.perf_counter() - start)
        assert scanned.bytes_read == log.path.stat().st_size - size
        assert f"make {number}" in [each.command for each in view.activity.values()]
    return median(times[1:])


def measure(corpus, ccusage, runs, clock):
    peer = ccusage and [os.path.abspath(ccusage), "daily", "--json", "--offline"]
    with scratch_home(corpus) as home:
        print(f"{corpus}: {sum(1 for _ in home.path.rglob('*.jsonl')):,} logs, medians of {runs} runs")
        first, theirs, repeat = zip(*turns(home, peer, runs, clock), strict=True)
        if peer:
            print(f"  ccusage daily: {median(theirs):.2f} s, {peak_megabytes(home, peer):.0f} MB")
        forget(home)
        memory = peak_megabytes(home, REPORT)
        for name, ours in (("first scan and report", first), ("repeat report, one log grown", repeat)):
            print(f"  {name}: {median(ours):.3f} s")
            if peer:
                print(f"    over ccusage's time: {ratio(ours, theirs)}")
        print(f"  peak memory of the first scan, all processes: {memory:.0f} MB")
        print(f"  refresh after a line is added to a 17 MB log: {1000 * refreshes(home, 10 * runs):.0f} ms", flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*")
    parser.add_argument("--ccusage", metavar="PATH", help="its native binary; without it, there is no comparison")
    parser.add_argument("--runs", type=int, default=9)
    add_clock_option(parser)
    options = parser.parse_args(arguments)
    with corpora(options.corpus) as folders:
        for corpus in folders:
            measure(corpus, options.ccusage, options.runs, options.clock)


if __name__ == "__main__":
    main()
