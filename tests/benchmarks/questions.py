"""Times filters and groupings over twelve heavy months: tests/isolated python -m tests.benchmarks.questions [CORPUS]

CORPUS is a home made by `make_corpus.py --months 12 --terse`, and is only read. With none, one is made.
"""

import argparse
import json
import tempfile
from datetime import UTC
from statistics import median

from aiusagebar.cli.values import GROUPINGS
from aiusagebar.model.time import DAY, day_of
from tests.benchmarks.measuring import ask, scratch_home, timed
from tests.support.figures import corpus_truth, make_corpus
from tests.support.home import USAGECTL

AIM_SECONDS = 1
COMBINED = ("repo,model", "day,repo,model", "month,payer,tool", "week,branch,agent", "session,model", "day,session")


def filters(home):
    """Returns the filters to time: each alone, and several at once. All of them match much of the corpus."""
    several = "--repo shop-api --tool claude --model claude-opus-5 --search order"
    return [
        "--all --repo shop-api",
        "--all --project docs-site",
        "--all --model claude-opus-5",
        "--all --branch main",
        "--all --agent main",
        "--all --tool codex",
        "--all --account default",
        "--all --payer claude",
        f"--all --machine {ask(home, 'report', '--by', 'machine')['rows'][0]['key']}",
        "--all --search flaky",
        f"--all {several}",
        f"--month {day_of(home.now - 100 * DAY, UTC):%Y-%m}",
    ]


def questions(home):
    narrowed = filters(home)
    return [
        *(f"report --all --by {by}" for by in (*GROUPINGS, *COMBINED)),
        *(f"report --by {by} {each}" for by in ("day,repo,model", "session") for each in narrowed),
        *(f"{command} {each}" for command in ("history", "agents") for each in ("--all", *narrowed)),
    ]


def check(question, answer, calls):
    """Asserts that an answer is not empty, and that an unfiltered report has every call."""
    if question.startswith("report --all"):
        assert sum(row["calls"] for row in answer["rows"]) == calls, question
    assert answer["rows" if question.startswith("report") else "sessions"], question


def measure(home, runs):
    calls = sum(each["calls"] for each in corpus_truth(home.path).values())
    print(f"{calls:,} calls; the first scan took {timed(home, [*USAGECTL, 'report', '--json'])[0]:.1f} s")
    print(f"Seconds for the whole command, medians of {runs} runs. * misses the aim of {AIM_SECONDS} s.\n  JSON   text")
    for question in questions(home):
        command = [*USAGECTL, *question.split()]
        as_json, outputs = zip(*(timed(home, [*command, "--json"]) for _ in range(runs)), strict=True)
        check(question, json.loads(outputs[0]), calls)
        times = median(as_json), median(timed(home, command)[0] for _ in range(runs))
        print(*(f"{each:6.2f}{' *'[each >= AIM_SECONDS]}" for each in times), " ", question, sep="", flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        if not options.corpus:
            make_corpus(folder, 1, "--months", 12, "--terse")
        with scratch_home(options.corpus or folder) as home:
            measure(home, options.runs)


if __name__ == "__main__":
    main()
