"""Sessions by repo, with children under their parent and the finished ones folded away."""

from collections.abc import Hashable, Iterator

from msgspec import Struct
from PySide6.QtCore import QModelIndex, QRectF, Signal
from PySide6.QtGui import QColor, QPainter

from aiusagebar.model.threads import Reason, Session, Thread
from aiusagebar.monitor import agent_tree
from aiusagebar.monitor.agents import Agents, has_report
from aiusagebar.monitor.core import VENDORS
from aiusagebar.system.host import Host
from aiusagebar.text import agents as words
from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.rows import RowList
from aiusagebar.ui.widgets.table import states_in_words

_INDENT = 18
# From the right: tokens, total time, the bar, the state.
_TOKENS, _TOTAL, _STATE = 178, 96, 160


class RepoRow(Struct, frozen=True):
    key: Hashable
    repo: str | None


class ThreadRow(Struct, frozen=True):
    key: int
    session: Session
    index: int

    @property
    def thread(self) -> Thread:
        return self.session.threads[self.index]

    @property
    def has_report(self) -> bool:
        return has_report(self.thread)


class FoldRow(Struct, frozen=True):
    key: Hashable
    session: Session
    count: int
    opened: bool


AgentRow = RepoRow | ThreadRow | FoldRow


class AgentList(RowList[AgentRow]):
    report_wanted = Signal()
    keeps_selection = True

    def __init__(self, host: Host, with_repos: bool) -> None:
        super().__init__(_("Agents"))
        self._host, self._with_repos = host, with_repos
        self._agents = Agents(0, [], {}, {})
        self._opened: set[int] = set()
        self.clicked.connect(self._clicked)
        self.doubleClicked.connect(lambda index: self._offer_report(self.rows[index.row()]))

    def show_agents(self, agents: Agents) -> None:
        self._agents = agents
        self._opened &= {session.root.number for session in agents.sessions}
        self._lay_out()

    def reveal(self, thread: int) -> bool:
        """Select it, unfolding its session if need be."""
        if not self.select(thread):
            sessions = self._agents.sessions
            self._opened |= {s.root.number for s in sessions if any(each.number == thread for each in s.threads)}
            self._lay_out()
        return self.select(thread)

    def _lay_out(self) -> None:
        rows: list[AgentRow] = []
        for repo, sessions in agent_tree.by_repo(self._agents).items():
            if self._with_repos:
                rows.append(RepoRow(("repo", repo), repo))
            for session in sessions:
                rows += self._session_rows(session)
        self.show_rows(rows)

    def _session_rows(self, session: Session) -> Iterator[AgentRow]:
        current, root = self.current, session.root.number
        # The selected child stays in sight when it finishes.
        fold = agent_tree.fold(self._agents, session, [current.key] if isinstance(current, ThreadRow) else [])
        opened = root in self._opened
        for index, thread in enumerate(session.threads):
            if opened or thread.number in fold.in_sight:
                yield ThreadRow(thread.number, session, index)
        if fold.finished:
            yield FoldRow(("fold", root), session, fold.finished, opened)

    def height_of(self, row: AgentRow) -> int:
        return 42 if isinstance(row, ThreadRow) else 28 if isinstance(row, RepoRow) else 22

    def is_pressable(self, row: AgentRow) -> bool:
        return not isinstance(row, RepoRow)

    def press(self, row: AgentRow) -> None:
        self.unfold(row, not row.opened) if isinstance(row, FoldRow) else self._offer_report(row)

    def unfold(self, row: AgentRow, opened: bool) -> None:
        if not isinstance(row, RepoRow):
            (self._opened.add if opened else self._opened.discard)(row.session.root.number)
            self._lay_out()

    def _clicked(self, index: QModelIndex) -> None:
        if isinstance(row := self.rows[index.row()], FoldRow):
            self.press(row)

    def _offer_report(self, row: AgentRow) -> None:
        if isinstance(row, ThreadRow) and row.has_report:
            self.report_wanted.emit()

    def _detail(self, row: ThreadRow) -> str:
        agents, session = self._agents, row.session
        line = words.detail_line(
            session, row.index, agents.attention.get(row.key), agents.activity.get(row.key), agents.at
        )
        return line if row.index else " · ".join(filter(None, (VENDORS[session.tool].name, line)))

    def _state(self, row: ThreadRow) -> str:
        return words.state_now(row.thread, self._agents.attention.get(row.key), self._agents.at)

    def describe(self, row: AgentRow) -> str:
        if isinstance(row, RepoRow):
            return plain(self._host.shorten(row.repo)) if row.repo else formats.folder_name(None)
        if isinstance(row, FoldRow) and row.opened:
            return _("Hide finished children")
        if isinstance(row, FoldRow):
            return words.finished_line(row.count)
        thread = row.thread
        lines = (words.thread_name(thread), self._detail(row), self._state(row), words.tokens_line(thread.usage))
        return "\n".join(filter(None, (*lines, states_in_words(thread.times))))

    def draw(self, painter: QPainter, rect: QRectF, row: AgentRow) -> None:
        c, small = theme.colours(), theme.font(theme.SMALL)
        if isinstance(row, ThreadRow):
            self._draw_thread(painter, rect, row)
        elif isinstance(row, FoldRow):
            width = paint.text(painter, rect.adjusted(2 * _INDENT - 2, 0, 0, 0), self.describe(row), c.muted, small)
            paint.chevron(painter, rect.x() + 2 * _INDENT + width + 6, rect.center().y(), c.muted, -90 * row.opened)
        else:
            if row is not self.rows[0]:
                painter.fillRect(QRectF(rect.x(), rect.y() + 2, rect.width(), 1), QColor(c.line))
            rect, name = rect.adjusted(0, 6, 0, 0), plain(formats.folder_name(row.repo))
            width = paint.text(painter, rect, name, font=theme.font(theme.TITLE, bold=True))
            if self.describe(row) != name:
                paint.text(painter, rect.adjusted(width + 10, 1, 0, 0), self.describe(row), c.muted, small)

    def _draw_thread(self, painter: QPainter, rect: QRectF, row: ThreadRow) -> None:
        c, small, thread = theme.colours(), theme.font(theme.SMALL), row.thread
        attention = self._agents.attention
        reason = attention.get(row.key)
        alarm = reason and (c.danger if reason in (Reason.FAILED, Reason.INTERRUPTED) else c.warning)
        line, bar = QRectF(rect.x(), rect.y() + 3, rect.width(), 19), rect.width() * 0.17

        def take(width: float) -> QRectF:
            line.setRight(line.right() - width)
            return QRectF(line.right(), line.y(), width, line.height())

        paint.text(painter, take(_TOKENS), words.tokens_line(thread.usage), align=paint.RIGHT)
        paint.text(painter, take(_TOTAL), formats.duration(thread.total), align=paint.RIGHT)
        paint.states(painter, paint.centred(take(bar), theme.WIDE_BAR), thread.times)
        paint.text(painter, take(_STATE).adjusted(8, 0, -4, 0), self._state(row), alarm)
        left = _INDENT * min(thread.depth, 6)
        lit = c.neutral if thread.state is None else theme.state_colour(thread.state)
        paint.dot(painter, rect.x() + left + 4, line.center().y(), alarm or lit)
        line.setLeft(rect.x() + left + 16)
        paint.text(painter, line, words.thread_name(thread), font=theme.font(bold=not thread.depth))
        below = QRectF(line.x(), line.bottom(), rect.right() - line.x(), 17)
        if not thread.depth and (needing := sum(child.number in attention for child in row.session.children)):
            below.adjust(paint.text(painter, below, words.needs_you_line(needing), c.warning, small) + 8, 0, 0, 0)
        below.adjust(paint.text(painter, below, self._detail(row), c.muted, small) + 8, 0, 0, 0)
        if row.has_report and row is self.current:
            paint.text(painter, below, _("Double-click for its report"), c.link, small)
