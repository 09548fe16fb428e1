"""Copilot's monthly allowances, from the endpoint that its editors ask."""

from datetime import datetime

from msgspec import Raw, Struct
from msgspec.structs import replace

from aiusagebar.model.limits import LimitReport
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.services.replies import (
    decode,
    epoch_seconds,
    monthly_window,
    percent,
    percent_of,
    reset_time,
    short_name,
)

PATH = "/copilot_internal/user"
HEADERS = {"X-GitHub-Api-Version": "2025-04-01"}
PREMIUM, CHAT, COMPLETIONS = "Premium", "Chat", "Completions"
_BUCKETS = {"premium_interactions": PREMIUM, "chat": CHAT, "completions": COMPLETIONS}


class _Snapshot(Struct):
    entitlement: float | None = None
    remaining: float | None = None
    percent_remaining: float | None = None
    unlimited: bool = False
    overage_permitted: bool | None = None


class _Reply(Struct):
    copilot_plan: str | None = None
    access_type_sku: str | None = None
    quota_snapshots: dict[str, Raw] | None = None
    quota_reset_date_utc: str | None = None
    quota_reset_date: str | None = None
    # Older replies to a free seat.
    limited_user_quotas: dict[str, float] | None = None  # what remains
    monthly_quotas: dict[str, float] | None = None
    limited_user_reset_date: str | None = None


def read_reply(content: bytes, now: int) -> LimitReport:
    reply = decode(content, _Reply)
    if reply.access_type_sku == "no_access":
        raise ProblemError(Code.NO_PLAN)
    buckets = _buckets(reply)
    if not buckets:
        raise ProblemError(Code.REPLY_CHANGED)
    used = {name: _used(bucket) for name, bucket in buckets.items() if _is_metered(bucket)}
    resets_at = reset_time(_reset_seconds(reply), now)
    windows = tuple(
        monthly_window(figure, resets_at, name, account_wide=name == PREMIUM or PREMIUM not in used, order=order)
        for order, (name, figure) in enumerate(used.items())
    )
    windows = tuple(replace(each, has_overage=bool(buckets[each.name].overage_permitted)) for each in windows)
    return LimitReport(now, now, windows, plan=_plan_name(reply))


def _buckets(reply: _Reply) -> dict[str, _Snapshot]:
    given, totals, left = reply.quota_snapshots or {}, reply.monthly_quotas or {}, reply.limited_user_quotas or {}
    current = {name: decode(given[key], _Snapshot) for key, name in _BUCKETS.items() if key in given}
    return current or {name: _Snapshot(totals[key], left.get(key)) for key, name in _BUCKETS.items() if key in totals}


def _is_metered(bucket: _Snapshot) -> bool:
    """No entitlement is a free seat's premium bucket, or a seat that an organisation pays for by use."""
    if bucket.entitlement is None and not bucket.unlimited:
        raise ProblemError(Code.REPLY_CHANGED)
    return not bucket.unlimited and (bucket.entitlement or 0) > 0


def _used(bucket: _Snapshot) -> float:
    if bucket.percent_remaining is not None:
        return percent(100 - bucket.percent_remaining)
    if bucket.remaining is None or bucket.entitlement is None:
        raise ProblemError(Code.REPLY_CHANGED)
    return percent_of(bucket.entitlement - bucket.remaining, bucket.entitlement)


def _reset_seconds(reply: _Reply) -> float | None:
    given = reply.quota_reset_date_utc or reply.quota_reset_date or reply.limited_user_reset_date
    try:
        return epoch_seconds(datetime.fromisoformat(given or ""))  # it may be a date alone
    except ValueError:
        return None


def _plan_name(reply: _Reply) -> str | None:
    if reply.access_type_sku == "free_limited_copilot":
        return "Free"
    return short_name((reply.copilot_plan or "").replace("_", " ")).title() or None
