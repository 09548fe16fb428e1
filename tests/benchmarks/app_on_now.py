"""The app with its Now tab open. It says when that has loaded, and at its end which output tokens it showed."""

from PySide6.QtCore import QTimer

from aiusagebar.ui import app, main
from tests.support.screen import wait_until


class AppOnNow(app.App):
    def __init__(self, qt, hub):
        super().__init__(qt, hub)
        QTimer.singleShot(0, self._open_now)

    def _open_now(self):
        wait_until(lambda: self.hub.is_idle, 600)
        self.open_window("now")
        wait_until(lambda: self.window.current.agents.sessions)
        print("loaded", flush=True)

    def close(self):
        print(sum(session.usage.output for session in self.window.current.agents.sessions), flush=True)
        super().close()


if __name__ == "__main__":
    app.App = AppOnNow
    main.main()
