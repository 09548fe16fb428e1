"""Gives the whole suite a temporary home, a bare environment and no network beyond loopback."""

import atexit
import gc
import os
import runpy
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

GUARD = Path(__file__).parent / "support" / "guard"
_KEPT = ("PATH", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "COMSPEC", "PATHEXT", "CI", "TERM", "LD_LIBRARY_PATH")

_home = tempfile.mkdtemp(prefix="aiusagebar-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in list(os.environ):
    if _name not in _KEPT and not _name.startswith(("PYTEST_", "AIUSAGEBAR_TEST_")):
        del os.environ[_name]
os.environ.update(
    HOME=_home,
    USERPROFILE=_home,
    USER="tester",
    LANG="C.UTF-8",
    TZ="UTC",
    QT_QPA_PLATFORM="offscreen",
    PYTHONPATH=os.pathsep.join(map(str, (GUARD, GUARD.parents[2]))),
    AIUSAGEBAR_API_URL="http://127.0.0.1:9",
)
runpy.run_path(str(GUARD / "sitecustomize.py"))

# A suite started in the background inherits a SIGINT that is ignored, and would pass that on to its children.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    return (os.cpu_count() or 1) + 1  # many tests wait for a child or a timer


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk all the modules and tests


@pytest.fixture
def home(tmp_path):
    from tests.support.home import Home

    with Home(tmp_path / "home") as made:
        yield made


@pytest.fixture
def server(home):
    """The vendors' endpoints, on loopback; `home` sends its requests there."""
    from tests.support.server import Server

    with Server() as started:
        home.environ["AIUSAGEBAR_API_URL"] = started.url
        yield started


@pytest.fixture(autouse=True)
def _english():
    from aiusagebar.text.language import use_language

    yield
    use_language("en")
