"""Limits: what a vendor reported, and what is shown for it."""

from enum import IntEnum, StrEnum

from msgspec import Struct

from aiusagebar.model.accounts import Account
from aiusagebar.model.forecast import Forecast
from aiusagebar.model.outages import PageReading
from aiusagebar.model.problems import NOT_UNDERSTOOD, Problem
from aiusagebar.model.time import MINUTE

FIVE_HOURS = 300
ONE_WEEK = 10_080
ONE_MONTH = 43_200
MONTHLY, SPEND = "Monthly", "Spend"
# Vendors' reset times stray a little between readings of one window.
SAME_RESET = 2 * MINUTE
# Parallel sessions can log figures that are a few points behind each other.
JITTER = 3
NEARLY_FULL = 80  # percent


def same_reset(one: int | None, other: int | None) -> bool:
    return one == other if one is None or other is None else abs(one - other) <= SAME_RESET


class Window(Struct, frozen=True, gc=False):
    """One limit, as a vendor gave it."""

    minutes: int | None  # None for a spending cap of no known period
    used_percent: float
    resets_at: int | None
    scope: str = ""  # a model or a pool
    account_wide: bool = True
    order: int = 0  # of its scope, among the service's
    name: str = ""  # stands in the label in place of the length, where that varies or does not tell windows apart
    by_calendar: bool = False  # it resets on a date, so `minutes` is the length of this period only
    has_overage: bool = False  # once it is spent, work goes on at extra cost; stored only for a window with a name

    @property
    def kind(self) -> str:
        """Returns the label without the scope."""
        return self.name or length_label(self.minutes)

    @property
    def label(self) -> str:
        return f"{self.kind} ({self.scope})" if self.scope else self.kind


def length_label(minutes: int | None) -> str:
    if minutes is None:
        return SPEND
    if minutes == ONE_WEEK:
        return "Weekly"
    if 28 * 1440 <= minutes <= 31 * 1440:
        return MONTHLY
    if minutes % 1440 == 0:
        return f"{minutes // 1440}d"
    return f"{minutes // 60}h" if minutes % 60 == 0 else f"{minutes}m"


EVERY_SCOPE = "*"


class BlockReason(StrEnum):
    LIMIT = "limit"  # a window is spent
    SPEND_CAP = "spend_cap"
    NO_CREDITS = "no_credits"
    REFUSED = "refused"  # the vendor allows no use, and gives none of the reasons above


class LimitReport(Struct, gc=False):
    """Windows that a vendor gave together, unchanged from `first_at` to `last_at`."""

    first_at: int
    last_at: int
    windows: tuple[Window, ...]
    covers: str | None = EVERY_SCOPE  # the scope of which it lists every window; the others there are gone
    sign_in: str | None = None
    plan: str | None = None
    refusal: BlockReason | None = None  # set if the vendor says that it allows no use, whatever the windows read
    balance: float | None = None  # prepaid US dollars that are left


class Reading(Struct, frozen=True, gc=False):
    at: int
    used_percent: float
    resets_at: int | None


class LimitHit(Struct, frozen=True):
    """A stretch of time for which one limit was spent."""

    label: str
    account_wide: bool
    at: int  # when it was first seen to be spent
    last_seen_at: int
    until: int | None  # its reset, or an earlier reading with room; None if neither is known
    has_overage: bool = False

    def blocked_for(self, now: int) -> int:
        return 0 if self.has_overage else max(0, min(now, self.until or now) - self.at)


class Tier(StrEnum):
    LIVE = "live"
    OBSERVED = "observed"
    ESTIMATE = "estimate"
    NONE = "none"


class Gauge(Struct, frozen=True):
    """One limit, as it stands now."""

    window: Window
    tier: Tier
    used_percent: float | None
    resets_at: int | None
    observed_at: int | None = None
    at_least: bool = False
    weighted: float | None = None  # behind an estimate
    forecast: Forecast | None = None

    @property
    def label(self) -> str:
        return self.window.label

    @property
    def is_official(self) -> bool:
        return self.tier in (Tier.LIVE, Tier.OBSERVED)

    @property
    def is_spent(self) -> bool:
        return self.is_official and (self.used_percent or 0) >= 100

    @property
    def is_nearly_full(self) -> bool:
        return self.is_official and (self.used_percent or 0) >= NEARLY_FULL

    def pace(self, now: int) -> float | None:
        """The percentage that even use would have reached."""
        if self.resets_at is None or self.window.minutes is None:
            return None
        return min(100, max(0, 100 - 100 * (self.resets_at - now) / (self.window.minutes * MINUTE)))


class Blocked(Struct, frozen=True):
    """Says why an account can do no work now, and until when."""

    reason: BlockReason
    until: int | None  # None if the vendor has given no time
    gauge: Gauge | None = None  # the spent window that is the last to reset


class Severity(IntEnum):
    """How urgently an account's limits need a look. The worst is the greatest."""

    CALM = 0
    WARNING = 1
    BLOCKED = 2


class Balance(Struct, frozen=True):
    """Prepaid money that is left."""

    usd: float
    at: int
    is_live: bool

    @property
    def tier(self) -> Tier:
        return Tier.LIVE if self.is_live else Tier.OBSERVED


class Status(Struct, frozen=True):
    """One account's limits."""

    account: Account
    plan: str | None
    gauges: tuple[Gauge, ...]
    headline: Gauge | None
    problems: tuple[Problem, ...] = ()
    answered: bool = False  # the vendor has said which windows there are
    blocked: Blocked | None = None
    balance: Balance | None = None
    outage: PageReading | None = None  # None unless the service's status page is checked
    bar_place: int | None = 0  # the bar is sorted by it; None if the user has left the account out

    @property
    def headline_percent(self) -> float | None:
        return 100.0 if self.blocked else self.headline.used_percent if self.headline else None

    @property
    def binding(self) -> Gauge | None:
        """Returns the window that is nearly full and fuller than the headline, if there is one.

        A window that stops all work comes before one model's. A cap on extra spending does not bind.
        """
        shown = self.headline.used_percent if self.headline and self.headline.is_official else None
        fuller = [
            gauge
            for gauge in self.gauges
            if gauge.is_nearly_full
            and (gauge.used_percent or 0) > (shown or 0)
            and (gauge.window.minutes or gauge in self.blocking)
        ]
        return max(fuller, key=lambda gauge: (gauge in self.blocking, gauge.used_percent), default=None)

    @property
    def severity(self) -> Severity:
        if self.blocked:
            return Severity.BLOCKED
        return Severity.WARNING if self.binding or (self.headline and self.headline.is_nearly_full) else Severity.CALM

    @property
    def tier(self) -> Tier:
        return self.headline.tier if self.headline else self.balance.tier if self.balance else Tier.NONE

    @property
    def not_understood(self) -> bool:
        return any(problem.code in NOT_UNDERSTOOD for problem in self.problems)

    @property
    def blocking(self) -> tuple[Gauge, ...]:
        """The gauges that can stop all work."""
        wide = tuple(gauge for gauge in self.gauges if gauge.window.account_wide)
        return wide or ((self.headline,) if self.headline else ())


class Refusal(Struct, frozen=True):
    """A vendor's word that it allows no use, and when it last said so."""

    reason: BlockReason
    at: int
