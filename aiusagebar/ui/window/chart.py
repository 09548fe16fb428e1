"""A pyqtgraph plot with a tooltip for the point under the mouse, or the one reached with the arrow keys."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QToolTip

from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.labels import tip
from aiusagebar.ui.window.axes import round_values

Ticks = Iterable[tuple[float, str]]
_OVERHANG = 28  # pixels by which the x axis's last label may pass the plot's edge


class Chart(pg.PlotWidget):  # type: ignore[misc]
    pressed = Signal(int)  # the index of a point

    def __init__(self, name: str, height: int, least_height: int | None = None) -> None:
        self._levels: list[tuple[float, str]] = []  # pyqtgraph resizes the plot while making it
        super().__init__(background=theme.colours().card, enableMenu=False)
        self._points: Sequence[float] = ()
        self._describe: Callable[[int], str] = str
        self._at: int | None = None
        self.setAccessibleName(name)
        self.setMinimumHeight(least_height or height)
        self.setMaximumHeight(height)
        self.setAntialiasing(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.plotItem.setContentsMargins(0, 8, _OVERHANG, 0)
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(pg.mkPen(None))
            axis.setTickPen(pg.mkPen(theme.colours().card))
            axis.setTextPen(theme.colours().muted)
            axis.setStyle(tickFont=theme.font(theme.SMALL), tickLength=0, tickTextOffset=7, hideOverlappingLabels=False)
        self.getAxis("bottom").setHeight(24)
        self.getAxis("bottom").setStyle(hideOverlappingLabels=_OVERHANG)
        self._cursor = pg.InfiniteLine(pen=self.pen(theme.colours().muted, style=Qt.PenStyle.DotLine))

    def pen(self, colour: str, width: float = 1, **style: object) -> Any:
        """Makes a pen scaled for the screen. pyqtgraph counts physical pixels, so a line would be too thin at 2x."""
        return pg.mkPen(colour, width=width * self.devicePixelRatioF(), **style)

    def begin(self, left: float, right: float, across: Ticks, up: Ticks) -> None:
        """Clears the chart and sets its axes. `across` and `up` are the x and y ticks; the last of `up` is the top."""
        levels = self._levels = list(up)
        self.clear()
        self.getAxis("bottom").setTicks([list(across), []])
        self._label_levels()
        self.getAxis("left").setWidth(12 + max(paint.width_of(words, theme.font(theme.SMALL)) for _, words in levels))
        top = levels[-1][0]
        self.setRange(xRange=(left, right), yRange=(-top / 50, top * 1.03), padding=0)
        for level, _ in levels:
            self.draw(pg.InfiniteLine(level, 0, self.pen(theme.colours().line)), -2)
        self._cursor.hide()
        self.draw(self._cursor, 5)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._label_levels()

    def _label_levels(self) -> None:
        """Labels only the foot and the top of a chart that is too low for the levels between."""
        if levels := self._levels:
            is_low = self.height() < 24 + 16 * len(levels)
            self.getAxis("left").setTicks([[levels[0], levels[-1]] if is_low else levels, []])

    def begin_bars(self, labels: Sequence[str], peak: float, write: Callable[[float], str]) -> None:
        """Clears the chart and sets its axes for bars at 0, 1, 2 and so on, with as many labels as fit."""
        room = max(paint.width_of(label, theme.font(theme.SMALL)) for label in labels) + 24
        every = int(len(labels) * room // max(440, self.width() - 80)) + 1
        across = [(index, labels[index]) for index in range(len(labels) - 1, -1, -every)]
        self.begin(-0.5, len(labels) - 0.5, across, [(value, write(value)) for value in round_values(peak)])

    def draw(self, item: Any, layer: int = 0) -> None:
        item.setZValue(layer)
        self.addItem(item, ignoreBounds=True)

    def explain(self, points: Sequence[float], describe: Callable[[int], str]) -> None:
        """Sets the tooltips: `points` are x positions, and `describe` returns the text for an index."""
        self._points, self._describe, self._at = points, describe, None

    def position_of(self, index: int) -> QPointF:
        x = self.mapFromScene(self.plotItem.vb.mapViewToScene(QPointF(self._points[index], 0))).x()
        return QPointF(x, self.height() / 2)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (index := self._nearest(event)) is not None:
            self._point_at(index, event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self._nearest(event)) is not None and event.button() is Qt.MouseButton.LeftButton:
            self.pressed.emit(index)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def viewportEvent(self, event: QEvent) -> bool:
        # Once the mouse rests, the scene would put its own empty tooltip in the place of ours.
        return event.type() == QEvent.Type.ToolTip or bool(super().viewportEvent(event))

    def leaveEvent(self, event: QEvent) -> None:
        self._cursor.hide()

    def wheelEvent(self, event: QEvent) -> None:
        event.ignore()  # the page scrolls

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Left.value: -1, Qt.Key.Key_Right.value: 1}.get(event.key())
        if step and self._points:
            last = len(self._points) - 1
            index = last if self._at is None else min(last, max(0, self._at + step))
            self._point_at(index, self.position_of(index))
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Space) and (chosen := self._at) is not None:
            self.pressed.emit(chosen)
        else:
            event.ignore()

    def _nearest(self, event: QMouseEvent) -> int | None:
        x = self.plotItem.vb.mapSceneToView(self.mapToScene(event.position().toPoint())).x()
        return min(range(len(self._points)), key=lambda index: abs(self._points[index] - x), default=None)

    def _point_at(self, index: int, place: QPointF) -> None:
        self._at = index
        self._cursor.setValue(self._points[index])
        self._cursor.show()
        self.setAccessibleDescription(self._describe(index))
        QToolTip.showText(self.mapToGlobal(place.toPoint()), tip(self._describe(index)), self)
