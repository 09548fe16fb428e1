"""Turns the numbers, times and sign-ins that vendors give into our values."""

import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import TypeVar

import msgspec

from aiusagebar.model.limits import MONTHLY, Window
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import DAY, EARLIEST, SECOND, local
from aiusagebar.system.files import read_small

T = TypeVar("T")
UNDECODABLE = (ValueError, RecursionError)  # msgspec's errors and UnicodeDecodeError are ValueErrors
LONGEST_WINDOW = 400 * DAY
SPEND_ORDER = 1000
# A backslash or a whole pair, which stay; or half a pair.
_ESCAPE = rb"(?i)\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(ud[89a-f][0-9a-f]{2}))"


def decode(content: bytes | msgspec.Raw, shape: type[T], otherwise: Code = Code.REPLY_CHANGED) -> T:
    value = try_decode(content, shape)
    if value is None:
        raise ProblemError(otherwise)
    return value


def try_decode(content: bytes | bytearray | str | msgspec.Raw, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(content, type=shape, strict=False)
    except (msgspec.ValidationError, RecursionError):
        return None
    except ValueError:
        given = content.encode(errors="replace") if isinstance(content, str) else bytes(content)
        return None if (repaired := replace_lone_surrogates(given)) == given else try_decode(repaired, shape)


def replace_lone_surrogates(content: bytes) -> bytes:
    """Replaces each lone half of a surrogate pair in JSON, which a program leaves when it cuts long text short."""
    if not re.search(rb"\\u[dD][89a-fA-F]", content):
        return content
    return re.sub(_ESCAPE, lambda found: rb"\ufffd" if found[1] else found[0], content)


def read_json(path: str, shape: type[T], limit: int = 1 << 20) -> T:
    """Reads a tool's own settings file. One that is missing or not understood has the shape's defaults."""
    try:
        return try_decode(read_small(path, limit), shape) or shape()
    except OSError:
        return shape()


def percent(value: float) -> float:
    if not math.isfinite(value):
        raise ProblemError(Code.REPLY_CHANGED)
    return round(min(100.0, max(0.0, value)), 2)


def epoch_seconds(moment: datetime | None) -> float | None:
    return None if moment is None else (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def reset_time(seconds: float | None, now: int) -> int | None:
    """To the nearest second; None for a time that no window could have."""
    if seconds is None or not EARLIEST <= seconds * SECOND <= now + LONGEST_WINDOW:
        return None
    return round(seconds) * SECOND


def spend_window(used_percent: float, resets_at: int | None, stops_all_work: bool = False) -> Window:
    return Window(None, percent(used_percent), resets_at, account_wide=stops_all_work, order=SPEND_ORDER)


def percent_of(used: float, allowance: float) -> float:
    """Returns the percentage of an allowance that is used."""
    if not 0 < allowance < math.inf:
        raise ProblemError(Code.REPLY_CHANGED)
    return percent(100 * used / allowance)


def monthly_window(
    used_percent: float,
    resets_at: int | None,
    name: str = MONTHLY,
    scope: str = "",
    account_wide: bool = True,
    order: int = 0,
) -> Window:
    """Returns a window that began a calendar month before its reset."""
    days = 30
    if resets_at is not None:
        end = local(resets_at, UTC)
        days = max(end.day, (end - timedelta(end.day)).day)  # 31 March looks back to the end of February
    return Window(days * 1440, percent(used_percent), resets_at, scope, account_wide, order, name, by_calendar=True)


def short_name(text: str) -> str:
    return " ".join(text.split())[:60]


def sorted_windows(windows: Iterable[Window]) -> tuple[Window, ...]:
    """One window per label, the first winning."""
    by_label: dict[str, Window] = {}
    for window in windows:
        by_label.setdefault(window.label, window)
    return tuple(sorted(by_label.values(), key=lambda window: (window.order, window.minutes or 0)))
