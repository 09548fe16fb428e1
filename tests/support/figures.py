"""Reads a home's totals, threads and sessions, in a form that tests can compare."""

import json
import subprocess
import sys
from pathlib import Path

from aiusagebar.monitor.filters import Filters, resolve
from aiusagebar.monitor.names import Names
from tests.support.home import TOKEN_FIELDS

MAKE_CORPUS = Path(__file__).parents[1] / "benchmarks" / "make_corpus.py"
STATES = ("thinking", "tool", "child_wait", "other_wait", "input_wait")


def scope_of(monitor, **filters):
    return resolve(monitor, Filters(**filters), Names(monitor, hide=False))


def totals(home, *arguments):
    return home.json("report", "--all", *arguments)["totals"]


def threads(home, *arguments):
    return {each["id"]: each for one in home.json("agents", "--all", *arguments)["sessions"] for each in one["threads"]}


def seconds(thread):
    """Returns a thread's seconds in each of the five states, in the order of STATES."""
    return tuple(thread["seconds"][state] for state in STATES)


def everything(home):
    """Returns all tokens, sessions and timelines. Points are left out, as they depend on the current window."""
    sessions = home.json("agents", "--all")["sessions"]
    for thread in (thread for session in sessions for thread in session["threads"]):
        del thread["points"]
    return {
        "models": home.json("report", "--all", "--by", "model")["rows"],
        "days": home.json("report", "--all")["rows"],
        "sessions": sessions,
    }


def make_corpus(folder, scale, *flags):
    subprocess.run([sys.executable, MAKE_CORPUS, folder, "--scale", str(scale), *map(str, flags)], check=True)
    return corpus_truth(folder)


def corpus_truth(folder):
    return json.loads((Path(folder) / "truth.json").read_bytes())


def as_corpus_truth(sessions):
    """Sums `usagectl agents --json` as the corpus's truth.json does, leaving out figures that never occur."""
    found = {}
    for session in sessions:
        sums = found.setdefault(session["service"], {})
        for thread in session["threads"]:
            figures = {name: thread[name] for name in (*TOKEN_FIELDS, "calls")} | {"threads": 1}
            times = {f"{state}_ms": round(1000 * thread["seconds"][state]) for state in STATES}
            for name, value in (figures | {name: ms for name, ms in times.items() if ms}).items():
                sums[name] = sums.get(name, 0) + value
    return found
