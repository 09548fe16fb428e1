"""Codex's limits, from the usage endpoint."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from aiusagebar.model.limits import LimitReport, Window
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import SECOND
from aiusagebar.services.base import Exchange, Request
from aiusagebar.services.replies import (
    LONGEST_WINDOW,
    SPEND_ORDER,
    decode,
    in_order,
    percent,
    reset_time,
    short_name,
    try_decode,
)


class _Resets(Struct, kw_only=True):
    reset_at: float | None = None
    reset_after_seconds: float | None = None

    def instant(self, now: int) -> int | None:
        if not self.reset_at and self.reset_after_seconds is not None:
            return reset_time(now / SECOND + self.reset_after_seconds, now)
        return reset_time(self.reset_at, now)


class _Window(_Resets):
    used_percent: float
    limit_window_seconds: Annotated[int, Meta(ge=60, le=LONGEST_WINDOW // SECOND)]


class _Cap(_Resets):
    limit: float | None = None
    used: float | None = None
    used_percent: float | None = None


class _Capped(Struct, kw_only=True):
    individual_limit: Raw = Raw()


class _RateLimit(_Capped):
    primary_window: _Window | UnsetType | None = UNSET
    secondary_window: _Window | UnsetType | None = UNSET


class _Additional(Struct):
    rate_limit: _RateLimit
    limit_name: str | None = None
    metered_feature: str | None = None


class _Reply(_Capped):
    plan_type: str | None = None
    rate_limit: _RateLimit | UnsetType | None = UNSET
    additional_rate_limits: list[Raw] | None = None
    spend_control: _Capped | None = None
    credits: Raw = Raw()


def plan_name(plan_type: str | None) -> str | None:
    if not plan_type:
        return None
    return {"pro": "Pro 20x", "prolite": "Pro 5x"}.get(plan_type) or short_name(plan_type.replace("_", " ")).title()


def fetch(host: str, exchange: Exchange) -> LimitReport:
    headers = {"ChatGPT-Account-Id": exchange.sign_in.id} if exchange.sign_in.id else {}
    return read_reply(exchange.send(Request(host, "/backend-api/wham/usage", headers)), exchange.now)


def read_reply(content: bytes, now: int) -> LimitReport:
    reply = decode(content, _Reply)
    main = reply.rate_limit if isinstance(reply.rate_limit, _RateLimit) else None
    if main and main.primary_window is UNSET and main.secondary_window is UNSET and not main.individual_limit:
        raise ProblemError(Code.REPLY_CHANGED)
    # An unmetered seat may leave rate_limit out; windows under some other key are a change of shape.
    if reply.rate_limit is UNSET and not reply.spend_control and (not reply.credits or b"_window" in content):
        raise ProblemError(Code.REPLY_CHANGED)
    windows = list(_windows(main, "", 0, now)) if main else []
    for order, entry in enumerate(reply.additional_rate_limits or (), 1):
        if (extra := try_decode(entry, _Additional)) and (name := extra.limit_name or extra.metered_feature):
            windows += _windows(extra.rate_limit, short_name(name), order, now)
    for holder in (reply.spend_control, reply, main):
        if holder and (cap := try_decode(holder.individual_limit, _Cap)) and cap.limit:
            used = cap.used_percent if cap.used is None else 100 * cap.used / cap.limit
            if used is not None:
                windows.append(Window(None, percent(used), cap.instant(now), account_wide=False, order=SPEND_ORDER))
    return LimitReport(now, now, in_order(windows), plan=plan_name(reply.plan_type))


def _windows(limit: _RateLimit, scope: str, order: int, now: int) -> Iterator[Window]:
    for slot in (limit.primary_window, limit.secondary_window):
        if isinstance(slot, _Window):
            minutes = round(slot.limit_window_seconds / 60)
            yield Window(minutes, percent(slot.used_percent), slot.instant(now), scope, not scope, order)
