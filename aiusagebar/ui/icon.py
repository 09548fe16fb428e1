"""The app's icon, and the tray's, which has a number in it and warns by its shape."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QIcon, QPainter, QPen, QPixmap

from aiusagebar.model.limits import Severity
from aiusagebar.model.problems import ProblemError
from aiusagebar.monitor.core import VENDORS
from aiusagebar.system.autostart.linux import ENTRY_NAME, desktop_entry, xdg_folder
from aiusagebar.system.files import create_private, replace_text
from aiusagebar.system.host import Host
from aiusagebar.ui import theme
from aiusagebar.ui.widgets.paint import rounded

_SIDE = 64  # all is drawn on a square of this side, and scaled
_BAR_LENGTHS = (40, 28, 16)
_SQUARE = QRectF(1, 1, _SIDE - 2, _SIDE - 2)
_TRIANGLE = ((32, 4), (50, 30), (60, 59), (4, 59), (14, 30))  # its sides bulge, to hold two digits
_DIAMOND = ((48, 5), (59, 16), (48, 27), (37, 16))
_OCTAGON = ((21, 5), (43, 5), (59, 21), (59, 43), (43, 59), (21, 59), (5, 43), (5, 21))


@contextmanager
def _canvas(icon: QIcon, size: int) -> Iterator[QPainter]:
    """Adds what is painted to the icon, as its picture of that size."""
    pixmap = QPixmap(size, size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.scale(size / _SIDE, size / _SIDE)
        yield painter
    icon.addPixmap(pixmap)


def app_icon() -> QIcon:
    icon = QIcon()
    for size in (22, 32, 64, 128):
        with _canvas(icon, size) as painter:
            _draw_bars(painter)
    return icon


def _draw_bars(painter: QPainter) -> None:
    rounded(painter, _SQUARE, theme.ICON_GROUND, 14)
    for row, (length, vendor) in enumerate(zip(_BAR_LENGTHS, VENDORS.values(), strict=False)):
        rounded(painter, QRectF(12, 15 + 13 * row, 40, 8), theme.DARK.track, 4)
        rounded(painter, QRectF(12, 15 + 13 * row, length * 0.85, 8), vendor.colour, 4)


def publish_icon(host: Host) -> None:
    """Writes a hidden desktop entry if the installer has written none. On Wayland, windows get their icon from it."""
    shared = xdg_folder(host.home, host.environ, "XDG_DATA_HOME", ".local/share")
    entry, picture = os.path.join(shared, "applications", ENTRY_NAME), os.path.join(host.data_dir, "icon.png")
    if os.path.exists(entry):
        return
    program = [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-m", "aiusagebar.ui"]
    with suppress(OSError, ProblemError, UnicodeError):
        create_private(picture)
        app_icon().pixmap(128).save(picture)
        replace_text(entry, desktop_entry(program, picture) + "NoDisplay=true\n")


def tray_icon(figure: str, colour: str, severity: Severity, needs_you: bool = False) -> QIcon:
    """Draws a square with the figure, a triangle with it near a limit, or a stop sign when an account is blocked.

    While an agent needs the user, that shrinks to make room for a diamond at its corner.
    """
    if not (figure or needs_you):
        return app_icon()
    icon = QIcon()
    for size in (16, 22, 32, 44, 64):
        with _canvas(icon, size) as painter:
            painter.save()
            if needs_you:
                painter.translate(0, _SIDE * 0.22)
                painter.scale(0.78, 0.78)
            _draw_state(painter, figure, colour, severity)
            painter.restore()
            if needs_you:
                _polygon(painter, _DIAMOND, theme.ON_COLOUR, 10)
                _polygon(painter, _DIAMOND, theme.ICON_NEEDS_YOU, 4)
    return icon


def _draw_state(painter: QPainter, figure: str, colour: str, severity: Severity) -> None:
    if not figure:
        _draw_bars(painter)
    elif severity is Severity.BLOCKED:
        _polygon(painter, _OCTAGON, theme.ICON_BLOCKED)
        rounded(painter, QRectF(12, 26, 40, 12), theme.ON_COLOUR, 3)
    elif severity is Severity.WARNING:
        _polygon(painter, _TRIANGLE, theme.ICON_WARNING)
        _figure(painter, figure, theme.ICON_GROUND, QRectF(10, 26, 44, 36))
    else:
        rounded(painter, _SQUARE, colour, 14)
        _figure(painter, figure, theme.ON_COLOUR, QRectF(4, 10, 56, 44))


def _polygon(painter: QPainter, corners: Sequence[tuple[int, int]], colour: str, edge: int = 8) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(colour), edge, j=Qt.PenJoinStyle.RoundJoin))
    painter.setBrush(QColor(colour))
    painter.drawPolygon([QPointF(*corner) for corner in corners])


def _figure(painter: QPainter, figure: str, colour: str, room: QRectF) -> None:
    font = theme.font(int(room.height()), bold=True)
    squeeze = min(1, room.width() / QFontMetricsF(font).horizontalAdvance(figure))
    painter.translate(room.center())
    painter.scale(squeeze, max(squeeze, 0.85))
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(QRectF(-200, -50, 400, 100), Qt.AlignmentFlag.AlignCenter, figure)
