"""Times commands as history grows: tests/isolated python -m tests.benchmarks.growth [SMALL LARGE]

Each is a home made by make_corpus.py, and is only read. With none, one heavy month and twelve are made.
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import median

from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND
from tests.benchmarks.measuring import INSTALLED, add_clock_option, ask, ratio, scratch_home
from tests.support.figures import corpus_truth, make_corpus
from tests.support.logs import CodexLog

# Each command, and a key that its answer must fill.
COMMANDS = {
    "status": "services",
    "gate --service codex": "window",  # the one that has official readings; all logs are scanned all the same
    "agents": "sessions",
    "why": "rows",
    "report --days 30": "rows",
}


def prepare(home):
    """Scans the corpus, and adds a running session with room in its limits, so that each command has an answer."""
    calls = sum(each["calls"] for each in corpus_truth(home.path).values())
    assert ask(home, "report", "--all")["totals"]["calls"] == calls
    log = CodexLog(home, home.now - 10 * MINUTE).prompt(home.now - 10 * MINUTE)
    for step in range(10):
        at = home.now - (9 - step) * MINUTE
        log.count(at, input=50_000, output=500).limits(at, 81 + step, home.now + HOUR, 10, home.now + 3 * DAY)


def delete_old_logs(home):
    """Deletes the logs of more than 30 days ago, as Claude Code does. Their calls stay in the store."""
    old = [log for log in home.path.rglob("*.jsonl") if log.stat().st_mtime * SECOND < home.now - 30 * DAY]
    for log in old:
        log.unlink()
        log.with_suffix(".meta.json").unlink(missing_ok=True)
    for folder in sorted((each for each in home.path.glob(".c*/*/**") if each.is_dir()), reverse=True):
        if not any(folder.iterdir()):
            folder.rmdir()


def compare(small, large, options):
    def seconds(home, command):
        took, out = options.clock(home, [*INSTALLED, *command.split(), "--json"])
        assert json.loads(out)[COMMANDS[command]], command
        return took

    logs = (sum(1 for _ in home.path.rglob("*.jsonl")) for home in (small, large))
    print("With {:,} and {:,} logs on disk, medians of {} turns".format(*logs, options.runs))
    for command in COMMANDS:
        # The two take turns, so that both meet the same load. The first turn only warms the caches.
        turns = [(seconds(small, command), seconds(large, command)) for _ in range(options.runs + 1)][1:]
        quick, slow = zip(*turns, strict=True)
        print(f"  {command}: {median(quick):.3f} s and {median(slow):.3f} s, ratio {ratio(slow, quick)}", flush=True)


def measure(small_corpus, large_corpus, options):
    with scratch_home(small_corpus) as small, scratch_home(large_corpus) as large:
        print(f"{small_corpus} beside {large_corpus}")
        prepare(small)
        prepare(large)
        compare(small, large, options)
        if options.also_without_old_logs:
            delete_old_logs(large)
            compare(small, large, options)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--also-without-old-logs", action="store_true", help="again, with only 30 days' logs on disk")
    add_clock_option(parser)
    options = parser.parse_args(arguments)
    if len(options.corpus) not in (0, 2):
        parser.error("name two homes, or none")
    with tempfile.TemporaryDirectory() as folder:
        made = {months: str(Path(folder, f"months-{months}")) for months in (1, 12) if not options.corpus}
        for months, corpus in made.items():
            make_corpus(corpus, 1, "--months", months, "--terse")
        measure(*(options.corpus or made.values()), options)


if __name__ == "__main__":
    main()
