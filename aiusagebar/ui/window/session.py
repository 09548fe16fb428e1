"""One session's page: its facts, its context by call, its threads and its timeline."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication

from aiusagebar.model.time import SECOND
from aiusagebar.monitor.agents import Agents
from aiusagebar.monitor.agents_page import ContextSize, context_sizes, one_session
from aiusagebar.monitor.core import VENDORS
from aiusagebar.text import agents as words
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets.controls import Button, Link
from aiusagebar.ui.widgets.labels import Elided, Label
from aiusagebar.ui.widgets.layout import Card, OrMessage, column, holding, row, title
from aiusagebar.ui.window.agents_tab import AgentsTab
from aiusagebar.ui.window.chart import Chart
from aiusagebar.ui.window.context_chart import draw_context
from aiusagebar.ui.window.figures import Figures
from aiusagebar.ui.window.thread_row import ThreadRow
from aiusagebar.ui.window.timeline import state_legend


class SessionPage(AgentsTab):
    def __init__(self, hub: Hub, back: Callable[[], object]) -> None:
        super().__init__(hub, is_one_session=True)
        self._root = self._thread = 0
        self._charted: tuple[int, int] | None = None  # a thread, and its number of calls
        muted, small = theme.colours().muted, theme.font(theme.SMALL)
        self.heading = Elided(font=theme.font(theme.HEADING, bold=True))
        self.facts, self.id = Figures(theme.TITLE), Elided()
        self._copy = Link(_("Copy"), self._copy_id, size=theme.SMALL)
        identity = column(row(Label(_("Session id"), muted, small), self._copy, None), self.id, gap=0)
        facts = row(self.facts, identity, gap=theme.MARGIN)
        facts.setStretch(0, 1)

        self.context, self._whose = (
            Chart(_("Context size by call"), theme.ANY_HEIGHT, least_height=76),
            Elided("", muted, small),
        )
        self._context_frame = OrMessage(self.context)
        context = Card(row(title(_("Context size, in tokens")), None, self._whose), self._context_frame, gap=2)
        content = column(Card(facts, margins=(theme.PADDING, 8)), context, self.card, gap=theme.GAP)
        content.setStretch(1, 2)
        content.setStretch(2, 3)
        self.card.view_changed.connect(self._fit_card)
        self.frame = OrMessage(holding(content))
        top = row(Button(_("Back"), back), self.heading, None, state_legend(), gap=theme.GAP)
        body = column(top, self.frame, gap=10, margins=(theme.MARGIN, theme.GAP))
        body.setStretch(1, 1)
        self.setLayout(body)
        QShortcut(QKeySequence(Qt.Key.Key_Escape), self, back)
        self.forget()

    def show_session(self, root: int, thread: int) -> None:
        self.forget()
        self._root, self._thread = root, thread
        self.card.open_view("timeline")
        self.load()

    def forget(self) -> None:
        super().forget()
        self._charted = None
        self.facts.forget()
        for label in (self.heading, self._whose):
            label.say("")
            label.setToolTip("")
        self._context_frame.show_message("", _("Loading…"))

    def load(self) -> None:
        self.ask(partial(one_session, root=self._root, tails=self.tails), partial(self._take, self._root))

    def show_selected(self) -> None:
        super().show_selected()
        if not isinstance(chosen := self.list.current, ThreadRow):
            return
        thread, self._thread = chosen.thread, chosen.key
        if self.isVisible():
            self.hub.place.open_session = self._root, self._thread
        self._whose.say(words.thread_name(thread) if thread.depth else _("Parent") if chosen.session.children else "")
        if (wanted := (thread.number, thread.usage.calls)) != self._charted:
            self._charted = wanted
            take = partial(self._take_sizes, wanted, VENDORS[chosen.session.tool].colour)
            failed = partial(self._context_frame.show_message, "")
            self.hub.ask(self, partial(context_sizes, thread=thread.number), take, failed, "context")

    def _take(self, root: int, agents: Agents) -> None:
        if root != self._root:
            return
        self.show_agents(agents, self._thread)
        if not agents.sessions:
            self.frame.show_message(_("This session is no longer in the history"), _("Go back to choose another."))
            return
        [session] = agents.sessions
        self.heading.say(words.thread_name(session.root))
        self.id.say(plain(session.root.id))
        self.facts.show_figures(words.session_facts(session, self.hub.host.zone), ["", plain(session.repo or "")])
        self._fit_card()

    def _fit_card(self) -> None:
        """Leaves to the chart the height that a short timeline does not need."""
        self.card.setMaximumHeight(self.card.wanted_height or theme.ANY_HEIGHT)

    def _take_sizes(self, wanted: tuple[int, int], colour: str, sizes: list[ContextSize]) -> None:
        if wanted != self._charted:
            return
        if sizes:
            draw_context(self.context, sizes, colour, self.hub.host.zone)
            self._context_frame.show_content()
        else:
            self._context_frame.show_message("", _("No calls were found."))

    def _copy_id(self) -> None:
        QApplication.clipboard().setText(self.id.text())
        self._copy.say(_("Copied"))
        QTimer.singleShot(2 * SECOND, self, lambda: self._copy.say(_("Copy")))
