"""A service's plans, and how well one has fitted its account."""

from enum import StrEnum

from msgspec import Struct

from aiusagebar.model.accounts import Account
from aiusagebar.model.limits import Window
from aiusagebar.model.time import Period
from aiusagebar.model.usage import Usage

DAYS_A_MONTH = 30
LEAST_DAYS = 14  # of finished windows, for a verdict


class Plan(Struct, frozen=True):
    """Sizes compare only within one service. A plan without one is never replayed."""

    name: str
    usd: float | None = None  # a month
    size: float | None = None
    short_size: float | None = None  # of the windows that last hours, if that differs
    aliases: tuple[str, ...] = ()  # other names under which it is reported
    is_unconfirmed: bool = False
    is_corrected: bool = False  # by the user


class Fit(Struct, frozen=True):
    """What a period's limits came to, on one plan."""

    hits: int
    blocked: int  # milliseconds
    unused_percent: float | None  # of the longest window, on average; None until one has been seen to its end


class Replay(Struct, frozen=True):
    plan: Plan
    fit: Fit


class Verdict(StrEnum):
    KEEP = "keep"
    SMALLER = "smaller"
    LARGER = "larger"
    OUTGROWN = "outgrown"  # it often blocks, and no larger plan is known to help


class MissingData(StrEnum):
    """What a verdict would need."""

    READINGS = "no_readings"
    HISTORY = "short_history"
    GAPS = "gaps_in_readings"
    PLAN = "unknown_plan"
    SIZE = "unknown_size"


class Review(Struct, frozen=True):
    account: Account
    period: Period  # the part of the one asked for that has any history
    plan: Plan | None
    price_usd: float | None  # for that period
    usage: Usage | None  # None if the logs have no call that it paid for
    longest: Window | None
    days_seen: float
    fit: Fit | None  # None without readings
    smaller: Replay | None
    larger: Replay | None
    verdict: Verdict | None
    lacks: tuple[MissingData, ...]
    known_plans: tuple[str, ...]
