"""The real installer and the real bundle, through a life on a Linux desktop."""

import contextlib
import shutil
import subprocess
import sys

import psutil
import pytest

from tests.install.machine import ROOT, wait_for
from tests.support.home import tokens

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere this would change the real registration")


class Installed:
    def __init__(self, user):
        self.user = user
        self.app = user.path / ".local/share/aiusagebar-app/AIUsageBar"
        self.usagectl = user.path / ".local/bin/usagectl"

    def installer(self, *flags, **variables):
        return self.user.call(sys.executable, ROOT / "installer" / "install.py", *flags, **variables).stdout

    def processes(self):
        """Only this test's: no one else runs a program from its home folder."""
        everyone = psutil.process_iter(["cmdline"])  # which splits a lone argument at its spaces
        return [each for each in everyone if " ".join(each.info["cmdline"] or ()) == str(self.app)]

    def the_process(self):
        return wait_for(lambda: len(found := self.processes()) == 1 and found[0])

    def log_in(self):
        """As a session does: from the autostart entry, without the shell's variables."""
        entry = self.user.path / ".config/autostart/aiusagebar.desktop"
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(["gio", "launch", entry], env=self.user.environ, check=True, **quiet)
        return self.the_process()


@pytest.fixture
def installed(user, desktop):
    made = Installed(user)
    yield made
    for process in made.processes():
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def test_from_install_to_uninstall(user, desktop, installed):
    truth = user.add_recording("codex/subagents")["totals"]
    codex = str((user.path / ".codex").rename(user.path / "코덱스"))

    # Registered over SSH, from a shell that keeps Codex's files elsewhere.
    assert "starts at the next login" in installed.installer("--register", DISPLAY=None, CODEX_HOME=codex)
    assert installed.processes() == []

    # The session starts the app before the panel.
    first = installed.log_in()
    [welcome] = wait_for(lambda: desktop.windows(first.pid), 60)
    assert user.server.seen == []
    desktop.press(welcome, "Return")
    wait_for(lambda: user.server.count("codex"), 60)
    wait_for(lambda: desktop.windows(first.pid), 60)
    desktop.start_panel()
    wait_for(lambda: any("38%" in tooltip for tooltip in desktop.icons()), 60)

    # A second start shows the first one's window.
    desktop.close_windows(first.pid)
    user.call(installed.app)
    wait_for(lambda: desktop.windows(first.pid))
    assert (installed.processes(), len(desktop.icons())) == ([first], 1)

    # A crash leaves no lock.
    first.kill()
    wait_for(lambda: not installed.processes() and not desktop.icons())
    second = installed.log_in()
    wait_for(lambda: len(desktop.icons()) == 1, 60)

    # Installing again replaces the running app.
    assert "Started." in installed.installer("--install")
    third = installed.the_process()
    assert third != second and "(deleted)" not in third.exe()
    wait_for(lambda: len(desktop.icons()) == 1, 60)

    # So does --launch.
    installed.installer("--launch")
    assert installed.the_process() != third

    # The app alone has read the logs, and its history outlives both them and itself.
    shutil.rmtree(codex)
    assert tokens(user.ask(installed.usagectl, "report", "--all")["totals"]) == truth
    assert str(user.path / ".local/share/aiusagebar") + "\n" in installed.installer("--uninstall")
    assert (installed.processes(), desktop.icons()) == ([], [])
    assert not (installed.app.parent.exists() or installed.usagectl.is_symlink() or [*user.path.rglob("*.desktop")])
    assert tokens(user.ask(ROOT / "dist/AIUsageBar/usagectl", "report", "--all")["totals"]) == truth
    folders = user.ask(ROOT / "dist/AIUsageBar/usagectl", "autostart", "status")["folders"].values()
    assert [
        path for folder in folders for path in user.path.joinpath(folder).rglob("*") if path.stat().st_mode & 0o77
    ] == []
