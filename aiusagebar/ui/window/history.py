"""The History tab: sessions, and how parents' and children's models compare."""

from collections.abc import Callable
from functools import partial

from aiusagebar.analysis.history import ChildRow, Options, ParentRow, TotalRow
from aiusagebar.model.threads import SessionRow
from aiusagebar.monitor.core import VENDORS
from aiusagebar.monitor.history_page import HistoryPage, history_page
from aiusagebar.text import agents, history_tables
from aiusagebar.text.language import _
from aiusagebar.text.lower_bounds import lower_bound_notes
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets.controls import Count, Segments, Switch
from aiusagebar.ui.widgets.labels import Label, Note
from aiusagebar.ui.widgets.layout import Card, OrMessage, column, holding, row
from aiusagebar.ui.widgets.table import Table
from aiusagebar.ui.window.filter_bar import FilterBar
from aiusagebar.ui.window.tab import FilteredTab
from aiusagebar.ui.window.timeline import state_legend

_SORTED_BY = {"sessions": "start", "by_parent": "sessions", "by_child": "children", "totals": "all_input"}


class HistoryTab(FilteredTab):
    def __init__(self, hub: Hub, bar: FilterBar) -> None:
        super().__init__(hub, bar)
        self._page: HistoryPage | None = None
        self._compares = False  # whether the page has more tables than that of sessions
        self.which = Segments(_("Table"), history_tables.history_titles())
        self.input_wait = Switch(_("Count input wait"), labelled=True)
        self.input_wait.setChecked(True)
        self.least = {"by_parent": Count(_("Fewest sessions"), 1, 999), "by_child": Count(_("Fewest children"), 1, 999)}
        self._extras = {"sessions": holding(row(state_legend()))}
        for (name, count), usual in zip(
            self.least.items(), (Options().least_sessions, Options().least_children), strict=True
        ):
            count.setValue(usual)
            count.valueChanged.connect(self.load)
            self._extras[name] = holding(row(Label(count.accessibleName(), theme.colours().muted), count))
        self.which.chosen.connect(self._fill)
        self.input_wait.clicked.connect(self.load)
        self.table = Table(_("History"))
        self.table.opened.connect(self._open)
        self.frame = OrMessage(self.table)
        options = row(self.which, None, self.input_wait, self.export_button(), gap=theme.PADDING, margins=(8, 0))
        self._note = Note()
        foot = row(self._note, *self._extras.values(), gap=theme.MARGIN)
        foot.setStretch(0, 1)
        body = column(Card(options, self.frame, gap=4, margins=(8, 10)), foot, gap=8)
        body.setContentsMargins(theme.MARGIN, 0, theme.MARGIN, theme.GAP)
        body.setStretch(0, 1)
        self.setLayout(body)
        self.forget()
        self._fill()

    def forget(self) -> None:
        super().forget()
        self._page = None
        self.table.forget()

    def load(self) -> None:
        sessions, children = (count.value() for count in self.least.values())
        options = Options(self.input_wait.isChecked(), sessions, children, self.which.value != "sessions")
        self.ask(partial(history_page, selection=self.bar.selection, options=options), partial(self._take, options))

    def _take(self, options: Options, page: HistoryPage) -> None:
        self._page, self._compares = page, options.compares
        self._fill()

    def _fill(self) -> None:
        name = self.which.value
        for table, extra in self._extras.items():
            extra.setVisible(table == name)
        whole = _("A session's figures cover all of it, also outside the dates and filters.")
        lower_bounds = lower_bound_notes(each.tool for each in self._page.tables.sessions) if self._page else []
        self._note.say(" ".join([whole if name == "sessions" else agents.caveat(), *lower_bounds]))
        if self._page is None:
            return
        if name != "sessions" and not self._compares:
            self.table.forget()
            self.load()
            return
        rows = getattr(self._page.tables, name)
        columns = history_tables.history_columns(name, rows, self.hub.host.zone, VENDORS, self.input_wait.isChecked())
        self.table.show_rows(columns, rows, _SORTED_BY[name], name)
        if rows:
            self.frame.show_content()
        elif self._page.tables.sessions:
            advice = _("This table needs sessions with children. Lower its threshold, or choose a longer period.")
            self.frame.show_message(_("Too few to compare"), advice)
        else:
            self.show_nothing(_("No sessions in this period"), self._page.no_match)

    def _open(self, chosen: SessionRow | ParentRow | ChildRow | TotalRow) -> None:
        if isinstance(chosen, SessionRow):
            self.hub.session_wanted.emit(chosen.number, chosen.number)
            return
        model = None if isinstance(chosen, TotalRow) else chosen.model
        self.bar.narrow("model", model) if model else self.bar.narrow("tool", chosen.tool)
        self.which.set_value("sessions")
        self._fill()

    def csv(self) -> tuple[str, Callable[[], str]]:
        name, rows = self.which.value, list(self.table.rows)
        text = partial(history_tables.history_csv, name, rows, self.hub.host.zone, VENDORS, self.input_wait.isChecked())
        return f"history-{name.replace('_', '-')}.csv", text
