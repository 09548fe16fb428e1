"""The Limits tab: every window, and for the chosen one its readings and where it went."""

from collections.abc import Collection
from functools import partial

from PySide6.QtWidgets import QBoxLayout

from aiusagebar.analysis.grouping import group_by
from aiusagebar.analysis.meter import Run
from aiusagebar.model.limits import Status, same_reset
from aiusagebar.monitor.bar import in_order
from aiusagebar.monitor.insight import window_to_explain
from aiusagebar.monitor.limit_page import LimitPage, limit_page
from aiusagebar.text import causes, forecast, insight
from aiusagebar.text.language import _
from aiusagebar.text.offers import no_plan
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets import limits
from aiusagebar.ui.widgets.controls import Choice
from aiusagebar.ui.widgets.labels import Elided, Note
from aiusagebar.ui.widgets.layout import Card, OrMessage, add, clear, column, row, scrolling, title
from aiusagebar.ui.window.chart import Chart
from aiusagebar.ui.window.limit_cards import Key, LimitCards
from aiusagebar.ui.window.limit_charts import draw_rates, draw_readings, run_name
from aiusagebar.ui.window.split_list import SplitList
from aiusagebar.ui.window.tab import Tab


class LimitsTab(Tab):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._key: Key | None = None
        self._past: int | None = None  # the reset of a window other than the latest
        self._remarked: object = None
        self._rated: list[Run] = []
        muted, small = theme.colours().muted, theme.font(theme.SMALL)
        self.cards, self._remarks = LimitCards(hub.host), column(gap=4)
        self.cards.chosen.connect(self.choose)

        self._title, self.runs, self.forecast = title(), Choice(_("Window")), Note(size=theme.BODY)
        self.runs.chosen.connect(self._choose_run)
        self.readings = Chart(_("Readings over time"), 170)
        self._chart_frame = OrMessage(self.readings)
        self._chart_frame.setFixedHeight(170)
        self._chart_card = Card(
            row(self._title, None, self.runs, gap=theme.GAP), self.forecast, self._chart_frame, gap=4
        )
        self._pace = Note(_("The mark on a bar is an even pace. A bar that stays short of it lasts until the reset."))

        self._heading, self.split, self._caveats = title(), SplitList(), Note()
        self.split.session_wanted.connect(hub.session_wanted)
        method = Note(f"{insight.points_meaning()} {_('The split is an estimate, by weighted tokens.')}")
        heading, caveats = column(self._heading, method, gap=2, margins=(8, 2)), row(self._caveats, margins=(8, 0))
        self._split_card = Card(heading, self.split, caveats, None, gap=4, margins=(8, 10))
        self._details = row(gap=theme.GAP)
        self._details.addLayout(column(self._chart_card, None, gap=0), 2)
        self._details.addWidget(self._split_card, 3)

        self.rates = Chart(_("Weighted tokens per point"), 120)
        self.rates.pressed.connect(lambda index: self._choose_run(self._rated[index].resets_at))
        meaning = Elided(_("A lasting fall means a tighter limit, or more use elsewhere"), muted, small)
        self._rates_card = Card(row(title(_("Weighted tokens per point")), None, meaning), self.rates, gap=4)

        parts = (
            self.cards,
            column(row(self._pace, margins=(4, 0)), self._remarks, gap=4),
            self._details,
            self._rates_card,
            None,
        )
        self.frame = OrMessage(scrolling(column(*parts, gap=theme.GAP, margins=(theme.MARGIN, theme.GAP))))
        self.setLayout(column(self.frame))
        self._show(LimitPage([], None, []), is_loaded=False)

    def choose(self, account: int, label: str) -> None:
        self._key, self._past = (account, label), None
        self.load()

    def forget(self) -> None:
        self.split.show_split(None, "")
        self._split_card.hide()

    def load(self) -> None:
        statuses = self.hub.overview.statuses if self.hub.overview else []
        if not statuses:
            self.show_empty(_("No limits to show"), no_plan())
            return
        self.frame.show_content()
        statuses = self._show_accounts(in_order(statuses), self.hub.overview.quiet if self.hub.overview else ())
        self._show_remarks(statuses)
        self._pace.setVisible(any(card.pace is not None for card in self.cards.cards.values()))
        # Under several lines of cards, a chart above the split would push it out of view.
        direction = QBoxLayout.Direction
        self._details.setDirection(direction.LeftToRight if self.cards.are_many else direction.TopToBottom)
        if self._key not in self.cards.cards:
            first = window_to_explain(statuses, prefer_binding=True)
            self._key = (first[0].account.id, first[1].label) if first else next(iter(self.cards.cards))
            self._past = None
        self.cards.mark(self._key)
        card = self.cards.cards[self._key]
        if card.gauge is None:
            self._show(LimitPage([], None, []))
        else:
            work = partial(limit_page, account=card.status.account, window=card.gauge.window, resets_at=self._past)
            self.ask(work, partial(self._take, self._key))

    def _show_accounts(self, statuses: list[Status], quiet: Collection[int]) -> list[Status]:
        """Folds the quiet accounts, except the chosen one, and returns those that have cards."""
        chosen = self._key[0] if self._key else None
        in_full = [each for each in statuses if each.account.id == chosen or each.account.id not in quiet]
        in_full = in_full or statuses[:1]
        self.cards.show_statuses(in_full)
        self.cards.show_folded([each for each in statuses if each not in in_full])
        return in_full

    def _choose_run(self, resets_at: int | None) -> None:
        self._past = resets_at
        self.load()

    def _show_remarks(self, statuses: list[Status]) -> None:
        said = [(status, limits.remarks(self.hub, status)) for status in statuses]
        if (shape := [(status.account, remarks) for status, remarks in said]) == self._remarked:
            return
        self._remarked = shape
        clear(self._remarks)
        each_remark = [(status, remark) for status, remarks in said for remark in remarks]
        for remark, alike in group_by(each_remark, lambda pair: pair[1]).items():
            owners = ", ".join(plain(status.account.title) for status, _remark in alike)
            line, status = row(Note(f"{owners}: {remark.words}", remark.colour), margins=(4, 0)), alike[0][0]
            if limits.needs_consent(status) and remark == limits.remarks(self.hub, status)[-1]:
                add(line, limits.consent_button(self.hub, status.account.vendor.id))
            add(self._remarks, line)

    def _take(self, key: Key, page: LimitPage) -> None:
        if key == self._key and key in self.cards.cards:
            self._show(page)

    def _show(self, page: LimitPage, is_loaded: bool = True) -> None:
        view, now, zone, c = page.view, self.hub.host.now(), self.hub.host.zone, theme.colours()
        self.runs.setVisible(len(page.runs) > 1)
        self._split_card.setVisible(bool(view and view.split.used_percent and self.hub.has_read_logs))
        self._rates_card.setVisible(len(page.tokens_per_point) > 1)
        self.forecast.say("")
        self._title.say(_("Past window") if view and view.run.resets_at <= now else _("This window"))
        if view is None or self._key is None:
            advice = _("The chart, and where the limit went, need the vendor's own figures for a window that resets.")
            self._chart_frame.show_message(*((_("No official readings"), advice) if is_loaded else ("", _("Loading…"))))
            return
        colour = self.cards.cards[self._key].status.account.vendor.colour
        latest = page.runs[-1].resets_at
        self.runs.offer(
            (None if run.resets_at == latest else run.resets_at, run_name(run, zone)) for run in reversed(page.runs)
        )
        self.runs.set_value(self._past)
        gauge = self.cards.cards[self._key].gauge
        ahead = gauge.forecast if gauge and same_reset(gauge.resets_at, view.run.resets_at) else None
        if view.hits:
            self.forecast.say(" ".join(causes.filled_line(hit, now, zone) for hit in view.hits), c.danger)
        elif ahead:
            line = f"{forecast.in_full(ahead, now, zone)} {forecast.range_meaning(ahead)}"
            self.forecast.say(line, c.warning if ahead.runs_out else c.muted)
        self._chart_frame.show_content()
        draw_readings(self.readings, view.run, ahead, colour, zone, 4 if self.cards.are_many else 8)
        self._heading.say(insight.heading(view.split))
        self.split.show_split(view.split, colour)
        self._caveats.say(" ".join(insight.caveats(view.split, view.unheard, self.hub.host.now())))
        self._rated = [run for run, _rate in page.tokens_per_point]
        if len(self._rated) > 1:
            draw_rates(self.rates, page.tokens_per_point, view.run, colour, zone)
