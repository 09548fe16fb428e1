"""A window's readings over time, and the tokens that a point has cost."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from aiusagebar.analysis.meter import Run
from aiusagebar.model.forecast import Forecast, ForecastPoint
from aiusagebar.model.time import DAY, Zone, day_of
from aiusagebar.text import formats
from aiusagebar.text.forecast import percent_range
from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.window.axes import round_times
from aiusagebar.ui.window.chart import Chart

_MOST_DOTS = 40
_RANGE_OPACITY = 0.18
_LEAST_SLOTS = 12  # so that two bars do not fill the chart


def run_name(run: Run, zone: Zone) -> str:
    if run.resets_at - run.start >= DAY:
        return f"{formats.day(day_of(run.start, zone))} – {formats.day(day_of(run.resets_at, zone))}"
    return f"{formats.date_and_time(run.start, zone)} – {formats.clock(run.resets_at, zone)}"


def draw_readings(chart: Chart, run: Run, ahead: Forecast | None, colour: str, zone: Zone, most_ticks: int) -> None:
    muted = theme.colours().muted
    length, readings = run.resets_at - run.start, run.readings

    def place(at: int) -> float:
        return (at - run.start) / length

    across = [(place(at), words) for at, words in round_times(run.start, run.resets_at, most_ticks, zone)]
    chart.begin(0, 1, across, [(level, f"{level}%") for level in (0, 50, 100)])
    chart.draw(pg.PlotCurveItem([0, 1], [0, 100], pen=chart.pen(theme.colours().neutral, dash=[4, 3]), antialias=True))
    xs, ys = [place(each.at) for each in readings], [min(100, each.used_percent) for each in readings]
    is_ahead = ys[-1] > 100 * xs[-1]  # the label goes on the other side of its line
    label = pg.TextItem(_("even pace"), muted, anchor=(0, 0) if is_ahead else (1, 1))
    label.setFont(theme.font(theme.SMALL))
    label.setPos(0.55, 55)
    chart.draw(label)
    chart.draw(
        pg.PlotCurveItem([0, xs[0]], [0, ys[0]], pen=chart.pen(colour, style=Qt.PenStyle.DotLine), antialias=True)
    )
    chart.draw(pg.PlotCurveItem(xs, ys, pen=chart.pen(colour, 2), antialias=True))
    first = 0 if len(xs) <= _MOST_DOTS else -1
    chart.draw(pg.ScatterPlotItem(xs[first:], ys[first:], size=6, pen=None, brush=colour, antialias=True))
    points = [f"{formats.date_and_time(each.at, zone)}  {formats.percent(each.used_percent)}" for each in readings]
    if ahead:
        later = [place(each.at) for each in ahead.path]
        _draw_forecast(chart, later, ahead.path, colour)
        xs = [*xs, *later[1:]]
        points += [_forecast_tip(each, zone) for each in ahead.path[1:]]
    chart.explain(xs, points.__getitem__)


def _draw_forecast(chart: Chart, xs: list[float], path: Sequence[ForecastPoint], colour: str) -> None:
    shade = QColor(colour)
    shade.setAlphaF(_RANGE_OPACITY)
    low, high = pg.PlotCurveItem(xs, [each.low for each in path]), pg.PlotCurveItem(xs, [each.high for each in path])
    chart.draw(pg.FillBetweenItem(low, high, brush=shade))
    pen = chart.pen(colour, 1.5, dash=[4, 3])
    chart.draw(pg.PlotCurveItem(xs, [each.percent for each in path], pen=pen, antialias=True))


def _forecast_tip(level: ForecastPoint, zone: Zone) -> str:
    figure = _("forecast: about {percent}").format(percent=formats.percent(level.percent))
    return f"{formats.date_and_time(level.at, zone)}  {figure} ({percent_range(level.low, level.high)})"


def draw_rates(chart: Chart, rates: Sequence[tuple[Run, float]], shown: Run | None, colour: str, zone: Zone) -> None:
    labels = [formats.day(day_of(run.start, zone)) for run, _rate in rates]
    heights = [rate for _run, rate in rates]
    chart.begin_bars(labels + [""] * (_LEAST_SLOTS - len(labels)), max(heights), formats.compact)
    brushes = [colour if shown and run.start == shown.start else theme.colours().neutral for run, _rate in rates]
    chart.draw(pg.BarGraphItem(x=range(len(rates)), height=heights, width=0.7, brushes=brushes, pen=pg.mkPen(None)))
    words = _("{tokens} weighted tokens a point")
    points = [f"{run_name(run, zone)}\n{words.format(tokens=formats.compact(rate))}" for run, rate in rates]
    chart.explain(range(len(rates)), points.__getitem__)
