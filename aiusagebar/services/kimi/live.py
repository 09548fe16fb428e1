"""Kimi for Coding's limits, from the usage endpoint. Its replies leave out every zero."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Raw, Struct
from msgspec.structs import replace

from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK, LimitReport, Window
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import MINUTE
from aiusagebar.services.replies import (
    LONGEST_WINDOW,
    decode,
    epoch_seconds,
    monthly_window,
    percent,
    percent_of,
    reset_time,
    sorted_windows,
    spend_window,
    try_decode,
)

PATH = "/coding/v1/usages"
_MINUTES = {"TIME_UNIT_MINUTE": 1, "TIME_UNIT_HOUR": 60, "TIME_UNIT_DAY": 1440, "TIME_UNIT_WEEK": ONE_WEEK}


class _Counts(Struct, rename="camel"):
    limit: float | None = None
    used: float | None = None
    remaining: float | None = None
    reset_time: datetime | None = None


class _Length(Struct, rename="camel"):
    duration: int
    time_unit: str


class _Limit(Struct):
    window: _Length
    detail: _Counts


class _Ratio(Struct):
    used_ratio: float
    reset_time: datetime | None = None


class _IdleRatio(Struct, forbid_unknown_fields=True):
    """A ratio of zero that was left out. Any other key could be the ratio under a new name."""

    reset_time: datetime


class _Money(Struct, rename="camel"):
    price_in_cents: float = 0


class _Wallet(Struct, rename="camel"):
    monthly_charge_limit_enabled: bool = False
    monthly_charge_limit: _Money | None = None
    monthly_used: _Money | None = None


class _Reply(Struct, rename="camel"):
    usage: _Counts | None = None  # the week
    limits: list[_Limit] | None = None
    usages: dict[str, Raw] | None = None
    booster_wallet: _Wallet | None = None


def read_reply(content: bytes, now: int) -> LimitReport:
    reply = decode(content, _Reply)
    windows = {window.label: window for window in _from_counts(reply, now)}
    for ratio in _from_ratios(reply, now):
        # A ratio can stay at zero while the counts say spent.
        counted = windows.get(ratio.label, ratio)
        used = max(counted.used_percent, ratio.used_percent)
        windows[ratio.label] = replace(counted, used_percent=used, resets_at=counted.resets_at or ratio.resets_at)
    if not windows:
        raise ProblemError(Code.REPLY_CHANGED)
    return LimitReport(now, now, sorted_windows([*windows.values(), *_spend(reply.booster_wallet or _Wallet())]))


def _from_counts(reply: _Reply, now: int) -> Iterator[Window]:
    given = [
        (each.window.duration * _MINUTES.get(each.window.time_unit, 0), each.detail) for each in reply.limits or ()
    ]
    for minutes, counts in (*given, (ONE_WEEK, reply.usage)):
        if counts is None:
            continue
        used = counts.used
        if used is None and counts.limit and counts.remaining is not None:
            used = counts.limit - counts.remaining
        if used is None or not 0 < minutes <= LONGEST_WINDOW // MINUTE:
            raise ProblemError(Code.REPLY_CHANGED)
        yield Window(minutes, percent_of(used, counts.limit or 0), reset_time(epoch_seconds(counts.reset_time), now))


def _from_ratios(reply: _Reply, now: int) -> Iterator[Window]:
    # limit_month_code is left out: it is a share of the month's total, and no limit.
    for key, minutes in (("limit_5h", FIVE_HOURS), ("limit_7d", ONE_WEEK), ("limit_month_total", None)):
        if (given := (reply.usages or {}).get(key)) is None or bytes(given) == b"null":
            continue
        ratio = try_decode(given, _Ratio) or _Ratio(0, decode(given, _IdleRatio).reset_time)
        used, resets_at = percent(100 * ratio.used_ratio), reset_time(epoch_seconds(ratio.reset_time), now)
        yield Window(minutes, used, resets_at) if minutes else monthly_window(used, resets_at)


def _spend(wallet: _Wallet) -> Iterator[Window]:
    cap, used = ((each or _Money()).price_in_cents for each in (wallet.monthly_charge_limit, wallet.monthly_used))
    if wallet.monthly_charge_limit_enabled and cap:
        yield spend_window(percent_of(used, cap), None)
