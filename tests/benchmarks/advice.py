"""Tries advice on simulated months, and times it: tests/isolated python -m tests.benchmarks.advice [CORPUS]

CORPUS is a home made by `make_corpus.py`, and is only read. With none, two heavy months are made.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from statistics import median

from tests.benchmarks.measuring import scratch_home, timed
from tests.benchmarks.simulated_habits import HABITS, write_month
from tests.support.figures import MAKE_CORPUS
from tests.support.home import USAGECTL, Home

TOLERANCE = 0.15


def advice_on(seed, habit):
    """Returns the advice for a simulated month, and what its habit truly costs."""
    with tempfile.TemporaryDirectory() as folder, Home(folder) as home:
        cost = write_month(home, seed, habit)
        return home.json("advise")["advice"], cost


def accuracy(seeds):
    print(f"Seeds {seeds.start} to {seeds.stop - 1}. Aims: 9 in 10 right; thrifty use advised in under 1 of 20.")
    print(f"{'Habit':16} {'first':>6} {'and within 15%':>15} {'median error':>13}")
    for habit in HABITS:
        months = [advice_on(seed, habit) for seed in seeds]
        errors = [found[0]["saving_usd"] / cost - 1 for found, cost in months if found and found[0]["rule"] == habit]
        right = sum(abs(error) <= TOLERANCE for error in errors)
        print(f"{habit:16} {len(errors):6} {right:15} {median(errors or [float('nan')]):+13.1%}", flush=True)
    thrifty = range(seeds.start, seeds.start + 5 * len(seeds))  # a rare event needs more months
    advised = [found[0]["rule"] for seed in thrifty if (found := advice_on(seed, None)[0])]
    print(f"Thrifty months with advice: {len(advised)} of {len(thrifty)}", *sorted(advised))


def speed(corpus, runs):
    with scratch_home(corpus) as home:
        timed(home, [*USAGECTL, "report", "--json"])
        answer = json.loads(timed(home, [*USAGECTL, "advise", "--json"])[1])
        assert answer["cost_usd"], "the corpus has no calls in the last 30 days"
        print(f"${answer['cost_usd']:,.0f} of calls, {len(answer['advice'])} pieces of advice. Aim: under 1 s.")
        for command in ("report --json", "advise --json", "advise"):
            print(f"{median(timed(home, [*USAGECTL, *command.split()])[0] for _ in range(runs)):6.2f} s  {command}")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?")
    parser.add_argument("--first-seed", type=int, default=84000)
    parser.add_argument("--seeds", type=int, default=20, help="0 leaves the simulation out")
    parser.add_argument("--runs", type=int, default=5, help="0 leaves the timing out")
    options = parser.parse_args(arguments)
    if options.seeds:
        accuracy(range(options.first_seed, options.first_seed + options.seeds))
    if options.runs:
        with tempfile.TemporaryDirectory() as folder:
            if not options.corpus:
                subprocess.run([sys.executable, MAKE_CORPUS, folder, "--months", "2", "--terse"], check=True)
            speed(options.corpus or folder, options.runs)


if __name__ == "__main__":
    main()
