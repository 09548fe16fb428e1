"""The Usage tab: tokens by day, model, project and session."""

from collections.abc import Callable
from datetime import date
from functools import partial

from msgspec import Struct
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from aiusagebar.monitor import pages
from aiusagebar.monitor.core import VENDORS
from aiusagebar.monitor.usage import Row, by_model
from aiusagebar.text import formats, report_tables
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.controls import Link, Segments
from aiusagebar.ui.widgets.labels import Legend, Note
from aiusagebar.ui.widgets.layout import Card, OrMessage, column, row, scrolling, title
from aiusagebar.ui.widgets.rows import RowList
from aiusagebar.ui.widgets.table import Table
from aiusagebar.ui.widgets.usage import gap_lines, model_colours
from aiusagebar.ui.window.chart import Chart
from aiusagebar.ui.window.figures import Figures
from aiusagebar.ui.window.tab import Tab, period_chooser
from aiusagebar.ui.window.usage_chart import draw_days, measures


class ModelShare(Struct, frozen=True):
    key: str
    amount: str
    share: float | None
    colour: str


class ModelList(RowList[ModelShare]):
    def height_of(self, row: ModelShare) -> int:
        return 36

    def describe(self, row: ModelShare) -> str:
        return f"{row.key}: {row.amount}, {formats.share(row.share)}"

    def draw(self, painter: QPainter, rect: QRectF, row: ModelShare) -> None:
        line = QRectF(rect.x(), rect.y() + 3, rect.width(), 18)
        paint.text(painter, line, formats.share(row.share), align=paint.RIGHT)
        line.adjust(0, 0, -40, 0)
        taken = paint.text(painter, line, row.amount, theme.colours().muted, theme.font(theme.SMALL), paint.RIGHT)
        paint.text(painter, line.adjusted(0, 0, -taken - 6, 0), row.key)
        paint.meter(painter, QRectF(rect.x(), rect.y() + 24, rect.width(), 4), 100 * (row.share or 0), row.colour)


class UsageTab(Tab):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.page: pages.UsagePage | None = None
        self._day: date | None = None
        self._measures = measures()
        self.period = period_chooser()
        self.load_if_stale()  # the queries run while the widgets are being made
        self.measure = Segments(_("Measure"), {key: measure.name for key, measure in self._measures.items()})
        self.stacking = Segments(_("Stack by"), {"service": _("By service"), "model": _("By model")})
        self.by = Segments(_("Table"), {"project": _("Projects"), "session": _("Sessions"), "day": _("Days")})
        self.period.chosen.connect(lambda: self._narrow(None))
        self.measure.chosen.connect(self._measure_changed)
        self.stacking.chosen.connect(self._draw)
        self.by.chosen.connect(self._fill_table)
        self._whole = Link("", lambda: self._narrow(None))
        self._whole.hide()

        self.figures, self._gaps = Figures(20), Note(colour=theme.colours().warning)
        self._title, self._legend, self.chart = title(), Legend(), Chart(_("Use per day"), 170)
        self.chart.pressed.connect(self._day_pressed)
        chart = Card(row(self._title, None, self.stacking), self.chart, self._legend, gap=4)

        self.models, self.table = ModelList(_("Model share")), Table(_("Usage"))
        self.table.opened.connect(self._open)
        models = Card(row(title(_("Model share")), margins=(8, 5)), self.models, gap=2, margins=(8, 10))
        models.setFixedWidth(290)
        export = self.export_button(self._csv)
        table = Card(row(self.by, None, export, margins=(8, 0)), self.table, gap=4, margins=(8, 10))
        table.setMinimumHeight(230)
        content = column(Card(self.figures, self._gaps), chart, row(models, table, gap=theme.GAP), gap=theme.GAP)
        content.setStretch(2, 1)
        content.setContentsMargins(theme.MARGIN, 0, theme.MARGIN, theme.PADDING)
        self.frame = OrMessage(scrolling(content))
        tools = row(self.measure, None, self._whole, self.period, gap=theme.GAP, margins=(theme.MARGIN, theme.GAP))
        self.setLayout(column(tools, self.frame, gap=0))
        self.forget()

    def forget(self) -> None:
        super().forget()
        self.page = None
        self.table.forget()

    def load(self) -> None:
        self.ask(partial(pages.usage_page, length=self.period.value, day=self._day), self._take)

    def _narrow(self, day: date | None) -> None:
        self._day = day
        self.load()

    def _day_pressed(self, index: int) -> None:
        if self.page:
            day = self.page.days[index].date
            self._narrow(None if day == self._day else day)

    def _open(self, chosen: Row) -> None:
        if self.by.value == "session":
            self.hub.session_wanted.emit(chosen.number, chosen.number)
        elif self.by.value == "day" and chosen.key:
            self._narrow(date.fromisoformat(chosen.key))

    def _take(self, page: pages.UsagePage) -> None:
        if page == self.page and page.total.calls:
            self.frame.show_content()
            return
        self.page, total = page, page.total
        gaps = "\n".join(gap_lines(page.gaps, self.hub.host, self.hub.settings.hide_names))
        self._whole.setVisible(page.day is not None)
        if page.day:
            self._whole.say(_("Only {day} · show all days").format(day=formats.day(page.day, "MMMEd")))
        if not any(day.rows for day in page.days):
            if page.gaps.problems:
                self.frame.show_message(_("This could not be loaded"), gaps)
            else:
                self.show_empty(_("No use in this period"), _("Choose a longer period, or start an agent."))
            return
        self.frame.show_content()
        self._gaps.say(gaps)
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
        whole = measure.value(page.total)
        self.models.show_rows(
            [
                ModelShare(
                    plain(each.key or ""),
                    measure.text(each.usage),
                    measure.value(each.usage) / whole if measure.value(each.usage) else None,
                    colours[each.key],
                )
                for each in sorted(page.models, key=lambda model: -measure.value(model.usage))
            ]
        )

    def _rows(self) -> list[Row]:
        if (page := self.page) is None:
            return []
        days = [
            Row((day.date.isoformat(),), day.usage) for day in page.days if day.rows and page.day in (None, day.date)
        ]
        return {"project": page.projects, "session": page.sessions, "day": days}[self.by.value]

    def _fill_table(self) -> None:
        by, figures = self.by.value, report_tables.usage_columns(exact=False)
        rows = self._rows()
        columns = report_tables.key_columns([by], rows, self.hub.host.zone, VENDORS)
        measured = self._measures[self.measure.value].column
        names = (
            ("cached_share", measured)
            if by == "session"
            else ("calls", "cached_share", "tokens", "weighted", "cost_usd")
        )
        self.table.show_rows([*columns, *map(figures.__getitem__, names)], rows, "key" if by == "day" else measured, by)

    def _csv(self) -> tuple[str, Callable[[], str]]:
        return f"usage-by-{self.by.value}.csv", partial(
            report_tables.report_csv, list(self.table.rows), [self.by.value]
        )
