"""What is said when Qt cannot start."""

import importlib.util
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from aiusagebar.monitor import preflight

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only on Linux does Qt rely on what may be missing")
CHECK = "import sys, aiusagebar.monitor.preflight as flight; print(flight.check()); assert 'PySide6' not in sys.modules"
PART_OF_EVERY_SYSTEM = re.compile(r"ld-linux|lib(c|m|dl|pthread|resolv|rt|stdc\+\+|gcc_s)\.so")


def check(home, *wrapper, **variables):
    environ = home.environ | {"QT_QPA_PLATFORM": ""} | variables
    return subprocess.check_output([*wrapper, sys.executable, "-c", CHECK], env=environ, text=True).strip()


def needs(plugin):
    return pytest.mark.skipif(bool(preflight.missing_libraries(plugin)), reason=f"needs Qt's {plugin} libraries")


def test_an_unloadable_library_is_named_with_the_command_that_installs_it(home):
    for name in ("lib/libxcb-cursor.so.0", "lib/libxcb-render-util.so.0"):
        home.write(name, "not a library")
    home.write("bin/apt-get", "").chmod(0o755)
    said = check(home, LD_LIBRARY_PATH=str(home.path / "lib"), PATH=str(home.path / "bin"))
    assert re.search(r"\n  sudo apt-get install .*libxcb-cursor0 .*libxcb-render-util0", said)
    (home.path / "bin/apt-get").rename(home.path / "bin/dnf")
    said = check(home, LD_LIBRARY_PATH=str(home.path / "lib"), PATH=str(home.path / "bin"))
    assert re.search(r"\n  sudo dnf install .*'libxcb-cursor.so.0\(\)\(64bit\)'", said)


@needs("xcb")
def test_a_missing_or_dead_display_is_told_apart(home):
    assert check(home).startswith("AIUsageBar found no display.\n")
    assert check(home, DISPLAY="nonsense").startswith("AIUsageBar cannot open the display nonsense.\n")
    assert "export DISPLAY=" in check(home, WAYLAND_DISPLAY="gone", XDG_RUNTIME_DIR=str(home.path))
    assert check(home, QT_QPA_PLATFORM="xcb;offscreen") == "None"


@needs("xcb")
@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
def test_a_real_display_passes(home):
    assert check(home, "xvfb-run", "-a") == "None"


@needs("wayland")
def test_wayland_needs_no_x(home, monkeypatch):
    monkeypatch.chdir(home.path)  # a socket's path must be short
    with socket.socket(socket.AF_UNIX) as compositor:
        compositor.bind("wayland-1")
        assert check(home, WAYLAND_DISPLAY="wayland-1", XDG_RUNTIME_DIR=str(home.path)) == "None"


@pytest.mark.skipif(not shutil.which("objdump"), reason="needs binutils")
@pytest.mark.parametrize("plugin", ["offscreen", "xcb", "wayland"])
def test_every_library_that_qt_links_to_is_checked(plugin):
    qt = Path(importlib.util.find_spec("PySide6").origin).with_name("Qt")
    waiting = [qt / f"plugins/platforms/libq{plugin}.so"]
    waiting += [qt / f"lib/libQt6{name}.so.6" for name in ("Widgets", "Network", "OpenGLWidgets", "Svg")]
    seen, outside = set(), set()
    while waiting:
        for name in re.findall(r"NEEDED +(\S+)", subprocess.check_output(["objdump", "-p", waiting.pop()], text=True)):
            if name not in seen and (qt / "lib" / name).exists():
                waiting.append(qt / "lib" / name)
            elif name not in seen and not PART_OF_EVERY_SYSTEM.match(name):
                outside.add(name)
            seen.add(name)
    assert outside == preflight.libraries_for(plugin).keys()
