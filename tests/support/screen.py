"""The real app in this process, on a made-up home, and ways to use it as a person would."""

import csv
import pickle
import sys
import time
from itertools import count
from unittest import mock

from PySide6.QtCore import SLOT, QEvent, QEventLoop, QRect, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QFileDialog,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)
from shiboken6 import isValid

from aiusagebar.model.time import DAY
from aiusagebar.ui import refresher
from aiusagebar.ui.app import App
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets import paint

_ROLES = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole)
_children = count()


def pause(milliseconds):
    """Runs the event loop. QTest.qWait would hold the interpreter's lock, and so stop the worker."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop, SLOT("quit()"))  # given the method itself, PySide leaks a little each time
    loop.exec()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        pause(2)


class Screen:
    def __init__(self, home, demo=None):
        self.home = home
        home.enter_context(mock.patch.object(refresher, "usagectl", self._usagectl))
        self.hub = Hub(demo.host if demo else home.host, demo)
        self.app = App(QApplication.instance(), self.hub)
        # Tests have no tray. The window that opens for lack of one would close the popover in a slow test.
        self.app._tray_deadline.setInterval(DAY)
        self.hub.start()

    def _usagectl(self):
        # A file for each child, since one may be reading its own while the next is started.
        host, clock = self.home.host, self.home.path / f"clock{next(_children)}.pickle"
        folders = (host.data_dir, host.config_dir, host.log_dir)
        clock.write_bytes(pickle.dumps((host.home, folders, host.now(), host.zone, host.platform, host.tools_dir)))
        return [sys.executable, "-m", "tests.support.clocked_cli", str(clock)]

    def close(self):
        if isValid(self.hub):
            self.app.close()
            self.hub.deleteLater()
            pause(0)

    def settle(self):
        quiet = 0
        while quiet < 3:  # one answer often leads to another question
            pause(2)
            quiet = quiet + 1 if self.hub.is_idle else 0
            wait_until(lambda: self.hub.is_idle)
        return self

    def tick(self, after=0):
        self.home.now += after
        self.hub.tick()
        return self.settle()

    def popover(self):
        if not self.app.popover.isVisible():
            self.app.toggle_popover(QRect(600, 0, 24, 24))
        return self.settle().app.popover

    def tab(self, name):
        self.app.open_window(name)
        return self.settle().app.window.current

    def settings(self, page):
        self.app.open_settings(page)
        return self.settle().app.settings.pages[page]

    def press(self, view, name):
        [button, *_] = [
            each
            for each in view.findChildren(QAbstractButton)
            if each.isVisible() and name in (each.text(), each.accessibleName())
        ]
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        return self.settle()

    def choose(self, view, name, choice):
        """Opens a drop-down and picks one of its entries."""
        [box] = [each for each in view.findChildren(QComboBox) if each.isVisible() and each.accessibleName() == name]
        assert box.findText(choice) >= 0, f"{choice} is not on offer"
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(box.findText(choice), 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        return self.settle()

    def activate(self, window):
        window.activateWindow()
        wait_until(window.isActiveWindow)
        return window

    def type(self, view, name, text, key=Qt.Key.Key_Return):
        field = [each for each in view.findChildren(QLineEdit) if each.accessibleName() == name][-1]
        field.selectAll()
        field.insert(text)
        if key:
            QTest.keyClick(field, key)
        return self.settle()


def click_row(screen, table, name):
    [row] = [at for at, each in enumerate(table.rows) if table.columns[0].text(each) == name]
    place = table.visualRect(table.model().index(row, 0)).center()
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=place)
    screen.settle()


def export(screen, tab, path):
    """Exports a tab's table to this file, and returns the file's rows."""
    screen.press(tab, "Export CSV…")
    dialog = tab.findChild(QFileDialog)
    dialog.selectFile(str(path))
    dialog.fileSelected.emit(str(path))
    dialog.reject()
    screen.settle()
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def painted_words(view, whole_only=False):
    """Returns the texts that a view paints; with `whole_only`, just those that had room and were not elided."""
    found, draw = [], paint.text

    def note(painter, rect, text, colour=None, font=None, align=paint.LEFT):
        if not whole_only or paint.width_of(text, font) <= rect.width() + 1:
            found.append(text)
        return draw(painter, rect, text, colour, font, align)

    with mock.patch.object(paint, "text", note):
        view.grab()
    return found


def words(view, hidden_too=False):
    """All that a view paints, or would give to a tooltip or a screen reader."""
    found = painted_words(view)
    for widget in (view, *view.findChildren(QWidget)):
        if not (hidden_too or widget.isVisible()):
            continue
        found += [widget.toolTip(), widget.accessibleName(), widget.windowTitle()]
        if isinstance(widget, QLabel | QAbstractButton | QLineEdit):
            found.append(widget.text())
        elif isinstance(widget, QPlainTextEdit):
            found.append(widget.toPlainText())
        elif isinstance(widget, QAbstractItemView) and (model := widget.model()):
            found += cell_words(model)
    return "\n".join(dict.fromkeys(filter(None, found)))


def cell_words(model, roles=_ROLES):
    cells = []
    for row in range(model.rowCount()):
        index = model.index(row, 0)
        while index.isValid():
            cells += [str(model.data(index, role) or "") for role in roles]
            index = index.siblingAtColumn(index.column() + 1)
    return cells
