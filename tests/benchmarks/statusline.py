"""Times `usagectl statusline`: tests/isolated python -m tests.benchmarks.statusline [CORPUS ...]

Each CORPUS is a home made by make_corpus.py. It is only read; an empty home is always timed too.
"""

import argparse
import json
import statistics
import subprocess
from itertools import count

from aiusagebar.model.time import DAY, HOUR
from tests.benchmarks.measuring import forget, scratch_home, timed
from tests.support.home import USAGECTL
from tests.support.replies import claude_status_line

RUNS = 40
SCANS = 3


def call(home, used):
    """Its time, and whether the line has this figure."""
    given = {} if used is None else claude_status_line(used, home.now + HOUR, 0, home.now + DAY)
    seconds, out = timed(home, [*USAGECTL, "statusline"], input=json.dumps(given).encode())
    return seconds, used is None or f"Claude {used}%" in out.decode()


def during_first_scan(home):
    forget(home)
    with subprocess.Popen([*USAGECTL, "status", "--offline"], env=home.environ, stdout=subprocess.DEVNULL) as scan:
        for used in count(1):
            yield call(home, used)
            if scan.poll() is not None or used == 99:
                break
    assert scan.returncode == 0


def measure(corpus):
    with scratch_home(corpus) as home:
        timed(home, [*USAGECTL, "status", "--offline"])
        trials = {
            "no limits in the input": [call(home, None) for _ in range(RUNS)],
            "a new figure": [call(home, used) for used in range(1, RUNS + 1)],
            "a repeat": [call(home, RUNS) for _ in range(RUNS)],
        }
        if corpus:
            trials["during a first scan"] = [each for _ in range(SCANS) for each in during_first_scan(home)]
    for name, calls in trials.items():
        times, shown = zip(*calls, strict=True)
        print(
            f"{corpus or 'empty'}, {name}: median {1000 * statistics.median(times):.0f} ms, "
            f"slowest {1000 * max(times):.0f} ms, figure missing from {shown.count(False)} of {len(calls)} lines"
        )


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*")
    for each in [None, *parser.parse_args(arguments).corpus]:
        measure(each)


if __name__ == "__main__":
    main()
