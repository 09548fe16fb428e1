"""The daily chart, stacked by tool or by model."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date

import pyqtgraph as pg
from msgspec import Struct
from PySide6.QtGui import QColor

from aiusagebar.model.usage import Usage, total_of
from aiusagebar.monitor.core import VENDORS
from aiusagebar.monitor.usage import Day, Row, by_model
from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.ui import theme
from aiusagebar.ui.window.chart import Chart

_MOST_MODELS = 8
_OTHERS = "\n"  # a key that no model can have


class Measure(Struct, frozen=True):
    name: str
    per_day: str
    column: str
    value: Callable[[Usage], float]
    text: Callable[[Usage], str]
    tick: Callable[[float], str]


def measures() -> dict[str, Measure]:
    def counted(name: str, per_day: str, field: str) -> Measure:
        def value(usage: Usage) -> float:
            return float(getattr(usage, field))

        return Measure(name, per_day, field, value, lambda usage: formats.compact(value(usage)), formats.compact)

    def dollars(value: float) -> str:
        return formats.dollars(value).removesuffix(".00")

    price = Measure(
        _("List price"), _("List price per day"), "cost_usd", lambda usage: usage.cost_usd or 0, formats.cost, dollars
    )
    return {
        "tokens": counted(_("Tokens"), _("Tokens per day"), "tokens"),
        "weighted": counted(_("Weighted"), _("Weighted tokens per day"), "weighted"),
        "cost": price,
    }


def draw_days(
    chart: Chart, days: Sequence[Day], measure: Measure, colours: Mapping[str | None, str] | None, chosen: date | None
) -> list[tuple[str, str]]:
    """Draws the daily bars, and returns each layer's name and colour.

    They are stacked by model if `colours` is given, and otherwise by tool.
    """
    layers: dict[str | None, tuple[str, str]]
    if colours is None:
        layers = {name: (vendor.product, vendor.colour) for name, vendor in VENDORS.items()}
    else:
        largest = sorted(by_model(days), key=lambda row: -measure.value(row.usage))[:_MOST_MODELS]
        largest.sort(key=lambda row: row.tool or "")
        layers = {row.key: (plain(row.key or ""), colours[row.key]) for row in largest}
        layers[_OTHERS] = (_("Others"), theme.colours().neutral)

    def layer_of(row: Row) -> str | None:
        return row.tool if colours is None else row.key if row.key in layers else _OTHERS

    values = {key: [0.0] * len(days) for key in layers}
    used = set()
    for index, day in enumerate(days):
        for row in day.rows:
            values[layer_of(row)][index] += measure.value(row.usage)
            used.add(layer_of(row))
    layers = {key: layer for key, layer in layers.items() if key in used}
    totals = [sum(column) for column in zip(*values.values(), strict=True)]
    chart.begin_bars([formats.day(day.date) for day in days], max(totals), measure.tick)
    feet = [0.0] * len(days)
    for key, (_name, colour) in layers.items():
        full, faint = QColor(colour), QColor(colour)
        faint.setAlphaF(0.3)
        brushes = [full if chosen in (None, day.date) else faint for day in days]
        width = 0.5 if len(days) < 10 else 0.76
        bars = pg.BarGraphItem(
            x=range(len(days)), y0=feet, height=values[key], width=width, brushes=brushes, pen=pg.mkPen(None)
        )
        chart.draw(bars)
        feet = [foot + value for foot, value in zip(feet, values[key], strict=True)]

    def describe(index: int) -> str:
        day = days[index]
        parts = {name: [r.usage for r in day.rows if layer_of(r) == key] for key, (name, _colour) in layers.items()}
        lines = [f"{name}  {measure.text(total_of(usages))}" for name, usages in parts.items() if usages]
        return "\n".join([f"{formats.day(day.date, 'MMMEd')}  {measure.text(day.usage)}", *lines])

    chart.explain(range(len(days)), describe)
    return list(layers.values())
