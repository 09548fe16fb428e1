"""The History tab: sessions, and how parents' and children's models compare."""

from collections.abc import Callable
from functools import partial

from aiusagebar.analysis.history import History, Options
from aiusagebar.model.threads import SessionRow
from aiusagebar.monitor import pages
from aiusagebar.monitor.core import VENDORS
from aiusagebar.text import agents, history_tables
from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets.controls import Count, Segments, Switch
from aiusagebar.ui.widgets.labels import Label, Note
from aiusagebar.ui.widgets.layout import Card, OrMessage, column, holding, row
from aiusagebar.ui.widgets.table import Table
from aiusagebar.ui.window.tab import Tab, period_chooser
from aiusagebar.ui.window.timeline import state_legend

_SORTED_BY = {"sessions": "start", "by_parent": "sessions", "by_child": "children", "totals": "all_input"}


class HistoryTab(Tab):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._history: History | None = None
        self.which, self.period = Segments(_("Table"), history_tables.history_titles()), period_chooser()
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
        self.period.chosen.connect(self.load)
        self.input_wait.clicked.connect(self.load)
        self.table = Table(_("History"))
        self.table.opened.connect(self._open)
        self.frame = OrMessage(self.table)
        options = row(*self._extras.values(), None, self.input_wait, self.export_button(self._csv), gap=theme.PADDING)
        options.setContentsMargins(8, 0, 8, 0)
        body = column(
            row(self.which, None, self.period),
            Card(options, self.frame, gap=4, margins=(8, 10)),
            Note(agents.caveat()),
            gap=theme.GAP,
            margins=(theme.MARGIN, theme.GAP),
        )
        body.setStretch(1, 1)
        self.setLayout(body)
        self.forget()
        self._fill()

    def forget(self) -> None:
        super().forget()
        self._history = None
        self.table.forget()

    def load(self) -> None:
        sessions, children = (count.value() for count in self.least.values())
        options = Options(self.input_wait.isChecked(), sessions, children)
        self.ask(partial(pages.history_page, length=self.period.value, options=options), self._take)

    def _take(self, history: History) -> None:
        self._history = history
        self._fill()

    def _fill(self) -> None:
        name = self.which.value
        for table, extra in self._extras.items():
            extra.setVisible(table == name)
        if self._history is None:
            return
        rows = getattr(self._history, name)
        columns = history_tables.history_columns(name, rows, self.hub.host.zone, VENDORS, self.input_wait.isChecked())
        self.table.show_rows(columns, rows, _SORTED_BY[name], name)
        if rows:
            self.frame.show_content()
        elif self._history.sessions:
            advice = _("This table needs sessions with children. Lower its threshold, or choose a longer period.")
            self.frame.show_message(_("Too few to compare"), advice)
        else:
            self.show_empty(_("No sessions in this period"), _("Choose a longer period, or start an agent."))

    def _open(self, chosen: object) -> None:
        if isinstance(chosen, SessionRow):
            self.hub.session_wanted.emit(chosen.number, chosen.number)

    def _csv(self) -> tuple[str, Callable[[], str]]:
        name, rows = self.which.value, list(self.table.rows)
        text = partial(history_tables.history_csv, name, rows, self.hub.host.zone, VENDORS, self.input_wait.isChecked())
        return f"history-{name.replace('_', '-')}.csv", text
