"""Real desktop sessions from Debian's packages, each nested in an Xvfb of a small laptop's size."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from tests.install.machine import wait_for
from tests.install.shipped.viewer import HEIGHT, PATIENCE, WIDTH, Viewer

_BUS = """<busconfig>
  <type>session</type><listen>unix:dir={folder}</listen><servicedir>{folder}/services</servicedir>
  <policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>"""


class Session(contextlib.ExitStack):
    """A display, the two buses and a desktop. It adds what a program on that desktop needs to the user's variables."""

    name = ""
    services = ()  # the only ones that the bus may start: the desktops' packages offer rival notification servers
    menu_button = 3  # the mouse button that opens a tray icon's menu

    def __init__(self, user, results):
        super().__init__()
        self.user, self.environ, self._results = user, user.environ, results
        self.log = results / "session.log"

    def log_in(self):
        self.runtime = Path(self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self._log = self.enter_context(self.log.open("w"))
        screen = ("-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", self.runtime, "-nocursor")
        display = self._first_line("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", *screen)
        self._display = self.environ["DISPLAY"] = f":{display}"
        self.viewer = Viewer(self.runtime / "Xvfb_screen0", self._results)
        self.environ |= {"XDG_RUNTIME_DIR": str(self.runtime), "XDG_CURRENT_DESKTOP": self.name}
        (self.runtime / "bus.conf").write_text(_BUS.format(folder=self.runtime))
        (self.runtime / "services").mkdir()
        for name in self.services:
            (self.runtime / f"services/{name}.service").symlink_to(f"/usr/share/dbus-1/services/{name}.service")
        for bus in ("SYSTEM", "SESSION"):  # the machine's own system bus is left alone
            address = self._first_line("dbus-daemon", f"--config-file={self.runtime}/bus.conf", "--print-address")
            self.environ[f"DBUS_{bus}_BUS_ADDRESS"] = address
        self.start_desktop()
        for name in ("org.kde.StatusNotifierWatcher", "org.freedesktop.Notifications"):
            self.wait_for_name(name)

    def start_desktop(self):
        raise NotImplementedError

    def start(self, *command, stdout=None, **variables):
        process = subprocess.Popen(
            command,
            env=self.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=stdout or self._log,
            stderr=self._log,
            text=True,
            start_new_session=True,
        )
        self.enter_context(process)
        self.callback(_end, process)
        return process

    def ask(self, *command, **variables):
        environ = self.environ | variables
        return subprocess.run(command, env=environ, capture_output=True, text=True, timeout=PATIENCE, check=True).stdout

    def wait_for_name(self, name):
        self.ask("gdbus", "wait", "--session", name)

    def point_at(self, place, *then):
        x, y = place
        moves = ("mousemove", x - 1, y, "mousemove", x, y)  # a nested compositor takes the first only as an entry
        self.ask("xdotool", *map(str, (*moves, *then)), DISPLAY=self._display)

    def click(self, place, button=1):
        self.point_at(place, "click", button)

    def _first_line(self, *command):
        return self.start(*command, stdout=subprocess.PIPE).stdout.readline().strip()

    def _use_wayland(self):
        socket = wait_for(lambda: next(self.runtime.glob("wayland-?"), None), PATIENCE)
        self.environ |= {"WAYLAND_DISPLAY": socket.name, "XDG_SESSION_TYPE": "wayland"}
        del self.environ["DISPLAY"]


def _end(process):
    """Ends a process with all that it has started. An X server needs SIGTERM, to remove its socket."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, number)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(5)


class Gnome(Session):
    """GNOME Shell on Wayland, with the AppIndicator extension."""

    name = "GNOME"
    services = ("org.gnome.Shell.Notifications",)
    menu_button = 1
    _SETTINGS = """
[org/gnome/shell]
enabled-extensions=['ubuntu-appindicators@ubuntu.com']
welcome-dialog-last-shown-version='999'
[org/gnome/desktop/interface]
enable-animations=false
enable-hot-corners=false
[org/gnome/desktop/background]
picture-options='none'
primary-color='#3b4252'
"""

    def start_desktop(self):
        self.user.write(".config/glib-2.0/settings/keyfile", self._SETTINGS)
        self.user.write(".local/share/gnome-shell/lock-warning-shown", "")
        size = f"{WIDTH}x{HEIGHT}"
        command = ("gnome-shell", "--nested", "--wayland", "--no-x11")
        self.start(*command, GSETTINGS_BACKEND="keyfile", MUTTER_DEBUG_DUMMY_MODE_SPECS=size)
        self._use_wayland()
        wait_for(lambda: "GNOME Shell started" in self.log.read_text(errors="replace"), PATIENCE)
        # A session starts in the overview.
        shell = ("-d", "org.gnome.Shell", "-o", "/org/gnome/Shell", "-m", "org.freedesktop.DBus.Properties.Set")
        self.ask("gdbus", "call", "--session", *shell, "org.gnome.Shell", "OverviewActive", "<false>")


class Plasma(Session):
    """KDE Plasma on X11."""

    name = "KDE"
    services = ("org.kde.ActivityManager", "org.kde.kded5", "org.kde.kglobalaccel")

    def start_desktop(self):
        self.user.write(".config/kdeglobals", "[KDE]\nAnimationDurationFactor=0\n")
        self.environ |= {"KDE_FULL_SESSION": "true", "KDE_SESSION_VERSION": "5", "XDG_SESSION_TYPE": "x11"}
        self.start("kwin_x11", KWIN_COMPOSE="N")
        self.wait_for_name("org.kde.KWin")
        self.start("kded5")
        self.start("plasmashell", "--no-respawn", QT_QUICK_BACKEND="software")


class Sway(Session):
    """sway, with waybar for the tray and mako for notifications."""

    name = "sway"

    def start_desktop(self):
        config = self.user.write(
            ".config/sway/config", f"xwayland disable\noutput * mode {WIDTH}x{HEIGHT} bg #3b4252 solid_color\n"
        )
        (self.runtime / "waybar").write_text('{"height": 30, "modules-right": ["tray", "clock"]}')
        self.environ["SWAYSOCK"] = str(self.runtime / "sway.sock")
        self.start("sway", "--config", config, WLR_BACKENDS="x11", WLR_RENDERER="pixman")
        self._use_wayland()
        self.start("waybar", "--config", self.runtime / "waybar")
        self.start("mako")
