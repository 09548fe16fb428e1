"""What the Now tab and a session's page share: a list of threads, and a card for the selected one's session."""

from PySide6.QtGui import QHideEvent, QShowEvent

from aiusagebar.monitor.agents import Agents, Tails
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.window.agent_list import AgentList, RepoRow, ThreadRow
from aiusagebar.ui.window.session_card import SessionCard
from aiusagebar.ui.window.tab import Tab


class AgentsTab(Tab):
    def __init__(self, hub: Hub, is_one_session: bool) -> None:
        super().__init__(hub)
        self.tails, self.agents = Tails(), Agents(0, [], {}, {})
        self.list = AgentList(hub.host, with_repos=not is_one_session)
        self.card = SessionCard(hub, self.list if is_one_session else None)
        self.list.selected.connect(self.show_selected)
        self.list.report_wanted.connect(lambda: self.card.open_view("report"))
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
        chosen = self.list.current
        if isinstance(chosen, RepoRow):
            self.card.show_session(next(each for each in self.agents.sessions if each.repo == chosen.repo))
        elif chosen:
            self.card.show_session(chosen.session, chosen if isinstance(chosen, ThreadRow) else None)
