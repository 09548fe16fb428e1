"""The app as `aiusagebar` starts it, used by a script that prints how long each step takes. app.py runs it."""

import statistics
import time
import traceback
from functools import partial

from PySide6.QtCore import QEvent, QRect, Qt, QTimer
from PySide6.QtWidgets import QApplication

from aiusagebar.system.host import wall_clock
from aiusagebar.ui import app, main
from tests.support.home import Home
from tests.support.logs import CodexLog
from tests.support.screen import pause, wait_until

RUNS = 5


def say(name, times):
    print(f"  {name}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms", flush=True)


class TimedApp(app.App):
    def __init__(self, qt, hub):
        super().__init__(qt, hub)
        self.gaps, self._beat_at = [], None
        self._heart = QTimer(self, interval=4, timerType=Qt.TimerType.PreciseTimer)
        self._heart.timeout.connect(self._beat)
        QTimer.singleShot(0, self._use)

    def _beat(self):
        now = time.perf_counter()
        self.gaps.append(1000 * (now - (self._beat_at or now)))
        self._beat_at = now

    def _stall(self, name):
        print(f"  longest stall {name}: {max(self.gaps):.0f} ms", flush=True)
        self.gaps.clear()

    def _timed(self, action, view, loaded=True):
        """Until its figures have been loaded and painted."""
        wait_until(lambda: self.hub.is_idle)
        start = time.perf_counter()
        action()
        while loaded and not self.hub.is_idle:
            pause(4)  # more often would take the interpreter from the worker
        wait_until(view().windowHandle().isExposed)
        QApplication.sendPostedEvents(None, QEvent.Type.UpdateRequest)
        taken = 1000 * (time.perf_counter() - start)
        pause(100)
        return taken

    def _use(self):
        try:
            self._first_scan()
            self._popover()
            self._window()
            self._growing_log()
            QApplication.exit(0)
        except Exception:
            traceback.print_exc()
            QApplication.exit(1)

    def _first_scan(self):
        wait_until(lambda: self.hub.overview)
        pause(50)  # the tray's first drawing is part of the start
        self._heart.start()
        wait_until(lambda: self.hub.is_idle, 600)
        self._stall("during the first scan")

    def _popover(self):
        times = []
        for _ in range(RUNS):
            times.append(self._timed(partial(self.toggle_popover, QRect(800, 0, 24, 24)), lambda: self.popover, False))
            self.popover.hide()
            pause(400)
        say("popover", times)

    def _window(self):
        timed = partial(self._timed, view=lambda: self.window)
        say("window, first opening", [timed(partial(self.open_window, "limits"))])
        self.gaps.clear()
        tabs = {name: [] for name in ("usage", "now", "history", "limits")}
        for _ in range(RUNS):
            for name, times in tabs.items():
                times.append(timed(partial(self.window.open_tab, name)))
        for name, times in tabs.items():
            say(f"tab {name}", times)
        for name in ("usage", "history"):
            timed(partial(self.window.open_tab, name))
            choose = self.window.filters.dates.chosen.emit
            say(f"period in {name}", [timed(partial(choose, dates)) for dates in (7, 90, "all", 30) * 2])
        buttons = self.window.current.which.buttons
        say(
            "table in history", [timed(buttons[name].click) for name in ("by_parent", "by_child", "totals", "sessions")]
        )
        for name in ("usage", "history"):
            timed(partial(self.window.open_tab, name))
            say(f"filter in {name}", self._filters(timed))
        self._stall("while changing tab, filter or period")
        self.window.open_tab("advice")
        start = time.perf_counter()
        self.window.open_tab("now")
        self.window.open_tab("limits")
        self.hub.tick()
        wait_until(lambda: self.hub._worker.is_idle)
        say("two tabs and the bar, right after advice was opened", [1000 * (time.perf_counter() - start)])
        timed(partial(choose, 90))
        say("tab advice", [timed(partial(self.window.open_tab, "advice"))])
        say("period in advice", [timed(partial(choose, dates)) for dates in (7, "all")])
        say("period in advice, seen before", [timed(partial(choose, 7))])
        model = next(iter(self.window.filters.values["model"]))
        say("filter in advice", [timed(partial(self.window.filters.narrow, "model", model))])

    def _filters(self, timed):
        """Sets each filter that has a choice, and the search, and clears each again."""
        bar, times = self.window.filters, []

        def search():
            bar.search.setText("fix")
            bar.search.returnPressed.emit()

        chosen = {name: next(iter(values)) for name, values in bar.values.items() if len(values) > 1}
        for narrow in (*(partial(bar.narrow, *each) for each in chosen.items()), search):
            times += [timed(narrow), timed(bar.clear)]
        return times

    def _growing_log(self):
        now = wall_clock()
        log = CodexLog(Home(self.hub.host.home), now).prompt(now)
        for _ in range(170):
            log.add(now, "response_item", type="reasoning", encrypted_content="x" * 100_000)
        self.window.open_tab("now")

        def shown():
            rows = self.window.current.list.rows
            return next(
                (row.thread.usage.output for row in rows if hasattr(row, "thread") and row.thread.id == log.id), -1
            )

        self.hub.refresh()
        wait_until(lambda: shown() == 0)
        times = []
        for count in range(1, RUNS + 1):
            start = time.perf_counter()
            log.count(wall_clock(), output=1)
            wait_until(lambda count=count: shown() == count)
            times.append(1000 * (time.perf_counter() - start))
        say("a line added to a 17 MB log shows after", times)


if __name__ == "__main__":
    app.App = TimedApp
    main.main()
