"""Opens each view in turn and saves a picture of it."""

import os
import sys
from collections.abc import Iterator

from PySide6.QtCore import QObject, QRect, QTimer, Signal
from PySide6.QtWidgets import QWidget

from aiusagebar.text.language import _
from aiusagebar.ui.app import App
from aiusagebar.ui.window.advice import AdviceTab
from aiusagebar.ui.window.history import HistoryTab

_QUIET_TICKS = 4  # wait this long for idleness, as one job often starts another


class Tour(QObject):
    finished = Signal(int)

    def __init__(self, app: App, folder: str) -> None:
        super().__init__(app)
        self._app, self._folder = app, folder
        self._steps, self._quiet = self._walk(), 0
        self._showing: tuple[str, QWidget | None] | None = None
        self._timer = QTimer(self, interval=50)
        self._timer.timeout.connect(self._advance)
        self._timer.start()

    def _walk(self) -> Iterator[tuple[str, QWidget | None]]:
        app = self._app
        app.toggle_popover(QRect(0, 0, 1, 1))
        yield "popover", app.popover
        for tab in ("limits", "usage", "now", "advice", "history"):
            app.open_window(tab)
            yield tab, app.window
        app.open_window("advice")
        if app.window and isinstance(advice := app.window.current, AdviceTab):
            advice.show_plans()
            yield "plans", app.window
        app.open_window("history")
        if app.window and isinstance(history := app.window.current, HistoryTab) and history.table.rows:
            history.table.opened.emit(max(history.table.rows, key=lambda session: session.usage.calls))
            yield "session", app.window
        app.open_settings()
        yield "settings", app.settings
        for page in ("services", "connections", "machines", "budgets", "payers"):
            app.open_settings(page)
            yield page, app.settings
        app.open_welcome()
        yield "welcome", app.welcome

    def _advance(self) -> None:
        self._quiet = self._quiet + 1 if self._app.hub.is_idle else 0
        if self._quiet < _QUIET_TICKS:
            return
        self._quiet = 0
        if self._showing and not self._save(*self._showing):
            print(_("Could not save a picture in {folder}.").format(folder=self._folder), file=sys.stderr)
            self._finish(1)
            return
        try:
            self._showing = next(self._steps)
        except StopIteration:
            self._finish(0)
        except Exception:
            self._finish(1)
            raise

    def _save(self, name: str, view: QWidget | None) -> bool:
        try:
            os.makedirs(self._folder, exist_ok=True)
        except OSError:
            return False
        return view is not None and view.grab().save(os.path.join(self._folder, f"{name}.png"))

    def _finish(self, status: int) -> None:
        self._timer.stop()
        self.finished.emit(status)
