"""What a window is expected to do until its reset."""

from msgspec import Struct

from aiusagebar.model.time import DAY

_NOTABLE_CHANCE = 0.25
_UNUSED_WITHIN = 2 * DAY
_UNUSED_POINTS = 20


class ForecastPoint(Struct, frozen=True, gc=False):
    """The percentage expected at one moment, and the range that holds eight times in ten."""

    at: int
    low: float
    percent: float
    high: float


class Forecast(Struct, frozen=True):
    """Words, times and chart all come from this."""

    path: tuple[ForecastPoint, ...]  # from now to the reset
    runs_out_at: int | None
    earliest_at: int | None  # the range of that time; None where it reaches past the reset
    latest_at: int | None
    chance: float  # of running out
    knows_week: bool  # the user's own week has been learnt
    is_long: bool  # the window lasts for days

    @property
    def at_reset(self) -> ForecastPoint:
        return self.path[-1]

    @property
    def runs_out(self) -> bool:
        return self.runs_out_at is not None

    @property
    def may_run_out(self) -> bool:
        """Tells whether the chance is worth a word, though perhaps no warning."""
        return self.runs_out or self.chance >= _NOTABLE_CHANCE

    @property
    def points_a_day(self) -> float | None:
        """Returns the daily use that would just last, while a long window has more than a day to go."""
        days = (self.at_reset.at - self.path[0].at) / DAY
        return (100 - self.path[0].percent) / days if self.is_long and days > 1 else None

    @property
    def unused_percent(self) -> float | None:
        """Returns what a long window is about to leave unused, if even the top of the range leaves much."""
        is_near = self.is_long and self.at_reset.at - self.path[0].at <= _UNUSED_WITHIN
        return 100 - self.at_reset.percent if is_near and self.at_reset.high <= 100 - _UNUSED_POINTS else None
