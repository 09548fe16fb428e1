"""The settings dialog's frame."""

from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QStackedWidget

from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.settings.alerts import AlertsPage
from aiusagebar.ui.settings.budgets import BudgetsPage
from aiusagebar.ui.settings.connections import ConnectionsPage
from aiusagebar.ui.settings.doctor import DoctorPage
from aiusagebar.ui.settings.form import Page
from aiusagebar.ui.settings.general import GeneralPage
from aiusagebar.ui.settings.machines import MachinesPage
from aiusagebar.ui.settings.payers import PayersPage
from aiusagebar.ui.settings.prices import PricesPage
from aiusagebar.ui.settings.services import ServicesPage
from aiusagebar.ui.widgets.controls import SideList, SideTabs
from aiusagebar.ui.widgets.layout import Banner, column, row


class SettingsDialog(QDialog):
    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self._hub, self._mistake = hub, ""
        self.setWindowTitle(_("AIUsageBar Settings"))
        kinds: dict[str, tuple[str, type[Page]]] = {
            "general": (_("General"), GeneralPage),
            "services": (_("Services"), ServicesPage),
            "connections": (_("Connections"), ConnectionsPage),
            "machines": (_("Machines"), MachinesPage),
            "alerts": (_("Alerts"), AlertsPage),
            "budgets": (_("Budgets"), BudgetsPage),
            "payers": (_("Payers"), PayersPage),
            "prices": (_("Prices"), PricesPage),
            "doctor": (_("Doctor"), DoctorPage),
        }
        self._tabs = SideTabs(_("Settings"), {name: words for name, (words, _kind) in kinds.items()})
        self.pages = {name: kind(hub) for name, (_words, kind) in kinds.items()}
        self._stack, self.banner = QStackedWidget(), Banner()
        for page in self.pages.values():
            self._stack.addWidget(page)
            page.said.connect(self._say)
        self._tabs.chosen.connect(self.open_page)
        self.setLayout(row(SideList(self._tabs), column(self.banner, self._stack, gap=0), gap=0))
        width = theme.SIDE_LIST_WIDTH + theme.DIALOG_WIDTH
        self.setMinimumSize(width, 400)
        self.resize(width, min(600, self.screen().availableGeometry().height() - 60))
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
