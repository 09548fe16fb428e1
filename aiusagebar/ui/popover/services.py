"""One account's part of the popover: what it says, as values, and the widgets for that."""

from itertools import groupby

from msgspec import Struct
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QVBoxLayout, QWidget

from aiusagebar.analysis.split import Split
from aiusagebar.model.accounts import Vendor
from aiusagebar.model.limits import Gauge, Severity, Status
from aiusagebar.text import forecast, formats, insight
from aiusagebar.text import limits as words
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets import limits, paint
from aiusagebar.ui.widgets.controls import Link
from aiusagebar.ui.widgets.labels import Elided, Legend, Note, tip
from aiusagebar.ui.widgets.layout import add, column, row


class Line(Struct, frozen=True):
    name: str
    resets: str
    figure: str
    figure_colour: str
    percent: float | None
    pace: int | None
    warning: str
    unused: str
    is_marked: bool  # as nearly full
    is_main: bool  # it is the headline, or can stop all work


class Section(Struct, frozen=True):
    account: int
    vendor: Vendor
    title: str
    plan: str
    tier: tuple[str, str]  # its name and colour
    lines: list[Line]
    idle_pools: str
    mostly: str | None
    headline: str
    remarks: list[limits.Remark]
    needs_consent: bool
    severity: Severity
    blocked: str


def describe(hub: Hub, status: Status, split: Split | None) -> Section:
    now, zone, lead = hub.host.now(), hub.host.zone, words.leading_gauge(status)

    def line(gauge: Gauge) -> Line:
        tier = words.tier_name(gauge, now, zone) if lead and gauge.tier is not lead.tier else ""
        pace, runs_out = gauge.pace(now), gauge.forecast and gauge.forecast.runs_out
        ahead = forecast.if_notable(gauge.forecast, now, zone)
        return Line(
            words.window_name(gauge.window),
            " · ".join(filter(None, (words.resets(gauge, now, zone), tier))),
            words.figure(gauge),
            limits.figure_colour(gauge),
            gauge.used_percent,
            None if pace is None or gauge.used_percent is None else round(pace),
            ahead if runs_out else "",
            ahead if gauge in status.blocking and not runs_out else "",
            gauge.is_nearly_full,
            gauge is lead or gauge in status.blocking,
        )

    lines: list[Line] = []
    idle = []
    for scope, members in groupby(status.gauges, lambda gauge: words.scope_name(gauge.window)):
        pool = list(members)
        if scope and all(gauge.used_percent == 0 and gauge is not lead for gauge in pool):
            idle.append(f"{scope} {' / '.join(formats.percent(0) for _gauge in pool)}")
        else:
            lines += map(line, pool)
    return Section(
        status.account.id,
        status.account.vendor,
        plain(status.account.title),
        plain(status.plan or ""),
        (words.tier_name(lead, now, zone), limits.tier_colour(lead)),
        lines,
        "     ".join(idle),
        insight.mostly(split) if split else None,
        lead.label if lead else "",
        limits.remarks(hub, status),
        limits.needs_consent(status),
        status.severity,
        words.blocked_line(status.blocked, now, zone) if status.blocked else "",
    )


class _Swatch(QWidget):
    def __init__(self, colour: str) -> None:
        super().__init__()
        self._colour = colour
        self.setFixedSize(10, 10)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint.rounded(painter, QRectF(self.rect()), self._colour, 3)


def _warning_sign(painter: QPainter, centre: QPointF, colour: str) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(colour), 2, j=Qt.PenJoinStyle.RoundJoin))
    painter.setBrush(QColor(colour))
    painter.drawPolygon([centre + QPointF(*corner) for corner in ((0, -5), (5.5, 4.5), (-5.5, 4.5))])
    for top, height in ((-2.5, 4), (2.5, 1.5)):
        painter.fillRect(QRectF(centre.x() - 0.75, centre.y() + top, 1.5, height), QColor(theme.colours().card))


class GaugeLine(QWidget):
    def __init__(self, line: Line, colour: str, is_narrow: bool = False) -> None:
        super().__init__()
        self._line, self._colour, self._resets = line, colour, "" if is_narrow else line.resets
        self.setFixedHeight(32)
        mark = _("near the limit") if line.is_marked and (line.percent or 0) < 100 else ""
        self.setAccessibleName(", ".join(filter(None, (line.name, line.figure, line.resets, mark))))
        self.setToolTip(tip("\n".join(filter(None, (self.accessibleName(), limits.pace_tip(line.pace))))))

    def paintEvent(self, event: QPaintEvent) -> None:
        line, rect, small = self._line, QRectF(0, 0, self.width(), 20), theme.font(theme.SMALL)
        with QPainter(self) as painter:
            width = paint.text(painter, rect, line.figure, line.figure_colour, theme.font(bold=True), paint.RIGHT)
            if line.is_marked:
                _warning_sign(painter, QPointF(rect.right() - width - 9, rect.center().y()), line.figure_colour)
                width += 16
            rect.setRight(rect.right() - max(0 if line.percent is None else 42, width + 8))
            room = max(rect.width() / 2, rect.width() - paint.width_of(self._resets, small) - 8)
            rect.setLeft(paint.text(painter, QRectF(0, 0, room, 20), line.name) + 8)
            paint.text(painter, rect, self._resets, theme.colours().muted, small, paint.RIGHT)
            paint.meter(painter, QRectF(0, 23, self.width(), theme.BAR), line.percent, self._colour, line.pace)


def build(hub: Hub, section: Section, brief: bool) -> QVBoxLayout:
    """Makes the section's widgets. If `brief`, the main windows share one row, and only warnings get more."""
    c, colour = theme.colours(), section.vendor.colour
    name = Elided(section.title, font=theme.font(theme.TITLE, bold=True))
    badge = Legend([section.tier], round_dots=True)
    badge.setFixedWidth(badge.sizeHint().width())
    box = column(row(_Swatch(colour), name, Elided(section.plan, c.muted), None, badge, gap=7), 1, gap=5)
    add(box, Note(section.blocked, c.danger))
    if not brief:
        for line in section.lines:
            add(box, GaugeLine(line, colour), Note(line.warning, c.warning), Note(line.unused))
        add(box, Note(section.idle_pools, c.text))
    else:
        marked = [line for line in section.lines if line.is_marked]
        calm = [line for line in section.lines if line.is_main and not line.is_marked][:2]
        add(box, *(GaugeLine(line, colour) for line in marked))
        if calm and not section.blocked:
            add(box, row(*(GaugeLine(line, colour, len(calm) > 1) for line in calm), gap=theme.PADDING))
        add(box, *(Note(line.warning, c.warning) for line in section.lines if line.warning))
    if section.mostly and not brief:
        why = Link(section.mostly, lambda: hub.limit_wanted.emit(section.account, section.headline), c.muted, 12, True)
        why.setToolTip(tip(section.mostly))
        add(box, row(why, None))
    notes = column(*(Note(remark.words, remark.colour) for remark in section.remarks), gap=4)
    if section.needs_consent:
        return add(box, row(notes, limits.consent_button(hub, section.vendor.id), gap=theme.GAP))
    return add(box, notes) if section.remarks else box


def key(sections: list[tuple[Section, bool]]) -> str:
    """Explains the pace mark and "points", where they show. Each section comes with whether it is brief."""
    has_marks = any(line.pace is not None for section, _brief in sections for line in section.lines)
    has_points = any(section.mostly and not brief for section, brief in sections)
    return " ".join([_("The mark is an even pace.")] * has_marks + [_("A point is 1% of a limit.")] * has_points)
