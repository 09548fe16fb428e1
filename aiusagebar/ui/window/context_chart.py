"""The chart of a thread's context size, call by call."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtGui import QColor

from aiusagebar.model.time import Zone
from aiusagebar.monitor.agents_page import ContextSize
from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.ui.window.axes import round_values
from aiusagebar.ui.window.chart import Chart

_MOST_DOTS = 40


def draw_context(chart: Chart, sizes: Sequence[ContextSize], colour: str, zone: Zone) -> None:
    count, tokens = len(sizes), [each.tokens for each in sizes]
    numbers = list(range(1, count + 1))
    marked = {1, *(int(value) for value in round_values(count) if count / 8 < value <= count and value == int(value))}
    across = [(number, _("call {number}").format(number=formats.number(number))) for number in sorted(marked)]
    up = [(value, formats.compact(value)) for value in round_values(max(4, *tokens))]
    margin = max(0.5, count / 30)  # room for the outer labels
    chart.begin(1 - margin, count + margin, across, up)
    shade = QColor(colour)
    shade.setAlphaF(0.15)
    chart.draw(pg.PlotCurveItem(numbers, tokens, pen=chart.pen(colour, 1.5), fillLevel=0, brush=shade, antialias=True))
    if count <= _MOST_DOTS:
        chart.draw(pg.ScatterPlotItem(numbers, tokens, size=5, pen=None, brush=colour, antialias=True))

    def describe(index: int) -> str:
        size, call = sizes[index], _("call {number}").format(number=formats.number(index + 1))
        amount = _("{tokens} tokens, {cached} from the cache")
        lines = [
            f"{formats.date_and_time(size.at, zone)} · {call}",
            amount.format(tokens=formats.number(size.tokens), cached=formats.number(size.cached)),
        ]
        return "\n".join([*lines, _("After a compaction")] if size.after_compaction else lines)

    chart.explain(numbers, describe)
