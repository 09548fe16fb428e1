"""The bar of dates, filters and search that Usage and History share."""

from datetime import date
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from aiusagebar.model.time import day_of
from aiusagebar.monitor.core import VENDORS
from aiusagebar.monitor.filters import FilterName
from aiusagebar.monitor.selection import (
    FILTER_NAMES,
    Dates,
    FilterValues,
    Selection,
    filter_values,
    period_of,
    useful_filters,
)
from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.text.report_tables import grouping_title, key_name
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets.controls import Choice, Link
from aiusagebar.ui.widgets.dates import DateRange
from aiusagebar.ui.widgets.filter_chip import FilterChip
from aiusagebar.ui.widgets.labels import tip
from aiusagebar.ui.widgets.layout import Flow, row

_SET_BY_A_ROW = ("branch", "agent")  # these take room only while they have a value
_TYPING_PAUSE = 250  # milliseconds
_LONGEST_SEARCH = 200


def _periods() -> dict[Dates | None, str]:
    """Returns the periods on offer. None stands for any two days."""
    periods: dict[Dates | None, str] = {"today": _("Today")}
    periods |= {length: _("{count} days").format(count=length) for length in (7, 30, 90)}
    return periods | {
        "this_month": _("This month"),
        "last_month": _("Last month"),
        "all": _("All time"),
        None: _("Dates…"),
    }


class FilterBar(QWidget):
    changed = Signal()  # the selection, or the values to choose from

    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self._hub = hub
        self.values: FilterValues = {}
        self._loaded: object = None
        self._hiding = hub.settings.hide_names
        self.dates, self.range = Choice(_("Period"), _periods().items()), DateRange(self._today())
        self.dates.chosen.connect(self._choose_dates)
        self.range.changed.connect(lambda: self._choose_dates(self.range.days))
        self.day = FilterChip(grouping_title("day"))
        self.day.chosen.connect(self.narrow_to_day)
        self.chips = {name: FilterChip(grouping_title(name)) for name in FILTER_NAMES}
        for name, chip in self.chips.items():
            chip.chosen.connect(partial(self._set_filter, name))
        self._clear = Link(_("Clear filters"), self.clear)
        self._flow = Flow(self.dates, self.range, self.day, *self.chips.values(), self._clear)

        keys = QKeySequence(QKeySequence.StandardKey.Find).toString(QKeySequence.SequenceFormat.NativeText)
        self.search = QLineEdit(self.selection.filters.search or "", clearButtonEnabled=True, maxLength=_LONGEST_SEARCH)
        self.search.setPlaceholderText(f"{_('Search')} ({keys})")
        self.search.setAccessibleName(_("Search"))
        self.search.setToolTip(tip(_("Finds sessions by title, child's name, folder, branch or id.")))
        self.search.setFixedSize(theme.SEARCH_WIDTH, theme.CONTROL)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE)
        self._typing.timeout.connect(self._search)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.search.returnPressed.connect(self._search)

        layout = row(self._flow, gap=theme.GAP, margins=(theme.MARGIN, theme.GAP))
        layout.addWidget(self.search, alignment=Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)
        hub.changed.connect(self._renew)
        self._draw()

    @property
    def selection(self) -> Selection:
        return self._hub.place.selection

    def narrow(self, name: FilterName, shown: str) -> None:
        """Sets a filter from a row's key. The true value is kept, so that the filter outlasts Hide names."""
        true_values = {words: value for value, words in self.values.get(name, {}).items()}
        self._set_filter(name, true_values.get(shown, shown))

    def narrow_to_day(self, day: date | None) -> None:
        if day and self.selection.has_one_date:
            self._choose_dates((day, day))
        else:
            self._select(replace(self.selection, day=day))

    def clear(self) -> None:
        self.search.clear()
        self._select(Selection(self.selection.dates))

    def showEvent(self, event: QShowEvent) -> None:
        self._renew()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.search.hasFocus():
            self.search.clear()
            self._search()
        else:
            super().keyPressEvent(event)

    def _today(self) -> date:
        return day_of(self._hub.host.now(), self._hub.host.zone)

    def _choose_dates(self, dates: Dates | None) -> None:
        if dates is None:  # the two fields start from the days that are shown now
            host = self._hub.host
            period = period_of(self.selection.dates, host)
            today = self._today()
            dates = (day_of(period.start, host.zone), day_of(period.end - 1, host.zone)) if period else (today, today)
        self._select(replace(self.selection, dates=dates, day=None))

    def _set_filter(self, name: FilterName, value: str | None) -> None:
        self._select(self.selection.with_filter(name, value))

    def _search(self) -> None:
        self._typing.stop()
        self._select(self.selection.with_filter("search", self.search.text().strip() or None))

    def _select(self, selection: Selection) -> None:
        if selection != self.selection:
            self._hub.place.selection = selection
            self._draw()
            self.changed.emit()

    def _renew(self) -> None:
        hub = self._hub
        if self._hiding != hub.settings.hide_names:
            self._hiding, self._loaded, self.values = hub.settings.hide_names, None, {}
            if self._hiding:
                self.search.clear()
                self._search()
            self._draw()
        if self.isVisible() and hub.overview and (moment := (hub.overview.revision,)) != self._loaded:
            self._loaded = moment
            # Ignore a failure: the tab's own query fails too, and the tab reports it.
            hub.ask(self, filter_values, self._take, lambda _why: None, "values")

    def _take(self, values: FilterValues) -> None:
        if values != self.values:
            self.values = values
            self._draw()
            self.changed.emit()

    def _draw(self) -> None:
        selection, useful = self.selection, useful_filters(self.values)
        self.dates.set_value(None if isinstance(selection.dates, tuple) else selection.dates)
        self.range.setVisible(isinstance(selection.dates, tuple))
        if isinstance(selection.dates, tuple):
            self.range.set_days(*selection.dates)
        day = selection.day
        self.day.show_values([(day, formats.day(day, "MMMEd"))] if day else [], day)
        self.day.setVisible(day is not None)
        for name, chip in self.chips.items():
            value = getattr(selection.filters, name)
            chip.show_values(self._named_values(name, value), value)
            chip.setVisible(value is not None or (name in useful and name not in _SET_BY_A_ROW))
        self._clear.setVisible(selection.is_narrowed)
        self._flow.arrange()

    def _named_values(self, name: FilterName, chosen: str | None) -> list[tuple[str, str]]:
        shown = dict(self.values.get(name, {}))
        if name in ("repo", "project"):
            short = formats.folder_names(shown.values())
            named = {value: plain(short[words]) for value, words in shown.items()}
        else:
            named = {value: key_name(name, words, VENDORS) for value, words in shown.items()}
        if chosen is not None:  # its stand-in may not have loaded yet
            named.setdefault(chosen, "…" if self._hiding else plain(chosen))
        return sorted(named.items(), key=lambda pair: pair[1].casefold())
