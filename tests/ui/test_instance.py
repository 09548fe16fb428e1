"""One app per user, whatever happens to its lock, and the environment in which Qt starts."""

import os
import shutil
import subprocess
import sys
from unittest import mock

import pytest

from aiusagebar.ui import main
from aiusagebar.ui.instance import Instance
from tests.support.screen import wait_until

APP = [sys.executable, "-m", "aiusagebar.ui"]
FOREIGN_LOCK = "4242\nAIUsageBar\nold-laptop\n0123456789abcdef0123456789abcdef\nanother-boot\n"
posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows deletes no file that is open")


@pytest.fixture
def running(qapp, home):
    """Returns a function that starts an instance, which then notes what it is asked to do."""

    def start():
        instance = Instance(home.host)
        assert instance.claim()
        home.callback(instance.release)
        instance.asked = asked = []
        instance.show_wanted.connect(lambda: asked.append(("show", os.environ.get("XDG_ACTIVATION_TOKEN"))))
        instance.quit_wanted.connect(lambda: asked.append("quit"))
        instance.listen()
        return instance

    with mock.patch.dict(os.environ), mock.patch("aiusagebar.ui.instance._BETWEEN_LOCK_CHECKS", 0):
        yield start


@pytest.mark.parametrize("content", ["", FOREIGN_LOCK], ids=["empty", "from another machine"])
def test_a_lock_from_a_backup_stops_nothing(home, running, content):
    home.write(".aiusagebar/data/app.lock", content)
    running()
    assert not Instance(home.host).claim()


@posix
@pytest.mark.parametrize("mishap", ["deleted", "moved", "restored"])
def test_the_running_app_keeps_its_lock_when_the_data_folder_goes(home, running, mishap):
    first, folder = running(), home.path / ".aiusagebar/data"
    shutil.rmtree(folder) if mishap == "deleted" else folder.rename(home.path / "trash")
    if mishap == "restored":
        home.write(".aiusagebar/data/app.lock", FOREIGN_LOCK)
    wait_until(lambda: (lock := folder / "app.lock").exists() and lock.read_text().startswith(f"{os.getpid()}\n"), 10)
    second = Instance(home.host)
    assert not second.claim()
    second.show_other()
    wait_until(lambda: first.asked == [("show", None)], 10)


@posix
def test_if_a_later_start_takes_the_lock_first_the_older_app_quits(home, running):
    first = running()
    shutil.rmtree(home.host.data_dir)
    second = running()
    wait_until(lambda: "quit" in first.asked, 10)
    first.release()  # which takes the other's lock file along
    wait_until((home.path / ".aiusagebar/data/app.lock").exists, 10)
    assert not Instance(home.host).claim() and second.asked == []


def test_a_second_start_hands_over_its_activation_token(home, running):
    first = running()
    subprocess.run(APP, env=home.environ | {"XDG_ACTIVATION_TOKEN": "launcher-7_TIME42"}, timeout=60, check=True)
    wait_until(lambda: first.asked, 10)
    assert first.asked == [("show", "launcher-7_TIME42")]


@pytest.mark.parametrize(
    ("platform", "given", "changed"),
    [
        ("darwin", {}, {"QT_MAC_DISABLE_FOREGROUND_APPLICATION_TRANSFORM": "1"}),
        ("linux", {"QT_IM_MODULE": "fcitx"}, {"QT_IM_MODULE": "ibus", "IBUS_USE_PORTAL": "1"}),
        ("linux", {"QT_IM_MODULE": "fcitx5"}, {"QT_IM_MODULE": "ibus", "IBUS_USE_PORTAL": "1"}),
        ("linux", {"QT_IM_MODULE": "ibus"}, {}),
    ],
)
def test_the_environment_at_the_moment_qt_starts(qapp, home, platform, given, changed):
    def start_qt(arguments):
        raise SystemExit(dict(os.environ))

    home.platform = platform
    with mock.patch.dict(os.environ, given), mock.patch("PySide6.QtWidgets.QApplication", start_qt):
        expected = dict(os.environ) | changed
        with pytest.raises(SystemExit) as stopped:
            main._run(home.host, None, None)
    assert stopped.value.code == expected
