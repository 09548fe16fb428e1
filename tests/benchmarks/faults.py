"""The faults that are too slow for the suite: tests/isolated python -m tests.benchmarks.faults [CORPUS]

Kills, a crowd of calls, huge logs and inputs past each limit. It fails if any figure is wrong. Not for Windows.
"""

import argparse
import json
import os
import random
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import psutil
import zstandard

from aiusagebar.collect import compressed
from aiusagebar.collect.read import LONGEST_LINE
from aiusagebar.model.time import DAY
from tests.benchmarks import history_faults
from tests.benchmarks.history_faults import export_to, figures, kills
from tests.benchmarks.measuring import ask, corpora, forget, guarded_home, peak_megabytes, scratch_home
from tests.install.machine import wait_for
from tests.support import other_tools
from tests.support.figures import corpus_truth
from tests.support.home import TOKEN_FIELDS, USAGECTL, tokens
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.opencode import OpenCodeDatabase
from tests.support.watched import Watched

MB = 1_000_000
MEMORY_CAP, SECONDS_CAP = 1 << 30, 60


class Kills(NamedTuple):
    landed: int  # while the scan was still running
    wrong: int


def killed_scans(home, rounds):
    """Each round kills a first scan at a random moment, and compares the next scan with an undisturbed one."""
    expected = figures(home)
    differs = [figures(home) != expected for _ in kills(home, ["report"], rounds, lambda: forget(home))]
    return Kills(len(differs), sum(differs))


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


def crowd(home, count, added=0):
    """What goes wrong when this many calls start together with the app. Other tools have `added` calls."""
    truth = corpus_truth(home.path)
    expected = {name: sum(each[name] for each in truth.values()) for name in TOKEN_FIELDS}
    expected["input"] += added * other_tools.INPUT
    expected["output"] += added * other_tools.OUTPUT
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


def large_session(tool, turns, size, home):
    database = OpenCodeDatabase(home) if tool == "opencode" else None
    session = other_tools.Session(home, tool, "large", home.now - DAY, database)
    for turn in range(1, turns + 1):
        session.turn(home.now - DAY + 1000 * turn, "x" * size)
    return turns * other_tools.OUTPUT, 0


def line_too_long_in(tool, home):
    session = other_tools.Session(home, tool, "long", home.now - DAY).turn(home.now - DAY + 1000)
    for part in (b'{"type": "user", "content": "', *[b"x" * LONGEST_LINE] * 9, b'"}\n'):
        home.write(session.log, part, append=True)
    session.turn(home.now - DAY + 2000)
    return 2 * other_tools.OUTPUT, 1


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
    **{f"a 600 MB session of {tool}": partial(large_session, tool, 20_000, 30_000) for tool in other_tools.TOOLS},
    **{f"a 50 MB reply in {tool}": partial(large_session, tool, 1, 50 * MB) for tool in other_tools.TOOLS},
    **{f"a 600 MB line in {tool}": partial(line_too_long_in, tool) for tool in ("pi", "copilot", "gemini-cli")},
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


def _capped(home, arguments, feed):
    """Runs usagectl with this shell command's output as its input. Returns its exit code and all that it said."""
    with (
        subprocess.Popen(feed, shell=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as feeder,
        home.spawn(*arguments, stdin=feeder.stdout, stderr=subprocess.STDOUT, preexec_fn=_cap) as process,
    ):
        said = process.communicate()[0].decode()
    return process.returncode, said


def refused_inputs():
    """Gives import, restore and the hook what is far too large for them."""
    with scratch_home() as home, scratch_home() as other:
        ClaudeLog(home).reply(home.now, output=1)
        header = export_to(other, other.path / "export").read_bytes().splitlines(keepends=True)[0]
        header, foreign = other.write("header", header), other.path / "foreign.sqlite"
        with closing(sqlite3.connect(foreign)) as db, db:
            db.execute("CREATE TABLE files (content)")
            db.executemany("INSERT INTO files VALUES (zeroblob(?))", [(100 * MB,)] * 12)
        trials = {
            "an export with an endless line": (("import", "-"), f"cat {header} /dev/zero", 1, "passes the limit"),
            "endless lines that are no export": (("import", "-"), "yes", 1, "not the output of usagectl export"),
            "endless input to the hook": (("hook", "claude"), "yes", 0, ""),
            "endless input to the status line": (("statusline",), "yes", 0, ""),
            "another program's 1.2 GB database as a backup": (("restore", foreign), ":", 1, "some other database"),
        }
        for name, (arguments, feed, code, words) in trials.items():
            start, outcome = time.perf_counter(), _capped(home, arguments, feed)
            assert outcome[0] == code and words in outcome[1] and "Traceback" not in outcome[1], (name, outcome)
            print(f"  {name}: refused in {time.perf_counter() - start:.1f} s", flush=True)
        assert ask(home, "report", "--all")["totals"]["output"] == 1


def scan_trials(home, added, rounds):
    """Yields each trial's name, with what went wrong in it."""
    yield "20 calls and the app at once, on an empty store", crowd(home, 20, added)
    yield "10 scans given Ctrl-C, and 10 that lose a worker", stopped_scans(home, 10)
    yield f"{rounds} scans killed", ["figures differ"] * killed_scans(home, rounds).wrong


def history_trials(home, added, rounds):
    """Yields each trial's name, with what went wrong in it."""
    output = sum(each["output"] for each in corpus_truth(home.path).values()) + added * other_tools.OUTPUT
    export = export_to(home, home.path / "export")
    with guarded_home() as other:
        problems = history_faults.mixed_crowds(other, export, output)
        yield "twice 20 imports, exports, backups, restores and hooks at once", problems
    with guarded_home() as other:
        yield f"{rounds} imports killed", history_faults.killed_imports(other, export, rounds)
        yield f"{rounds} exports killed", history_faults.killed_exports(home, other, rounds)
        yield f"{rounds} backups killed", history_faults.killed_backups(other, rounds)
        yield f"{rounds} restores killed", history_faults.killed_restores(other, rounds)
        yield f"{rounds} hooks killed", history_faults.killed_hooks(other, rounds)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", help="a home made by make_corpus.py; it is only read")
    parser.add_argument("--kills", type=int, default=100, help="of scans; each other command gets a fifth as many")
    parser.add_argument("--only", choices=("inputs", "scans", "history"))
    options, is_sound = parser.parse_args(arguments), True
    if options.only in (None, "inputs"):
        large_inputs()
        refused_inputs()
    if options.only == "inputs":
        return
    with corpora([options.corpus] if options.corpus else []) as (corpus,), guarded_home(corpus) as home:
        added = other_tools.add_sessions(home, sessions=40, turns=25)
        trials = chain(
            scan_trials(home, added, options.kills) if options.only != "history" else (),
            history_trials(home, added, options.kills // 5) if options.only != "scans" else (),
        )
        for name, wrong in trials:
            print(f"{name}: {len(wrong)} wrong", *wrong, flush=True)
            is_sound &= not wrong
    assert is_sound


if __name__ == "__main__":
    main()
