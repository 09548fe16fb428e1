"""Runs a real tool in the background or in a private tmux server, and ends what it started."""

import contextlib
import os
import shutil
import subprocess
import tempfile

import psutil

from tests.real.waiting import DEADLINE, wait_for
from tests.support.home import Result


def _end_with_descendants(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Run:
    """A tool in print or exec mode. Its output goes to files, so it never blocks on a full pipe."""

    def __init__(self, command, folder, environ):
        self._out, self._err = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self.process = psutil.Popen(
            command, cwd=folder, env=environ, stdin=subprocess.DEVNULL, stdout=self._out, stderr=self._err
        )
        self.pid = self.process.pid

    @property
    def running(self):
        return self.process.poll() is None

    def finish(self, seconds=DEADLINE):
        """Waits for the tool to exit, and returns its exit code and output."""
        wait_for(lambda: not self.running, seconds, lambda: f"it is still running: {self._output()}")
        return Result(self.process.returncode, *self._output())

    def _output(self):
        return [os.pread(file.fileno(), 1 << 24, 0).decode(errors="replace") for file in (self._out, self._err)]

    def close(self):
        if self.running:
            _end_with_descendants(self.process)
            self.process.wait()
        self._out.close()
        self._err.close()


class Tmux:
    """A tmux server of the test's own. It is the default server for whatever runs with the home's environment."""

    def __init__(self, environ):
        self._folder = tempfile.mkdtemp(prefix="tmux")  # a socket's path must be short
        environ["TMUX_TMPDIR"] = self._folder
        self._environ, self._server = environ, None

    def __call__(self, *arguments):
        command = ["tmux", "-u", "-f", os.devnull, *map(str, arguments)]
        return subprocess.run(command, env=self._environ, capture_output=True, text=True, check=True).stdout

    def open(self, command, folder, environ):
        """Starts a command in a new session, with no shell around it, and returns its pane."""
        variables = [f"-e{name}={value}" for name, value in environ.items() if name != "TERM"]
        keep_panes = ["start-server", ";", "set-option", "-g", "remain-on-exit", "on", ";"]
        session = ["new-session", "-dP", "-F#{pid} #{pane_id} #{pane_pid}", "-x160", "-y50", "-c", folder, *variables]
        server, pane, pid = self(*keep_panes, *session, "env", *command).split()
        self._server = psutil.Process(int(server))
        return Pane(self, pane, int(pid))

    def close(self):
        if self._server:
            _end_with_descendants(self._server)
        shutil.rmtree(self._folder)


class Pane:
    """A tool in its interactive form."""

    def __init__(self, tmux, pane_id, pid):
        self.tmux, self.id, self.pid = tmux, pane_id, pid
        self._process = psutil.Process(pid)

    @property
    def running(self):
        return _is_alive(self._process)

    def screen(self):
        return self.tmux("capture-pane", "-pJ", "-S-200", "-t", self.id)

    def wait_for(self, text, seconds=DEADLINE):
        wait_for(lambda: text in self.screen(), seconds, lambda: f"{text!r} never showed:\n{self.screen()}")

    def press(self, *keys):
        """Sends keys by tmux's names for them, such as Enter, Escape or C-c."""
        self.tmux("send-keys", "-t", self.id, *keys)

    def submit(self, text):
        """Pastes a line and presses Enter. Typed at this speed, Enter would be taken as a part of the text."""
        shown = self.screen().count(text)
        self.tmux("set-buffer", "--", text, ";", "paste-buffer", "-p", "-t", self.id)
        wait_for(lambda: self.screen().count(text) > shown, explain=self.screen)
        self.press("Enter")

    def kill(self):
        """Ends the tool as `kill -9` does, along with what it started."""
        _end_with_descendants(self._process)
        wait_for(lambda: not self.running)
