"""Limits in words."""

import re
from collections.abc import Sequence

from aiusagebar.analysis.blocks import Peaks
from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Account
from aiusagebar.model.limits import FIVE_HOURS, Alert, AlertKind, Forecast, Gauge, Status, Tier, Window, length_label
from aiusagebar.model.time import DAY, MINUTE, Zone, day_of
from aiusagebar.settings.schema import BarSettings
from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.text.safe import plain
from aiusagebar.tools.registry import TOOLS


def bar_figure(status: Status, form: BarSettings) -> str:
    gauge, mark = status.headline, "!" if status.not_understood else ""
    if gauge is None or gauge.used_percent is None:
        return mark or formats.UNKNOWN
    used = formats.whole_percent(gauge.used_percent)
    sign = "~" if gauge.tier is Tier.ESTIMATE else ""
    return f"{sign}{100 - used if form.show == 'left' else used}{'' if form.compact else '%'}{mark}"


def bar_line(statuses: Sequence[Status], form: BarSettings) -> str:
    parts = []
    for status in statuses:
        account, figure = status.account, bar_figure(status, form)
        if form.compact:
            suffix = "" if account.name == DEFAULT_ACCOUNT else f"{account.name[0]}:"
            parts.append(f"{account.vendor.initial}{suffix}{figure}")
        else:
            parts.append(f"{account.title} {figure}")
    line = plain(" ".join(parts))
    return _("{figures} left").format(figures=line) if line and form.show == "left" and not form.compact else line


def length_name(minutes: int | None) -> str:
    named = {"Spend": _("Spend"), "Weekly": _("Week"), "Monthly": _("Month")}
    if minutes == FIVE_HOURS:
        return _("5 hours")
    return named.get(length_label(minutes)) or formats.duration((minutes or 0) * MINUTE)


def scope_name(window: Window) -> str:
    return plain(window.scope.replace("/", "·"))


def window_name(window: Window) -> str:
    return length_name(window.minutes) + (f" · {scope_name(window)}" if window.scope else "")


def label_for(typed: str, statuses: Sequence[Status]) -> str:
    """A window may be asked for by its label, or by the name that is shown, however it is punctuated."""

    def words(name: str) -> tuple[str, ...]:
        return tuple(re.findall(r"\w+", name.casefold()))

    shown = {words(window_name(gauge.window)): gauge.label for status in statuses for gauge in status.gauges}
    return shown.get(words(typed), typed)


def figure(gauge: Gauge) -> str:
    if gauge.used_percent is None:
        return formats.UNKNOWN
    text = formats.percent(gauge.used_percent)
    if gauge.tier is Tier.ESTIMATE:
        return f"~{text}"
    return _("at least {percent}").format(percent=text) if gauge.at_least else text


def resets(gauge: Gauge, now: int, zone: Zone) -> str:
    parts = []
    if gauge.used_percent is None:
        parts.append(_("{tokens} weighted").format(tokens=formats.compact(gauge.weighted)))
    if gauge.resets_at is None:
        if gauge.tier is Tier.ESTIMATE and gauge.window.minutes != FIVE_HOURS:
            parts.append(_("last 7 days"))
        elif gauge.is_official and gauge.window.resets_at:
            parts.append(_("has reset"))
    elif gauge.resets_at - now >= DAY:
        parts.append(_("resets {time}").format(time=formats.moment(gauge.resets_at, now, zone)))
    else:
        left = formats.duration(-((now - gauge.resets_at) // MINUTE) * MINUTE)
        words = _("resets in about {duration}") if gauge.tier is Tier.ESTIMATE else _("resets in {duration}")
        parts.append(words.format(duration=left))
    return " · ".join(parts)


def leading_gauge(status: Status) -> Gauge | None:
    """The one whose tier a service's badge shows."""
    return status.headline or next(iter(status.gauges), None)


def tier_name(gauge: Gauge | None, now: int, zone: Zone) -> str:
    if gauge is None:
        return _("No figure")
    if gauge.tier is Tier.OBSERVED:
        return _("Last observed {time}").format(time=formats.moment(gauge.observed_at or now, now, zone))
    return _("Live") if gauge.tier is Tier.LIVE else _("Estimate")


def remarks(status: Status) -> list[str]:
    """What the figures alone would leave unclear."""
    estimates = [gauge for gauge in status.gauges if gauge.tier is Tier.ESTIMATE]
    if any(gauge.used_percent is None for gauge in estimates):
        return [_("A percentage needs a baseline: wait for a week of logs, or calibrate in Settings.")]
    if estimates:
        return [_("Estimated from this computer's logs against your own peak; not an official limit.")]
    return [_("This plan reports no limits.")] if status.answered and not status.gauges else []


def forecast_line(forecast: Forecast, resets_at: int, now: int, zone: Zone) -> str:
    if not forecast.runs_out:
        return _("At this pace it lasts, and reaches about {percent}").format(
            percent=formats.percent(forecast.until_percent)
        )
    return _("At this pace it runs out about {time}, {duration} early").format(
        time=formats.moment(forecast.until_at, now, zone),
        duration=formats.duration(max(MINUTE, resets_at - forecast.until_at)),
    )


def alert_line(alert: Alert, account: Account, name: str | None, now: int, zone: Zone) -> str:
    words = {
        AlertKind.THRESHOLD: _("{service} has passed {points}% of its limit ({window})."),
        AlertKind.RUNNING_OUT: _("At this pace {service} reaches its limit ({window}) at about {time}."),
        AlertKind.FREE_AGAIN: _("{service} is free to work again."),
        AlertKind.RUNAWAY: _("“{name}” took about {points} points of {service} in {duration}."),
    }[alert.kind]
    return plain(
        words.format(
            service=account.title,
            window=window_name(alert.window),
            points=round(alert.points),
            time=formats.moment(alert.until_at or now, now, zone),
            name=name or formats.UNKNOWN,
            duration=formats.duration(alert.minutes * MINUTE),
        )
    )


def nothing_found() -> str:
    text = _("None of these was found: {tools}. Install one and sign in, or add its folder in Settings.")
    return text.format(tools=", ".join(tool.vendor.product for tool in TOOLS.values()))


def peak_lines(peaks: Peaks, zone: Zone) -> list[str]:
    block, week = _("No finished 5-hour block yet."), _("No use before today yet.")
    if peaks.block:
        block = _("Peak 5 hours: {tokens} weighted tokens, from {time}").format(
            tokens=formats.number(peaks.block.weighted), time=formats.date_and_time(peaks.block.start, zone)
        )
    if peaks.week_end:
        week = _("Peak 7 days: {tokens} weighted tokens, until {day}").format(
            tokens=formats.number(peaks.week), day=formats.day(day_of(peaks.week_end - 1, zone))
        )
    return [block, week]
