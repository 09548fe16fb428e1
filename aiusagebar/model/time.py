"""Units of time, and the one definition of a local day."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta, tzinfo

from msgspec import Struct

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
# Every zone's offset is a multiple of this, so sums per slot add up to exact local days anywhere.
SLOT = 15 * MINUTE

# No supported tool is older than the first, and packed events hold nothing later than the second.
EARLIEST = 1_672_531_200_000  # 2023
LATEST = 4_102_444_800_000  # 2100

# None is the system's zone, as it is at the moment of asking.
Zone = tzinfo | None


class Period(Struct, frozen=True):
    """From `start` up to, but not including, `end`."""

    start: int = 0
    end: int = LATEST


def instant(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def local(at: int, zone: Zone) -> datetime:
    return datetime.fromtimestamp(at / 1000, zone)


def iso(at: int | None) -> str | None:
    return None if at is None else f"{local(at, UTC).isoformat()[:19]}Z"  # strftime takes thrice as long


def day_of(at: int, zone: Zone) -> date:
    return local(at, zone).date()


def day_start(day: date, zone: Zone) -> int:
    # Where a clock change skips midnight, this gives the first instant that exists.
    return instant(datetime(day.year, day.month, day.day, tzinfo=zone))


def days_period(first: date, last: date, zone: Zone) -> Period:
    return Period(day_start(first, zone), day_start(last + timedelta(1), zone))


def month_period(day: date, zone: Zone) -> Period:
    """Returns the calendar month that has this day."""
    first = day.replace(day=1)
    return Period(day_start(first, zone), day_start((first + timedelta(31)).replace(day=1), zone))


def last_days(count: int, now: int, zone: Zone) -> Period:
    """Today and the days before it."""
    today = day_of(now, zone)
    return days_period(today - timedelta(count - 1), today, zone)


def days_in(period: Period, zone: Zone) -> Iterator[date]:
    first, last = day_of(period.start, zone), day_of(period.end - 1, zone)
    return (first + timedelta(step) for step in range((last - first).days + 1))
