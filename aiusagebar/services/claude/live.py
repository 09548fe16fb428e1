"""Claude's limits: from the usage endpoint, from Claude Code's cached reply and from its status line."""

import math
from collections.abc import Iterator
from datetime import datetime

from msgspec import UNSET, Raw, Struct, UnsetType

from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK, LimitReport, Window
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import EARLIEST, LATEST
from aiusagebar.services.base import PollContext, Request
from aiusagebar.services.replies import (
    decode,
    epoch_seconds,
    percent,
    reset_time,
    short_name,
    sorted_windows,
    spend_window,
    try_decode,
)


class _Window(Struct):
    utilization: float | None  # required: without it the shape has changed
    resets_at: datetime | None = None


class _Named(Struct):
    display_name: str | None = None


class _Scope(Struct):
    model: _Named | None = None
    surface: _Named | None = None

    def name(self) -> str:
        names = [each.display_name for each in (self.model, self.surface) if each and each.display_name]
        return short_name(", ".join(name for name in names if name.lower() != "all models"))


class _Limit(Struct):
    kind: str
    percent: float
    resets_at: datetime | None = None
    scope: _Scope | None = None


class _Extra(Struct):
    is_enabled: bool | None = None
    spend_limit_reached: bool | None = None
    monthly_limit: float | None = None
    used_credits: float | None = None


class _Amount(Struct):
    amount_minor: float


class _Spend(Struct):
    used: _Amount | None = None
    limit: _Amount | None = None


class _Reply(Struct):
    five_hour: _Window | UnsetType | None = UNSET
    seven_day: _Window | UnsetType | None = UNSET
    seven_day_opus: _Window | None = None
    seven_day_sonnet: _Window | None = None
    limits: list[Raw] | None = None
    extra_usage: Raw = Raw()
    spend: Raw = Raw()


def fetch(host: str, poll: PollContext) -> LimitReport:
    reply = poll.send(Request(host, "/api/oauth/usage", {"anthropic-beta": "oauth-2025-04-20"}))
    return read_reply(reply, poll.now)


def read_reply(content: bytes | Raw, now: int) -> LimitReport:
    reply = decode(content, _Reply)
    windows, scopes = [], [""]
    for minutes, scope, used, resets in _timed_windows(reply):
        if scope not in scopes:
            scopes.append(scope)
        resets_at = reset_time(epoch_seconds(resets), now)
        windows.append(Window(minutes, percent(used), resets_at, scope, not scope, scopes.index(scope)))
    if reply.five_hour is UNSET and reply.seven_day is UNSET and not any(w.account_wide for w in windows):
        raise ProblemError(Code.REPLY_CHANGED)
    if (spent := _spent_percent(reply)) is not None:
        windows.append(spend_window(spent, None))
    return LimitReport(now, now, sorted_windows(windows))


def _timed_windows(reply: _Reply) -> Iterator[tuple[int, str, float, datetime | None]]:
    for minutes, scope, window in (
        (FIVE_HOURS, "", reply.five_hour),
        (ONE_WEEK, "", reply.seven_day),
        (ONE_WEEK, "Opus", reply.seven_day_opus),
        (ONE_WEEK, "Sonnet", reply.seven_day_sonnet),
    ):
        if isinstance(window, _Window) and window.utilization is not None:
            yield minutes, scope, window.utilization, window.resets_at
    for entry in reply.limits or ():
        if (limit := try_decode(entry, _Limit)) is None:
            continue
        if limit.kind in ("session", "weekly_all"):
            yield FIVE_HOURS if limit.kind == "session" else ONE_WEEK, "", limit.percent, limit.resets_at
        elif limit.kind == "weekly_scoped" and limit.scope and (scope := limit.scope.name()):
            yield ONE_WEEK, scope, limit.percent, limit.resets_at


def _spent_percent(reply: _Reply) -> float | None:
    extra, spend = try_decode(reply.extra_usage, _Extra), try_decode(reply.spend, _Spend)
    if extra and extra.spend_limit_reached:
        return 100
    if extra and extra.monthly_limit and extra.used_credits is not None:
        used = 100 * extra.used_credits / extra.monthly_limit
    elif spend and spend.used and spend.limit and spend.limit.amount_minor:
        used = 100 * spend.used.amount_minor / spend.limit.amount_minor
    else:
        return None
    # `is_enabled` is false both when extra usage is switched off and when its cap is reached.
    return None if extra and extra.is_enabled is False and used < 100 else used


class _Identity(Struct, rename="camel"):
    account_uuid: str | None = None


class _Cached(_Identity, rename="camel"):
    fetched_at_ms: int = 0
    utilization: Raw = Raw()


class _Config(Struct, rename="camel"):
    oauth_account: _Identity | None = None
    cached_usage_utilization: Raw = Raw()


def read_cache(content: bytes) -> tuple[str | None, LimitReport | None]:
    config = try_decode(content, _Config) or _Config()
    signed_in = config.oauth_account.account_uuid if config.oauth_account else None
    cached = try_decode(config.cached_usage_utilization, _Cached)
    if cached is None or not EARLIEST < cached.fetched_at_ms < LATEST:
        return signed_in, None
    try:
        report = read_reply(cached.utilization, cached.fetched_at_ms)
    except ProblemError:
        return signed_in, None
    report.sign_in = cached.account_uuid
    return signed_in, report


class _LineWindow(Struct):
    used_percentage: float
    resets_at: float | None = None


class _LineLimits(Struct):
    five_hour: Raw = Raw()
    seven_day: Raw = Raw()
    spend_limit: Raw = Raw()


class _StatusLine(Struct):
    rate_limits: _LineLimits


def read_status_line(content: bytes, now: int) -> LimitReport | None:
    if (line := try_decode(content, _StatusLine)) is None:
        return None
    windows = tuple(
        Window(minutes, percent(window.used_percentage), reset_time(window.resets_at, now))
        for minutes, raw in ((FIVE_HOURS, line.rate_limits.five_hour), (ONE_WEEK, line.rate_limits.seven_day))
        if (window := try_decode(raw, _LineWindow)) and math.isfinite(window.used_percentage)
    )
    # This is a gateway's cap, which every request counts against.
    if (cap := try_decode(line.rate_limits.spend_limit, _LineWindow)) and math.isfinite(cap.used_percentage):
        windows += (spend_window(cap.used_percentage, reset_time(cap.resets_at, now), stops_all_work=True),)
    return LimitReport(now, now, windows, covers=None)
