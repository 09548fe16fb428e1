"""A list of hand-drawn rows that keeps its selection and scroll position as they change."""

from collections.abc import Hashable, Sequence
from typing import Any, Generic, Protocol, TypeVar

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.labels import tip

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


class Keyed(Protocol):
    @property
    def key(self) -> Hashable: ...


R = TypeVar("R", bound=Keyed)


class _Model(QAbstractListModel):
    def __init__(self, view: "RowList[Any]") -> None:
        super().__init__(view)
        self._view = view

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._view.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.DisplayRole):
            return self._view.describe(self._view.rows[index.row()])
        return tip(self._view.describe(self._view.rows[index.row()])) if role == Qt.ItemDataRole.ToolTipRole else None


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: "RowList[Any]") -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, self._view.height_of(self._view.rows[index.row()]))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, c = self._view, theme.colours()
        rect, row = QRectF(view.visualRect(index)), view.rows[index.row()]
        painter.save()
        if view.currentIndex() == index and (view.hasFocus() or (view.keeps_selection and view.is_pressable(row))):
            paint.rounded(painter, rect, c.selected, 6)
        elif option.state & QStyle.StateFlag.State_MouseOver and view.is_pressable(row):
            paint.rounded(painter, rect, c.hover, 6)
        view.draw(painter, rect.adjusted(8, 0, -8, 0), row)
        painter.restore()


class RowList(QListView, Generic[R]):
    selected = Signal()
    keeps_selection = False

    def __init__(self, name: str) -> None:
        super().__init__()
        self.rows: Sequence[R] = ()
        self._restoring = False
        self._outline: list[tuple[Hashable, int]] = []  # each row's key and height
        self._model = _Model(self)
        self.setAccessibleName(name)
        self.setModel(self._model)
        self.setItemDelegate(_Delegate(self))
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def draw(self, painter: QPainter, rect: QRectF, row: R) -> None:
        raise NotImplementedError

    def describe(self, row: R) -> str:
        """Returns a row's text for its tooltip and for screen readers."""
        raise NotImplementedError

    def height_of(self, row: R) -> int:
        return theme.ROW

    def is_pressable(self, row: R) -> bool:
        return False

    def press(self, row: R) -> None:
        """Handles Return or Space on a row."""

    def unfold(self, row: R, opened: bool) -> None:
        """Handles the right arrow (open) or the left arrow (close) on a row."""

    @property
    def current(self) -> R | None:
        index = self.currentIndex()
        return self.rows[index.row()] if index.isValid() else None

    def select(self, key: Hashable) -> bool:
        index = self._index_of(key)
        if index.isValid():
            self.setCurrentIndex(index)
        return index.isValid()

    def show_rows(self, rows: Sequence[R]) -> None:
        before, self._outline = self._outline, [(row.key, self.height_of(row)) for row in rows]
        if self._outline == before:
            self.rows = rows
            self.viewport().update()
            return
        bar, current, top = self.verticalScrollBar(), self.current, self.indexAt(QPoint(1, 0))
        anchor = (self.rows[top.row()].key, self.visualRect(top).top()) if top.isValid() and bar.value() else None
        position, self._restoring = bar.value(), True
        self._model.beginResetModel()
        self.rows = rows
        self._model.endResetModel()
        self.doItemsLayout()
        if current:
            self.select(current.key)
        # The row at the top stays there, though rows have come or gone above it.
        if anchor and (moved := self._index_of(anchor[0])).isValid():
            position = bar.value() + self.visualRect(moved).top() - anchor[1]
        bar.setValue(position)
        self._restoring = False

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if not self._restoring:
            self.selected.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row, key = self.current, event.key()
        if row and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.press(row)
        elif row and key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.unfold(row, key == Qt.Key.Key_Right)
        else:
            super().keyPressEvent(event)

    def _index_of(self, key: Hashable) -> QModelIndex:
        return next((self._model.index(at) for at, row in enumerate(self.rows) if row.key == key), ROOT)
