"""The window's frame: its tabs, its banner, and what it remembers."""

from functools import partial

from PySide6.QtCore import QByteArray, QSettings, QSize, Signal
from PySide6.QtGui import QCloseEvent, QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget, QWidget

from aiusagebar.monitor.core import PollReason
from aiusagebar.system.host import APP_NAME
from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets.controls import Link, Switch, TabBar, Tabs
from aiusagebar.ui.widgets.labels import Label
from aiusagebar.ui.widgets.layout import Banner, column
from aiusagebar.ui.window.history import HistoryTab
from aiusagebar.ui.window.limits import LimitsTab
from aiusagebar.ui.window.now import NowTab
from aiusagebar.ui.window.tab import Tab
from aiusagebar.ui.window.usage import UsageTab

_KINDS = {"limits": LimitsTab, "usage": UsageTab, "now": NowTab, "history": HistoryTab}


class Window(QWidget):
    closed = Signal()

    def __init__(self, hub: Hub, memory: QSettings) -> None:
        super().__init__()
        self._hub, self._memory, self._lacks_tray = hub, memory, False
        self._made: dict[str, Tab] = {}
        self.setWindowTitle(_("AIUsageBar (demo)") if hub.demo else APP_NAME)
        names = {"limits": _("Limits"), "usage": _("Usage"), "now": _("Now"), "history": _("History")}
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
        self.setLayout(column(bar, self.banner, self._stack, gap=0))
        self.setMinimumSize(*theme.WINDOW_LEAST)
        saved = memory.value("geometry")
        if not (isinstance(saved, QByteArray) and self.restoreGeometry(saved)):
            self.resize(QSize(*theme.WINDOW_SIZE).boundedTo(self.screen().availableSize() - QSize(20, 60)))
        keys = {"Ctrl+W": self.close, "Ctrl+R": hub.refresh, "Ctrl+,": settings.click, "Ctrl+Q": hub.quit_wanted.emit}
        keys |= {f"Ctrl+{number}": partial(self.open_tab, name) for number, name in enumerate(names, 1)}
        for key, action in keys.items():
            QShortcut(QKeySequence(key), self, action)
        hub.changed.connect(self._renew)
        hub.progressed.connect(self._renew)
        self.open_tab(self._tabs.value)
        self._renew()

    @property
    def current(self) -> QWidget | None:
        return self._stack.currentWidget()

    def open_tab(self, name: str) -> None:
        self._tabs.set_value(name)
        if name not in self._made:
            self._add(name, _KINDS[name](self._hub))
        self._stack.setCurrentWidget(self._made[name])

    def open_limit(self, account: int, label: str) -> None:
        self.open_tab("limits")
        if isinstance(self.current, LimitsTab):
            self.current.choose(account, label)

    def open_session(self, root: int, thread: int) -> None:
        """Over the tab that led to it, to which Back returns."""
        if "session" not in self._made:
            self._add("session", NowTab(self._hub, back=lambda: self.open_tab(self._tabs.value)))
        if isinstance(page := self._made["session"], NowTab):
            page.show_session(root, thread)
        self._stack.setCurrentWidget(page)

    def lacks_tray(self, lacks: bool) -> None:
        self._lacks_tray = lacks
        self._renew()

    def _add(self, name: str, tab: Tab) -> None:
        self._made[name] = tab
        self._stack.addWidget(tab)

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
