"""A card for each window of each account."""

import math
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QRectF, QSize, Signal
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from aiusagebar.model.limits import Gauge, Status
from aiusagebar.system.host import Host
from aiusagebar.text import limits as words
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.widgets import limits, paint
from aiusagebar.ui.widgets.controls import Pressable
from aiusagebar.ui.widgets.folded_account import FoldedAccount, summary_of
from aiusagebar.ui.widgets.labels import tip
from aiusagebar.ui.widgets.layout import Card, clear, column

Key = tuple[int, str]  # an account, and a window's label
_COLUMNS, _MOST_COLUMNS = 4, 6
_LEAST_WIDTH = 196
_FOLDED_COLUMNS = 3


class LimitCard(Pressable):
    def __init__(self, host: Host) -> None:
        super().__init__("")
        self._host = host
        self.setCheckable(True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(200, 104)

    def show_gauge(self, status: Status, gauge: Gauge | None) -> None:
        now, zone = self._host.now(), self._host.zone
        self.status, self.gauge = status, gauge
        self._title = plain(status.account.title) + (f" · {words.window_name(gauge.window)}" if gauge else "")
        self._figure = words.figure(gauge) if gauge else words.balance_figure(status)
        self.resets = words.resets(gauge, now, zone) if gauge else ""
        self._tier, self._plan = words.tier_name(gauge, now, zone), plain(status.plan or "")
        if status.balance and not gauge:
            self._tier = _("Credits left")
        self.pace = gauge.pace(now) if gauge and gauge.used_percent is not None else None
        self.say(", ".join(filter(None, (self._title, self._figure, self.resets, self._tier, self._plan))))
        self.setToolTip(tip("\n".join(filter(None, (self.words, limits.pace_tip(self.pace))))))

    def draw(self, painter: QPainter, rect: QRectF) -> None:
        c, small, gauge = theme.colours(), theme.font(theme.SMALL), self.gauge
        colour = self.status.account.vendor.colour
        border = colour if self.isChecked() else c.neutral if self.underMouse() else c.line
        paint.rounded(painter, rect, c.card, theme.RADIUS, border)
        if self.isChecked():
            paint.rounded(painter, rect.adjusted(1, 1, -1, -1), None, theme.RADIUS - 1, border)
        left, width = 14, rect.width() - 28
        paint.text(painter, QRectF(left, 10, width, 18), self._title)
        font = theme.font(theme.HEADING if gauge and gauge.at_least else theme.FIGURE, bold=True)
        ink = limits.figure_colour(gauge) if gauge else c.muted
        taken = paint.text(painter, QRectF(left, 29, width, 34), self._figure, ink, font) + 6
        paint.two_lines(painter, QRectF(left + taken, 38, width - taken, 18), self.resets, c.muted, small, paint.RIGHT)
        percent = gauge.used_percent if gauge else None
        paint.meter(painter, QRectF(left, 66, width, theme.BAR), percent, colour, self.pace)
        paint.dot(painter, left + 3.5, 87, limits.tier_colour(gauge), 7)
        taken = paint.text(painter, QRectF(left + 12, 78, width - 12, 18), self._tier, c.muted, small) + 20
        paint.text(painter, QRectF(left + taken, 78, width - taken, 18), self._plan, c.muted, small, paint.RIGHT)


class LimitCards(QWidget):
    chosen = Signal(int, str)

    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self.cards: dict[Key, LimitCard] = {}
        self._folded: dict[int, FoldedAccount] = {}
        self._grid, self._lines = QGridLayout(), QGridLayout()
        self._lines.setHorizontalSpacing(2 * theme.PADDING)
        self._lines.setVerticalSpacing(2)
        self._quiet = Card(self._lines, margins=(14, 6))
        self.setLayout(column(self._grid, self._quiet, gap=theme.GAP))
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(theme.GAP)
        self._columns = 0

    @property
    def are_many(self) -> bool:
        return len(self.cards) > _COLUMNS

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """Makes the cards narrower than usual only where that saves a line."""
        most = max(_COLUMNS, min(_MOST_COLUMNS, (self.width() + theme.GAP) // (_LEAST_WIDTH + theme.GAP)))
        columns = min(range(_COLUMNS, most + 1), key=lambda count: math.ceil(len(self.cards) / count))
        if columns != self._columns:
            self._columns = columns
            for place in range(_MOST_COLUMNS):
                self._grid.setColumnStretch(place, place < columns)
            for index, card in enumerate(self.cards.values()):
                self._grid.addWidget(card, *divmod(index, columns))

    def show_folded(self, statuses: Sequence[Status]) -> None:
        """Shows these accounts on a line each. A click on one chooses its leading window."""
        if [status.account.id for status in statuses] != list(self._folded):
            clear(self._lines)
            self._folded = {}
            for index, status in enumerate(statuses):
                lead, account = words.leading_gauge(status), status.account.id
                line = FoldedAccount(summary_of(status), partial(self.chosen.emit, account, lead.label if lead else ""))
                self._folded[account] = line
                self._lines.addWidget(line, *divmod(index, _FOLDED_COLUMNS))
            for place in range(_FOLDED_COLUMNS):
                self._lines.setColumnStretch(place, 1)
        for status in statuses:
            self._folded[status.account.id].show_summary(summary_of(status))
        self._quiet.setVisible(bool(statuses))

    def show_statuses(self, statuses: Sequence[Status]) -> None:
        wanted = {
            (status.account.id, gauge.label if gauge else ""): (status, gauge)
            for status in statuses
            for gauge in status.gauges or [None]
        }
        if list(wanted) != list(self.cards):
            clear(self._grid)
            self.cards = {key: LimitCard(self._host) for key in wanted}
            for key, card in self.cards.items():
                card.clicked.connect(lambda _checked, key=key: self.chosen.emit(*key))
            self._columns = 0
            self._arrange()
        for key, shown in wanted.items():
            self.cards[key].show_gauge(*shown)

    def mark(self, chosen: Key) -> None:
        for key, card in self.cards.items():
            card.setChecked(key == chosen)
