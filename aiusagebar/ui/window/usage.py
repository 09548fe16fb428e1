"""The Usage tab: tokens and cost by day and by model, and a table in the chosen grouping."""

from collections.abc import Callable
from datetime import date
from functools import partial

from aiusagebar.model.problems import Code
from aiusagebar.monitor.core import VENDORS
from aiusagebar.monitor.selection import FILTER_NAMES, grouping_for, useful_groupings
from aiusagebar.monitor.usage import By, Row, by_model
from aiusagebar.monitor.usage_page import UsagePage, usage_page
from aiusagebar.text import formats, report_tables
from aiusagebar.text.columns import optional
from aiusagebar.text.language import _
from aiusagebar.text.lower_bounds import lower_bound_notes
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets.controls import Choice, Segments
from aiusagebar.ui.widgets.labels import Elided, Label, Legend, Note
from aiusagebar.ui.widgets.layout import Card, OrMessage, column, holding, row, title
from aiusagebar.ui.widgets.table import Table
from aiusagebar.ui.widgets.usage import gap_lines, model_colours
from aiusagebar.ui.window.chart import Chart
from aiusagebar.ui.window.figures import Figures
from aiusagebar.ui.window.filter_bar import FilterBar
from aiusagebar.ui.window.model_list import ModelList
from aiusagebar.ui.window.tab import FilteredTab
from aiusagebar.ui.window.usage_chart import draw_days, measures

# The table's figures, each with its rank among those that go when space is short.
_FIGURES = {"calls": 2, "cached_share": 3, "tokens": 0, "weighted": 1, "cost_usd": 0}


class UsageTab(FilteredTab):
    def __init__(self, hub: Hub, bar: FilterBar) -> None:
        super().__init__(hub, bar)
        self.page: UsagePage | None = None
        self._measures = measures()
        self.by = Choice(_("Group by"))
        self.by.chosen.connect(self._group_by)
        bar.changed.connect(self._offer_groupings)
        self._offer_groupings()
        self.load_if_stale()  # the queries run while the widgets are being made

        self.figures, self._gaps = Figures(20), Note(colour=theme.colours().warning)
        self._lower_bounds = Note()
        upper = row(self._chart_card(), self._models_card(), gap=theme.GAP)
        content = column(
            Card(self.figures, self._gaps, self._lower_bounds, margins=(theme.PADDING, 10)),
            upper,
            self._table_card(),
            gap=theme.GAP,
        )
        content.setStretch(1, 4)
        content.setStretch(2, 5)
        content.setContentsMargins(theme.MARGIN, 0, theme.MARGIN, theme.GAP)
        self.frame = OrMessage(holding(content))
        self.setLayout(column(self.frame))
        self.forget()

    def _chart_card(self) -> Card:
        self.measure = Segments(_("Measure"), {key: measure.name for key, measure in self._measures.items()})
        self.stacking = Segments(_("Stack by"), {"service": _("By tool"), "model": _("By model")})
        self.measure.chosen.connect(self._measure_changed)
        self.stacking.chosen.connect(self._draw)
        self._title, self._legend, self.chart = (
            title(),
            Legend(),
            Chart(_("Use per day"), theme.ANY_HEIGHT, least_height=76),
        )
        self.chart.pressed.connect(self._day_pressed)
        foot = row(self._legend, self.stacking)
        foot.setStretch(0, 1)
        return Card(row(self._title, None, self.measure), self.chart, foot, gap=2, margins=(theme.PADDING, 10))

    def _models_card(self) -> Card:
        self.models = ModelList()
        self.models.opened.connect(lambda model: self.bar.narrow("model", model) if model else self._group_by("model"))
        card = Card(row(title(_("Model share")), margins=(8, 5)), self.models, gap=2, margins=(8, 10))
        card.setFixedWidth(290)
        return card

    def _table_card(self) -> Card:
        self.table, muted = Table(_("Usage")), theme.colours().muted
        self.table.opened.connect(self._open)
        self._hint = Elided(colour=muted, font=theme.font(theme.SMALL))
        tools = row(Label(_("Group by"), muted), self.by, 4, self._hint, None, self.export_button(), margins=(8, 0))
        return Card(tools, self.table, gap=4, margins=(8, 10))

    @property
    def _grouping(self) -> By:
        return grouping_for(self.hub.place.grouping, self.bar.selection, self.bar.values)

    def moment(self) -> object:
        return super().moment(), self._grouping

    def forget(self) -> None:
        super().forget()
        self.page = None
        self.table.forget()

    def load(self) -> None:
        self.ask(partial(usage_page, selection=self.bar.selection, by=self._grouping), self._take)

    def csv(self) -> tuple[str, Callable[[], str]]:
        by = self.page.by if self.page else self._grouping
        return f"usage-by-{by}.csv", partial(report_tables.report_csv, list(self.table.rows), [by])

    def _offer_groupings(self) -> None:
        offered = useful_groupings(self.bar.selection, self.bar.values)
        self.by.offer((by, report_tables.grouping_title(by)) for by in offered)
        self.by.set_value(self._grouping)

    def _group_by(self, by: By) -> None:
        self.hub.place.grouping = by
        self._offer_groupings()
        self.load_if_stale()

    def _day_pressed(self, index: int) -> None:
        if self.page:
            day = self.page.days[index].date
            self.bar.narrow_to_day(None if day == self.bar.selection.day else day)

    def _open(self, chosen: Row) -> None:
        if self.page is None or chosen.key is None:
            return
        if self.page.by == "session":
            self.hub.session_wanted.emit(chosen.number, chosen.number)
        elif self.page.by in FILTER_NAMES:
            self.bar.narrow(self.page.by, chosen.key)
        else:
            self.bar.narrow_to_day(date.fromisoformat(chosen.key))

    def _take(self, page: UsagePage) -> None:
        if page == self.page and page.rows:
            self.frame.show_content()
            return
        self.page, total = page, page.total
        gaps = "\n".join(gap_lines(page.gaps, self.hub.host, self.hub.settings.hide_names))
        if not page.rows:
            self.table.forget()
            no_match = next((each for _owner, each in page.gaps.problems if each.code is Code.NO_MATCH), None)
            if page.gaps.problems and not (no_match or self.bar.selection.is_narrowed):
                self.frame.show_message(_("This could not be loaded"), gaps)
            else:
                self.show_nothing(_("No use in this period"), no_match)
            return
        self.frame.show_content()
        self._gaps.say(gaps)
        self._lower_bounds.say(" ".join(lower_bound_notes(page.gaps.lower_bound_tools)))
        self.figures.show_figures(
            [
                (_("Tokens"), formats.compact(total.tokens)),
                (_("Weighted tokens"), formats.compact(total.weighted)),
                (_("At list prices, not a bill"), formats.cost(total)),
                (_("Cached share of input"), formats.share(total.cached_share)),
                (_("Calls"), formats.number(total.calls)),
            ],
            [formats.number(total.tokens), _("List price, in units of one input token at $5 a million")],
        )
        self._draw()
        self._fill_table()

    def _measure_changed(self) -> None:
        self.table.forget()
        self._draw()
        self._fill_table()

    def _draw(self) -> None:
        page, measure = self.page, self._measures[self.measure.value]
        if page is None or not (colours := model_colours(by_model(page.days))):
            return
        self._title.say(measure.per_day)
        by_colour = colours if self.stacking.value == "model" else None
        self._legend.show_entries(draw_days(self.chart, page.days, measure, by_colour, page.day))
        self.models.show_models(page.models, measure, colours)

    def _fill_table(self) -> None:
        if self.page is None:
            return
        by, rows, figures = self.page.by, self.page.rows, report_tables.usage_columns(exact=False)
        columns = report_tables.key_columns([by], rows, self.hub.host.zone, VENDORS)
        columns += [optional(rank, figures[name]) for name, rank in _FIGURES.items()]
        self.table.show_rows(columns, rows, by if by == "day" else self._measures[self.measure.value].column, by)
        self._hint.say(_("Click a session to open it") if by == "session" else _("Click a row to narrow to it"))
