"""The window's frame: its tabs, its banner, and what it remembers."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget, QWidget

from aiusagebar.monitor.core import PollReason
from aiusagebar.system.folders import APP_NAME
from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets.controls import Link, Switch, TabBar, Tabs
from aiusagebar.ui.widgets.labels import Label
from aiusagebar.ui.widgets.layout import Banner, column
from aiusagebar.ui.window.advice import AdviceTab
from aiusagebar.ui.window.filter_bar import FilterBar
from aiusagebar.ui.window.history import HistoryTab
from aiusagebar.ui.window.limits import LimitsTab
from aiusagebar.ui.window.now import NowTab
from aiusagebar.ui.window.session import SessionPage
from aiusagebar.ui.window.tab import FilteredTab, Tab
from aiusagebar.ui.window.usage import UsageTab


class Window(QWidget):
    closed = Signal()

    def __init__(self, hub: Hub, memory: QSettings) -> None:
        super().__init__()
        self._hub, self._memory, self._lacks_tray = hub, memory, False
        self._made: dict[str, Tab] = {}
        self.filters = FilterBar(hub)
        self._makers: dict[str, Callable[[], Tab]] = {
            "limits": partial(LimitsTab, hub),
            "usage": partial(UsageTab, hub, self.filters),
            "now": partial(NowTab, hub),
            "history": partial(HistoryTab, hub, self.filters),
            "advice": partial(AdviceTab, hub, self.filters),
            "session": partial(SessionPage, hub, self._go_back),
        }
        self.setWindowTitle(_("AIUsageBar (demo)") if hub.demo else APP_NAME)
        names = {
            "limits": _("Limits"),
            "usage": _("Usage"),
            "now": _("Now"),
            "history": _("History"),
            "advice": _("Advice"),
        }
        self._tabs = Tabs(_("View"), names, memory.value("tab"))
        self._tabs.chosen.connect(self.open_tab)
        muted = theme.colours().muted
        self._status = Label(colour=theme.colours().warning)
        self._hide_names = Switch(_("Hide names"), labelled=True)
        self._hide_names.clicked.connect(lambda on: hub.change_settings({("hide_names",): on}))
        self._refresh = Link(_("Refresh"), hub.refresh, muted)
        settings = Link(_("Settings"), lambda: hub.settings_wanted.emit(""), muted)
        self._stack, self.banner = QStackedWidget(), Banner()
        bar = TabBar(self._tabs, self._status, self._hide_names, self._refresh, settings)
        self.setLayout(column(bar, self.banner, self.filters, self._stack, gap=0))
        self.setMinimumSize(*theme.WINDOW_LEAST)
        saved = memory.value("geometry")
        if not (isinstance(saved, QByteArray) and self.restoreGeometry(saved)):
            self.resize(QSize(*theme.WINDOW_SIZE).boundedTo(self.screen().availableSize() - QSize(20, 60)))
        keys = {"Ctrl+W": self.close, "Ctrl+R": hub.refresh, "Ctrl+,": settings.click, "Ctrl+Q": hub.quit_wanted.emit}
        keys |= {f"Ctrl+{number}": partial(self.open_tab, name) for number, name in enumerate(names, 1)}
        for key, action in keys.items():
            QShortcut(QKeySequence(key), self, action)
        QShortcut(QKeySequence.StandardKey.Find, self, self._find)
        hub.changed.connect(self._renew)
        hub.progressed.connect(self._renew)
        if session := hub.place.open_session:
            self.open_session(*session)
        else:
            self.open_tab(self._tabs.value)
        self._renew()

    @property
    def current(self) -> QWidget | None:
        return self._stack.currentWidget()

    def open_tab(self, name: str) -> None:
        self._tabs.set_value(name)
        self._hub.place.open_session = None
        self._show(name)

    def open_limit(self, account: int, label: str) -> None:
        self.open_tab("limits")
        if isinstance(self.current, LimitsTab):
            self.current.choose(account, label)

    def open_session(self, root: int, thread: int) -> None:
        """Opens a session's page over the tab that led to it, to which Back returns."""
        if isinstance(page := self._tab("session"), SessionPage):
            page.show_session(root, thread)
        self._show("session")

    def lacks_tray(self, lacks: bool) -> None:
        self._lacks_tray = lacks
        self._renew()

    def _tab(self, name: str) -> Tab:
        if name not in self._made:
            self._made[name] = self._makers[name]()
            self._stack.addWidget(self._made[name])
        return self._made[name]

    def _show(self, name: str) -> None:
        self._stack.setCurrentWidget(self._tab(name))
        self.filters.setVisible(isinstance(self.current, FilteredTab))

    def _go_back(self) -> None:
        self.open_tab(self._tabs.value)

    def _find(self) -> None:
        if not isinstance(self.current, FilteredTab):
            self.open_tab("history")
        self.filters.search.setFocus(Qt.FocusReason.ShortcutFocusReason)
        self.filters.search.selectAll()

    def _renew(self) -> None:
        hub, refresher = self._hub, self._hub.refresher
        no_tray = _("This desktop has no tray, so AIUsageBar shows this window instead. Closing it quits.")
        alerts = [hub.alert_line(each) for each in hub.overview.alerts] if hub.overview else []
        self.banner.say(*hub.troubles(), *([*alerts, no_tray] if self._lacks_tray else []))
        self._hide_names.setChecked(hub.settings.hide_names)
        self._refresh.setEnabled(refresher.poll_reason is not PollReason.REFRESH)
        if refresher.progress is not None:
            self._status.say(_("Reading logs… {percent}").format(percent=f"{refresher.progress:.0%}"))
        else:
            self._status.say(_("Demo: made-up data") if hub.demo else "")

    def hideEvent(self, event: QHideEvent) -> None:
        self._memory.setValue("geometry", self.saveGeometry())
        self._memory.setValue("tab", self._tabs.value)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()
