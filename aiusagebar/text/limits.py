"""Limits in words."""

import re
from collections.abc import Sequence

from aiusagebar.analysis.blocks import Peaks
from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Account
from aiusagebar.model.alerts import Alert, AlertKind, RunawayCause
from aiusagebar.model.limits import FIVE_HOURS, Blocked, BlockReason, Gauge, Severity, Status, Tier, Window
from aiusagebar.model.problems import Code, Problem
from aiusagebar.model.time import DAY, MINUTE, Zone, day_of
from aiusagebar.settings.schema import BarSettings
from aiusagebar.text import forecast, formats
from aiusagebar.text.language import _, ngettext
from aiusagebar.text.safe import plain
from aiusagebar.tools.registry import TOOLS


def _bar_number(used_percent: float, form: BarSettings) -> str:
    used = formats.whole_percent(used_percent)
    return f"{100 - used if form.show == 'left' else used}{'' if form.compact else '%'}"


def bar_figure(status: Status, form: BarSettings) -> str:
    used, mark = status.headline_percent, "!" if status.not_understood else ""
    if used is None and status.balance:
        return (f"${int(status.balance.usd)}" if status.balance.usd >= 1 else "<$1") + mark
    if used is None:
        return mark or formats.UNKNOWN
    sign = "~" if status.tier is Tier.ESTIMATE and not status.blocked else ""
    return f"{sign}{_bar_number(used, form)}{mark}"


def _bar_entry(status: Status, form: BarSettings) -> str:
    account, figure = status.account, bar_figure(status, form)
    if not form.compact:
        return f"{account.title} {figure}"
    suffix = "" if account.name == DEFAULT_ACCOUNT else f"{account.name[0]}:"
    return f"{account.vendor.initial}{suffix}{figure}"


def _marked_left(figures: str, form: BarSettings) -> str:
    says_left = figures and form.show == "left" and not form.compact
    return _("{figures} left").format(figures=figures) if says_left else figures


def in_bar(statuses: Sequence[Status]) -> list[Status]:
    """Returns the accounts that the user has chosen for the bar, in its order."""
    return sorted((each for each in statuses if each.bar_place is not None), key=lambda each: each.bar_place or 0)


def bar_line(statuses: Sequence[Status], form: BarSettings) -> str:
    """Returns the line that scripts and status lines get, with one figure for each account."""
    return _marked_left(plain(" ".join(_bar_entry(status, form) for status in in_bar(statuses))), form)


def app_bar_line(statuses: Sequence[Status], form: BarSettings, now: int) -> str:
    """Returns the app's line: `bar_line`, with a fuller window or the time to the reset beside a figure."""
    if not any(status.blocked or status.binding for status in in_bar(statuses)):
        return bar_line(statuses, form)
    return (" " if form.compact else "  ").join(_binding_entry(status, form, now) for status in in_bar(statuses))


def full_bar_line(statuses: Sequence[Status], form: BarSettings, now: int) -> str:
    """Returns the app's line, with the time to the reset of each account's last figure."""
    entries = []
    for status in in_bar(statuses):
        entry, gauge = _binding_entry(status, form, now), status.binding or status.headline
        if gauge and gauge.is_official and gauge.resets_at and not status.blocked:
            left = _time_left(gauge.resets_at, now, form.compact)
            entry += f"({left})" if form.compact else f" ({_('resets in {duration}').format(duration=left)})"
        entries.append(entry)
    return (" " if form.compact else "  ").join(entries)


def session_facts(cost: float | None, others_in_need: int) -> list[str]:
    """Returns what the full status line says after the limits."""
    facts = [] if cost is None else [_("{cost} this session").format(cost=formats.dollars(cost))]
    if others_in_need:
        others = ngettext("{count} other needs you", "{count} others need you", others_in_need)
        facts.append(others.format(count=others_in_need))
    return facts


def _binding_entry(status: Status, form: BarSettings, now: int) -> str:
    entry, dot = _bar_entry(status, form), "·" if form.compact else " · "
    if status.blocked:
        return plain(_marked_left(entry, form) + dot + _bar_wait(status.blocked, now, form.compact))
    if gauge := status.binding:
        name, number = _short_window_name(gauge.window), _bar_number(gauge.used_percent or 0, form)
        entry += f"{dot}{name}{'' if form.compact else ' '}{number}"
    return plain(_marked_left(entry, form))


def severity(statuses: Sequence[Status]) -> Severity:
    """Returns the worst of the accounts' severities, for the icon."""
    return max((status.severity for status in statuses), default=Severity.CALM)


def _bar_wait(blocked: Blocked, now: int, compact: bool) -> str:
    if blocked.until is None:
        return "×" if compact else _("blocked")
    return _time_left(blocked.until, now, compact)


def _time_left(until: int, now: int, compact: bool) -> str:
    days, rest = divmod(max(1, -((now - until) // MINUTE)), DAY // MINUTE)
    hours, minutes = divmod(rest, 60)
    units = ((days, _("{days}d")), (hours, _("{hours}h")), (minutes, _("{minutes}m")))
    parts = [unit.format(days=count, hours=count, minutes=count) for count, unit in units[: 2 if days else 3] if count]
    return parts[0] if compact else " ".join(parts)


def _short_window_name(window: Window) -> str:
    length = {"Weekly": _("wk"), "Monthly": _("mo"), "Spend": _("Spend")}.get(window.kind, window.kind)
    return length if window.account_wide or not window.scope else f"{scope_name(window)} {length}"


def blocked_line(blocked: Blocked, now: int, zone: Zone) -> str:
    """Returns a sentence that says why an account is blocked, and until when."""
    reason = {
        BlockReason.LIMIT: _("the limit ({window}) is reached"),
        BlockReason.SPEND_CAP: _("the spending cap is reached"),
        BlockReason.NO_CREDITS: _("no credits are left"),
        BlockReason.REFUSED: _("the service allows no more use for now"),
    }[blocked.reason].format(window=window_name(blocked.gauge.window) if blocked.gauge else "")
    if blocked.until is None:
        return _("Blocked: {reason}.").format(reason=reason)
    return _("Blocked until {time}: {reason}.").format(time=formats.moment(blocked.until, now, zone), reason=reason)


def _kind_name(window: Window) -> str:
    named = {"5h": _("5 hours"), "Spend": _("Spend"), "Weekly": _("Week"), "Monthly": _("Month")}
    return named.get(window.kind) or window.name or formats.duration((window.minutes or 0) * MINUTE)


def scope_name(window: Window) -> str:
    return plain(window.scope.replace("/", "·"))


def window_name(window: Window) -> str:
    """Returns a window's name. The pool that stands for the whole account has the service's name, so it is left out."""
    named = window.scope and not window.account_wide
    return _kind_name(window) + (f" · {scope_name(window)}" if named else "")


def label_for(typed: str, statuses: Sequence[Status]) -> str:
    """Returns the label of the window that the user typed, by label or by displayed name.

    Case and punctuation are ignored.
    """

    def words(name: str) -> tuple[str, ...]:
        return tuple(re.findall(r"\w+", name.casefold()))

    windows = [gauge.window for status in statuses for gauge in status.gauges]
    in_full = {words(f"{_kind_name(window)} {window.scope}"): window.label for window in windows}
    shown = {words(window_name(window)): window.label for window in windows}
    return (shown | in_full).get(words(typed), typed)


def labels_for(typed: str, statuses: Sequence[Status]) -> set[str]:
    """Returns every account's label for a window: "Weekly" also means that of a pool that stands for its account."""
    found = set()
    for status in statuses:
        label = label_for(typed, [status]).lower()
        for window in (gauge.window for gauge in status.gauges):
            if label == window.label.lower() or (window.account_wide and label == window.kind.lower()):
                found.add(window.label)
    return found or {typed}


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
    """Returns the gauge whose tier the account's badge shows."""
    if (balance := status.balance) and not status.gauges:
        return Gauge(Window(None, 0, None), balance.tier, None, None, balance.at)
    return status.headline or next(iter(status.gauges), None)


def balance_figure(status: Status) -> str:
    return formats.dollars(max(0, status.balance.usd)) if status.balance else formats.UNKNOWN


def balance_line(status: Status, now: int, zone: Zone) -> str:
    if (balance := status.balance) is None:
        return ""
    line = _("{amount} of credits left").format(amount=formats.dollars(max(0, balance.usd)))
    return line if balance.is_live else f"{line} ({formats.moment(balance.at, now, zone)})"


def tier_name(gauge: Gauge | None, now: int, zone: Zone) -> str:
    if gauge is None:
        return _("No figure")
    if gauge.tier is Tier.OBSERVED:
        return _("Last observed {time}").format(time=formats.moment(gauge.observed_at or now, now, zone))
    return _("Live") if gauge.tier is Tier.LIVE else _("Estimate")


def problems_to_show(status: Status) -> list[Problem]:
    """Returns an account's problems, but no request to sign in while a status line or a log supplies live figures."""
    return [each for each in status.problems if not (each.code is Code.SIGNED_OUT and status.tier is Tier.LIVE)]


def remarks(status: Status) -> list[str]:
    """Returns notes that explain the figures, such as that they are estimates."""
    estimates = [gauge for gauge in status.gauges if gauge.tier is Tier.ESTIMATE]
    if any(gauge.used_percent is None for gauge in estimates):
        return [_("A percentage needs a baseline: wait for a week of logs, or calibrate in Settings.")]
    if estimates:
        return [_("Estimated from the logs against your own peak; not an official limit.")]
    if not status.blocked and any(gauge.is_spent and gauge.window.has_overage for gauge in status.gauges):
        return [_("The allowance is spent. You can go on, at extra cost.")]
    has_figure = status.gauges or status.balance
    return [_("This plan reports no limits.")] if status.answered and not has_figure else []


def alert_line(alert: Alert, account: Account, name: str | None, now: int, zone: Zone, repo: str | None = None) -> str:
    """Returns an alert's text. `name` and `repo` describe the thread that the alert is about."""
    who = (_("“{name}” in {repo}") if repo else _("“{name}”")).format(
        name=name or formats.UNKNOWN, repo=formats.folder_name(repo or "")
    )
    words = {
        AlertKind.THRESHOLD: _("{service} has passed {points}% of its limit ({window})."),
        AlertKind.RUNNING_OUT: _("At this pace {service} reaches its limit ({window}) at about {time}."),
        AlertKind.UNUSED: _("About {points}% of {service}'s limit ({window}) is likely to go unused by {time}."),
        AlertKind.FREE_AGAIN: _("{service} is free to work again."),
        AlertKind.LOW_CREDITS: _("{service} has less than {amount} of credits left."),
        AlertKind.RUNAWAY: _("{thread} took about {points} points of {service} in {duration}."),
    }[alert.kind]
    line = words.format(
        service=account.title,
        window=window_name(alert.window),
        points=round(alert.points),
        amount=formats.dollars(alert.points),
        time=formats.moment(alert.until_at or alert.window.resets_at or now, now, zone),
        thread=who,
        duration=formats.duration(alert.minutes * MINUTE),
    )
    ahead = forecast.time_range(alert.earliest_at, alert.latest_at, now, zone)
    line = " ".join(filter(None, (line, ahead, forecast.daily_allowance(alert.points_a_day))))
    if alert.cause:
        line += " " + _cause_line(alert.cause)
    if alert.top_points and name:
        top = _("Top session: {thread}, about {points} points.")
        line += " " + top.format(thread=who, points=round(alert.top_points))
    return plain(line)


def _cause_line(cause: RunawayCause) -> str:
    facts = [
        _("Calls: {number}").format(number=formats.number(cause.calls)),
        _("agents: {number}").format(number=cause.threads) if cause.threads > 1 else "",
        _("context: {tokens} tokens").format(tokens=formats.compact(cause.context)) if cause.context else "",
        _("one command {number} times in a row").format(number=cause.repeats) if cause.repeats else "",
    ]
    return " · ".join(filter(None, facts))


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
