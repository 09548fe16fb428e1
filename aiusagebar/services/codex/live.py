"""Codex's limits, from the usage endpoint."""

from collections.abc import Iterable, Iterator
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from aiusagebar.model.limits import BlockReason, LimitReport, Window
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import SECOND
from aiusagebar.services.base import PollContext, Request
from aiusagebar.services.replies import (
    LONGEST_WINDOW,
    decode,
    percent,
    reset_time,
    short_name,
    sorted_windows,
    spend_window,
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
    limit_window_seconds: Annotated[int, Meta(ge=0, le=LONGEST_WINDOW // SECOND)]


class _Cap(_Resets):
    limit: float | None = None
    used: float | None = None
    used_percent: float | None = None


class _Capped(Struct, kw_only=True):
    individual_limit: Raw = Raw()


class _SpendControl(_Capped):
    reached: bool | None = None


class _Reached(Struct):
    type: str


class _RateLimit(_Capped):
    allowed: bool | None = None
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
    spend_control: _SpendControl | None = None
    credits: Raw = Raw()
    rate_limit_reached_type: Raw = Raw()


# As Codex's own /status names them.
_PLANS = {
    "prolite": "Pro 100",
    "pro": "Pro 200",
    "promax": "Pro 500",
    "team": "Business",
    "self_serve_business_usage_based": "Business",
    "self_serve_business_prolite": "Business Premium",
    "business": "Enterprise",
    "ent26": "Enterprise",
    "enterprise_cbp_usage_based": "Enterprise",
    "enterprise_cbp_automation": "Enterprise (Automation)",
}
_REFUSALS = {
    "rate_limit_reached": BlockReason.REFUSED,
    "workspace_owner_credits_depleted": BlockReason.NO_CREDITS,
    "workspace_member_credits_depleted": BlockReason.NO_CREDITS,
    "workspace_owner_usage_limit_reached": BlockReason.SPEND_CAP,
    "workspace_member_usage_limit_reached": BlockReason.SPEND_CAP,
}


def plan_name(plan_type: str | None) -> str | None:
    if not plan_type:
        return None
    return _PLANS.get(plan_type) or short_name(plan_type.replace("_", " ")).title()


def fetch(poll: PollContext) -> LimitReport:
    url = urlsplit(poll.sign_in.url or "")
    return read_reply(poll.send(Request(url.netloc, url.path, poll.sign_in.headers)), poll.now)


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
    own = [window for window in windows if window.account_wide]
    refusal = _refusal(reply, main)
    if refusal is BlockReason.REFUSED and any(window.used_percent >= 100 for window in own):
        refusal = None  # the spent window says as much, and says until when
    cap_reached = bool(reply.spend_control and reply.spend_control.reached) or bool(refusal and not own)
    if spend := _spend((reply.spend_control, reply, main), cap_reached, now):
        windows.append(spend)
    return LimitReport(now, now, sorted_windows(windows), plan=plan_name(reply.plan_type), refusal=refusal)


def _refusal(reply: _Reply, main: _RateLimit | None) -> BlockReason | None:
    """Returns why the reply allows no use, if it does not. Codex heeds these three signals over the percentages."""
    reached, allowed = try_decode(reply.rate_limit_reached_type, _Reached), main.allowed if main else None
    named = _REFUSALS.get(reached.type) if reached else None
    if reply.spend_control and reply.spend_control.reached and named is not BlockReason.NO_CREDITS:
        return BlockReason.SPEND_CAP
    return named or (BlockReason.REFUSED if allowed is False or (reached and not allowed) else None)


def _spend(holders: Iterable[_Capped | None], reached: bool, now: int) -> Window | None:
    caps = [cap for holder in holders if holder and (cap := try_decode(holder.individual_limit, _Cap))]
    if reached:  # it may have no amounts, or be a cap of zero
        return spend_window(100, caps[0].instant(now) if caps else None)
    for cap in caps:
        if cap.limit and (used := cap.used_percent if cap.used is None else 100 * cap.used / cap.limit) is not None:
            return spend_window(used, cap.instant(now))
    return None


def _windows(limit: _RateLimit, scope: str, order: int, now: int) -> Iterator[Window]:
    for slot in (limit.primary_window, limit.secondary_window):
        if isinstance(slot, _Window) and slot.limit_window_seconds >= 60:  # one of no length is a placeholder
            minutes = round(slot.limit_window_seconds / 60)
            yield Window(minutes, percent(slot.used_percent), slot.instant(now), scope, not scope, order)
