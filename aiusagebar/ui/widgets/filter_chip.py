"""One filter of the filter bar: a quiet drop-down that is tinted, with a cross to clear it, once it has a value."""

import math
from collections.abc import Iterable

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent

from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.controls import Choice

_PAD, _END, _WIDEST, _WIDEST_LIST = 10, 24, 260, 520


class FilterChip(Choice):
    """A drop-down for one filter. It emits `chosen` with a value, or with None when it is cleared."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._name = name
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_values(self, values: Iterable[tuple[object, str]], value: object) -> None:
        self.offer([(None, _("All")), *values])
        self.set_value(value)
        self.update()

    @property
    def is_active(self) -> bool:
        return self.currentIndex() > 0

    @property
    def words(self) -> str:
        return f"{self._name}: {self.currentText()}" if self.is_active else self._name

    def sizeHint(self) -> QSize:
        return QSize(min(_WIDEST, math.ceil(paint.width_of(self.words)) + _PAD + _END), theme.CONTROL)

    def showPopup(self) -> None:
        widest = max(paint.width_of(self.itemText(index)) for index in range(self.count()))
        self.view().setMinimumWidth(min(_WIDEST_LIST, math.ceil(widest) + 40))
        super().showPopup()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.is_active and event.position().x() >= self.width() - _END:
            self.chosen.emit(None)
        else:
            super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.chosen.emit(None)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        c, rect = theme.colours(), QRectF(self.rect())
        fill = c.selected if self.is_active else c.track if self.underMouse() else None
        ink = c.link if self.is_active else c.text if self.underMouse() else c.muted
        border = theme.ACCENT if self.hasFocus() else c.neutral if self.is_active else c.line
        with QPainter(self) as painter:
            paint.rounded(painter, rect, fill, 6, border)
            paint.text(painter, rect.adjusted(_PAD, 0, -_END, 0), self.words, ink)
            if self.is_active:
                paint.cross(painter, rect.right() - 13, rect.center().y(), ink)
            else:
                paint.chevron(painter, rect.right() - 13, rect.center().y(), ink, 90)
