"""Homes and measurements for the benchmarks that run usagectl as a real process."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil

from aiusagebar.monitor.connect.commands import this_program
from aiusagebar.system.host import wall_clock
from tests.support.figures import make_corpus
from tests.support.home import Home

TESTS = Path(__file__).parents[1]
INSTALLED = this_program()  # usagectl as users and tools start it; `python -m` takes longer
BARE_PYTHON = [sys.executable, "-c", "pass"]


def _link(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


@contextmanager
def scratch_home(corpus=None):
    """On the real clock, with a bare environment. The corpus's logs are linked in, so they must not be changed."""
    with tempfile.TemporaryDirectory() as folder, Home(folder) as home:
        if corpus:
            shutil.copytree(corpus, folder, dirs_exist_ok=True, copy_function=_link)
        kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "SYSTEMROOT") if name in os.environ}
        home.environ = {**kept, "HOME": folder, "USERPROFILE": folder, "LANG": "C.UTF-8", "TZ": "UTC"}
        home.now = wall_clock()
        yield home


@contextmanager
def guarded_home(corpus=None):
    with scratch_home(corpus) as home:
        # The suite's guard gives every process the folders of `home.monitor()`.
        home.environ["PYTHONPATH"] = os.pathsep.join(map(str, (TESTS / "support" / "guard", TESTS.parent)))
        yield home


@contextmanager
def corpora(given):
    """Those given, or else a new one of scale 1."""
    with tempfile.TemporaryDirectory() as folder:
        if not given:
            make_corpus(folder, 1)
        yield given or [folder]


def ask(home, *arguments, **options):
    process = home.spawn(*arguments, "--json", **options)
    out, err = process.communicate()
    assert process.returncode == 0, err.decode()
    return json.loads(out)


def forget(home):
    """Remove the store and the settings that real processes have written."""
    for folder in (".aiusagebar", ".local", ".config", "Library", "AppData"):
        shutil.rmtree(Path(home.path, folder), ignore_errors=True)


def timed(home, command, **options):
    start = time.perf_counter()
    out = subprocess.run(command, env=home.environ, check=True, capture_output=True, **options).stdout
    return time.perf_counter() - start, out


def processor_timed(home, command, **options):
    """As `timed`, but in processor time, which a busy machine hardly changes. For one thread, and not on Windows."""
    import resource

    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    out = timed(home, command, **options)[1]
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, out


def add_clock_option(parser):
    about = "measure processor time, for a busy machine"
    parser.add_argument("--cpu", dest="clock", action="store_const", const=processor_timed, default=timed, help=about)


def ratio(ours, theirs):
    """Describes the ratios of times that were taken in turns."""
    ratios = [mine / other for mine, other in zip(ours, theirs, strict=True)]
    return f"{median(ratios):.3f} ({min(ratios):.3f} to {max(ratios):.3f})"


def peak_megabytes(home, command, **options):
    """Of the process and its children together. On Linux, a page that they share counts once."""
    peak = 0
    with psutil.Popen(command, env=home.environ, stdout=subprocess.DEVNULL, **options) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [each.memory_full_info() for each in (process, *process.children(recursive=True))]
                peak = max(peak, sum(getattr(each, "pss", each.rss) for each in family))
            time.sleep(0.01)
    assert process.returncode == 0
    return peak / 1e6
