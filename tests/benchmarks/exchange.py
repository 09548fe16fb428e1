"""Times export and import: tests/isolated python -m tests.benchmarks.exchange [--machines 10] [CORPUS ...]

Each CORPUS is a home made by make_corpus.py, and is only read. With none, one of scale 1 is made.
"""

import argparse
import json
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from tests.benchmarks.measuring import ask, corpora, forget, peak_megabytes, scratch_home
from tests.support.figures import MAKE_CORPUS, corpus_truth
from tests.support.home import USAGECTL

QUESTIONS = ("status --offline", "report --all", "report --all --by machine,repo", "history --all", "agents")


def _cpu_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def run(home, *arguments, out=subprocess.DEVNULL):
    """Returns the seconds on the clock, and those of the processors."""
    start, cpu = time.perf_counter(), _cpu_seconds()
    subprocess.run([*USAGECTL, *map(str, arguments)], env=home.environ, check=True, stdout=out)
    return time.perf_counter() - start, _cpu_seconds() - cpu


def export(home, file, *arguments):
    with open(file, "wb") as out:
        return run(home, "export", *arguments, out=out)


def calls_in(corpus):
    return sum(each["calls"] for each in corpus_truth(corpus).values())


def store_of(home):
    return next(home.path.rglob("history.sqlite"))


def one_machine(corpus, file, runs):
    with scratch_home(corpus) as server, scratch_home() as laptop:
        turns = []
        for _ in range(runs):
            forget(server), forget(laptop)
            scan = run(server, "report", "--all", "--json")
            run(server, "report", "--json")  # this one makes the day's backup
            turns.append((scan, export(server, file), run(laptop, "import", file)))
        assert ask(laptop, "report", "--all")["totals"]["calls"] == calls_in(corpus)
        print(f"{corpus}: {calls_in(corpus):,} calls, {file.stat().st_size / 1e6:.1f} MB of export, {runs} runs")
        for index, clock in enumerate(("on the clock", "of the processors")):
            scan, out, into = (median(each[index] for each in step) for step in zip(*turns, strict=True))
            print(f"  seconds {clock}: first scan {scan:.2f}, export {out:.2f}, import {into:.2f}", end="")
            print(f"; both over the scan: {(out + into) / scan:.2f}")
        forget(laptop)
        print(f"  peak memory: export {peak_megabytes(server, [*USAGECTL, 'export']):.0f} MB", end="")
        print(f", import {peak_megabytes(laptop, [*USAGECTL, 'import', str(file)]):.0f} MB")
        nothing_new(server, laptop, file)


def nothing_new(server, laptop, file):
    seconds = export(server, file, "--cursor", json.loads(file.read_bytes().splitlines()[-1])["cursor"])[0]
    with closing(sqlite3.connect(store_of(laptop))) as db:
        version = db.execute("PRAGMA data_version").fetchone()
        seconds += run(laptop, "import", file)[0]
        writes = "no" if db.execute("PRAGMA data_version").fetchone() == version else "SOME"
    print(f"  a sync with nothing new: {file.stat().st_size} bytes, {seconds:.2f} s, {writes} writes", flush=True)


def many_machines(count, file, runs):
    """Times importing `count` machines that each have a heavy month. Compare with a corpus of that scale."""
    with scratch_home() as laptop:
        calls, seconds = 0, []
        for seed in range(1, count + 1):
            with scratch_home() as server:
                subprocess.run([sys.executable, MAKE_CORPUS, server.path, "--terse", "--seed", str(seed)], check=True)
                run(server, "config", "set", "machine_name", f"server-{seed}")
                export(server, file)
                calls += calls_in(server.path)
            seconds.append(run(laptop, "import", file))
        rows = ask(laptop, "report", "--all", "--by", "machine")["rows"]
        assert (len(rows), sum(row["calls"] for row in rows)) == (count, calls)
        print(f"{count} machines: {calls:,} calls, a history of {store_of(laptop).stat().st_size / 1e6:.0f} MB")
        timings = {"the first import": seconds[:1], "the last import": seconds[-1:]}
        timings |= {each: [run(laptop, *each.split(), "--json") for _ in range(runs)] for each in QUESTIONS}
        for name, found in timings.items():
            clock, cpu = map(median, zip(*found, strict=True))
            print(f"  {name}: {clock:.2f} s, {cpu:.2f} s of the processors", flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*")
    parser.add_argument("--machines", type=int, default=10, help="0 leaves that measure out")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args(arguments)
    with corpora(options.corpus) as folders, tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "export.jsonl")
        for corpus in folders:
            one_machine(corpus, file, options.runs)
        if options.machines:
            many_machines(options.machines, file, options.runs)


if __name__ == "__main__":
    main()
