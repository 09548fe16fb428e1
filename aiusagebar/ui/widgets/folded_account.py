"""An account on one line, which a click unfolds."""

from collections.abc import Callable

from msgspec import Struct
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QSizePolicy

from aiusagebar.model.limits import Status
from aiusagebar.text import limits as words
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.controls import Pressable
from aiusagebar.ui.widgets.labels import tip

_METER, _FIGURE, _CHEVRON = 56, 44, 16


class Summary(Struct, frozen=True):
    """An account's fullest window among those that can stop all work."""

    title: str
    colour: str
    window: str  # or why there is none
    figure: str
    percent: float | None


def summary_of(status: Status) -> Summary:
    known = [gauge for gauge in status.blocking if gauge.used_percent is not None]
    gauge = max(known, key=lambda each: each.used_percent or 0, default=words.leading_gauge(status))
    title, colour = plain(status.account.title), status.account.vendor.colour
    if gauge is None:
        why = _("Credits left") if status.balance else " ".join(words.remarks(status))
        return Summary(title, colour, why, words.balance_figure(status), None)
    return Summary(title, colour, words.window_name(gauge.window), words.figure(gauge), gauge.used_percent)


class FoldedAccount(Pressable):
    def __init__(self, summary: Summary, unfold: Callable[[], object]) -> None:
        super().__init__("", unfold)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.show_summary(summary)

    def show_summary(self, summary: Summary) -> None:
        self.summary = summary
        self.say(", ".join(filter(None, (summary.title, summary.window, summary.figure))))
        self.setToolTip(tip(f"{self.words}\n{_('Click to show it in full.')}"))

    def sizeHint(self) -> QSize:
        return QSize(200, 24)

    def draw(self, painter: QPainter, rect: QRectF) -> None:
        c, summary, middle, small = theme.colours(), self.summary, rect.center().y(), theme.font(theme.SMALL)
        paint.dot(painter, rect.left() + 5, middle, summary.colour, 10, 3)
        paint.chevron(painter, rect.right() - 5, middle, c.text if self.underMouse() else c.muted, 90)
        rest = rect.adjusted(17, 0, -_CHEVRON, 0)
        width = paint.text(painter, rest, summary.figure, c.text, theme.font(bold=True), paint.RIGHT)
        rest.setRight(rest.right() - max(_FIGURE, width + 8))
        if summary.percent is not None:
            meter = QRectF(rest.right() - _METER, middle - theme.BAR / 2, _METER, theme.BAR)
            paint.meter(painter, meter, summary.percent, summary.colour)
            rest.setRight(meter.left() - 8)
        rest.setLeft(rest.left() + paint.text(painter, rest, summary.title) + 8)
        if summary.percent is None or paint.width_of(summary.window, small) <= rest.width():
            paint.text(painter, rest, summary.window, c.muted, small, paint.RIGHT)
