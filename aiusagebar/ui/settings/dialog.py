"""The settings dialog's frame."""

from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QStackedWidget

from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.settings.general import AlertsPage, GeneralPage
from aiusagebar.ui.settings.payers import PayersPage
from aiusagebar.ui.settings.prices import PricesPage
from aiusagebar.ui.settings.services import ServicesPage
from aiusagebar.ui.widgets.controls import TabBar, Tabs
from aiusagebar.ui.widgets.layout import Banner, column


class SettingsDialog(QDialog):
    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self._hub, self._mistake = hub, ""
        self.setWindowTitle(_("AIUsageBar Settings"))
        names = {
            "general": _("General"),
            "services": _("Services"),
            "payers": _("Payers"),
            "alerts": _("Alerts"),
            "prices": _("Prices"),
        }
        kinds = (GeneralPage, ServicesPage, PayersPage, AlertsPage, PricesPage)
        self.pages = {name: kind(hub) for name, kind in zip(names, kinds, strict=True)}
        self._tabs, self._stack, self.banner = Tabs(_("Settings"), names), QStackedWidget(), Banner()
        for page in self.pages.values():
            self._stack.addWidget(page)
            page.said.connect(self._say)
        self._tabs.chosen.connect(self.open_page)
        self.setLayout(column(TabBar(self._tabs), self.banner, self._stack, gap=0))
        self.setMinimumSize(theme.DIALOG_WIDTH, 400)
        self.resize(theme.DIALOG_WIDTH, min(600, self.screen().availableGeometry().height() - 60))
        QShortcut(QKeySequence.StandardKey.Close, self, self.close)
        hub.changed.connect(self._show_troubles)
        self._show_troubles()

    @property
    def page(self) -> str:
        return str(self._tabs.value)

    def open_page(self, name: str) -> None:
        self._tabs.set_value(name)
        self._stack.setCurrentWidget(self.pages[name])
        self._say("")

    def hideEvent(self, event: QHideEvent) -> None:
        if typing := self.focusWidget():
            typing.clearFocus()  # which applies what was typed

    def _say(self, mistake: str) -> None:
        self._mistake = mistake
        self._show_troubles()

    def _show_troubles(self) -> None:
        self.banner.say(*dict.fromkeys([*self._hub.troubles(), self._mistake]))
