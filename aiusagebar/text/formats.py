"""Numbers, durations and dates, as the language in force writes them."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from functools import cache, lru_cache

from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND, Zone, day_of, local
from aiusagebar.model.usage import Usage
from aiusagebar.text.language import _, language

UNKNOWN = "–"
_MOST_PARTS = 6  # the most path components that a folder's name shows


def number(value: float) -> str:
    return f"{value:,.0f}"  # all three languages group digits alike


def compact(value: float | None) -> str:
    """Abbreviates a large number, as in 193.8M, 1.9억 or 1.9億."""
    if value is None:
        return UNKNOWN
    if value < 10_000:
        return number(value)
    has_four_digits = language() != "en" and 10**7 <= value < 10**8  # 5732만
    zeros = _compact_unit(len(str(round(value))), language())[0]
    rounded = round(round(value), -zeros if has_four_digits else 1 - zeros)
    zeros, unit = _compact_unit(len(str(rounded)), language())  # 999,960 has become 1M
    return f"{rounded / 10**zeros:.1f}".removesuffix(".0") + unit


@cache  # Babel takes a tenth of a millisecond over each number
def _compact_unit(digits: int, locale: str) -> tuple[int, str]:
    """Returns the unit for numbers of this many digits, as its count of zeros and its sign: (6, "M")."""
    from babel.numbers import format_compact_decimal

    written = format_compact_decimal(10 ** (digits - 1), locale=locale).replace(",", "")
    unit = written.lstrip("10")
    return digits - len(written.removesuffix(unit)), unit


def whole_percent(value: float) -> int:
    """Rounds a percentage, but never up to 100: that would look like a full window."""
    return min(math.floor(value + 0.5), 100 if value >= 100 else 99)


def percent(value: float | None) -> str:
    return UNKNOWN if value is None else f"{whole_percent(value)}%"


def share(value: float | None) -> str:
    if value and value < 0.005:
        return "<1%"
    return percent(None if value is None else 100 * value)


def dollars(value: float) -> str:
    return "<$0.01" if 0 < value < 0.005 else f"${value:,.0f}" if value >= 1000 else f"${value:,.2f}"


def cost(usage: Usage) -> str:
    """Formats a cost. `~` marks a price taken from a similar model, and `+` that some calls have no price."""
    if usage.cost_usd is None:
        return _("unpriced")
    return ("~" if usage.approximate_calls else "") + dollars(usage.cost_usd) + ("+" if usage.unpriced_calls else "")


def duration(length: float | None) -> str:
    if length is None:
        return UNKNOWN
    length = max(0, round(length))
    if length < 10 * SECOND and length % SECOND:
        return _("{seconds} s").format(seconds=f"{length / SECOND:.1f}")
    if length < MINUTE:
        return _("{seconds} s").format(seconds=length // SECOND)
    if length < HOUR:
        return _("{minutes} min").format(minutes=length // MINUTE)
    if length < 2 * DAY:
        return _("{hours} h {minutes} min").format(hours=length // HOUR, minutes=length % HOUR // MINUTE)
    return _("{days} d {hours} h").format(days=length // DAY, hours=length % DAY // HOUR)


def age(length: int) -> str:
    return duration(max(0, length) // SECOND * SECOND)


def clock(at: int, zone: Zone, seconds: bool = False) -> str:
    return local(at, zone).time().isoformat("seconds" if seconds else "minutes")


def day(value: date, skeleton: str = "MMMd") -> str:
    return _day(value, skeleton, language())


@lru_cache(maxsize=1024)  # a long table repeats its days, and Babel is slow
def _day(value: date, skeleton: str, locale: str) -> str:
    from babel.dates import format_skeleton

    midnight = datetime(value.year, value.month, value.day, tzinfo=UTC)
    return format_skeleton(skeleton, midnight, tzinfo=UTC, locale=locale)


def day_range(since: int | None, until: int | None, zone: Zone) -> str:
    """Returns the days from one moment to just before another; nothing if both ends are open."""
    first, last = (at and day(day_of(at, zone), "yMMMd") for at in (since, until and until - 1))
    if first and last:
        return first if first == last else f"{first} – {last}"
    return _("since {day}").format(day=first) if first else _("until {day}").format(day=last) if last else ""


def date_and_time(at: int, zone: Zone) -> str:
    return f"{day(day_of(at, zone))} {clock(at, zone)}"


def moment(at: int, now: int, zone: Zone) -> str:
    """Formats a time as briefly as is clear: 15:29, Tue 09:00 or Dec 3 09:00."""
    days_away = (day_of(at, zone) - day_of(now, zone)).days
    if days_away == 0:
        return clock(at, zone)
    return f"{day(day_of(at, zone), 'E')} {clock(at, zone)}" if 0 < days_away < 7 else date_and_time(at, zone)


def whole_parts(values: Sequence[float], total: int) -> list[int]:
    """Rounds the values to whole numbers that add up to `total`, by the largest remainder method."""
    whole = [math.floor(value) for value in values]
    by_remainder = sorted(range(len(values)), key=lambda index: whole[index] - values[index])
    for index in by_remainder[: max(0, total - sum(whole))]:
        whole[index] += 1
    return whole


def folder_name(folder: str | None, parts: int = 1) -> str:
    if not folder:
        return _("Unknown folder")
    return "/".join(folder.replace("\\", "/").rstrip("/").split("/")[-parts:]) or folder


def folder_names(folders: Iterable[str | None]) -> dict[str | None, str]:
    """Maps each folder to its name, adding parent folders where two names would be the same."""
    names: dict[str | None, str] = {}
    alike = set(folders)
    for parts in range(1, _MOST_PARTS + 1):
        names.update((folder, folder_name(folder, parts)) for folder in alike)
        counts = Counter(names[folder] for folder in alike)
        alike = {folder for folder in alike if counts[names[folder]] > 1}
    return names
