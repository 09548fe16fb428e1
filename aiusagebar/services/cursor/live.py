"""Cursor's limits for the billing cycle, from its dashboard service. Its replies leave out zeros."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.limits import LimitReport, Window
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import DAY, MINUTE, SECOND
from aiusagebar.services.base import PollContext, Request
from aiusagebar.services.replies import decode, monthly_window, percent_of, reset_time, short_name, spend_window

_SERVICE = "/aiserver.v1.DashboardService/"
_HEADERS = {"Connect-Protocol-Version": "1"}


class _PlanUsage(Struct, rename="camel"):
    total_percent_used: float | None = None
    auto_percent_used: float | None = None
    api_percent_used: float | None = None
    limit: float | None = None
    included_spend: float | None = None
    remaining: float | None = None


class _OnDemand(Struct, rename="camel"):
    individual_limit: float | None = None
    individual_used: float | None = None
    individual_remaining: float | None = None
    pooled_limit: float | None = None
    pooled_used: float | None = None
    pooled_remaining: float | None = None


class _Reply(Struct, rename="camel"):
    billing_cycle_start: float | None = None
    billing_cycle_end: float | None = None
    plan_usage: _PlanUsage | None = None
    spend_limit_usage: _OnDemand | None = None
    enabled: bool | None = None


class _Plan(Struct, rename="camel"):
    plan_name: str


class _PlanReply(Struct, rename="camel"):
    plan_info: _Plan


def fetch(host: str, poll: PollContext) -> LimitReport:
    state, now = poll.state, poll.now
    report = read_reply(poll.send(Request(host, _SERVICE + "GetCurrentPeriodUsage", _HEADERS, {})), now)
    if state.memo != poll.sign_in.id or not 0 <= now - state.plan_asked_at < DAY:
        state.memo, state.plan_asked_at = poll.sign_in.id, now
        with suppress(ProblemError):  # the limits are good without the plan's name
            report.plan = read_plan(poll.send(Request(host, _SERVICE + "GetPlanInfo", _HEADERS, {})))
    return report


def read_plan(content: bytes) -> str | None:
    return short_name(decode(content, _PlanReply).plan_info.plan_name) or None


def read_reply(content: bytes, now: int) -> LimitReport:
    reply = decode(content, _Reply)
    if reply.enabled is False:
        raise ProblemError(Code.NO_PLAN)
    # A team's seat may have a cycle and no figures; figures under some other key are a change of shape.
    if reply.plan_usage is None and (reply.billing_cycle_end is None or b"ercent" in content):
        raise ProblemError(Code.REPLY_CHANGED)
    start, end = (reset_time(at and at / SECOND, now) for at in (reply.billing_cycle_start, reply.billing_cycle_end))
    windows = list(_pools(reply.plan_usage, end)) if reply.plan_usage else []
    if start and end and DAY <= end - start <= 31 * DAY:
        windows = [replace(each, minutes=(end - start) // MINUTE) for each in windows]
    caps = list(_on_demand(reply.spend_limit_usage or _OnDemand(), end))
    has_overage = any(cap.used_percent < 100 for cap in caps)
    return LimitReport(now, now, (*(replace(each, has_overage=has_overage) for each in windows), *caps))


def _pools(usage: _PlanUsage, resets_at: int | None) -> Iterator[Window]:
    """The reply's `totalSpend` includes bonus usage, so it is never set against the limit."""
    total = usage.total_percent_used
    if total is None:
        total = _used_percent(usage.included_spend, usage.remaining, usage.limit)
    yield monthly_window(total, resets_at)
    for order, (scope, used) in enumerate((("Auto", usage.auto_percent_used), ("API", usage.api_percent_used)), 1):
        if used is not None:
            yield monthly_window(used, resets_at, scope=scope, account_wide=False, order=order)


def _on_demand(usage: _OnDemand, resets_at: int | None) -> Iterator[Window]:
    if usage.individual_limit:
        yield spend_window(
            _used_percent(usage.individual_used, usage.individual_remaining, usage.individual_limit), resets_at
        )
    elif usage.pooled_limit:
        yield spend_window(_used_percent(usage.pooled_used, usage.pooled_remaining, usage.pooled_limit), resets_at)


def _used_percent(used: float | None, remaining: float | None, limit: float | None) -> float:
    if not limit or used is remaining is None:  # they cannot both be zero
        raise ProblemError(Code.REPLY_CHANGED)
    return percent_of(limit - (remaining or 0) if used is None else used, limit)
