"""Labels and tooltips in which text from logs, servers and users stays text."""

import html
import math
from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint


def tip(words: str) -> str:
    """Escapes text for a tooltip. Qt guesses whether a tooltip is HTML, so this always makes it HTML."""
    wrapping = "pre" if max(map(len, words.split("\n"))) < 70 else "pre-wrap"
    return f'<p style="white-space:{wrapping}">{html.escape(words)}</p>' if words else ""


class Label(QLabel):
    """A one-line label of plain text."""

    def __init__(self, words: str = "", colour: str | None = None, font: QFont | None = None) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setFont(font or theme.font())
        self.say(words, colour)

    def say(self, words: str, colour: str | None = None) -> None:
        self.setText(words)
        if colour:
            palette = self.palette()
            palette.setColor(QPalette.ColorRole.WindowText, QColor(colour))
            self.setPalette(palette)


class Elided(Label):
    """A one-line label that is shortened with an ellipsis when space is short."""

    explanation = ""  # its tooltip, unless it is cut short

    def minimumSizeHint(self) -> QSize:
        return QSize(24, super().minimumSizeHint().height())

    def sizeHint(self) -> QSize:
        return QSize(math.ceil(paint.width_of(self.text(), self.font())), super().sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        colour, align = self.palette().windowText().color().name(), self.alignment() & ~Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            paint.text(painter, QRectF(self.rect()), self.text(), colour, self.font(), align)
        self.setToolTip(tip(self.text()) if self.sizeHint().width() > self.width() else self.explanation)


class Note(Label):
    """Small text that wraps, and takes no room while it is empty."""

    def __init__(self, words: str = "", colour: str | None = None, size: int = theme.SMALL) -> None:
        super().__init__(words, colour or theme.colours().muted, theme.font(size))
        self.setWordWrap(True)

    def say(self, words: str, colour: str | None = None) -> None:
        super().say(words, colour)
        if self.parentWidget() or not words:  # showing it without a parent would open a window
            self.setVisible(bool(words))

    def minimumSizeHint(self) -> QSize:
        return QSize(40, super().minimumSizeHint().height())  # a long path must not widen the view


class Legend(QWidget):
    """Names beside their colours, on as many lines as they need."""

    _LINE, _SWATCH, _GAP = 18, 13, 14

    def __init__(self, entries: Sequence[tuple[str, str]] = (), round_dots: bool = False) -> None:
        super().__init__()
        self._radius = None if round_dots else 2.5
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.show_entries(entries)

    def show_entries(self, entries: Sequence[tuple[str, str]]) -> None:
        self._entries = [
            (name, colour, self._SWATCH + paint.width_of(name, theme.font(theme.SMALL))) for name, colour in entries
        ]
        self.setAccessibleName(", ".join(name for name, _ in entries))
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        width = math.ceil(sum(width + self._GAP for _, _, width in self._entries) - self._GAP)
        places = self._places(self.width() if self.testAttribute(Qt.WidgetAttribute.WA_Resized) else width)
        return QSize(max(0, width), int(places[-1].bottom()) if places else self._LINE)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.updateGeometry()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for (name, colour, _), place in zip(self._entries, self._places(self.width()), strict=True):
                paint.dot(painter, place.x() + 4, place.center().y(), colour, 8 if self._radius else 7, self._radius)
                words = place.adjusted(self._SWATCH, 0, 0, 0)
                paint.text(painter, words, name, theme.colours().muted, theme.font(theme.SMALL))

    def _places(self, room: int) -> list[QRectF]:
        places, x, y = [], 0.0, 0
        for _, _, width in self._entries:
            if x and x + width > room:
                x, y = 0, y + self._LINE
            places.append(QRectF(x, y, min(width, room), self._LINE))
            x += width + self._GAP
        return places
