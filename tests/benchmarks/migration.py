"""Times the upgrade of a format-1 store: tests/isolated python -m tests.benchmarks.migration RELEASE [CORPUS ...]

RELEASE is a checkout of commit 6e9abe1 with its own .venv. Each CORPUS is a home made by make_corpus.py, and is only
read. With none, one of scale 1 is made.
"""

import argparse
import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from tests.benchmarks.measuring import corpora, forget, peak_megabytes, scratch_home, timed
from tests.support.figures import corpus_truth
from tests.support.home import TOKEN_FIELDS, USAGECTL, tokens

REPORT = ["report", "--all", "--json"]
DATA = ".local/share/aiusagebar"


def store_format_and_megabytes(home):
    (store,) = (home.path / DATA).glob("*.sqlite")
    with closing(sqlite3.connect(store)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0], store.stat().st_size / 1e6


def put_back(home, old_data):
    forget(home)
    shutil.copytree(old_data, home.path / DATA)


def first_report(home, old_data, expected):
    put_back(home, old_data)
    seconds, out = timed(home, [*USAGECTL, *REPORT])
    assert tokens(json.loads(out)["totals"]) == expected
    assert store_format_and_megabytes(home)[0] == 2
    return seconds


def measure(release, corpus, runs):
    truth = corpus_truth(Path(corpus))
    expected = {name: sum(each[name] for each in truth.values()) for name in TOKEN_FIELDS}
    with scratch_home(corpus) as home, tempfile.TemporaryDirectory() as folder:
        timed(home, [release / ".venv/bin/usagectl", *REPORT])
        old_format, old_size = store_format_and_megabytes(home)
        assert old_format == 1
        old_data = shutil.copytree(home.path / DATA, Path(folder, "data"))
        print(f"{corpus}: the first report on a store of {old_size:.0f} MB, medians of {runs} runs")
        for case in ("with the logs", "with the logs gone"):
            seconds = median(first_report(home, old_data, expected) for _ in range(runs))
            put_back(home, old_data)
            memory, (_, size) = peak_megabytes(home, [*USAGECTL, *REPORT]), store_format_and_megabytes(home)
            print(f"  {case}: {seconds:.2f} s, {memory:.0f} MB of memory, {size:.0f} MB stored", flush=True)
            for log in list(home.path.rglob("*.jsonl")):
                log.unlink()


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("corpus", nargs="*")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args(arguments)
    with corpora(options.corpus) as folders:
        for corpus in folders:
            measure(options.release.absolute(), corpus, options.runs)


if __name__ == "__main__":
    main()
