"""MiniMax's token plan, from the endpoint that says what remains of it."""

from msgspec import Raw, Struct

from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK, LimitReport, Window, length_label
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import MINUTE, SECOND
from aiusagebar.services.replies import decode, percent, percent_of, reset_time

PATH = "/v1/token_plan/remains"
_SPENT, _UNLIMITED = 2, 3
_INTERVAL = length_label(FIVE_HOURS)
_FAILURES = {1002: Code.RATE_LIMITED, 1004: Code.REJECTED, 2049: Code.REJECTED}


class _Outcome(Struct):
    status_code: int


class _Reply(Struct):
    base_resp: _Outcome | None = None
    model_remains: list[Raw] | None = None


class _Named(Struct):
    model_name: str


class _Row(Struct):
    start_time: float | None = None
    end_time: float | None = None
    weekly_end_time: float | None = None
    current_interval_status: int | None = None
    current_interval_remaining_percent: float | None = None
    current_interval_total_count: float | None = None
    current_interval_usage_count: float | None = None
    current_weekly_status: int | None = None
    current_weekly_remaining_percent: float | None = None
    current_weekly_total_count: float | None = None
    current_weekly_usage_count: float | None = None


def read_reply(content: bytes, now: int) -> LimitReport:
    row = _text_row(decode(content, _Reply))
    if row.current_interval_status == row.current_weekly_status == _UNLIMITED:
        if row.current_interval_total_count or row.current_weekly_total_count:
            return LimitReport(now, now, ())
        raise ProblemError(Code.NO_PLAN)
    interval = _used(
        row.current_interval_status,
        row.current_interval_remaining_percent,
        row.current_interval_total_count,
        row.current_interval_usage_count,
    )
    week = _used(
        row.current_weekly_status,
        row.current_weekly_remaining_percent,
        row.current_weekly_total_count,
        row.current_weekly_usage_count,
    )
    if interval is None and row.current_interval_status != _UNLIMITED:
        raise ProblemError(Code.REPLY_CHANGED)
    start, end, week_end = (
        reset_time(at and at / SECOND, now) for at in (row.start_time, row.end_time, row.weekly_end_time)
    )
    windows = []
    if interval is not None:  # the last one of a day has four hours, and is the same limit
        minutes = round((end - start) / MINUTE) if start and end else 0
        windows.append(Window(minutes if 0 < minutes <= 1440 else FIVE_HOURS, interval, end, name=_INTERVAL))
    if week is not None:
        windows.append(Window(ONE_WEEK, week, week_end))
    if not windows:
        raise ProblemError(Code.REPLY_CHANGED)
    return LimitReport(now, now, tuple(windows))


def _text_row(reply: _Reply) -> _Row:
    """Returns the row of the coding models; the others are for speech, video and the like."""
    if reply.base_resp and (code := reply.base_resp.status_code):  # errors come with HTTP 200
        raise ProblemError(_FAILURES[code]) if code in _FAILURES else ProblemError(Code.VENDOR_ERROR, str(code)[:10])
    rows = {decode(each, _Named).model_name: each for each in reply.model_remains or ()}
    row = rows.get("general") or next((each for name, each in rows.items() if name.startswith("MiniMax-M")), None)
    if row is None:
        raise ProblemError(Code.REPLY_CHANGED)
    return decode(row, _Row)


def _used(status: int | None, percent_left: float | None, total: float | None, left: float | None) -> float | None:
    """Returns None if there is no such limit. `left` is the reply's `usage_count`, which is what remains."""
    if status in (_SPENT, _UNLIMITED):
        return 100.0 if status == _SPENT else None
    if percent_left is not None:
        return percent(100 - percent_left)
    if total and left is not None:
        return percent_of(total - left, total)
    if total or status is not None:
        raise ProblemError(Code.REPLY_CHANGED)
    return None
