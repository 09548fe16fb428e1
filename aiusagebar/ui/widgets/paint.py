"""Drawing primitives that the views share."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen

from aiusagebar.ui import theme

LEFT, RIGHT, CENTRE = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight, Qt.AlignmentFlag.AlignHCenter


def rounded(painter: QPainter, rect: QRectF, fill: str | None, radius: float, border: str | None = None) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(border), 1) if border else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(QColor(fill) if fill else Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5) if border else rect, radius, radius)


def dot(painter: QPainter, x: float, y: float, colour: str, side: float = 8, radius: float | None = None) -> None:
    rounded(painter, QRectF(x - side / 2, y - side / 2, side, side), colour, radius or side / 2)


def width_of(words: str, font: QFont | None = None) -> float:
    return _measured(words, QFont(font or theme.font()))  # a copy, as the caller's font may change


@lru_cache(maxsize=2048)
def _measured(words: str, font: QFont) -> float:
    return QFontMetricsF(font).horizontalAdvance(words) + 1


def text(
    painter: QPainter,
    rect: QRectF,
    words: str,
    colour: str | None = None,
    font: QFont | None = None,
    align: Qt.AlignmentFlag = LEFT,
) -> float:
    """Draws one line of text, elided to fit, and returns its width."""
    font = font or theme.font()
    metrics = QFontMetricsF(font)
    if (width := width_of(words, font)) > rect.width() + 1:
        words = metrics.elidedText(words, Qt.TextElideMode.ElideRight, rect.width())
        width = width_of(words, font)
    painter.setFont(font)
    painter.setPen(QColor(colour or theme.colours().text))
    spare = rect.width() - width + 1
    x = rect.x() + (spare if align & RIGHT else spare / 2 if align & CENTRE else 0)
    # Qt would centre each text by its own script's height, so that Korean sat lower than the Latin beside it.
    painter.drawText(QPointF(x, round(rect.center().y() + (metrics.ascent() - metrics.descent()) / 2)), words)
    return width


def two_lines(
    painter: QPainter,
    rect: QRectF,
    words: str,
    colour: str | None = None,
    font: QFont | None = None,
    align: Qt.AlignmentFlag = LEFT,
) -> None:
    """Draws the words on one line if they fit, or else small and on two, broken at a space where there is one."""
    small = theme.font(theme.SMALL)
    for each in (font, small):
        if width_of(words, each) <= rect.width() + 1:
            text(painter, rect, words, colour, each, align)
            return

    def wider_half(cut: int) -> float:
        return max(width_of(half.strip(), small) for half in (words[:cut], words[cut:]))

    fitting = bisect_right(range(1, len(words)), rect.width(), key=lambda end: width_of(words[:end], small))
    spaces = [at for at in range(1, fitting + 1) if words[at] == " "]
    apart_from_units = [at for at in spaces if not words[at - 1].isdigit() and wider_half(at) <= rect.width()]
    cut = min(apart_from_units or spaces, key=wider_half, default=None)
    if not words.isascii() and (cut is None or wider_half(cut) > rect.width()):
        cut = fitting  # Korean and Japanese may break anywhere
    if cut is None:
        text(painter, rect, words, colour, small, align)
        return
    text(painter, centred(rect, 14).translated(0, -7), words[:cut], colour, small, align)
    text(painter, centred(rect, 14).translated(0, 7), words[cut:].lstrip(), colour, small, align)


def cross(painter: QPainter, x: float, y: float, colour: str) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(colour), 1.4, c=Qt.PenCapStyle.RoundCap))
    painter.drawLine(QPointF(x - 3, y - 3), QPointF(x + 3, y + 3))
    painter.drawLine(QPointF(x - 3, y + 3), QPointF(x + 3, y - 3))


def chevron(painter: QPainter, x: float, y: float, colour: str, degrees: int = 0) -> None:
    """Draws a chevron that points right, rotated clockwise by `degrees`."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(x, y)
    painter.rotate(degrees)
    painter.setPen(QPen(QColor(colour), 1.4, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
    painter.drawPolyline([QPointF(-1.7, -3.4), QPointF(1.7, 0), QPointF(-1.7, 3.4)])
    painter.restore()


def meter(painter: QPainter, rect: QRectF, percent: float | None, colour: str, pace: float | None = None) -> None:
    radius = rect.height() / 2
    rounded(painter, rect, theme.colours().track, radius)
    if percent:
        length = max(rect.height(), rect.width() * min(percent, 100) / 100)
        rounded(painter, QRectF(rect.x(), rect.y(), length, rect.height()), colour, radius)
    if pace is not None:
        x = rect.x() + round((rect.width() - 2) * pace / 100)
        rounded(painter, QRectF(x, rect.y() - 3, 2, rect.height() + 6), theme.colours().text, 1)


def strip(painter: QPainter, rect: QRectF, parts: Iterable[tuple[float, str]]) -> None:
    """Draws a stacked horizontal bar that fills the rectangle, from pairs of value and colour."""
    shown = [(value, colour) for value, colour in parts if value > 0]
    whole, x = sum(value for value, _ in shown), rect.x()
    outline = QPainterPath()
    outline.addRoundedRect(rect, 3, 3)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if not shown:
        painter.fillPath(outline, QColor(theme.colours().track))
    for value, colour in shown:
        length = (rect.width() + 1) * value / whole
        piece = QPainterPath()
        piece.addRect(round(x), rect.y() - 1, max(round(x + length) - round(x) - 1, 0.5), rect.height() + 2)
        painter.fillPath(outline.intersected(piece), QColor(colour))
        x += length


def states(painter: QPainter, rect: QRectF, times: Sequence[int] | None) -> None:
    strip(painter, rect, ((length, theme.state_colour(state)) for state, length in enumerate(times or ())))


def centred(rect: QRectF, height: float) -> QRectF:
    return QRectF(rect.x(), round(rect.center().y() - height / 2), rect.width(), height)
