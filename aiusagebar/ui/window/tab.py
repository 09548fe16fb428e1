"""What the tabs have in common: they load only while they show, and say so when there is nothing to see."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QWidget

from aiusagebar.model.problems import Problem
from aiusagebar.monitor.core import Monitor
from aiusagebar.system.files import replace_text
from aiusagebar.text.language import _
from aiusagebar.text.limits import nothing_found
from aiusagebar.text.problems import explain
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets.controls import Button
from aiusagebar.ui.widgets.layout import OrMessage
from aiusagebar.ui.window.filter_bar import FilterBar

T = TypeVar("T")


class Tab(QWidget):
    frame: OrMessage

    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self.hub = hub
        self._loaded: object = None
        self._hiding = hub.settings.hide_names
        hub.changed.connect(self._renew)

    def load(self) -> None:
        raise NotImplementedError

    def moment(self) -> object:
        """Returns a value that changes whenever the tab must load again."""
        overview = self.hub.overview
        return overview and (overview.revision, overview.at, self.hub.has_read_logs)

    def forget(self) -> None:
        """Clears what is shown, since it may contain names that are now hidden."""
        self.frame.show_message("", _("Loading…"))

    def ask(self, work: Callable[[Monitor], T], then: Callable[[T], object]) -> None:
        self.hub.ask(self, work, then, self._fail, "page")

    def show_empty(self, heading: str, advice: str) -> None:
        overview = self.hub.overview
        if not self.hub.has_read_logs:
            heading, advice = _("Reading your logs"), _("The figures appear as they come in.")
        elif troubles := self.hub.troubles():
            heading, advice = _("This could not be loaded"), troubles[0]
        elif overview and not overview.has_tools:
            heading, advice = _("No tool was found"), nothing_found()
        self.frame.show_message(heading, advice)

    def showEvent(self, event: QShowEvent) -> None:
        self._renew()

    def _renew(self) -> None:
        if self._hiding != self.hub.settings.hide_names:
            self._hiding, self._loaded = self.hub.settings.hide_names, None
            self.forget()
        if self.isVisible():
            self.load_if_stale()

    def load_if_stale(self) -> None:
        if (moment := self.moment()) != self._loaded:
            self._loaded = moment
            self.load()

    def _fail(self, why: str) -> None:
        self.frame.show_message(_("This could not be loaded"), why)


class FilteredTab(Tab):
    """A tab that follows the filter bar, and exports what it shows."""

    def __init__(self, hub: Hub, bar: FilterBar) -> None:
        super().__init__(hub)
        self.bar = bar
        bar.changed.connect(self._renew)

    def moment(self) -> object:
        return super().moment(), self.bar.selection

    def csv(self) -> tuple[str, Callable[[], str]]:
        """Returns a file name, and a function that makes the text away from the GUI thread."""
        raise NotImplementedError

    def show_nothing(self, heading: str, no_match: Problem | None) -> None:
        """Says why there are no rows, and what to do about it."""
        selection = self.bar.selection
        if no_match:
            self.frame.show_message(_("Nothing matches"), explain(no_match, self.hub.host))
        elif selection.is_narrowed and selection.dates == "all":
            self.frame.show_message(_("Nothing matches"), _("Clear a filter to see more."))
        elif selection.is_narrowed:
            self.frame.show_message(
                _("Nothing matches in this period"), _("Choose a longer period, or clear a filter.")
            )
        else:
            self.show_empty(heading, _("Choose a longer period, or start an agent."))

    def export_button(self) -> Button:
        return Button(_("Export CSV…"), lambda: self._export(*self.csv()))

    def _export(self, name: str, text: Callable[[], str]) -> None:
        dialog = QFileDialog(self, directory=self.hub.host.home, filter="CSV (*.csv)", defaultSuffix="csv")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.selectFile(name)
        # Without a byte order mark, Excel garbles Korean and Japanese.
        dialog.fileSelected.connect(lambda path: self.hub.act(lambda _: replace_text(path, "\ufeff" + text())))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
