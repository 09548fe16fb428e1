"""The Now tab: what every agent is doing."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QSplitter

from aiusagebar.monitor.agents import Agents
from aiusagebar.monitor.agents_page import recent_sessions
from aiusagebar.text import agents as words
from aiusagebar.text.language import _, ngettext
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets.controls import Link
from aiusagebar.ui.widgets.labels import Elided
from aiusagebar.ui.widgets.layout import Card, OrMessage, column, row
from aiusagebar.ui.window.agent_list import AgentList
from aiusagebar.ui.window.agents_tab import AgentsTab
from aiusagebar.ui.window.session_card import SessionCard
from aiusagebar.ui.window.thread_row import ThreadRow
from aiusagebar.ui.window.timeline import state_legend

_LIST_MARGIN = 6
_LIST_SHARE = 0.62  # the list's share of the height when both it and the timeline are long


class Halves(QSplitter):
    """Splits the height between the list and the card. Until the user drags it, the card gets only what it needs."""

    def __init__(self, threads: AgentList, card: SessionCard) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=theme.GAP)
        self._list, self._card, self._is_dragged = threads, card, False
        threads.setMinimumHeight(theme.ROW)
        self.addWidget(Card(threads, margins=(8, _LIST_MARGIN)))
        self.addWidget(card)
        self.splitterMoved.connect(self._dragged)
        card.view_changed.connect(self.fit)
        threads.model().modelReset.connect(self.fit)
        for area in (threads, card.timeline, card.models, card.report):
            area.verticalScrollBar().rangeChanged.connect(self._share_scroll_bar, Qt.ConnectionType.QueuedConnection)
        card.view_changed.connect(self._share_scroll_bar)

    def _share_scroll_bar(self) -> None:
        """Shows at most one scroll bar: that of a view that the user opened, else the list's, else the timeline's."""
        card, policy = self._card, Qt.ScrollBarPolicy

        def give_way(area: QAbstractScrollArea, *others: QAbstractScrollArea) -> None:
            is_taken = any(each.isVisibleTo(self) and each.verticalScrollBar().maximum() for each in others)
            area.setVerticalScrollBarPolicy(policy.ScrollBarAlwaysOff if is_taken else policy.ScrollBarAsNeeded)

        give_way(card.timeline, self._list)
        give_way(self._list, card.models, card.report)

    def fit(self) -> None:
        if self._is_dragged:
            return
        room = self.height() - self.handleWidth()
        listed = sum(map(self._list.height_of, self._list.rows)) + 2 * _LIST_MARGIN
        lower = room - min(listed, round(room * _LIST_SHARE))
        lower = min(lower, self._card.wanted_height or lower)
        self.setSizes([room - lower, lower])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit()

    def _dragged(self) -> None:
        self._is_dragged = True


class NowTab(AgentsTab):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub, is_one_session=False)
        self._halves = Halves(self.list, self.card)
        # A longer timeline takes height from the list, which could cover the row that has just been selected.
        self.list.selected.connect(lambda: self.list.scrollTo(self.list.currentIndex()))
        self.heading = Elided(font=theme.font(theme.HEADING, bold=True))
        self._needing = Link("", self._next_needing, theme.colours().warning, leads=True)
        self._needing.hide()
        self.frame = OrMessage(self._halves)
        top = row(self.heading, self._needing, None, state_legend(), gap=theme.GAP)
        body = column(top, self.frame, gap=10, margins=(theme.MARGIN, theme.GAP))
        body.setStretch(1, 1)
        self.setLayout(body)
        self.forget()

    def load(self) -> None:
        self.ask(partial(recent_sessions, tails=self.tails), self._take)

    def show_selected(self) -> None:
        super().show_selected()
        self._halves.fit()
        if isinstance(chosen := self.list.current, ThreadRow):
            self.hub.place.thread_in_now = chosen.key

    def _take(self, agents: Agents) -> None:
        self.heading.say(_heading(agents))
        self._needing.say(words.needs_you_line(len(agents.needs_you)))
        self._needing.setVisible(bool(agents.needs_you))
        self.show_agents(agents, self.hub.place.thread_in_now)
        if not agents.sessions:
            advice = _("Your agents' sessions show here as they run. Earlier ones are in History.")
            self.show_empty(_("No session in the last two hours"), advice)

    def _next_needing(self) -> None:
        needing, current = self.agents.needs_you, self.list.current
        after = needing.index(current.key) + 1 if isinstance(current, ThreadRow) and current.key in needing else 0
        self.list.reveal(needing[after % len(needing)])


def _heading(agents: Agents) -> str:
    repos = len({each.repo for each in agents.sessions if any(thread.working for thread in each.threads)})
    line = words.working_line(agents.working)
    if not repos:
        return line
    return ngettext("{agents} in {count} repo", "{agents} in {count} repos", repos).format(agents=line, count=repos)
