"""A sortable table of any rows, which leaves out optional columns rather than scroll sideways."""

import math
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QFontMetricsF, QKeyEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from aiusagebar.text import agents, formats
from aiusagebar.text.columns import Column, those_that_fit
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.labels import tip
from aiusagebar.ui.widgets.rows import ROOT, Index

_PAD = 8
_MEASURED_ROWS, _FIRST_IN_SIGHT = 40, 15
_LEAST_NAME, _STATES_WIDTH = 76, 112
_BEST_NAME = {"title": 480, "repo": 240, "project": 320, "branch": 320, "model": 320}
_LETTER = 7.5  # the width of an average letter
_WRAPPED = Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap


def states_in_words(times: Sequence[int] | None) -> str:
    return "\n".join(
        f"{agents.state_name(state)}  {formats.duration(length)}" for state, length in enumerate(times or ()) if length
    )


def _alignment(column: Column) -> Qt.AlignmentFlag:
    return paint.RIGHT if column.kind == "number" else paint.LEFT


def _shared_out(columns: Sequence[Column], wanted: Sequence[tuple[float, float]], room: int) -> list[int]:
    """Returns widths that fill the room, given each column's least and best. Names grow first, and shrink first."""
    widths = [least for least, _ in wanted]
    for growing in (("name", "states"), ("number", "text")):
        lacks = [
            max(0, best - least) * (each.kind in growing) for (least, best), each in zip(wanted, columns, strict=True)
        ]
        share = min(1, max(0, room - sum(widths)) / (sum(lacks) or 1))
        widths = [width + lack * share for width, lack in zip(widths, lacks, strict=True)]
    spare = room - sum(widths)
    weights = [width * (each.kind == "name") for width, each in zip(widths, columns, strict=True)]
    if spare > 0 or sum(weights) < -2 * spare:
        weights = widths
    return [int(width + spare * weight / sum(weights)) for width, weight in zip(widths, weights, strict=True)]


class _Model(QAbstractTableModel):
    def __init__(self, table: "Table") -> None:
        super().__init__(table)
        self._table = table

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._table.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._table.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        is_title = orientation is Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self._table.columns[section].title if is_title else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        column, row = self._table.columns[index.column()], self._table.rows[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return column.text(row)
        if role != Qt.ItemDataRole.ToolTipRole:
            return None
        value = column.value(row)
        if column.kind == "states":
            return tip(states_in_words(column.times(row)))
        if column.kind == "number":
            return tip(formats.number(value)) if isinstance(value, int) and value >= 10_000 else None
        words = plain(value) if isinstance(value, str) and column.kind == "name" else column.text(row)
        return tip(
            "\n".join([words, *(f"{each.title}: {each.text(row)}" for each in self._table.left_out if each.text(row))])
        )


class _Delegate(QStyledItemDelegate):
    def __init__(self, table: "Table") -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        table, c = self._table, theme.colours()
        column, row, cell = table.columns[index.column()], table.rows[index.row()], table.visualRect(index)
        if table.hasFocus() and table.currentIndex().row() == index.row():
            painter.fillRect(cell, QColor(c.selected))
        elif table.hovered == index.row():
            painter.fillRect(cell, QColor(c.hover))
        painter.fillRect(QRect(cell.x(), cell.y(), cell.width(), 1), QColor(c.hover if index.row() else c.line))
        rect = QRectF(cell).adjusted(_PAD, 0, -_PAD, 0)
        if column.kind == "states":
            bar = rect.adjusted(0, 0, -paint.width_of("100%") - 6, 0)
            paint.states(painter, paint.centred(bar, theme.WIDE_BAR), column.times(row))
        words = column.text(row)
        if column.kind in ("number", "states"):
            paint.text(painter, rect.adjusted(-_PAD, 0, 0, 0), words, align=paint.RIGHT)
        elif column.kind == "text":
            paint.text(painter, rect.adjusted(0, 0, _PAD, 0), words, c.muted)
        elif column.key == "title":
            paint.text(painter, rect, words)
        else:
            paint.two_lines(painter, rect, words)


class _Header(QHeaderView):
    def __init__(self, table: "Table") -> None:
        super().__init__(Qt.Orientation.Horizontal, table)
        self._table = table
        self.lines = 1
        self.setSectionsClickable(True)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(0, 10 + self.lines * math.ceil(QFontMetricsF(theme.font(theme.SMALL)).lineSpacing()))

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        table, c = self._table, theme.colours()
        column, inner = table.columns[section], QRectF(rect).adjusted(_PAD, 0, -_PAD, -6)
        is_sorted = table.sorted_by == column.key
        painter.setFont(theme.font(theme.SMALL))
        painter.setPen(QColor(c.text if is_sorted else c.muted))
        drawn = painter.drawText(inner, _alignment(column) | _WRAPPED, column.title)
        if is_sorted:
            x = max(drawn.left() - 7, rect.x() + 3.5) if column.kind == "number" else drawn.right() + 7
            paint.chevron(painter, x, inner.bottom() - 7, c.text, 90 if table.descending else -90)


class Table(QTableView):
    opened = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.columns: Sequence[Column] = ()
        self.left_out: list[Column] = []  # for lack of room; the tooltips have them
        self.rows: list[Any] = []
        self.sorted_by, self.descending, self.hovered = "", True, -1
        self._subject = ""
        self._model, self._header = _Model(self), _Header(self)
        self._wanted: list[tuple[float, float]] = []  # each column's least and best width
        self.setAccessibleName(name)
        self.setModel(self._model)
        self.setHorizontalHeader(self._header)
        self.setItemDelegate(_Delegate(self))
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(theme.TABLE_ROW)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._header.setMinimumSectionSize(0)
        self._header.sectionClicked.connect(self.sort_by)
        self.clicked.connect(lambda index: self.opened.emit(self.rows[index.row()]))

    def show_rows(self, columns: Sequence[Column], rows: Sequence[Any], sorted_by: str, subject: str) -> None:
        """Shows these rows. The sort order and scroll position are kept if `subject` is the same as last time."""
        is_same, self._subject = subject == self._subject, subject
        position, current = self.verticalScrollBar().value() * is_same, self.currentIndex()
        # With the focus here, the keyboard goes on from the first of the new rows.
        place = (current.row(), current.column()) if is_same else (0, 0) if self.hasFocus() else (-1, -1)
        if not is_same or self.sorted_by not in [column.key for column in columns]:
            self.sorted_by, self.descending = sorted_by, True
        self._model.beginResetModel()
        self.columns, self.rows = columns, self._sorted(columns, rows)
        self._wanted = [self._widths(column) for column in columns]
        self._model.endResetModel()  # this can resize the view, which fits the columns
        self._fit()
        self.setCurrentIndex(self._model.index(*place))
        self.verticalScrollBar().setValue(position)

    def forget(self) -> None:
        self._model.beginResetModel()
        self.rows, self._subject = [], ""
        self._model.endResetModel()

    def sort_by(self, section: int) -> None:
        column = self.columns[section]
        self.descending = not self.descending if self.sorted_by == column.key else column.kind != "name"
        self.sorted_by = column.key
        self.rows = self._sorted(self.columns, self.rows)
        self.viewport().update()
        self._header.viewport().update()

    def _sorted(self, columns: Sequence[Column], rows: Sequence[Any]) -> list[Any]:
        """Sorts the rows by the chosen column. Unknown values come last in both directions."""
        column = next(column for column in columns if column.key == self.sorted_by)
        values = list(zip(map(column.order or column.value, rows), rows, strict=True))
        known = [(each.casefold() if isinstance(each, str) else each, row) for each, row in values if each is not None]
        known.sort(key=lambda pair: pair[0], reverse=self.descending)
        return [row for _, row in known] + [row for value, row in values if value is None]

    def _widths(self, column: Column) -> tuple[float, float]:
        small = theme.font(theme.SMALL)
        whole = paint.width_of(column.title, small)
        # A title may take two lines; East Asian ones break anywhere.
        words = column.title.split()
        halves = [max(paint.width_of(" ".join(part), small) for part in (words[:at], words[at:])) for at in (1, 2)]
        least_title = min(halves) if len(words) > 1 or column.title.isascii() else min(whole, whole / 2 + 24)
        if column.kind == "states":
            return _STATES_WIDTH, _STATES_WIDTH * 1.2
        step = max(1, len(self.rows) // _MEASURED_ROWS)
        sample = [*self.rows[:_FIRST_IN_SIGHT], *self.rows[_FIRST_IN_SIGHT::step]]
        cells = max((paint.width_of(column.text(row)) for row in sample), default=0) + 8 * (
            len(self.rows) > len(sample)
        )
        least = max(
            least_title,
            min(cells, max(_LEAST_NAME, _LETTER * column.wanted_letters)) if column.kind == "name" else cells,
        )
        return least + 2 * _PAD + 1, max(whole + 10, min(cells, _BEST_NAME.get(column.key, 160))) + 2 * _PAD

    def _fit(self) -> None:
        room = self.viewport().width()
        kept = those_that_fit(self.columns, [least for least, _ in self._wanted], room)
        self.left_out = [column for index, column in enumerate(self.columns) if index not in kept]
        widths = _shared_out([self.columns[index] for index in kept], [self._wanted[index] for index in kept], room)
        self._header.lines = 1
        for section in range(len(self.columns)):
            self.setColumnHidden(section, section not in kept)
        for section, width in zip(kept, widths, strict=True):
            self.setColumnWidth(section, width)
            if paint.width_of(self.columns[section].title, theme.font(theme.SMALL)) > width - 2 * _PAD:
                self._header.lines = 2
        self.updateGeometries()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        is_by_keyboard = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        if is_by_keyboard and not self.currentIndex().isValid():
            self.setCurrentIndex(self._model.index(0, 0))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.accept()  # the first click has opened the row, and another may lie there now

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self.rowAt(int(event.position().y())))

    def leaveEvent(self, event: object) -> None:
        self._hover(-1)

    def _hover(self, row: int) -> None:
        if row != self.hovered:
            self.hovered = row
            self.viewport().update()

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        index = self.currentIndex()
        if index.isValid() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit(self.rows[index.row()])
        elif index.isValid() and event.key() == Qt.Key.Key_Space:
            self.sort_by(index.column())
        else:
            super().keyPressEvent(event)
