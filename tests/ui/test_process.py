"""The app as a process of its own, on the real clock."""

import shutil
import signal
import subprocess
import sys
import time

import pytest

from aiusagebar.model.time import HOUR
from tests.install.machine import wait_for
from tests.install.shipped.desktop import Desktop
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, codex_reply
from tests.support.server import sign_in
from tests.support.watched import Watched

APP = [sys.executable, "-m", "aiusagebar.ui"]
DESKTOP = ("Xvfb", "openbox", "trayer", "xdotool", "dbus-daemon")


@pytest.mark.skipif(not all(map(shutil.which, DESKTOP)), reason=f"needs {', '.join(DESKTOP)}")
def test_click_the_icon_read_the_figures_refresh_and_quit(home, server, tmp_path):
    now = round(time.time() * 1000)
    home.add_recording("codex/subagents")
    for service, reply in (("claude", claude_reply(15, now + HOUR)), ("codex", codex_reply(38, now + HOUR))):
        sign_in(home, service)
        server.reply(service, reply)
    home.write(".aiusagebar/data/window.ini", "[General]\nwelcomed=true\n")
    home.environ["QT_QPA_PLATFORM"] = "xcb"
    desktop = home.enter_context(Desktop(home.environ, tmp_path))
    desktop.start("trayer", "--edge", "top", "--align", "right", "--widthtype", "pixel", "--width", "200")
    app = Watched(home)
    wait_for(lambda: app["tooltip"] == "Claude 15% Codex 38%" and app["places"]["icon"][0] > 1000)

    app.click("icon")
    wait_for(lambda: "5 hours, 15%" in app["popover"] and "5 hours, 38%" in app["popover"] and app["idle"])
    ClaudeLog(home, model="claude-haiku-4-5").reply(round(time.time() * 1000), input=18_000_000)
    app.click("Refresh")
    wait_for(lambda: "claude-haiku-4-5" in app["popover"])
    app.click("Quit")
    assert app.process.wait(20) == 0


def test_a_second_start_shows_the_first_ones_window(home):
    first = Watched(home)
    assert not first["window"]
    assert subprocess.run(APP, env=home.environ, timeout=60).returncode == 0
    wait_for(lambda: first["window"], 5)  # sooner than the missing tray would open it
    assert subprocess.run([*APP, "--quit"], env=home.environ, timeout=60).returncode == 0
    assert first.process.wait(20) == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_cleanly(home, number):
    app = Watched(home)
    app.process.send_signal(number)
    assert app.process.wait(20) == 0


def test_it_starts_again_after_a_crash(home):
    first = Watched(home)
    first.process.kill()
    first.process.wait()
    assert Watched(home).process.poll() is None


def test_a_module_that_the_worker_imports_is_not_probed(start, tmp_path, monkeypatch):
    """pydantic answers an unknown attribute with another import, which fails while it is half loaded."""
    source = "asked = []\ndef __getattr__(name):\n    asked.append(name)\n    raise AttributeError"
    (tmp_path / "touchy.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    screen, asked = start(), []
    screen.hub.ask(screen.hub, lambda _: __import__("touchy").asked, asked.append)
    screen.settle()
    assert asked == [[]]
