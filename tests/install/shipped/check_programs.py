"""Each way of shipping, run from outside the checkout. Needs dist/ built; .ci/run also installs the other two."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest
from PySide6.QtGui import QImage

from tests.install.machine import ROOT, Places, bundle_name
from tests.support.figures import make_corpus
from tests.support.home import tokens
from tests.support.server import TOKEN

DIST = Path(os.environ.get("AIUSAGEBAR_TEST_DIST", ROOT / "dist"))  # on macOS it is outside the checkout
VIEWS = ("popover", "limits", "usage", "now", "history", "settings", "welcome")
RECORDINGS = ("claude/non-ascii", "codex/archived-compressed", "antigravity/basic")
linux = pytest.mark.skipif(sys.platform != "linux", reason="Linux only")


class Copy(NamedTuple):
    app: Path
    usagectl: Path


@pytest.fixture(scope="module", params=["bundle", "wheel", "git"])
def shipped(request, tmp_path_factory):
    if request.param == "bundle":
        places, name = Places(sys.platform, ROOT, {}), bundle_name(sys.platform)
        moved = shutil.copytree(DIST / name, tmp_path_factory.mktemp("bundle") / "내 앱" / name, symlinks=True)
        yield Copy(places.program(moved), places.program(moved, "usagectl"))
        shutil.rmtree(moved, ignore_errors=True)
    elif folder := os.environ.get(f"AIUSAGEBAR_TEST_{request.param.upper()}_BIN"):
        yield Copy(Path(folder, "aiusagebar"), Path(folder, "usagectl"))
    else:
        pytest.skip("not installed that way")


@pytest.fixture
def copy(shipped, user):
    if sys.platform != "linux":  # or it would ask the real keychain
        user.call(shipped.usagectl, "config", "set", "services.claude.live", "false")
    return shipped


def add_recordings(user):
    return sum((Counter(user.add_recording(name)["totals"]) for name in RECORDINGS), Counter())


def test_every_command_works_on_a_recorded_home(user, copy):
    truth = add_recordings(user)
    [codex] = user.ask(copy.usagectl, "status", "--service", "codex")["services"]
    assert (codex["tier"], codex["headline_percent"], user.server.count("codex")) == ("live", 38, 1)
    totals = user.ask(copy.usagectl, "report", "--all")["totals"]
    assert (tokens(totals), totals["cost_usd"] > 0) == (truth, True)
    assert "買い物 api" in user.call(copy.usagectl, "agents", "--all").stdout
    for command in (
        "status", "refresh", "report --all", "history --all", "why", "gate --service codex", "statusline", "calibrate",
        "config set theme dark", "debug", "reset", "autostart status",
    ):  # fmt: skip
        assert user.call(copy.usagectl, *command.split()).stdout


@pytest.mark.parametrize(("language", "letters"), [("ko", ("가", "힣")), ("ja", ("ぁ", "ヶ"))])
def test_the_translations_came_along(user, copy, language, letters):
    add_recordings(user)
    for command in (["--help"], ["report", "--all"]):
        said = user.call(copy.usagectl, *command, LANGUAGE=language).stdout
        assert any(letters[0] <= each <= letters[1] for each in said), said


def test_https_has_its_certificates(user, copy):
    """The server speaks plain HTTP, so all that can succeed is loading them."""
    user.environ["AIUSAGEBAR_API_URL"] = user.server.url.replace("http:", "https:")
    [codex] = user.ask(copy.usagectl, "status", "--service", "codex")["services"]
    assert codex["problem"]["code"] in ("network", "timeout")


def test_the_app_polls_and_opens_every_view(user, copy, desktop):
    add_recordings(user)
    folders = user.ask(copy.usagectl, "autostart", "status")["folders"]
    user.write(Path(folders["history"], "window.ini"), "[General]\nwelcomed=true\n")
    user.call(copy.app, "--screenshots", user.path / "shots")
    for view in VIEWS:
        image = QImage(str(user.path / "shots" / f"{view}.png"))
        colours = {image.pixel(x, y) for x in range(0, image.width(), 3) for y in range(0, image.height(), 3)}
        assert len(colours) > 30, view
    [request] = user.server.seen
    assert request.service == "codex" and TOKEN in request.headers["Authorization"]
    logs = Path(folders["logs"])
    assert [path for path in logs.iterdir() if "Traceback" in path.read_text("utf-8")] == []


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="one core needs no children")
def test_the_app_leaves_a_large_scan_to_usagectl_and_its_children(user, copy, desktop):
    shutil.rmtree(user.path / ".codex")  # only a sign-in, but the corpus takes no folder that is in use
    truth, deepest = make_corpus(user.path, 0.15), set()
    with psutil.Popen([copy.app, "--screenshots", user.path / "shots"], env=user.environ, cwd=user.path) as app:
        deadline = time.monotonic() + 300
        while app.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(psutil.Error):
                for child in app.children():
                    if "refresh" in child.cmdline():
                        deepest |= {each.pid for each in child.children() if "tracker" not in str(each.cmdline())}
            time.sleep(0.02)
        if app.poll() is None:
            app.kill()
    assert (app.returncode, len(deepest) >= 2) == (0, True)
    assert user.ask(copy.usagectl, "refresh", "--due")["scan"]["logs_read"] == 0
    totals = user.ask(copy.usagectl, "report", "--all")["totals"]
    assert tokens(totals) == {name: sum(each[name] for each in truth.values()) for name in tokens(totals)}


@linux
def test_no_display_or_a_broken_library_is_a_message_not_an_abort(user, copy):
    assert "export DISPLAY=" in user.call(copy.app, code=1).stderr
    user.write("lib/libEGL.so.1", "not a library")
    said = user.call(copy.app, code=1, LD_LIBRARY_PATH=str(user.path / "lib")).stderr
    assert "libEGL.so.1" in said and "sudo " in said


@linux
def test_autostart_registers_this_copys_app_with_its_icon(user, copy):
    link = user.path / "usagectl"
    link.symlink_to(copy.usagectl)
    status = user.ask(link, "autostart", "on")
    assert status["program"] == str(copy.app)
    keys = dict(line.split("=", 1) for line in Path(status["registration"]).read_text().splitlines()[1:])
    assert QImage(keys["Icon"]).width() == 256


@linux
def test_an_outside_program_does_not_inherit_the_bundles_libraries(user, copy):
    for before in (None, "/mine"):
        said = user.call(copy.usagectl, "statusline", "--then", "env", LD_LIBRARY_PATH=before).stdout
        assert "_internal" not in said and "_PYI" not in said
        assert ("LD_LIBRARY_PATH=/mine" in said) is bool(before)


@pytest.mark.skipif(sys.platform != "darwin", reason="macOS only")
def test_the_mac_app_is_signed_and_has_no_dock_icon():
    import plistlib

    app = DIST / "AIUsageBar.app"
    assert subprocess.run(["/usr/bin/codesign", "--verify", "--deep", "--strict", app]).returncode == 0
    info = plistlib.loads((app / "Contents" / "Info.plist").read_bytes())
    assert (info["CFBundleExecutable"], info["LSUIElement"], info["LSBackgroundOnly"]) == ("AIUsageBar", True, False)
