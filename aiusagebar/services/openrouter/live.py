"""An OpenRouter key's spending cap, and the balance of its account."""

import math
from datetime import UTC, timedelta

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.limits import SPEND, BlockReason, LimitReport, Window
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import DAY, MINUTE, Period, day_of, days_period, month_period
from aiusagebar.services.base import PollContext, Request
from aiusagebar.services.replies import decode, percent_of, spend_window

_REFUSED = (Code.FORBIDDEN, Code.REJECTED)


class _Key(Struct):
    limit: float | None  # null is uncapped; missing is a change of shape
    limit_remaining: float | None = None
    limit_reset: str | None = None
    is_free_tier: bool = False


class _KeyReply(Struct):
    data: _Key


class _Credits(Struct):
    total_credits: float
    total_usage: float


class _CreditsReply(Struct):
    data: _Credits


def fetch(host: str, poll: PollContext) -> LimitReport:
    report = read_reply(poll.send(Request(host, "/api/v1/key")), poll.now)
    report.balance = _ask_for_balance(host, poll)
    known = poll.state.balance if report.balance is None else report.balance  # a fault brings back no credits
    if known is not None and (known < 0 or (known == 0 and report.plan is None)):  # the free tier needs none
        report.refusal = BlockReason.NO_CREDITS
    return report


def _ask_for_balance(host: str, poll: PollContext) -> float | None:
    """This may take a management key, so a key that was refused is tried only once a day."""
    state = poll.state
    if state.memo == poll.sign_in.id and 0 <= poll.now - state.plan_asked_at < DAY:
        return None
    try:
        return read_balance(poll.send(Request(host, "/api/v1/credits")))
    except ProblemError as error:
        if error.problem.code in _REFUSED:
            state.memo, state.plan_asked_at, state.balance = poll.sign_in.id, poll.now, None
        return None


def read_reply(content: bytes, now: int) -> LimitReport:
    key = decode(content, _KeyReply).data
    windows = () if key.limit is None else (_cap(key.limit, key.limit_remaining, key.limit_reset, now),)
    return LimitReport(now, now, windows, plan="Free" if key.is_free_tier else None)


def read_balance(content: bytes) -> float:
    totals = decode(content, _CreditsReply).data
    if not math.isfinite(balance := totals.total_credits - totals.total_usage):
        raise ProblemError(Code.REPLY_CHANGED)
    return round(balance, 6)


def _cap(limit: float, remaining: float | None, reset: str | None, now: int) -> Window:
    """The reply's `usage` is for the key's whole life, so only what remains says how much of the cap is used."""
    if remaining is None:
        raise ProblemError(Code.REPLY_CHANGED)
    window = spend_window(percent_of(limit - remaining, limit) if limit else 100, None, stops_all_work=True)
    if (period := _period(reset, now)) is None:
        return window
    minutes = (period.end - period.start) // MINUTE
    return replace(window, minutes=minutes, resets_at=period.end, name=SPEND, by_calendar=True)


def _period(reset: str | None, now: int) -> Period | None:
    """The reply gives no time: caps reset at midnight UTC, and weeks start on Monday."""
    today = day_of(now, UTC)
    monday = today - timedelta(today.weekday())
    return {
        "daily": days_period(today, today, UTC),
        "weekly": days_period(monday, monday + timedelta(6), UTC),
        "monthly": month_period(today, UTC),
    }.get(reset or "")
