"""The scripts behind the README's two commands, with stand-ins for apt and sudo."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the displays and packages are Linux's")
SCRIPTS = Path(__file__).parents[2] / "scripts"


@pytest.fixture
def system(home):
    """A system on which libdbus does not load, and whose PATH has no real package manager."""
    home.write("lib/libdbus-1.so.3", "not a library")
    home.write("calls", "")
    stand_in(home, "id", "echo 1000")
    for name in ("sh", "env", "dirname"):
        (home.path / "bin" / name).symlink_to(shutil.which(name))
    home.environ |= {"PATH": str(home.path / "bin"), "LD_LIBRARY_PATH": str(home.path / "lib"), "QT_QPA_PLATFORM": ""}
    return home


def stand_in(home, name, body=""):
    home.write(f"bin/{name}", f'#!/bin/sh\necho {name} "$@" >> "$HOME/calls"\n{body}\n').chmod(0o755)


def calls(home, name):
    return [line for line in (home.path / "calls").read_text().splitlines() if line.startswith(name)]


def run(home, *command):
    return subprocess.run(command, env=home.environ, capture_output=True, encoding="utf-8", timeout=120)


def test_with_no_display_the_answer_is_in_the_terminal_and_needs_no_library(system):
    stand_in(system, "apt-get")
    totals = system.add_recording("claude/plain")["totals"]
    done = run(system, sys.executable, SCRIPTS / "start.py")
    assert (done.returncode, calls(system, "apt-get")) == (0, []), done.stderr
    assert "5 hours" in done.stdout
    assert f"{totals['cache_read']:,}" in done.stdout and f"{totals['output']:,}" in done.stdout


def test_the_demo_answers_in_the_terminal_and_stores_nothing(system):
    done = run(system, sys.executable, SCRIPTS / "start.py", "--demo")
    assert done.returncode == 0, done.stderr
    assert "resets in" in done.stdout and "Total" in done.stdout
    assert not Path(system.host.store_path).exists()


def test_other_arguments_reach_the_app(system):
    done = run(system, sys.executable, SCRIPTS / "start.py", "--help")
    assert (done.returncode, "--screenshots" in done.stdout) == (0, True)


@pytest.mark.parametrize("user_id", [0, 1000])
def test_a_missing_library_is_installed_with_sudo_only_if_needed(system, user_id):
    stand_in(system, "id", f"echo {user_id}")
    stand_in(system, "sudo", 'exec "$@"')
    stand_in(system, "apt-get")
    done = run(system, sys.executable, SCRIPTS / "qt_libraries.py")
    assert "libdbus-1-3" in done.stderr.splitlines()[0]
    assert "libdbus-1-3" in calls(system, "apt-get install")[0].split()
    assert len(calls(system, "sudo")) == bool(user_id)


def test_without_root_or_sudo_the_command_for_root_is_given(system):
    stand_in(system, "apt-get")
    done = run(system, sys.executable, SCRIPTS / "qt_libraries.py")
    assert (done.returncode, calls(system, "apt-get")) == (1, [])
    assert "As root, run:\n  apt-get install libdbus-1-3" in done.stderr


def test_without_apt_the_missing_library_is_named(system):
    stand_in(system, "dnf")
    done = run(system, sys.executable, SCRIPTS / "qt_libraries.py")
    assert (done.returncode, calls(system, "dnf")) == (1, [])
    assert "sudo dnf install 'libdbus-1.so.3()(64bit)'" in done.stderr


def test_python_is_installed_where_apt_can_and_asked_for_elsewhere(system):
    set_up = shutil.copytree(SCRIPTS, system.path / "checkout" / "scripts") / "set-up"
    done = run(system, set_up)
    assert (done.returncode, "needs Python 3.11 or later" in done.stderr) == (1, True)
    stand_in(system, "id", "echo 0")
    stand_in(system, "apt-get")
    run(system, set_up)
    assert calls(system, "apt-get install")[0].endswith(" python3 python3-venv")
