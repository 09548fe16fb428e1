"""A QSystemTrayIcon: an icon for the most urgent account, the whole line in its tooltip, and a menu."""

from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QRect, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from aiusagebar.model.control import Action
from aiusagebar.model.time import SECOND
from aiusagebar.text.language import _
from aiusagebar.ui import steering
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.icon import app_icon, tray_icon
from aiusagebar.ui.notices import Notice
from aiusagebar.ui.tray.base import Tray
from aiusagebar.ui.tray.content import Content, MenuRow

if TYPE_CHECKING:
    from aiusagebar.ui.tray.bus_notifier import BusNotifier

_Reason = QSystemTrayIcon.ActivationReason
# Some panels read markup in tooltips and notifications and some do not, so escaping would not do.
_NO_MARKUP = str.maketrans("<>&", "‹›＆")


class QtTray(Tray):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.icon: QSystemTrayIcon | None = None
        self.menu = QMenu()
        self._drawn: Content | None = None
        self._rows: list[QAction] = []
        self._notifier: BusNotifier | None = None
        self._latest = Notice("")  # Qt does not say which notice was clicked, so assume the latest
        self._first_command = self.menu.addAction(_("Open summary"), self._click)
        self.menu.addAction(_("Open details"), lambda: hub.tab_wanted.emit(""))
        self.menu.addAction(_("Refresh"), hub.refresh)
        self.menu.addAction(_("Settings"), lambda: hub.settings_wanted.emit(""))
        self.menu.addSeparator()
        self.menu.addAction(_("Quit"), hub.quit_wanted.emit)
        # At login the app can start before the panel, and an icon made before a StatusNotifier panel never shows.
        self._waiting = QTimer(self, interval=2 * SECOND)
        self._waiting.timeout.connect(self._dock)
        self._waiting.start()
        self._dock()

    @property
    def is_available(self) -> bool:
        return self.icon is not None

    @property
    def place(self) -> QRect:
        return self.icon.geometry() if self.icon else QRect()

    def draw(self, content: Content) -> None:
        if self._drawn is None or content.menu != self._drawn.menu:  # a menu that is open would flicker
            self._fill_menu(content.menu)
        self._drawn = content
        if self.icon:
            self.icon.setIcon(tray_icon(content.figure, content.colour, content.severity, content.needs_you))
            self.icon.setToolTip(content.line.translate(_NO_MARKUP))

    def notify(self, notice: Notice) -> None:
        notice = replace(notice, title=notice.title.translate(_NO_MARKUP), text=notice.text.translate(_NO_MARKUP))
        host = self.hub.host
        if host.platform == "linux" and (address := host.environ.get("DBUS_SESSION_BUS_ADDRESS")):
            from aiusagebar.ui.tray.bus_notifier import BusNotifier  # its library is installed on Linux only

            self._notifier = self._notifier or BusNotifier(address, self._notify_through_qt, self)
            self._notifier.notify(notice)
        else:
            self._notify_through_qt(notice)

    def _notify_through_qt(self, notice: Notice) -> None:
        if self.icon is None:
            return
        self._latest = notice
        if self.hub.host.platform == "linux":
            # With an icon of ours, Qt would send it at low urgency, for which GNOME shows no banner.
            self.icon.showMessage(notice.title, notice.text, QSystemTrayIcon.MessageIcon.Warning)
        else:
            self.icon.showMessage(notice.title, notice.text, app_icon())

    def remove(self) -> None:
        if self._notifier:
            self._notifier.close()
        self._waiting.stop()
        if self.icon:
            self.icon.hide()
        self.menu.deleteLater()
        self.deleteLater()

    def _fill_menu(self, groups: list[list[MenuRow]]) -> None:
        for action in self._rows:
            self.menu.removeAction(action)
            action.deleteLater()
        self._rows = []
        for group in groups:
            for row in group:
                action = QAction(row.words.replace("&", "&&"), self.menu)
                action.triggered.connect(partial(self._follow, row))
                self.menu.insertAction(self._first_command, action)
                self._rows.append(action)
            self._rows.append(self.menu.insertSeparator(self._first_command))

    def _follow(self, row: MenuRow, _checked: bool = False) -> None:
        if row.session:
            steering.go_to(self.hub, row.session)
        elif row.hold:
            steering.order(self.hub, row.hold, Action.HOLD)
        elif row.limit:
            self.hub.limit_wanted.emit(*row.limit)
        elif row.tab:
            self.hub.tab_wanted.emit(row.tab)
        else:
            self._click()

    def _dock(self) -> None:
        if not QSystemTrayIcon.isSystemTrayAvailable():
            return
        self._waiting.stop()
        self.icon = QSystemTrayIcon(app_icon(), self)
        if self.hub.host.platform != "darwin":  # there, a menu would open at every click
            self.icon.setContextMenu(self.menu)
        self.icon.activated.connect(self._activated)
        self.icon.messageClicked.connect(self._message_clicked)
        if self.content:
            self.draw(self.content)
        self.icon.show()
        self.availability_changed.emit()

    def _message_clicked(self) -> None:
        self._latest.answer()

    def _activated(self, reason: _Reason) -> None:
        if reason in (_Reason.Trigger, _Reason.Unknown):  # a click on macOS 27 is Unknown (QTBUG-147449)
            self._click()

    def _click(self) -> None:
        if self.icon:
            self.clicked.emit(self.place)
