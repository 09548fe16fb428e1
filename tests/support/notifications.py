"""A session bus of the test's own, with a notification server on it that notes what it is sent."""

import shutil
import subprocess
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

needs_bus = pytest.mark.skipif(not shutil.which("dbus-daemon"), reason="needs dbus-daemon")
_NAME = "org.freedesktop.Notifications"
_CONFIG = """<busconfig><type>session</type><listen>{address}</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""


class Notifications(ExitStack):
    def __init__(self):
        super().__init__()
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="bus")))  # a socket's path must be short
        self.address, self.shown, self._is_serving = f"unix:path={folder}/bus", [], True
        (folder / "config").write_text(_CONFIG.format(address=self.address))
        command = ["dbus-daemon", f"--config-file={folder}/config", "--nofork", "--print-address"]
        self.daemon = self.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
        self.callback(self.daemon.kill)
        self.daemon.stdout.readline()

    def serve(self):
        from jeepney.bus_messages import message_bus
        from jeepney.io.blocking import open_dbus_connection

        self._bus = self.enter_context(open_dbus_connection(self.address))
        self._bus.send_and_get_reply(message_bus.RequestName(_NAME))
        thread = threading.Thread(target=self._answer)
        thread.start()
        self.callback(thread.join)
        self.callback(setattr, self, "_is_serving", False)
        return self

    def _answer(self):
        from jeepney import HeaderFields, new_method_return

        while self._is_serving:
            with suppress(TimeoutError):
                call = self._bus.receive(timeout=0.05)
                if call.header.fields.get(HeaderFields.member) == "Notify":
                    number, (title, text, actions) = len(self.shown) + 1, call.body[3:6]
                    self._bus.send(new_method_return(call, "u", (number,)))
                    buttons = dict(zip(actions[1::2], actions[::2], strict=True))
                    self.shown.append(SimpleNamespace(id=number, title=title, text=text, buttons=buttons))

    def click(self, shown, button=None):
        from jeepney import DBusAddress, new_signal

        server = DBusAddress("/org/freedesktop/Notifications", interface=_NAME)
        self._bus.send(new_signal(server, "ActionInvoked", "us", (shown.id, shown.buttons.get(button, "default"))))


def desktop_notifications(home):
    server = home.enter_context(Notifications()).serve()
    home.environ["DBUS_SESSION_BUS_ADDRESS"] = server.address
    return server
