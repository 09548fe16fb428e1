"""The popover's small daily chart, its model strip and its line on the agents."""

from msgspec import Struct
from PySide6.QtCore import QRectF
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QVBoxLayout, QWidget

from aiusagebar.monitor.core import VENDORS
from aiusagebar.monitor.glance import Glance
from aiusagebar.monitor.usage import Day, Row
from aiusagebar.text import agents, formats
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.controls import Link
from aiusagebar.ui.widgets.labels import Elided, Label, Legend, Note, tip
from aiusagebar.ui.widgets.layout import add, column, row
from aiusagebar.ui.widgets.usage import gap_lines, model_colours

_NAMED_MODELS = 4


class Stack(Struct, frozen=True):
    words: str
    parts: list[tuple[int, str]]  # tokens, and their colour


class Today(Struct, frozen=True):
    total: str
    days: list[Stack]
    axis: tuple[str, str]
    models: list[tuple[str, int, str]]  # name with share, tokens, colour
    working: str
    gaps: list[str]


def _stack(day: Day) -> Stack:
    tokens = {vendor: sum(r.usage.tokens for r in day.rows if r.tool == vendor.id) for vendor in VENDORS.values()}
    lines = [f"{vendor.product}  {formats.compact(count)}" for vendor, count in tokens.items() if count]
    heading = f"{formats.day(day.date, 'MMMEd')} · {_tokens(sum(tokens.values()))}"
    return Stack("\n".join([heading, *lines]), [(count, vendor.colour) for vendor, count in tokens.items() if count])


def _tokens(count: int) -> str:
    return _("{count} tokens").format(count=formats.compact(count))


def _models(rows: list[Row]) -> list[tuple[str, int, str]]:
    colours, whole = model_colours(rows), sum(each.usage.tokens for each in rows) or 1
    parts = [(plain(each.key or ""), each.usage.tokens, colours[each.key]) for each in rows]
    parts.sort(key=lambda part: -part[1])
    if len(parts) > _NAMED_MODELS:
        rest = sum(tokens for _name, tokens, _colour in parts[_NAMED_MODELS - 1 :])
        parts[_NAMED_MODELS - 1 :] = [(_("Others"), rest, theme.colours().neutral)]
    return [(f"{name} {formats.share(tokens / whole)}", tokens, colour) for name, tokens, colour in parts]


def describe(hub: Hub, glance: Glance) -> Today:
    usage = glance.days[-1].usage
    if usage.calls and usage.cost_usd is not None:
        total = _tokens(usage.tokens) + " · " + _("{cost} at list prices").format(cost=formats.cost(usage))
    elif usage.calls:
        total = f"{_tokens(usage.tokens)} · {formats.cost(usage)}"
    else:
        total = formats.UNKNOWN if glance.gaps.problems or not hub.has_read_logs else _("No use yet")
    days = [_stack(day) for day in glance.days] if glance.models else []
    peak = _("peak {tokens} a day").format(tokens=_tokens(max(day.usage.tokens for day in glance.days)))
    return Today(
        total,
        days,
        (_("Last {count} days").format(count=len(glance.days)), peak),
        _models(glance.models),
        agents.working_line(glance.working) if glance.working or hub.has_read_logs else _("Reading your logs"),
        gap_lines(glance.gaps, hub.host, hub.settings.hide_names) if glance.gaps.problems else [],
    )


class _Days(QWidget):
    _GAP = 4

    def __init__(self, days: list[Stack]) -> None:
        super().__init__()
        self._days = days
        self.setFixedHeight(40)
        self.setMouseTracking(True)
        self.setAccessibleName(_("Tokens per day"))
        self.setAccessibleDescription("\n".join(day.words for day in days))

    def paintEvent(self, event: QPaintEvent) -> None:
        step = (self.width() + self._GAP) / len(self._days)
        peak = max(sum(tokens for tokens, _colour in day.parts) for day in self._days) or 1
        with QPainter(self) as painter:
            for index, day in enumerate(self._days):
                foot = self.height()
                for tokens, colour in day.parts or [(0, theme.colours().track)]:
                    height = max(2, round((self.height() - 5) * tokens / peak))
                    bar = QRectF(round(index * step), foot - height, round(step) - self._GAP, height)
                    paint.rounded(painter, bar, colour, 2)
                    foot -= height + 1

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = int(event.position().x() * len(self._days) / self.width())
        if 0 <= index < len(self._days):
            QToolTip.showText(event.globalPosition().toPoint(), tip(self._days[index].words), self)


class _Models(QWidget):
    def __init__(self, models: list[tuple[str, int, str]]) -> None:
        super().__init__()
        self._models = models
        self.setFixedHeight(theme.BAR)
        self.setAccessibleName(_("Model share"))
        self.setToolTip(tip("\n".join(name for name, _tokens, _colour in models)))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint.strip(painter, QRectF(self.rect()), (model[1:] for model in self._models))


def build(hub: Hub, today: Today, with_chart: bool) -> QVBoxLayout:
    c, small = theme.colours(), theme.font(theme.SMALL)
    box = column(row(Label(_("Today"), font=theme.font(bold=True)), None, Elided(today.total, c.muted, small)), gap=4)
    if today.days and with_chart:
        start, peak = (Elided(words, c.muted, small) for words in today.axis)
        named = Legend([(name, colour) for name, _tokens, colour in today.models])
        named.resize(theme.POPOVER_WIDTH - 2 * theme.PADDING - 4, 0)  # which decides how many lines it takes
        add(box, _Days(today.days), row(start, None, peak), 2, _Models(today.models), named)
    add(box, *(Note(line, c.warning) for line in today.gaps))
    working = Link(today.working, lambda: hub.tab_wanted.emit("now"), c.text, leads=True)
    return add(box, 2, row(working, None))
