"""The GLM coding plan's limits, from the quota endpoint."""

from typing import Annotated

from msgspec import Meta, Raw, Struct

from aiusagebar.model.limits import ONE_WEEK, LimitReport, Window
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import SECOND
from aiusagebar.services.replies import (
    decode,
    monthly_window,
    percent,
    percent_of,
    reset_time,
    short_name,
    sorted_windows,
)

PATH = "/api/monitor/usage/quota/limit"
_CODING = ("TOKENS_LIMIT", "CREDIT_LIMIT")
_TOOL_CALLS = "TIME_LIMIT"  # despite its name
_HOURS, _MONTH, _WEEK = 3, 5, 6
_BAD_KEY = (401, 1000, 1001, 1002, 1003, 1004)
_EXPIRED_PLAN = 1309


class _Kind(Struct):
    type: str


class _Limit(_Kind, rename="camel"):
    unit: int
    number: Annotated[int, Meta(ge=1, le=744)]
    percentage: float | None = None
    usage: float | None = None  # the allowance
    current_value: float | None = None
    next_reset_time: float | None = None


class _Data(Struct):
    limits: list[Raw]
    level: str | None = None


class _Reply(Struct):
    code: int = 200
    msg: str | None = None
    success: bool = True
    data: Raw = Raw()


def read_reply(content: bytes, now: int) -> LimitReport:
    reply = decode(content, _Reply)
    if not reply.success or reply.code not in (0, 200):  # errors come with HTTP 200
        raise _failure(reply)
    is_list = bytes(reply.data).startswith(b"[")
    data = _Data(decode(reply.data, list[Raw])) if is_list else decode(reply.data, _Data)
    known = [each for each in data.limits if decode(each, _Kind).type in (*_CODING, _TOOL_CALLS)]
    windows = sorted_windows(_window(decode(each, _Limit), now) for each in known)
    if not any(window.account_wide for window in windows):
        raise ProblemError(Code.REPLY_CHANGED)
    return LimitReport(now, now, windows, plan=short_name(data.level or "").title() or None)


def _failure(reply: _Reply) -> ProblemError:
    if reply.code in _BAD_KEY:
        return ProblemError(Code.REJECTED)
    if reply.code == _EXPIRED_PLAN or "coding plan" in (reply.msg or "").lower():
        return ProblemError(Code.NO_PLAN)
    return ProblemError(Code.VENDOR_ERROR, str(reply.code)[:10])


def _window(limit: _Limit, now: int) -> Window:
    if limit.usage and limit.current_value is not None:
        used = percent_of(limit.current_value, limit.usage)
    elif limit.percentage is not None:
        used = percent(limit.percentage)
    else:
        raise ProblemError(Code.REPLY_CHANGED)
    resets_at = reset_time(limit.next_reset_time and limit.next_reset_time / SECOND, now)
    scope, order = ("MCP", 1) if limit.type == _TOOL_CALLS else ("", 0)
    if limit.unit == _MONTH and limit.number == 1:
        return monthly_window(used, resets_at, scope=scope, account_wide=not scope, order=order)
    if limit.unit not in (_HOURS, _WEEK):
        raise ProblemError(Code.REPLY_CHANGED)
    minutes = ONE_WEEK if limit.unit == _WEEK else 60 * limit.number  # a week's number is 1 or 7
    return Window(minutes, used, resets_at, scope, not scope, order)
