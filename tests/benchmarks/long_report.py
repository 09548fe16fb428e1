"""Times a report with a row for each of 20,000 sessions: tests/isolated python -m tests.benchmarks.long_report"""

import argparse
from statistics import median

from aiusagebar.model.time import DAY, SECOND
from tests.benchmarks.make_corpus import MODELS, PROJECTS, TASKS
from tests.benchmarks.measuring import INSTALLED, add_clock_option, ask, scratch_home
from tests.support.logs import ClaudeLog

SESSIONS = 20_000
REPORT = ("report", "--all", "--by", "session")


def write_sessions(home):
    """Writes a year of short sessions, each in a log of its own."""
    for number in range(SESSIONS):
        start = home.now - (number + 1) * (365 * DAY // SESSIONS)
        project, model = PROJECTS[number % len(PROJECTS)], MODELS["claude"][number % len(MODELS["claude"])]
        log = ClaudeLog(home, f"{number:08x}-0000-4000-8000-{number:012x}", cwd=f"/code/{project}", model=model)
        log.prompt(start, f"{TASKS[number // 7 % len(TASKS)]}, part {number}")
        log.reply(start + SECOND, input=10, write=2_000, read=37 * number, output=500)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    add_clock_option(parser)
    options = parser.parse_args(arguments)
    with scratch_home() as home:
        write_sessions(home)
        assert len(ask(home, *REPORT)["rows"]) == SESSIONS
        home.environ["COLUMNS"] = "100"  # a usual terminal, in which titles must be fitted
        print(f"report --by session with {SESSIONS:,} rows, medians of {options.runs} runs")
        for name, flags in (("text", []), ("JSON", ["--json"]), ("CSV", ["--csv"])):
            turns = [options.clock(home, [*INSTALLED, *REPORT, *flags]) for _ in range(options.runs + 1)][1:]
            assert all(out.count(b"-0000") >= SESSIONS for _, out in turns), name
            print(f"  {name}: {median(seconds for seconds, _ in turns):.2f} s", flush=True)


if __name__ == "__main__":
    main()
