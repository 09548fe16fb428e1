"""The Advice tab: what to change, and what it would save."""

from functools import partial

from aiusagebar.model.advice import Trend
from aiusagebar.model.time import day_of
from aiusagebar.monitor.advice import Advice, AdviceView, set_dismissed
from aiusagebar.monitor.advice_page import AdvicePage, advice_page, advice_page_if_quick
from aiusagebar.monitor.selection import Selection
from aiusagebar.settings.schema import Settings
from aiusagebar.text import advice as words
from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets.controls import Link
from aiusagebar.ui.widgets.labels import Elided, Label, Note
from aiusagebar.ui.widgets.layout import Card, OrMessage, add, clear, column, row, scrolling, title
from aiusagebar.ui.window.advice_card import AdviceCard
from aiusagebar.ui.window.filter_bar import FilterBar
from aiusagebar.ui.window.plan_cards import PlanCards
from aiusagebar.ui.window.tab import FilteredTab

_MOST_REMEMBERED = 16


class AdviceTab(FilteredTab):
    def __init__(self, hub: Hub, bar: FilterBar) -> None:
        super().__init__(hub, bar)
        self.view: AdviceView | None = None
        self._shown: Selection | None = None
        self._asked: object = None  # what the child was last asked
        self._pages: dict[Selection, tuple[object, AdvicePage]] = {}  # each after the moment for which it holds
        self._heading, self._remark = Elided(font=theme.font(theme.HEADING, bold=True)), Note()
        top = row(self._heading, None, Link(_("Is it the right plan?"), self.show_plans))
        self._cards = column(gap=theme.GAP)
        # The sections of the page, from the top.
        self.sections = column(column(top, self._remark, gap=2, margins=(4, 0)), self._cards, gap=theme.GAP)
        self.plans = PlanCards()
        page = column(self.sections, self.plans, None, gap=theme.MARGIN)
        page.setContentsMargins(theme.MARGIN, 0, theme.MARGIN, theme.GAP)
        self._area = scrolling(page)
        self.frame = OrMessage(self._area)
        self.setLayout(column(self.frame))
        self.forget()

    def show_plans(self) -> None:
        self._area.verticalScrollBar().setValue(self.plans.y())

    def moment(self) -> object:
        # Replaying a month is too much work for each tick of the clock.
        hub = self.hub
        today = day_of(hub.host.now(), hub.host.zone)
        return hub.overview and (hub.overview.revision, hub.has_read_logs), today, self.bar.selection

    def forget(self) -> None:
        super().forget()
        self.view = self._shown = None
        clear(self._cards)
        self.plans.forget()

    def load(self) -> None:
        selection, moment, hub = self.bar.selection, self.moment(), self.hub
        if selection in self._pages and self._pages[selection][0] == moment:
            self._show(self._pages[selection][1])
        elif hub.adviser.is_idle or self._asked != (selection, hub.settings):
            hub.adviser.stop()
            work = advice_page if hub.demo else advice_page_if_quick  # a child would not see the demo's history
            self.ask(partial(work, selection=selection), partial(self._take, selection, hub.settings, moment))

    def _take(self, selection: Selection, settings: Settings, moment: object, page: AdvicePage | None) -> None:
        """Shows an answer, or asks a child for one. Calls that came in meanwhile then make the tab load again."""
        if (selection, settings) == (self.bar.selection, self.hub.settings):
            if page is None:
                self._ask_child(selection, settings, moment)
                return
            self._pages[selection] = moment, page
            if len(self._pages) > _MOST_REMEMBERED:
                del self._pages[next(iter(self._pages))]
            self._show(page)
        self._loaded = moment
        self._renew()

    def _ask_child(self, selection: Selection, settings: Settings, moment: object) -> None:
        if selection != self._shown:
            self.forget()
        self._asked = selection, settings
        self.hub.adviser.ask(self, selection, partial(self._take, selection, settings, moment), self._fail)

    def _show(self, page: AdvicePage) -> None:
        view, reviews, self._shown = page.view, page.reviews, self.bar.selection
        if view.usage is None and (self.bar.selection.is_narrowed or not any(each.fit for each in reviews)):
            self.forget()
            self.show_nothing(_("No calls in this period"), None)
            return
        self.frame.show_content()
        self.plans.show_reviews(reviews, self.hub.host.zone, self.bar.selection.is_narrowed)
        if view == self.view:
            return
        self.view = view
        heading, remark = _("No advice without prices"), words.no_prices()
        if view.usage is None:
            heading, remark = _("No calls in this period"), ""
        elif view.cost_usd:
            heading, remark = words.summary(view.saving_usd, view.cost_usd, bool(view.dismissed))
        self._heading.say(heading)
        self._remark.say(" ".join([remark, *view.caveats]))
        clear(self._cards)
        for each in view.advice:
            add(self._cards, AdviceCard(each, self.hub.session_wanted.emit, partial(self._dismiss, each, True)))
        muted = theme.colours().muted
        if view.mended:
            lines = (
                row(
                    Elided(f"{each.title} · {each.product}"),
                    None,
                    Elided(words.trend_line(Trend.BETTER, each.share, each.share_before), muted),
                )
                for each in view.mended
            )
            add(self._cards, Card(title(_("No longer a problem")), *lines))
        if view.dismissed:
            lines = (
                row(
                    Elided(f"{each.title} · {each.product}", muted),
                    None,
                    Label(formats.dollars(each.saving_usd), muted),
                    Link(_("Bring back"), partial(self._dismiss, each, False)),
                    gap=theme.GAP,
                )
                for each in view.dismissed
            )
            add(self._cards, Card(title(_("Dismissed")), *lines))

    def _dismiss(self, advice: Advice, dismissed: bool) -> None:
        self.hub.act(partial(set_dismissed, key=advice.id, dismissed=dismissed))
