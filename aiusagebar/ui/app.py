"""Opens and closes the views, and builds them again when the language or the colours change."""

import gc
import os
from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QLibraryInfo, QLocale, QObject, QRect, QSettings, Qt, QTimer, QTranslator
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from aiusagebar.model.connections import Target
from aiusagebar.model.problems import ProblemError
from aiusagebar.model.time import SECOND
from aiusagebar.monitor.go_to import Focused
from aiusagebar.monitor.login import apply_start_at_login
from aiusagebar.system.files import create_private
from aiusagebar.text.language import _, language, use_language
from aiusagebar.ui import notices, theme
from aiusagebar.ui.connect import ConnectDialog
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.icon import app_icon, publish_icon
from aiusagebar.ui.message import MessageDialog
from aiusagebar.ui.popover.panel import Popover
from aiusagebar.ui.tray import make_tray
from aiusagebar.ui.tray.base import Tray
from aiusagebar.ui.tray.content import content_of

if TYPE_CHECKING:
    from aiusagebar.ui.settings.dialog import SettingsDialog
    from aiusagebar.ui.welcome import Welcome
    from aiusagebar.ui.window.frame import Window

_WAIT_FOR_TRAY = 8 * SECOND


class App(QObject):
    """Owns the tray item, the popover, the window and the dialogs."""

    # These two exist once the settings have been read.
    tray: Tray
    popover: Popover

    def __init__(self, qt: QApplication, hub: Hub) -> None:
        super().__init__(hub)
        self._qt, self.hub = qt, hub
        self.window: Window | None = None
        self.settings: SettingsDialog | None = None
        self.welcome: Welcome | None = None
        self.dialog: QDialog | None = None  # the dialog that the latest action on a thread opened
        self._look: tuple[object, ...] | None = None
        # Views that are being built again must not jump in front of the user's work.
        self._in_background: dict[type, Qt.WindowState] = {}
        self._qts_words = QTranslator(self)  # in its file dialogs and text menus
        self._at_login: bool | None = None
        remembered = os.path.join(hub.host.data_dir, "window.ini")
        with suppress(ProblemError):  # the store reports the same problem
            create_private(remembered)
        self._memory = QSettings(remembered, QSettings.Format.IniFormat, self)
        hub.refresher.may_poll = bool(hub.demo) or self._memory.contains("welcomed")
        hub.refresher.permission_needed.connect(self.open_welcome)
        self._tray_deadline = QTimer(self, singleShot=True, interval=_WAIT_FOR_TRAY)
        self._tray_deadline.timeout.connect(self._check_tray)
        qt.setStyle("Fusion")
        qt.setQuitOnLastWindowClosed(False)
        qt.setWindowIcon(app_icon())
        if qt.platformName().startswith("wayland") and not hub.demo:
            publish_icon(hub.host)
        qt.styleHints().colorSchemeChanged.connect(self._follow)
        hub.changed.connect(self._follow)
        hub.alerted.connect(lambda shown: self.tray.notify(notices.of_alert(hub, shown)))
        hub.needed.connect(lambda waits: self.tray.notify(notices.of_waits(hub, waits)))
        hub.intervened.connect(lambda done: self.tray.notify(notices.of_interventions(hub, done)))
        hub.focused.connect(self._focused)
        hub.said.connect(self._say)
        hub.connection_wanted.connect(self._offer_connection)
        hub.popover_wanted.connect(self._open_popover)
        hub.tab_wanted.connect(self.open_window)
        hub.limit_wanted.connect(self._open_limit)
        hub.session_wanted.connect(self._open_session)
        hub.settings_wanted.connect(self.open_settings)

    def close(self) -> None:
        self.hub.stop()
        if self._look:
            self._discard_views()
            self.tray.remove()
        self._memory.sync()

    def toggle_popover(self, item: QRect) -> None:
        if self.popover.prepare(item):
            self.tray.bring_forward(self.popover, everywhere=True)

    def open_window(self, tab: str = "") -> None:
        if self._look is None:  # asked by a second start, before the first look at the settings
            QTimer.singleShot(100, self, lambda: self.open_window(tab))
            return
        if self.window is None:
            from aiusagebar.ui.window.frame import Window  # and with it pyqtgraph

            self.window = Window(self.hub, self._memory)
            self.window.closed.connect(self._window_closed)
            if gc.get_freeze_count():
                gc.freeze()  # so that no later collection has those modules to go through
        self.window.lacks_tray(not self.tray.is_available and not self._tray_deadline.isActive())
        if tab:
            self.window.open_tab(tab)
        self._present(self.window)

    def open_settings(self, page: str = "", place: QByteArray | None = None) -> None:
        from aiusagebar.ui.settings.dialog import SettingsDialog

        self.settings = self.settings or SettingsDialog(self.hub)
        if page:
            self.settings.open_page(page)
        if place:
            self.settings.restoreGeometry(place)
        self._present(self.settings)

    def open_welcome(self) -> None:
        from aiusagebar.ui.welcome import Welcome

        if self.welcome is None:
            self.welcome = Welcome(self.hub)
            self.welcome.ready.connect(self.open_welcome)
            self.welcome.accepted.connect(self._welcome_answered)
            self.welcome.finished.connect(self._welcome_closed)
        if self.welcome.is_ready:
            self._present(self.welcome)

    def _welcome_answered(self) -> None:
        self._memory.setValue("welcomed", True)
        self._memory.sync()
        if not self.hub.refresher.may_poll:
            self.hub.refresher.allow_polls()

    def _welcome_closed(self) -> None:
        if not self._tray_deadline.isActive():
            self._check_tray()

    def _tray_clicked(self, item: QRect) -> None:
        self.toggle_popover(item) if self.hub.refresher.may_poll else self.open_welcome()

    def _present(self, view: QWidget) -> None:
        self.popover.hide()
        if (state := self._in_background.pop(type(view), None)) is None:
            self.tray.bring_forward(view)
            return
        view.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        view.setWindowState(state)
        view.show()
        view.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating, False)

    def _open_limit(self, account: int, label: str) -> None:
        self.open_window("limits")
        if self.window:
            self.window.open_limit(account, label)

    def _open_session(self, root: int, thread: int) -> None:
        self.open_window()
        if self.window:
            self.window.open_session(root, thread)

    def _follow(self) -> None:
        """Applies the latest overview and settings to the tray and the views."""
        hub, overview = self.hub, self.hub.overview
        if overview is None:
            return
        settings = overview.settings
        use_language(settings.language, QLocale.system().uiLanguages())
        colours = theme.wanted_colours(settings.theme)
        if (look := (language(), colours, settings.bar.native)) != self._look:
            self._build(look, colours)
        self.tray.show_content(content_of(hub, overview))
        if settings.start_at_login != self._at_login and not hub.demo:
            self._at_login = settings.start_at_login
            hub.ask(self, apply_start_at_login)

    def _build(self, look: tuple[object, ...], colours: theme.Colours) -> None:
        """Creates the views, or recreates them in a new language or theme and reopens those that were open."""
        before, self._look = self._look, look
        window, settings, welcome = (
            view is not None and view.isVisible() for view in (self.window, self.settings, self.welcome)
        )
        self._in_background = {
            type(view): view.windowState()
            for view in (self.window, self.settings, self.welcome)
            if view and view.isVisible() and (view.isMinimized() or not view.isActiveWindow())
        }
        page, place = (self.settings.page, self.settings.saveGeometry()) if self.settings else ("", None)
        if before:
            self._discard_views()
        theme.apply(self._qt, colours)
        self._qt.removeTranslator(self._qts_words)
        if self._qts_words.load(f"qtbase_{language()}", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)):
            self._qt.installTranslator(self._qts_words)
        if before is None or before[::2] != look[::2]:  # the theme, at index 1, does not affect the tray
            if before:
                self.tray.remove()
            self.tray = make_tray(self.hub)
            self.tray.clicked.connect(self._tray_clicked)
            self.tray.clicked_elsewhere.connect(lambda: self.popover.blur())
            self.tray.availability_changed.connect(self._check_tray)
        self.popover = Popover(self.hub)
        if before is None:
            self._tray_deadline.start()
            window, welcome = bool(self.hub.demo), not self.hub.refresher.may_poll
        if window:
            self.open_window()
        if welcome:
            self.open_welcome()
        if settings:
            self.open_settings(page, place)

    def _discard_views(self) -> None:
        for view in filter(None, (self.popover, self.window, self.settings, self.welcome, self.dialog)):
            view.hide()
            view.deleteLater()
        self.window = self.settings = self.welcome = self.dialog = None

    def _check_tray(self) -> None:
        if not self.tray.is_available:
            if not (
                self.welcome and (self.welcome.isVisible() or not self.welcome.is_ready)
            ):  # the window would cover it
                self.open_window()
        elif self.window:
            self.window.lacks_tray(False)

    def _window_closed(self) -> None:
        if not self.tray.is_available:  # nothing would be left to quit it with
            self.hub.quit_wanted.emit()

    def _open_popover(self) -> None:
        if not self.popover.isVisible():
            self.toggle_popover(self.tray.place)

    def _focused(self, focused: Focused) -> None:
        self.popover.hide()
        if not focused.is_visible:
            self._say(focused.line)
        elif not focused.shown.is_raised:  # its pane is selected, in a window that may be covered
            self.tray.notify(notices.Notice(focused.line))

    def _say(self, words: str) -> None:
        self._open_dialog(MessageDialog(words))

    def _offer_connection(self, target: Target) -> None:
        dialog = ConnectDialog(self.hub, target, connects=True)
        dialog.remark(_("Nothing can be held or stopped until the tool is connected. Ask again afterwards."))
        self._open_dialog(dialog)

    def _open_dialog(self, dialog: QDialog) -> None:
        if self.dialog:
            self.dialog.hide()
            self.dialog.deleteLater()
        self.dialog = dialog
        self._present(dialog)
