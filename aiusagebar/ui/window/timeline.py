"""A lane for each thread of a session. Only what is in sight is drawn, so hundreds of lanes stay smooth."""

from bisect import bisect_right
from operator import itemgetter

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QNativeGestureEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QToolTip

from aiusagebar.model.threads import Session, Span, State, Thread
from aiusagebar.model.time import SECOND, Zone
from aiusagebar.text import agents, formats
from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.labels import Legend, tip
from aiusagebar.ui.window.axes import round_times

_LANE, _SPAN, _AXIS, _NAMES = 21, 12, 22, 170
_SHORTEST_VIEW = 5 * SECOND
_START, _END = itemgetter(0), itemgetter(1)


def state_legend() -> Legend:
    legend = Legend([(agents.state_name(state), theme.state_colour(state)) for state in State])
    legend.setFixedWidth(legend.sizeHint().width())
    return legend


class Timeline(QAbstractScrollArea):
    thread_pressed = Signal(int)

    def __init__(self, zone: Zone) -> None:
        super().__init__()
        self._zone = zone
        self._session: Session | None = None
        self._marked: int | None = None
        self._zoomed: tuple[float, float] | None = None  # None follows the session as it grows
        self._grabbed: tuple[float, tuple[float, float]] | None = None
        self.setAccessibleName(_("Timeline"))
        self.setAccessibleDescription(_("Plus and minus zoom, the arrow keys move, and 0 shows it all."))
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setMinimumHeight(_LANE + _AXIS)
        self.viewport().setMouseTracking(True)
        self.verticalScrollBar().setSingleStep(_LANE)

    @property
    def _threads(self) -> list[Thread]:
        return self._session.threads if self._session else []

    @property
    def _whole(self) -> tuple[float, float]:
        start = min((thread.start for thread in self._threads), default=0)
        return start, max(start + _SHORTEST_VIEW, *(thread.end for thread in self._threads), 0)

    @property
    def view(self) -> tuple[float, float]:
        return self._zoomed or self._whole

    @property
    def wanted_height(self) -> int:
        return len(self._threads) * _LANE + _AXIS

    def show_session(self, session: Session | None, marked: int | None = None) -> None:
        if not (session and self._session and session.root.number == self._session.root.number):
            self._zoomed = None
            self.verticalScrollBar().setValue(0)
        is_new, self._session, self._marked = marked != self._marked, session, marked
        self._fit()
        lane = next((index for index, thread in enumerate(self._threads) if thread.number == marked), None)
        if is_new and lane is not None:
            bar = self.verticalScrollBar()
            bar.setValue(min(lane * _LANE, max(bar.value(), (lane + 1) * _LANE - bar.pageStep())))
        self.viewport().update()

    def zoom(self, factor: float, about: float = 0.5) -> None:
        """Zooms in by `factor`, around the point at the fraction `about` of the width."""
        start, end = self.view
        length = max(_SHORTEST_VIEW, (end - start) / factor)
        self._look_at(start + (end - start - length) * about, length)

    def show_all(self) -> None:
        self._zoomed = None
        self.viewport().update()

    def words_at(self, point: QPointF) -> str:
        if (thread := self._thread_at(point)) is None:
            return ""
        start, end = self.view
        at, spans = start + (end - start) * self._share(point), self._spans(thread)
        index, lines = bisect_right(spans, at, key=_START) - 1, [agents.thread_name(thread)]
        if point.x() >= _NAMES and index >= 0 and at <= spans[index][1]:
            began, ended, state = spans[index]
            lines.append(f"{agents.state_name(state)}  {formats.duration(ended - began)}")
            lines.append(" – ".join(formats.clock(each, self._zone, seconds=True) for each in (began, ended)))
        else:
            lines.append(f"{agents.model_name(thread.model, thread.effort)} · {formats.duration(thread.total)}")
        return "\n".join(lines)

    def _spans(self, thread: Thread) -> list[Span]:
        return self._session.spans.get(thread.number, []) if self._session else []

    def _thread_at(self, point: QPointF) -> Thread | None:
        lane = int(point.y() + self.verticalScrollBar().value()) // _LANE
        in_sight = 0 <= lane < len(self._threads) and point.y() < self.viewport().height() - _AXIS
        return self._threads[lane] if in_sight else None

    def _share(self, point: QPointF) -> float:
        return min(1, max(0, (point.x() - _NAMES) / self._width))

    @property
    def _width(self) -> int:
        return max(1, self.viewport().width() - _NAMES - 4)

    def _look_at(self, start: float, length: float) -> None:
        first, last = self._whole
        start = max(first, min(start, last - length))
        self._zoomed = (start, start + length) if length < last - first else None
        self.viewport().update()

    def _pan(self, pixels: float, view: tuple[float, float]) -> None:
        self._look_at(view[0] + pixels * (view[1] - view[0]) / self._width, view[1] - view[0])

    def _fit(self) -> None:
        room = self.viewport().height() - _AXIS
        self.verticalScrollBar().setPageStep(room)
        self.verticalScrollBar().setRange(0, max(0, len(self._threads) * _LANE - room))

    def paintEvent(self, event: QPaintEvent) -> None:
        c, small, (start, end) = theme.colours(), theme.font(theme.SMALL), self.view
        port, top, scale = self.viewport().rect(), self.verticalScrollBar().value(), self._width / (end - start)
        foot = port.height() - _AXIS
        with QPainter(self.viewport()) as painter:
            painter.fillRect(port, QColor(c.card))
            for at, label in round_times(int(start), int(end), self._width // 90, self._zone) if self._session else ():
                x, half = _NAMES + round((at - start) * scale), paint.width_of(label, small) / 2
                painter.fillRect(x, 0, 1, foot, QColor(c.hover))
                place = QRectF(min(x - half, port.width() - 2 * half), foot + 4, 2 * half, _AXIS - 4)
                paint.text(painter, place, label, c.muted, small)
            if (below := len(self._threads) - (top + foot + _LANE // 2) // _LANE) > 0:  # it may have no scroll bar
                more = _("{count} more below").format(count=below)
                paint.text(painter, QRectF(0, foot + 4, _NAMES - 30, _AXIS - 4), more, c.muted, small)
            painter.setClipRect(0, 0, port.width(), foot)
            for lane in range(top // _LANE, min(len(self._threads), (top + foot) // _LANE + 1)):
                self._draw_lane(painter, self._threads[lane], lane * _LANE - top, start, end)

    def _draw_lane(self, painter: QPainter, thread: Thread, y: int, start: float, end: float) -> None:
        c, is_marked, indent = theme.colours(), thread.number == self._marked, 10 * min(thread.depth, 4)
        name = agents.thread_name(thread) if thread.depth else _("Parent")
        place, font = QRectF(indent, y, _NAMES - indent - 10, _LANE), theme.font(theme.SMALL, is_marked)
        paint.text(painter, place, name, c.text if is_marked else c.muted, font)
        ratio = self.devicePixelRatioF()
        scale, pixels = self._width * ratio / (end - start), round(self._width * ratio)
        colours = [*(QColor(theme.state_colour(state)) for state in State), QColor(c.track)]
        spans = self._spans(thread) or [(thread.start, thread.end, len(State))]
        drawn_to = -1
        # Where several spans share a pixel, the one that covers its middle is drawn.
        for began, ended, state in spans[bisect_right(spans, start, key=_END) : bisect_right(spans, end, key=_START)]:
            right = min(pixels, round((ended - start) * scale))
            if right > drawn_to:
                left = max(0, drawn_to, round((began - start) * scale))
                drawn_to = max(right, left + 1)
                bar = QRectF(_NAMES + left / ratio, y + (_LANE - _SPAN) // 2, (drawn_to - left) / ratio, _SPAN)
                painter.fillRect(bar, colours[state])

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit()
        if isinstance(event, QNativeGestureEvent) and event.gestureType() is Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom(1 + event.value(), self._share(event.position()))
            return True
        return super().viewportEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(1.003 ** turn.y(), self._share(event.position()))
        elif abs(turn.x()) > abs(turn.y()):
            self._pan(-turn.x() / 2, self.view)
        else:
            super().wheelEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grabbed = event.position().x(), self.view

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        grabbed, self._grabbed = self._grabbed, None
        if grabbed and abs(grabbed[0] - event.position().x()) < 3 and (thread := self._thread_at(event.position())):
            self.thread_pressed.emit(thread.number)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.zoom(3, self._share(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grabbed:
            self._pan(self._grabbed[0] - event.position().x(), self._grabbed[1])
        else:
            QToolTip.showText(event.globalPosition().toPoint(), tip(self.words_at(event.position())), self)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        match event.key():
            case Qt.Key.Key_Plus | Qt.Key.Key_Equal:
                self.zoom(2)
            case Qt.Key.Key_Minus:
                self.zoom(0.5)
            case Qt.Key.Key_0:
                self.show_all()
            case Qt.Key.Key_Left | Qt.Key.Key_Right:
                self._pan(self._width / (-5 if event.key() == Qt.Key.Key_Left else 5), self.view)
            case _:
                super().keyPressEvent(event)
