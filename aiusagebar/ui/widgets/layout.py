"""Rows, columns, cards and the frames that views put round their content."""

from typing import TypeVar

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSizePolicy,
    QStackedLayout,
    QVBoxLayout,
    QWidget,
)

from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.labels import Elided, Note

Box = TypeVar("Box", bound=QBoxLayout)
# None stretches; a number is that much space.
Item = QWidget | QLayout | int | None


def add(box: Box, *items: Item) -> Box:
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, int):
            box.addSpacing(item)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box


def _box(box: Box, items: tuple[Item, ...], gap: int, margins: tuple[int, int]) -> Box:
    box.setSpacing(gap)
    box.setContentsMargins(*margins, *margins)
    return add(box, *items)


def row(*items: Item, gap: int = 8, margins: tuple[int, int] = (0, 0)) -> QHBoxLayout:
    return _box(QHBoxLayout(), items, gap, margins)


def column(*items: Item, gap: int = 8, margins: tuple[int, int] = (0, 0)) -> QVBoxLayout:
    return _box(QVBoxLayout(), items, gap, margins)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def clear(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) is not None:
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)
            inner.deleteLater()


def reveal(parent: QWidget) -> None:
    """Shows newly added widgets now. Qt would show them later, and leave them out of the layout's size until then."""
    for widget in parent.findChildren(QWidget):
        if not (widget.isWindow() or widget.testAttribute(Qt.WidgetAttribute.WA_WState_ExplicitShowHide)):
            widget.show()


def scrolling(content: QLayout) -> QScrollArea:
    page, area = holding(content), QScrollArea()
    page.setObjectName("page")
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(page)
    return area


class Flow(QWidget):
    """Sets controls side by side, on as many lines as they need."""

    _GAP = 6

    def __init__(self, *controls: QWidget) -> None:
        super().__init__()
        self._controls = controls
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        for control in controls:
            control.setParent(self)

    def arrange(self) -> None:
        """Positions the controls. Call it after one is shown, hidden or resized."""
        x = y = 0
        for control in (each for each in self._controls if each.isVisibleTo(self)):
            width = min(control.sizeHint().width(), self.width())
            if x and x + width > self.width():
                x, y = 0, y + theme.CONTROL + self._GAP
            control.setGeometry(x, y, width, theme.CONTROL)
            x += width + self._GAP
        self.setFixedHeight(y + theme.CONTROL)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()


class Rule(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(1)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours().line))


class Card(QWidget):
    def __init__(self, *items: Item, gap: int = 8, margins: tuple[int, int] = (theme.PADDING, theme.GAP)) -> None:
        super().__init__()
        self.body = column(*items, gap=gap, margins=margins)
        self.setLayout(self.body)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint.rounded(painter, QRectF(self.rect()), theme.colours().card, theme.RADIUS, theme.colours().line)


def title(words: str = "") -> Elided:
    return Elided(words, font=theme.font(theme.TITLE, bold=True))


class Banner(QWidget):
    """A strip of messages across the top of a view, hidden while it is empty."""

    def __init__(self) -> None:
        super().__init__()
        self.note = Note(colour=theme.colours().text)
        self.setLayout(row(self.note, margins=(theme.MARGIN, 7)))
        self.hide()

    def say(self, *lines: str) -> None:
        self.note.say("\n".join(filter(None, lines)))
        self.setVisible(any(lines))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours().notice))


class OrMessage(QWidget):
    """Shows either its content or a message, such as that the content is loading, empty or failed."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self.heading = Note(colour=theme.colours().text)
        self.heading.setFont(theme.font(theme.TITLE, bold=True))
        self.advice = Note(size=theme.BODY)
        for label in (self.heading, self.advice):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(holding(column(None, self.heading, self.advice, None, gap=6, margins=(48, 8))))
        self._stack.addWidget(content)

    def show_message(self, heading: str, advice: str = "") -> None:
        self.heading.say(heading)
        self.advice.say(advice)
        self._stack.setCurrentIndex(0)

    def show_content(self) -> None:
        self._stack.setCurrentIndex(1)
