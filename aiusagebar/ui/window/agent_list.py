"""Sessions by urgency and repo, with children under their parent and the finished ones folded away."""

from collections.abc import Hashable, Iterator

from msgspec import Struct
from PySide6.QtCore import QModelIndex, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter

from aiusagebar.model.live import Group
from aiusagebar.model.threads import Session
from aiusagebar.monitor import agent_tree
from aiusagebar.monitor.agents import Agents
from aiusagebar.system.host import Host
from aiusagebar.text import agents as words
from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.rows import RowList
from aiusagebar.ui.window.thread_row import INDENT, MENU_WIDTH, ThreadRow, draw_thread


class GroupRow(Struct, frozen=True):
    key: Hashable
    session: Session  # its first
    group: Group


class RepoRow(Struct, frozen=True):
    key: Hashable
    session: Session  # its first
    repo: str | None


class FoldRow(Struct, frozen=True):
    key: Hashable
    session: Session
    count: int
    opened: bool


AgentRow = GroupRow | RepoRow | ThreadRow | FoldRow


class AgentList(RowList[AgentRow]):
    report_wanted = Signal()
    menu_wanted = Signal(QPoint)  # for the current row, at this place on the screen
    keeps_selection = True

    def __init__(self, host: Host, with_repos: bool) -> None:
        super().__init__(_("Agents"))
        self._host, self._with_repos = host, with_repos
        self._agents = Agents(0, [], {}, {})
        self._opened: set[int] = set()
        self.setAccessibleDescription(_("Space opens the menu of a thread."))
        self.clicked.connect(self._clicked)
        self.doubleClicked.connect(lambda index: self._offer_report(self.rows[index.row()]))

    def show_agents(self, agents: Agents) -> None:
        self._agents = agents
        self._opened &= {session.root.number for session in agents.sessions}
        self._lay_out()

    def reveal(self, thread: int) -> bool:
        """Selects a thread, unfolding its session if needed, and returns whether it was found."""
        if not self.select(thread):
            sessions = self._agents.sessions
            self._opened |= {s.root.number for s in sessions if any(each.number == thread for each in s.threads)}
            self._lay_out()
        return self.select(thread)

    def _lay_out(self) -> None:
        rows: list[AgentRow] = []
        for group, repos in agent_tree.sections(self._agents).items():
            if self._with_repos:
                rows.append(GroupRow(("group", group), next(iter(repos.values()))[0], group))
            for repo, sessions in repos.items():
                if self._with_repos:
                    rows.append(RepoRow(("repo", group, repo), sessions[0], repo))
                for session in sessions:
                    rows += self._session_rows(session)
        self.show_rows(rows)

    def _session_rows(self, session: Session) -> Iterator[AgentRow]:
        current, root = self.current, session.root.number
        # The selected child stays in sight when it finishes.
        fold = agent_tree.fold(self._agents, session, [current.key] if isinstance(current, ThreadRow) else [])
        opened = root in self._opened
        for index, thread in enumerate(session.threads):
            if opened or thread.number in fold.visible:
                yield ThreadRow(thread.number, self._agents, session, index)
        if fold.finished:
            yield FoldRow(("fold", root), session, fold.finished, opened)

    def height_of(self, row: AgentRow) -> int:
        return row.height if isinstance(row, ThreadRow) else 22

    def is_pressable(self, row: AgentRow) -> bool:
        return isinstance(row, ThreadRow | FoldRow)

    def press(self, row: AgentRow) -> None:
        if isinstance(row, FoldRow):
            self.unfold(row, not row.opened)
        elif isinstance(row, ThreadRow):
            self.report_wanted.emit() if row.has_report else self._offer_menu()

    def unfold(self, row: AgentRow, opened: bool) -> None:
        if isinstance(row, ThreadRow | FoldRow):
            (self._opened.add if opened else self._opened.discard)(row.session.root.number)
            self._lay_out()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and isinstance(self.current, ThreadRow):
            self._offer_menu()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() is not QContextMenuEvent.Reason.Mouse:
            self._offer_menu()
        elif (index := self.indexAt(event.pos())).isValid():
            self.setCurrentIndex(index)
            self._offer_menu(event.globalPos())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_on_row = self.indexAt(event.position().toPoint()).isValid()
        is_on_button = is_on_row and event.position().x() >= self.viewport().width() - MENU_WIDTH - 8
        super().mousePressEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and is_on_button:
            self._offer_menu(event.globalPosition().toPoint())

    def _offer_menu(self, place: QPoint | None = None) -> None:
        if isinstance(self.current, ThreadRow):
            under_button = self.visualRect(self.currentIndex()).topRight() + QPoint(-MENU_WIDTH, 24)
            self.menu_wanted.emit(place or self.viewport().mapToGlobal(under_button))

    def _clicked(self, index: QModelIndex) -> None:
        if isinstance(row := self.rows[index.row()], FoldRow):
            self.press(row)

    def _offer_report(self, row: AgentRow) -> None:
        if isinstance(row, ThreadRow) and row.has_report:
            self.report_wanted.emit()

    def describe(self, row: AgentRow) -> str:
        if isinstance(row, GroupRow):
            return words.group_name(row.group)
        if isinstance(row, RepoRow):
            return plain(self._host.shorten(row.repo)) if row.repo else formats.folder_name(None)
        if isinstance(row, FoldRow) and row.opened:
            return _("Hide finished children")
        if isinstance(row, FoldRow):
            return words.finished_line(row.count)
        return row.description

    def draw(self, painter: QPainter, rect: QRectF, row: AgentRow) -> None:
        c, small = theme.colours(), theme.font(theme.SMALL)
        if isinstance(row, ThreadRow):
            draw_thread(painter, rect, row, row is self.current)
        elif isinstance(row, FoldRow):
            width = paint.text(painter, rect.adjusted(2 * INDENT - 2, 0, 0, 0), self.describe(row), c.muted, small)
            paint.chevron(painter, rect.x() + 2 * INDENT + width + 6, rect.center().y(), c.muted, -90 * row.opened)
        elif isinstance(row, GroupRow):
            colour, rect = c.warning if row.group is Group.NEEDS_YOU else c.muted, rect.adjusted(0, 4, 0, 0)
            width = 10 + paint.text(painter, rect, self.describe(row), colour, theme.font(theme.SMALL, bold=True))
            rule = QRectF(rect.x() + width, round(rect.center().y()), rect.width() - width, 1)
            painter.fillRect(rule, QColor(c.line))
        else:
            rect, name = rect.adjusted(0, 2, 0, 0), plain(formats.folder_name(row.repo))
            width = paint.text(painter, rect, name, font=theme.font(theme.TITLE, bold=True))
            if self.describe(row) != name:
                paint.text(painter, rect.adjusted(width + 10, 1, 0, 0), self.describe(row), c.muted, small)
