"""Times the hook as a tool runs it: tests/isolated python -m tests.benchmarks.hook [--usagectl PATH] [CORPUS ...]

Each CORPUS is a home made by make_corpus.py, and is only read. With none, one of scale 1 is made.
"""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from statistics import median

from aiusagebar.system.host import wall_clock
from tests.benchmarks.measuring import BARE_PYTHON, INSTALLED, add_clock_option, corpora, scratch_home, timed
from tests.support.logs import ClaudeLog

AGENTS = 20
BUDGETS = ("--each child --usd 900", "--each session --usd 9000", "--each day --usd 900000")
SECONDS_BETWEEN_CALLS = 5  # of one agent


def call(home, command, log, clock=timed):
    """Logs a model call, and times the hook that follows it."""
    log.reply(wall_clock(), tool="Bash", output=100)
    transcript = str(log.path).partition("/subagents/")[0] + ".jsonl"
    given = {"session_id": log.common["sessionId"], "agent_id": log.common["agentId"], "transcript_path": transcript}
    given |= {"cwd": log.common["cwd"], "hook_event_name": "PreToolUse"}
    seconds, out = clock(home, ["/bin/sh", "-c", command], input=json.dumps(given).encode())
    assert not out, out
    return 1000 * seconds


def working(home, command, number, log):
    """Calls the hook at an agent's pace, out of step with the others."""
    times, start = [], time.monotonic() + SECONDS_BETWEEN_CALLS * number / AGENTS
    for turn in range(4):
        time.sleep(max(0, start + turn * SECONDS_BETWEEN_CALLS - time.monotonic()))
        times.append(call(home, command, log))
    return times


def summary(times):
    return f"median {median(times):.0f} ms, slowest {max(times):.0f} ms"


def measure(corpus, usagectl, runs, clock):
    with scratch_home(corpus) as home:
        logs = [ClaudeLog(home, "busy", f"a{number}").reply(home.now, output=1) for number in range(AGENTS)]
        for arguments in (["status", "--offline"], ["status", "--offline"], ["connect", "claude", "--yes"]):
            timed(home, [*usagectl, *arguments])
        [group] = json.loads((home.path / ".claude/settings.json").read_text())["hooks"]["PreToolUse"]
        command = group["hooks"][0]["command"]
        bare = median(1000 * clock(home, BARE_PYTHON)[0] for _ in range(runs))
        idle = median(call(home, command, logs[0], clock) for _ in range(runs))
        print(f"{corpus}\n  no budget: {idle:.1f} ms, {idle / bare:.2f} of a bare Python's {bare:.1f} ms")
        for flags in BUDGETS:
            timed(home, [*usagectl, "budget", "set", "b", *flags.split(), "--action", "stop"])
            print(f"  {flags}: {summary([call(home, command, logs[0], clock) for _ in range(runs)])}", flush=True)
        with ThreadPoolExecutor(AGENTS) as pool:
            paced = list(chain(*pool.map(lambda each: working(home, command, *each), enumerate(logs))))
            print(f"  {AGENTS} agents, a call each every {SECONDS_BETWEEN_CALLS} s: {summary(paced)}")
            burst = list(pool.map(lambda log: call(home, command, log), logs))
            print(f"  {AGENTS} agents in the same instant: {summary(burst)}", flush=True)
        timed(home, [*usagectl, "status", "--offline"])  # waits for a scan that a hook has started


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*")
    parser.add_argument("--usagectl", metavar="PATH", help="another copy, such as a bundle's")
    parser.add_argument("--runs", type=int, default=40)
    add_clock_option(parser)
    options = parser.parse_args(arguments)
    with corpora(options.corpus) as folders:
        for corpus in folders:
            measure(corpus, [options.usagectl] if options.usagectl else INSTALLED, options.runs, options.clock)


if __name__ == "__main__":
    main()
