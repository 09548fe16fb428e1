"""Antigravity's limits: from the quota endpoint and from its status line."""

from datetime import datetime

from msgspec import Raw, Struct

from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK, LimitReport, Window
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import HOUR
from aiusagebar.services.base import PollContext, Request
from aiusagebar.services.replies import (
    decode,
    epoch_seconds,
    percent,
    reset_time,
    short_name,
    sorted_windows,
    try_decode,
)

_LENGTHS = {"5h": FIVE_HOURS, "weekly": ONE_WEEK}
_POOLS = {"gemini": "Gemini", "3p": "Claude/GPT", "gemini-argon-wtu": "Argon"}
_CLIENT = {"ideType": "ANTIGRAVITY", "platform": "PLATFORM_UNSPECIFIED", "pluginType": "GEMINI"}


class _Remaining(Struct, rename="camel"):
    remaining_fraction: float | None = None
    value: float | None = None


class _Bucket(Struct, rename="camel"):
    bucket_id: str
    window: str | None = None
    remaining_fraction: float | None = None
    remaining: _Remaining | None = None
    reset_time: datetime | None = None
    disabled: bool | None = None

    def fraction(self) -> float | None:
        nested = self.remaining or _Remaining()
        given = (self.remaining_fraction, nested.remaining_fraction, nested.value)
        return next((fraction for fraction in given if fraction is not None), None)


class _Group(Struct, rename="camel"):
    display_name: str | None = None
    buckets: list[_Bucket] = []


class _Summary(Struct, rename="camel"):
    groups: list[_Group] | None = None
    response: "_Summary | None" = None
    summary: "_Summary | None" = None
    quota_summary: "_Summary | None" = None


class _Tier(Struct):
    name: str | None = None


class _Plan(Struct, rename="camel"):
    paid_tier: _Tier | None = None
    current_tier: _Tier | None = None
    cloudaicompanion_project: Raw = Raw()


def fetch(host: str, poll: PollContext) -> LimitReport:
    state, now = poll.state, poll.now
    # The version decides which pools come back.
    headers = {"User-Agent": f"AIUsageBar antigravity/cli/{poll.client_version}"}
    if state.plan is None and not 0 <= now - state.plan_asked_at < HOUR:
        state.plan_asked_at = now
        try:
            reply = poll.send(Request(host, "/v1internal:loadCodeAssist", headers, {"metadata": _CLIENT}))
            state.plan, state.memo = read_plan(reply)
        except ProblemError as error:
            if error.problem.code in (Code.RATE_LIMITED, Code.TIMEOUT):
                raise
    body = {"project": state.memo} if state.memo else {}
    return read_reply(poll.send(Request(host, "/v1internal:retrieveUserQuotaSummary", headers, body)), now)


def read_plan(content: bytes) -> tuple[str | None, str | None]:
    plan = decode(content, _Plan)
    name = (plan.paid_tier and plan.paid_tier.name) or (plan.current_tier and plan.current_tier.name)
    return short_name(name) if name else None, try_decode(plan.cloudaicompanion_project, str)


def read_reply(content: bytes, now: int) -> LimitReport:
    reply = decode(content, _Summary)
    groups = (reply.response or reply.summary or reply.quota_summary or reply).groups
    buckets = [(group, bucket) for group in groups or () for bucket in group.buckets]
    # proto3 leaves out a zero, so a missing fraction means spent. Missing everywhere, it has been renamed.
    if not buckets or (len(buckets) > 1 and all(bucket.fraction() is None for _, bucket in buckets)):
        raise ProblemError(Code.REPLY_CHANGED)
    usable = [(group, bucket) for group, bucket in buckets if not bucket.disabled]
    windows = [window for group, bucket in usable if (window := _window(bucket, group.display_name, now))]
    if usable and not windows:
        raise ProblemError(Code.REPLY_CHANGED)
    return LimitReport(now, now, sorted_windows(windows))


def _window(bucket: _Bucket, group_name: str | None, now: int) -> Window | None:
    pool, _, suffix = bucket.bucket_id.rpartition("-")
    minutes, fraction = _LENGTHS.get(bucket.window or "") or _LENGTHS.get(suffix), bucket.fraction()
    if minutes is None or (fraction is None and bucket.reset_time is None):
        return None
    used = percent(100 - 100 * (fraction or 0))
    # An untouched bucket's reset slides with the clock.
    resets_at = reset_time(epoch_seconds(bucket.reset_time), now) if (fraction or 0) < 1 else None
    order = list(_POOLS).index(pool) if pool in _POOLS else len(_POOLS)
    scope = _POOLS.get(pool) or short_name(group_name or pool or bucket.bucket_id)
    return Window(minutes, used, resets_at, scope, pool == "gemini", order)


class _LineBucket(Struct):
    remaining_fraction: float | None = None
    reset_time: datetime | None = None
    disabled: bool | None = None


class _StatusLine(Struct):
    quota: dict[str, _LineBucket]
    plan_tier: str | None = None


def read_status_line(content: bytes, now: int) -> LimitReport | None:
    if (line := try_decode(content, _StatusLine)) is None:
        return None
    buckets = (
        _Bucket(name, remaining_fraction=given.remaining_fraction, reset_time=given.reset_time)
        for name, given in line.quota.items()
        if not given.disabled
    )
    windows = sorted_windows(window for bucket in buckets if (window := _window(bucket, None, now)))
    return LimitReport(now, now, windows, covers=None, plan=short_name(line.plan_tier or "") or None)
