"""Where a window's points went: repos, their sessions and, when opened, a session's children."""

from collections.abc import Hashable

from msgspec import Struct
from PySide6.QtCore import QModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QCursor, QPainter, QWheelEvent

from aiusagebar.analysis.split import Split
from aiusagebar.text import insight
from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.rows import RowList

_INDENT = {"repo": 0, "elsewhere": 0, "session": 18, "thread": 34}
_CAUSE_HEIGHT = 18


class SplitRow(Struct, frozen=True):
    key: Hashable
    line: insight.Line
    opened: bool | None  # None where there is nothing to open


class SplitList(RowList[SplitRow]):
    session_wanted = Signal(int, int)

    def __init__(self) -> None:
        super().__init__(_("Where the points went"))
        self._lines: list[insight.Line] = []
        self._opened: set[int | None] = set()
        self._colour, self._most = "", 1.0
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clicked.connect(self._clicked)

    def show_split(self, split: Split | None, colour: str) -> None:
        self._lines, self._colour = list(insight.lines(split)) if split else [], colour
        self._most = max((line.points for line in self._lines), default=0) or 1
        self._lay_out()

    def _lay_out(self) -> None:
        parents = {line.session for line in self._lines if line.kind == "thread"}
        rows = [
            SplitRow(
                (line.kind, line.session or line.detail, line.thread),
                line,
                line.session in self._opened if line.kind == "session" and line.session in parents else None,
            )
            for line in self._lines
            if line.kind != "thread" or line.session in self._opened
        ]
        self.setFixedHeight(sum(map(self.height_of, rows)))
        self.show_rows(rows)

    def height_of(self, row: SplitRow) -> int:
        return theme.ROW + _CAUSE_HEIGHT * bool(row.line.cause)

    def describe(self, row: SplitRow) -> str:
        line = row.line
        points = _("about {points} points").format(points=insight.points(line.points))
        return "\n".join(filter(None, (f"{line.name}: {points}", line.cause, *line.note.split(" · "), line.detail)))

    def is_pressable(self, row: SplitRow) -> bool:
        return row.line.session is not None

    def press(self, row: SplitRow) -> None:
        if (session := row.line.session) is not None:
            self.session_wanted.emit(session, row.line.thread or session)

    def unfold(self, row: SplitRow, opened: bool) -> None:
        (self._opened.add if opened else self._opened.discard)(row.line.session)
        self._lay_out()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the page scrolls

    def _clicked(self, index: QModelIndex) -> None:
        row = self.rows[index.row()]
        on_chevron = self.mapFromGlobal(QCursor.pos()).x() < 8 + _INDENT["session"]
        self.unfold(row, not row.opened) if row.opened is not None and on_chevron else self.press(row)

    def draw(self, painter: QPainter, rect: QRectF, row: SplitRow) -> None:
        c, line = theme.colours(), row.line
        names, bars = max(210, rect.width() * 0.27), rect.width() * (0.25 if rect.width() > 800 else 0.18)
        indent, is_top = _INDENT[line.kind], not _INDENT[line.kind]
        if line.cause:
            under = rect.adjusted(indent, theme.ROW - 1, 0, -3)
            paint.text(painter, under, line.cause, c.muted, theme.font(theme.SMALL))
            rect = rect.adjusted(0, 0, 0, -_CAUSE_HEIGHT)
        if row.opened is not None:
            paint.chevron(painter, rect.x() + 7, rect.center().y(), c.muted, 90 * row.opened)
        name = QRectF(rect.x() + indent, rect.y(), names - indent - 10, rect.height())
        paint.text(painter, name, line.name, c.muted if line.kind == "thread" else c.text, theme.font(bold=is_top))
        bar = QRectF(rect.x() + names, rect.y(), max(3, bars * line.points / self._most), rect.height())
        painter.setOpacity(1 if is_top else 0.75 if line.kind == "session" else 0.5)
        colour = c.neutral if line.kind == "elsewhere" else self._colour
        paint.rounded(painter, paint.centred(bar, theme.WIDE_BAR), colour, 2.5)
        painter.setOpacity(1)
        rest = rect.adjusted(names + bar.width() + 8, 0, 0, 0)
        rest.setLeft(rest.left() + paint.text(painter, rest, line.shown, font=theme.font(bold=is_top)) + theme.GAP)
        paint.two_lines(painter, rest, line.note, c.muted, theme.font(theme.SMALL), paint.RIGHT)
