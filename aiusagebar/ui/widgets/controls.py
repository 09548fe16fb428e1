"""Buttons, switches and choosers, in the app's own look."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QButtonGroup,
    QComboBox,
    QSizePolicy,
    QSpinBox,
    QStyledItemDelegate,
    QWidget,
)

from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.layout import column, row


class Pressable(QAbstractButton):
    """The base of the custom-drawn buttons. Its text is also its accessible name, and & marks no shortcut."""

    def __init__(self, words: str, pressed: Callable[[], object] | None = None) -> None:
        super().__init__()
        self._by_keyboard = False
        self.say(words)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        if pressed:
            self.clicked.connect(lambda: pressed())

    def say(self, words: str) -> None:
        self.words = words
        self.setAccessibleName(words)
        self.updateGeometry()
        self.update()

    def draw(self, painter: QPainter, rect: QRectF) -> None:
        raise NotImplementedError

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._by_keyboard = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setOpacity(0.45 if not self.isEnabled() else 0.7 if self.isDown() else 1)
            self.draw(painter, QRectF(self.rect()))
            if self.hasFocus() and self._by_keyboard:
                paint.rounded(painter, QRectF(self.rect()), None, 5, theme.ACCENT)


class Link(Pressable):
    """A button drawn as plain text, with a chevron if it leads to another view."""

    def __init__(
        self,
        words: str,
        pressed: Callable[[], object] | None = None,
        colour: str | None = None,
        size: int = theme.BODY,
        leads: bool = False,
    ) -> None:
        super().__init__(words, pressed)
        self.colour, self._font, self._tail = colour or theme.colours().link, theme.font(size), 12 * leads
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(math.ceil(paint.width_of(self.words, self._font)) + self._tail, self._font.pixelSize() + 9)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(120, 100))

    def draw(self, painter: QPainter, rect: QRectF) -> None:
        colour = theme.colours().text if self.underMouse() else self.colour
        width = paint.text(painter, rect.adjusted(0, 0, -self._tail, 0), self.words, colour, self._font)
        if self._tail:
            paint.chevron(painter, width + 7, rect.center().y() + 0.5, colour)


class Button(Pressable):
    def __init__(self, words: str, pressed: Callable[[], object] | None = None, primary: bool = False) -> None:
        super().__init__(words, pressed)
        self._primary = primary

    def sizeHint(self) -> QSize:
        return QSize(math.ceil(paint.width_of(self.words)) + (24 if len(self.words) > 1 else 18), theme.CONTROL)

    def draw(self, painter: QPainter, rect: QRectF) -> None:
        c = theme.colours()
        if self._primary:
            paint.rounded(painter, rect, theme.LIGHT.link, 6)
        else:
            paint.rounded(painter, rect, c.hover if self.underMouse() else c.card, 6, c.neutral)
        paint.text(painter, rect, self.words, theme.ON_COLOUR if self._primary else c.text, align=paint.CENTRE)


class Switch(Pressable):
    def __init__(self, words: str, labelled: bool = False) -> None:
        super().__init__(words)
        self._labelled = labelled
        self.setCheckable(True)

    def sizeHint(self) -> QSize:
        return QSize(34 + self._labelled * (6 + math.ceil(paint.width_of(self.words))), 22)

    def draw(self, painter: QPainter, rect: QRectF) -> None:
        c, track = theme.colours(), QRectF(rect.right() - 32, 2, 30, 18)
        paint.rounded(painter, track, theme.ACCENT if self.isChecked() else c.neutral, 9)
        paint.dot(painter, track.x() + (21 if self.isChecked() else 9), track.center().y(), theme.ON_COLOUR, 14)
        if self._labelled:
            paint.text(painter, rect.adjusted(0, 0, -36, 0), self.words, c.muted)


class _Segment(Pressable):
    def sizeHint(self) -> QSize:
        return QSize(math.ceil(paint.width_of(self.words)) + 20, theme.CONTROL - 4)

    def draw(self, painter: QPainter, rect: QRectF) -> None:
        c = theme.colours()
        if self.isChecked():
            paint.rounded(painter, rect, c.neutral if c is theme.DARK else c.card, 5)
        colour = c.text if self.isChecked() or self.underMouse() else c.muted
        paint.text(painter, rect, self.words, colour, align=paint.CENTRE)


class _Tab(Pressable):
    def sizeHint(self) -> QSize:
        return QSize(math.ceil(paint.width_of(self.words, theme.font(theme.TITLE, bold=True))) + 2, 48)

    def draw(self, painter: QPainter, rect: QRectF) -> None:
        c, chosen = theme.colours(), self.isChecked()
        colour = c.text if chosen or self.underMouse() else c.muted
        paint.text(painter, rect, self.words, colour, theme.font(theme.TITLE, chosen), paint.CENTRE)
        if chosen:
            paint.rounded(painter, QRectF(0, rect.bottom() - 3, rect.width(), 3), c.text, 1.5)


class _SideEntry(Pressable):
    def sizeHint(self) -> QSize:
        return QSize(theme.SIDE_LIST_WIDTH - 2 * SideList.MARGIN, theme.ROW + 2)

    def draw(self, painter: QPainter, rect: QRectF) -> None:
        c, chosen = theme.colours(), self.isChecked()
        paint.rounded(painter, rect, c.selected if chosen else c.hover if self.underMouse() else None, 6)
        paint.text(painter, rect.adjusted(10, 0, -4, 0), self.words, c.text, theme.font(bold=chosen))


class Segments(QWidget):
    """A few choices side by side."""

    chosen = Signal(object)
    _BUTTON: type[Pressable] = _Segment
    _GAP, _INSET = 0, 2
    _IS_UPRIGHT = False

    def __init__(self, name: str, choices: Mapping[Any, str], value: object = ...) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.buttons = {key: self._BUTTON(words) for key, words in choices.items()}
        box = column if self._IS_UPRIGHT else row
        self.setLayout(box(*self.buttons.values(), gap=self._GAP, margins=(self._INSET, self._INSET)))
        self._group = QButtonGroup(self)
        for button in self.buttons.values():
            button.setCheckable(True)
            self._group.addButton(button)
        self._group.buttonClicked.connect(lambda: self.chosen.emit(self.value))
        self.set_value(value if value in choices else next(iter(choices)))

    @property
    def value(self) -> Any:
        return next(key for key, button in self.buttons.items() if button.isChecked())

    def set_value(self, value: object) -> None:
        self.buttons[value].setChecked(True)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._INSET:
            with QPainter(self) as painter:
                paint.rounded(painter, QRectF(self.rect()), theme.colours().track, 7)


class Tabs(Segments):
    _BUTTON = _Tab
    _GAP, _INSET = 26, 0


class SideTabs(Segments):
    _BUTTON = _SideEntry
    _GAP, _INSET = 2, 0
    _IS_UPRIGHT = True


class SideList(QWidget):
    """The strip down the left of a dialog."""

    MARGIN = 10

    def __init__(self, tabs: SideTabs) -> None:
        super().__init__()
        self.setLayout(column(tabs, None, margins=(self.MARGIN, theme.PADDING)))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours().line))
            painter.fillRect(self.rect().adjusted(0, 0, -1, 0), QColor(theme.colours().card))


class TabBar(QWidget):
    """The strip along the top of a window."""

    def __init__(self, tabs: Tabs, *trailing: QWidget) -> None:
        super().__init__()
        self.setLayout(row(tabs, None, *trailing, gap=18, margins=(theme.MARGIN, 0)))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours().line))
            painter.fillRect(self.rect().adjusted(0, 0, 0, -1), QColor(theme.colours().card))


class Choice(QComboBox):
    chosen = Signal(object)

    def __init__(self, name: str, choices: Iterable[tuple[Any, str]] = ()) -> None:
        super().__init__()
        self._choices: list[tuple[Any, str]] = []
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMaxVisibleItems(16)
        self.setItemDelegate(QStyledItemDelegate(self))  # the stock one ignores the style sheet
        self.offer(choices)
        self.activated.connect(lambda index: self.chosen.emit(self._choices[index][0]))

    def offer(self, choices: Iterable[tuple[Any, str]]) -> None:
        if (choices := list(choices)) != self._choices:
            self._choices = choices
            self.clear()
            self.addItems([words for _, words in choices])

    def set_value(self, value: object) -> None:
        self.setCurrentIndex(next((index for index, (key, _) in enumerate(self._choices) if key == value), 0))

    @property
    def value(self) -> Any:
        return self._choices[self.currentIndex()][0]

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past it must not change it

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            paint.chevron(painter, self.width() - 13, self.height() / 2, theme.colours().muted, 90)


class Count(QSpinBox):
    def __init__(self, name: str, least: int, most: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setRange(least, most)
        self.setKeyboardTracking(False)
        self.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFixedWidth(56)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
