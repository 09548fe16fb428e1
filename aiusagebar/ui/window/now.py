"""The Now tab: what every agent is doing. It also shows one past session."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSplitter

from aiusagebar.monitor import pages
from aiusagebar.monitor.agents import Agents, Tails
from aiusagebar.text import agents as words
from aiusagebar.text.language import _, ngettext
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets.controls import Button, Link
from aiusagebar.ui.widgets.labels import Elided
from aiusagebar.ui.widgets.layout import Card, OrMessage, column, row
from aiusagebar.ui.window.agent_list import AgentList, FolderRow, ThreadRow
from aiusagebar.ui.window.session_card import SessionCard
from aiusagebar.ui.window.tab import Tab
from aiusagebar.ui.window.timeline import state_legend


class NowTab(Tab):
    def __init__(self, hub: Hub, back: Callable[[], object] | None = None) -> None:
        super().__init__(hub)
        self._tails = Tails()
        self._agents = Agents(0, [], {}, {})
        self._root: int | None = None
        self._wanted: int | None = None  # the thread to select once it has loaded
        self.heading = Elided(font=theme.font(theme.HEADING, bold=True))
        self._needing = Link("", self._next_needing, theme.colours().warning, leads=True)
        self._needing.hide()
        self.list, self.card = AgentList(hub.host), SessionCard(hub)
        self.list.selected.connect(self._show_selected)
        self.list.report_wanted.connect(lambda: self.card.open_view("report"))
        self.card.timeline.thread_pressed.connect(self.list.reveal)
        halves = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=theme.GAP)
        halves.addWidget(Card(self.list, margins=(8, 6)))
        halves.addWidget(self.card)
        halves.setSizes([200, 400] if back else [340, 290])
        self.frame = OrMessage(halves)
        top = row(*([Button(_("Back"), back)] if back else []), self.heading, self._needing, None, state_legend())
        top.setSpacing(theme.GAP)
        top.addStrut(theme.CONTROL)
        body = column(top, self.frame, gap=10, margins=(theme.MARGIN, theme.GAP))
        body.setStretch(1, 1)
        self.setLayout(body)
        self.forget()

    def show_session(self, root: int, thread: int) -> None:
        self.forget()
        self._root, self._wanted = root, thread
        self.card.open_view("timeline")
        self.load()

    def moment(self) -> object:
        return object()  # ages move on at every tick

    def forget(self) -> None:
        super().forget()
        self._wanted = current.key if isinstance(current := self.list.current, ThreadRow) else None
        self.list.show_rows([])
        self.card.show_session(None)

    def load(self) -> None:
        self.ask(partial(pages.agents_page, root=self._root, tails=self._tails), self._take)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.hub.watch(self, True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.hub.watch(self, False)

    def _take(self, agents: Agents) -> None:
        self._agents = agents
        self.heading.say(_("Session") if self._root else _heading(agents))
        self._needing.say(words.needs_you_line(len(agents.attention)))
        self._needing.setVisible(bool(agents.attention))
        self.list.show_agents(agents)
        if not agents.sessions:
            advice = _("Your agents' sessions show here as they run. Earlier ones are in History.")
            self.show_empty(_("No session in the last two hours"), advice)
            self.card.show_session(None)
            return
        self.frame.show_content()
        wanted, self._wanted = self._wanted, None
        if not (wanted and self.list.reveal(wanted)) and self.list.current is None:
            busiest = max(agents.sessions, key=lambda session: sum(thread.working for thread in session.threads))
            self.list.select(busiest.root.number)
        self._show_selected()

    def _show_selected(self) -> None:
        chosen = self.list.current
        if isinstance(chosen, FolderRow):
            self.card.show_session(next(each for each in self._agents.sessions if each.repo == chosen.folder))
        elif chosen:
            self.card.show_session(chosen.session, chosen if isinstance(chosen, ThreadRow) else None)

    def _next_needing(self) -> None:
        needing, current = list(self._agents.attention), self.list.current
        after = needing.index(current.key) + 1 if isinstance(current, ThreadRow) and current.key in needing else 0
        self.list.reveal(needing[after % len(needing)])


def _heading(agents: Agents) -> str:
    folders = len({each.repo for each in agents.sessions if any(thread.working for thread in each.threads)})
    line = words.working_line(agents.working)
    if not folders:
        return line
    return ngettext("{agents} in {count} folder", "{agents} in {count} folders", folders).format(
        agents=line, count=folders
    )
