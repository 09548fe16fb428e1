"""What the Now tab and a session's page share: a list of threads, and a card for the selected one's session."""

from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtGui import QHideEvent, QShowEvent

from aiusagebar.model.threads import Outcome, Reason
from aiusagebar.monitor.agents import Agents, ViewCache
from aiusagebar.monitor.steering import OrderRoute, route_of
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.window.agent_list import AgentList
from aiusagebar.ui.window.session_card import SessionCard
from aiusagebar.ui.window.tab import Tab
from aiusagebar.ui.window.thread_menu import ThreadMenu
from aiusagebar.ui.window.thread_row import ThreadRow


class AgentsTab(Tab):
    def __init__(self, hub: Hub, is_one_session: bool) -> None:
        super().__init__(hub)
        self.tails, self.agents = ViewCache(), Agents(0, [], {}, {})
        self.list = AgentList(hub.host, with_repos=not is_one_session)
        self.card = SessionCard(hub, self.list if is_one_session else None)
        self.list.selected.connect(self.show_selected)
        self.list.report_wanted.connect(lambda: self.card.open_view("report"))
        self.list.menu_wanted.connect(self._ask_for_menu)
        self.card.timeline.thread_pressed.connect(self.list.reveal)

    def moment(self) -> object:
        return object()  # ages move on at every tick

    def forget(self) -> None:
        super().forget()
        self.list.show_rows([])
        self.card.show_session(None)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.hub.watch(self, True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.hub.watch(self, False)

    def show_agents(self, agents: Agents, wanted: int | None) -> None:
        """Shows these sessions. If no row is selected, it selects the `wanted` thread, or else the first."""
        self.agents = agents
        self.list.show_agents(agents)
        if not agents.sessions:
            self.card.show_session(None)
            return
        self.frame.show_content()
        if self.list.current is None and not (wanted and self.list.reveal(wanted)):
            self.list.select(next(row.key for row in self.list.rows if isinstance(row, ThreadRow)))
        self.show_selected()

    def show_selected(self) -> None:
        if chosen := self.list.current:
            self.card.show_session(chosen.session, chosen if isinstance(chosen, ThreadRow) else None)

    def _ask_for_menu(self, place: QPoint) -> None:
        if isinstance(row := self.list.current, ThreadRow):
            then = partial(self._open_menu, row, place)
            self.hub.ask(self, partial(route_of, target=row.target), then, topic="menu")

    def _open_menu(self, row: ThreadRow, place: QPoint, route: OrderRoute) -> None:
        # A session that has finished its turn can be given another.
        is_open_session = not (row.index or row.agents.presence_of(row.session).is_gone)
        can_go_on = row.thread.outcome is Outcome.RUNNING or row.reason is Reason.MACHINE_SILENT or is_open_session
        if self.isVisible():
            menu = ThreadMenu(self.hub, row.target, row.facts, route, can_go_on, self)
            inside = self.list.mapToGlobal(self.list.rect().topRight()).x() - menu.sizeHint().width()
            menu.popup(QPoint(min(place.x(), inside), place.y()))
