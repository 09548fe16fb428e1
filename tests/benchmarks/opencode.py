"""Times scans of a large OpenCode database: tests/isolated python -m tests.benchmarks.opencode [--gigabytes 2]"""

import argparse
import random
import time
from statistics import median

from aiusagebar.model.time import DAY, HOUR, SECOND
from tests.benchmarks.measuring import ask, peak_megabytes, scratch_home
from tests.support.home import USAGECTL
from tests.support.opencode import OpenCodeDatabase, tool_part

TURNS, STEPS = 5, 10  # in a session, and in a turn
RUNS = 21


def write_turn(database, session, at, chance):
    database.prompt(session, at)
    for step in range(STEPS):
        began = at + (1 + 10 * step) * SECOND
        if step < STEPS - 1:
            part = tool_part(began + 5 * SECOND, began + 8 * SECOND, output="A line of it.\n" * chance.randrange(1400))
        else:
            part = {"type": "text", "text": "Done."}
        database.reply(session, began, began + 9 * SECOND, [{"type": "step-start"}, part, {"type": "step-finish"}])


def fill(database, now, size):
    """Adds sessions from the last 90 days until the database has this size. Returns their ids."""
    chance, sessions = random.Random(1), []
    while database.path.stat().st_size < size:
        at = now - chance.randrange(2 * HOUR, 90 * DAY)
        database.db.execute("BEGIN")
        sessions.append(database.session(at))
        for turn in range(TURNS):
            write_turn(database, sessions[-1], at + turn * 200 * SECOND, chance)
        database.db.execute("COMMIT")
    return sessions


def milliseconds_to_scan(monitor, change, logs_read):
    """Returns the median time by the clock, and on the processor."""
    times = []
    for run in range(RUNS):
        change(run)
        start, start_cpu = time.perf_counter(), time.process_time()
        scanned = monitor.scan()
        times.append((time.perf_counter() - start, time.process_time() - start_cpu))
        assert scanned.logs_read == logs_read
    clock, cpu = (1000 * median(each) for each in zip(*times, strict=True))
    return f"{clock:.1f} ms ({cpu:.1f} ms of CPU)"


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=2)
    options = parser.parse_args(arguments)
    with scratch_home() as home:
        database = OpenCodeDatabase(home)
        sessions = fill(database, home.now, options.gigabytes * 1e9)
        calls = len(sessions) * TURNS * STEPS
        print(f"OpenCode: {database.path.stat().st_size / 1e9:.2f} GB, {len(sessions):,} sessions, {calls:,} calls")
        start = time.perf_counter()
        memory = peak_megabytes(home, [*USAGECTL, "report", "--all", "--json"])
        print(f"  first scan and report: {time.perf_counter() - start:.1f} s, {memory:.0f} MB")
        assert ask(home, "report", "--all")["totals"]["output"] == 10 * calls

        def write_elsewhere(run):
            database.db.execute("UPDATE project SET time_updated = ?", (run,))

        def add_a_call(run):
            at = home.now - HOUR + run * SECOND
            database.reply(sessions[0], at, at + 500)

        monitor = home.monitor()
        monitor.scan()
        print(f"  scan with nothing new: {milliseconds_to_scan(monitor, lambda run: None, 0)}")
        print(f"  scan after a write to no session: {milliseconds_to_scan(monitor, write_elsewhere, 1)}")
        print(f"  scan after a new call: {milliseconds_to_scan(monitor, add_a_call, 1)}")
        assert home.json("report", "--all")["totals"]["output"] == 10 * (calls + RUNS)


if __name__ == "__main__":
    main()
