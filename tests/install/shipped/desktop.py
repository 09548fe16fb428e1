"""A Linux desktop of a test's own: a display, a window manager, a session bus, and a panel when asked."""

import contextlib
import subprocess
import sys

from tests.install.machine import STAND_INS, wait_for


class Desktop(contextlib.ExitStack):
    def __init__(self, environ, folder):
        super().__init__()
        self.environ, self._panel_said = environ, folder / "panel.txt"
        display = self._first_line("Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp")
        environ["DISPLAY"] = f":{display}"
        environ["DBUS_SESSION_BUS_ADDRESS"] = self._first_line("dbus-daemon", "--session", "--print-address")
        self.start("openbox")

    def start(self, *command, stdout=subprocess.DEVNULL):
        process = subprocess.Popen(command, env=self.environ, stdout=stdout, stderr=subprocess.DEVNULL, text=True)
        self.enter_context(process)
        self.callback(process.terminate)
        return process

    def _first_line(self, *command):
        return self.start(*command, stdout=subprocess.PIPE).stdout.readline().strip()

    def _ask(self, *command):
        return subprocess.run(command, env=self.environ, capture_output=True, text=True, timeout=20).stdout

    def start_panel(self):
        with self._panel_said.open("w") as output:
            self.start(sys.executable, STAND_INS / "watcher.py", stdout=output)
        wait_for(lambda: "ready" in self._panel_said.read_text())

    def icons(self):
        """The tooltip of each icon that has registered and still answers."""
        services = {line for line in self._panel_said.read_text().splitlines() if line != "ready"}
        get = ("-o", "/StatusNotifierItem", "-m", "org.freedesktop.DBus.Properties.Get", "org.kde.StatusNotifierItem")
        return [tip for each in services if (tip := self._ask("gdbus", "call", "-e", "-d", each, *get, "ToolTip"))]

    def windows(self, pid):
        return self._ask("xdotool", "search", "--onlyvisible", "--all", "--pid", str(pid)).split()

    def press(self, window, keys):
        self._ask("xdotool", "windowactivate", "--sync", window, "key", keys)

    def close_windows(self, pid):
        def close_one():
            for window in self.windows(pid)[-1:]:
                self.press(window, "alt+F4")
                return False
            return True

        wait_for(close_one)
