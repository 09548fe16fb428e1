"""Times `usagectl machines sync`: tests/isolated python -m tests.benchmarks.sync [CORPUS ...]

The other machine is a second home with the corpus and five agents at work. CPU time is that of both sides together.
"""

import argparse
import resource
import shlex
import statistics

from aiusagebar.system.host import wall_clock
from tests.benchmarks.measuring import corpora, scratch_home, timed
from tests.support.home import USAGECTL
from tests.support.logs import ClaudeLog, uuid7
from tests.support.other_machine import script

RUNS, AGENTS = 7, 5


def measure(corpus):
    with scratch_home() as home, scratch_home(corpus) as other:
        logs = [ClaudeLog(other, uuid7(other.now)).prompt(other.now) for _ in range(AGENTS)]
        moved = other.path / "moved"
        theirs = shlex.join(["env", f"HOME={other.path}", *USAGECTL])
        command = script(other, "usagectl", f'{theirs} "$@" | tee {shlex.quote(str(moved))}')

        def sync(*arguments):
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            seconds, _ = timed(home, [*USAGECTL, "machines", *arguments])
            return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, moved.stat().st_size

        def after_new_calls():
            for log in logs:
                log.reply(wall_clock(), tool="Bash", input=100)
            return sync("sync", "other")

        trials = {
            "the first, with its first scan": [sync("add", "other", "--command", command)],
            "a new call in each agent": [after_new_calls() for _ in range(RUNS)],
            "nothing new": [sync("sync", "other") for _ in range(RUNS)],
        }
    for name, runs in trials.items():
        seconds, cpu, size = map(statistics.median, zip(*runs, strict=True))
        print(f"{corpus}, {name}: {seconds:.2f} s, {cpu:.2f} s of CPU, {size:,.0f} bytes")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*")
    with corpora(parser.parse_args(arguments).corpus) as found:
        for each in found:
            measure(each)


if __name__ == "__main__":
    main()
