"""A forecast in words."""

import math

from aiusagebar.model.forecast import Forecast
from aiusagebar.model.time import MINUTE, Zone
from aiusagebar.text import formats
from aiusagebar.text.language import _


def in_full(forecast: Forecast, now: int, zone: Zone) -> str:
    """Says whether the window lasts until its reset, with the likely range and any advice."""
    if forecast.runs_out_at is None:
        advice = unused(forecast.unused_percent) or daily_allowance(forecast.points_a_day)
        return _joined(_lasts(forecast), _may_run_out(forecast, now, zone), advice)
    if forecast.knows_week and forecast.is_long:
        verdict = _("Going by your usual week, it runs out about {time}, {duration} early.")
    else:
        verdict = _("At this pace it runs out about {time}, {duration} early.")
    early = formats.duration(max(MINUTE, forecast.at_reset.at - forecast.runs_out_at))
    return _joined(
        verdict.format(time=formats.moment(forecast.runs_out_at, now, zone), duration=early),
        time_range(forecast.earliest_at, forecast.latest_at, now, zone),
        daily_allowance(forecast.points_a_day),
    )


def if_notable(forecast: Forecast | None, now: int, zone: Zone) -> str:
    """Returns words only for a window that may run out, or is about to leave much unused."""
    if forecast is None:
        return ""
    if forecast.runs_out:
        return in_full(forecast, now, zone)
    return _may_run_out(forecast, now, zone) if forecast.may_run_out else unused(forecast.unused_percent)


def time_range(earliest: int | None, latest: int | None, now: int, zone: Zone) -> str:
    if earliest is None:
        return ""
    first = formats.moment(earliest, now, zone)
    if latest is None:
        return _("It could be {time}, or it could last.").format(time=first)
    last = formats.moment(latest, now, zone)
    return "" if first == last else _("Likely between {first} and {last}.").format(first=first, last=last)


def daily_allowance(points: float | None) -> str:
    if points is None:
        return ""
    # Rounded down, so that it does last.
    figure = f"{math.floor(points)}%" if points >= 10 else f"{math.floor(points * 10) / 10:g}%"
    return _("Up to {percent} a day makes it last.").format(percent=figure)


def unused(percent: float | None) -> str:
    if percent is None:
        return ""
    return _("About {percent} is likely to go unused.").format(percent=formats.percent(percent))


def percent_range(low: float, high: float) -> str:
    return f"{formats.whole_percent(low)}–{formats.percent(high)}"


def range_meaning(forecast: Forecast) -> str:
    if forecast.knows_week:
        return _("The shaded range is meant to hold eight times in ten.")
    return _("The range is rough until a week of your use is known.")


def _lasts(forecast: Forecast) -> str:
    if forecast.knows_week:
        verdict = _("Going by your usual week, it lasts and reaches about {percent} ({range}).")
    else:
        verdict = _("At this pace it lasts, and reaches about {percent} ({range}).")
    end = forecast.at_reset
    return verdict.format(percent=formats.percent(end.percent), range=percent_range(end.low, end.high))


def _may_run_out(forecast: Forecast, now: int, zone: Zone) -> str:
    if forecast.earliest_at is None:
        return ""
    return _("Heavy use could end it by {time}.").format(time=formats.moment(forecast.earliest_at, now, zone))


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
