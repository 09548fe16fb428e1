"""The faults that are too slow for the suite: tests/isolated python -m tests.benchmarks.faults [CORPUS]

Kills, a crowd of calls, huge logs and inputs past each limit. It fails if any figure is wrong. Not for Windows.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import psutil
import zstandard

from aiusagebar.collect import compressed
from aiusagebar.collect.read import LONGEST_LINE
from aiusagebar.model.time import DAY
from tests.benchmarks.measuring import ask, corpora, forget, peak_megabytes, scratch_home
from tests.install.machine import wait_for
from tests.support.figures import corpus_truth
from tests.support.home import TOKEN_FIELDS, USAGECTL, tokens
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.watched import Watched

TESTS = Path(__file__).parents[1]
MB = 1_000_000
MEMORY_CAP, SECONDS_CAP = 1 << 30, 60


class Kills(NamedTuple):
    landed: int  # while the scan was still running
    wrong: int


def _figures(home):
    """Sums of floats depend on their order in the last digit, so the report gives only its tokens."""
    days = {row["key"]: (tokens(row), row["calls"]) for row in ask(home, "report", "--all")["rows"]}
    return days, ask(home, "agents", "--all")["sessions"]


def killed_scans(home, rounds, seed=1):
    """Each round kills a first scan at a random moment, and compares the next scan with an undisturbed one."""
    chance, start = random.Random(seed), time.perf_counter()
    ask(home, "report")
    length, expected = time.perf_counter() - start, _figures(home)
    landed = wrong = 0
    while landed < rounds:
        forget(home)
        with home.spawn("report", stdout=subprocess.DEVNULL) as process:
            try:
                process.wait(chance.uniform(0, length))
                continue
            except subprocess.TimeoutExpired:
                process.kill()
            process.communicate()  # its workers hold the pipe, so this returns only if they end too
        landed += 1
        wrong += _figures(home) != expected
    return Kills(landed, wrong)


def stopped_scans(home, rounds, seed=1):
    """Returns what goes wrong when a scan over several processes gets Ctrl-C, or loses a worker as it starts."""
    chance, wrong = random.Random(seed), []
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would its children
    for is_ctrl_c in (True, False) * rounds:
        forget(home)
        with home.spawn("report", stdout=subprocess.DEVNULL, start_new_session=True) as process:
            workers = psutil.Process(process.pid).children
            while len(workers()) < 2:
                assert process.poll() is None, "the scan was not spread over several processes"
                time.sleep(0.005)
            if is_ctrl_c:
                time.sleep(chance.uniform(0.05, 0.4))
                os.killpg(process.pid, signal.SIGINT)
            else:
                workers()[-1].kill()
            said = process.communicate()[1]  # its workers hold the pipe, so this returns only if they end too
        if not ((process.returncode, said) == (130, b"") if is_ctrl_c else b"Nothing is lost" in said):
            wrong.append((is_ctrl_c, process.returncode, said[-300:]))
    return wrong


def crowd(home, count):
    """What goes wrong when this many calls start together with the app."""
    truth = corpus_truth(home.path)
    expected = {name: sum(each[name] for each in truth.values()) for name in TOKEN_FIELDS}
    kinds = [("report", "--all"), ("status", "--offline"), ("report", "--all", "--by", "model"), ("debug",)]
    home.environ["QT_QPA_PLATFORM"] = "offscreen"
    app, log, wrong = Watched(home, wait=False), Path(home.host.log_dir, "app.log"), []
    wait_for(log.exists, 60)  # Qt has loaded, and the app is about to open the store
    calls = [(kinds[n % len(kinds)], home.spawn(*kinds[n % len(kinds)], "--json")) for n in range(count)]
    for kind, process in calls:
        out, err = process.communicate()
        if process.returncode or err or (kind[0] == "report" and tokens(json.loads(out)["totals"]) != expected):
            wrong.append((kind, process.returncode, err, out[-300:]))
    app.wait_until_idle()
    app.process.terminate()
    if app.process.wait(20) and os.name != "nt":
        wrong.append(("the app's exit", app.process.returncode))
    wrong += [line for line in log.read_text().splitlines() if " Qt: " not in line]
    if (after := tokens(ask(home, "report", "--all")["totals"])) != expected:
        wrong.append(("afterwards", after))
    return wrong


def _cap():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))


def large_log(home, size, name="large"):
    log, moment, calls = ClaudeLog(home, name).prompt(home.now - DAY), home.now - DAY, 0
    while log.path.stat().st_size < size:
        calls += 1
        log.reply(moment + 500 * calls, tool="Read", output=1)
        log.result(moment + 500 * calls + 100, output="A line of a file.\n" * 500)
    return calls, 0


def eight_large_logs(home):
    return sum(large_log(home, 600 * MB, f"large-{n}")[0] for n in range(8)), 0


def _around(home, *parts):
    """A line between two calls."""
    log = ClaudeLog(home).reply(home.now, output=1)
    for part in (*parts, b"\n"):
        home.write(log.name, part, append=True)
    log.reply(home.now, output=1)


def long_line(home):
    log = ClaudeLog(home).prompt(home.now).reply(home.now, text="x" * 50 * MB, output=1)
    log.reply(home.now, output=1)
    return 2, 0


def line_too_long(home):
    _around(home, b'{"type": "user", "text": "', *[b"x" * LONGEST_LINE] * 9, b'"}')
    return 2, 1


def nested_too_deep(home):
    _around(home, b'{"type": "assistant", "extra": ', b"[" * 20 * MB, b"]" * 20 * MB, b"}")
    return 2, 1


def countless_blocks(home):
    _around(home, b'{"type": "assistant", "message": {"content": [', b"{}," * 20 * MB, b"{}]}}")
    return 2, 1


def _packed(home, filler, times):
    log = CodexLog(home, home.now).prompt(home.now).finish(home.now, output=1)
    with zstandard.open(f"{log.path}.zst", "wb") as packed:
        packed.write(log.path.read_bytes())
        for _ in range(times):
            packed.write(filler)
    os.unlink(log.path)
    return 1, 1


def unpacks_too_large(home):
    return _packed(home, b'{"type": "x", "text": "' + b"x" * MB + b'"}\n', 4 * compressed.MOST_BYTES // MB)


def unpacks_to_too_many_lines(home):
    return _packed(home, b"{}\n" * compressed.MOST_LINES, 100)


# Each writes its logs, and returns the output tokens and unreadable lines that they must give.
INPUTS = {
    "a 60 MB log": lambda home: large_log(home, 60 * MB),
    "a 600 MB log": lambda home: large_log(home, 600 * MB),
    "eight 600 MB logs": eight_large_logs,
    "a 50 MB line": long_line,
    "a 600 MB line": line_too_long,
    "20 million levels of nesting": nested_too_deep,
    "20 million blocks in a line": countless_blocks,
    "a log that unpacks to 8 GiB": unpacks_too_large,
    "a log that unpacks to 100 million lines": unpacks_to_too_many_lines,
}


def large_inputs():
    print(f"Under a cap of {MEMORY_CAP >> 20} MiB and {SECONDS_CAP} s of processor time for each process:")
    for name, write in INPUTS.items():
        with scratch_home() as home:
            expected, start = write(home), time.perf_counter()
            memory = peak_megabytes(home, [*USAGECTL, "report", "--json"], preexec_fn=_cap, stderr=subprocess.DEVNULL)
            seconds, report = time.perf_counter() - start, ask(home, "report", "--all")
            assert (report["totals"]["output"], report["unreadable_lines"]) == expected, (name, report)
            print(f"  {name}: {'refused' if expected[1] else 'read'} in {seconds:.1f} s, {memory:.0f} MB", flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", help="a home made by make_corpus.py; it is only read")
    parser.add_argument("--kills", type=int, default=100)
    options = parser.parse_args(arguments)
    large_inputs()
    with corpora([options.corpus] if options.corpus else []) as (corpus,), scratch_home(corpus) as home:
        # The suite's guard gives every process the folders of `home.monitor()`.
        home.environ["PYTHONPATH"] = os.pathsep.join(map(str, (TESTS / "support" / "guard", TESTS.parent)))
        wrong = crowd(home, 20)
        print(f"20 calls and the app at once, on an empty store: {len(wrong)} wrong", *wrong, flush=True)
        stopped = stopped_scans(home, 10)
        print(f"10 scans given Ctrl-C, and 10 that lose a worker: {len(stopped)} wrong", *stopped, flush=True)
        forget(home)
        kills = killed_scans(home, options.kills)
        print(f"{kills.landed} scans killed at random moments: {kills.wrong} differ after the next scan")
    assert not wrong and not stopped and not kills.wrong


if __name__ == "__main__":
    main()
