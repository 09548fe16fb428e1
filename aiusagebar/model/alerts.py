"""Alerts about an account's limits."""

from enum import StrEnum

from msgspec import Struct

from aiusagebar.model.limits import Window


class AlertKind(StrEnum):
    THRESHOLD = "threshold"
    RUNNING_OUT = "running_out"
    UNUSED = "unused"
    FREE_AGAIN = "free_again"
    RUNAWAY = "runaway"
    LOW_CREDITS = "low_credits"
    REFUSED = "refused"  # never shown: it is noted so that the end of a refusal can be told


class RunawayCause(Struct, frozen=True, omit_defaults=True):
    """How a runaway has taken its points."""

    calls: int
    context: int  # tokens that its latest call read
    threads: int = 1
    repeats: int = 0  # how often in a row it has run one command, if that is unusual


class Alert(Struct, frozen=True, omit_defaults=True):
    kind: AlertKind
    at: int
    account: int
    window: Window
    points: float = 0  # the threshold (for credits, in dollars), what a runaway took, or what is about to go unused
    until_at: int | None = None  # when it runs out
    thread: int | None = None  # the runaway, or else the session that has used most of the window
    minutes: int = 0  # in which a runaway took its points
    since: int | None = None  # when those minutes began
    top_points: float = 0  # what the session that has used most has used
    cause: RunawayCause | None = None  # of a runaway
    earliest_at: int | None = None  # the range of `until_at`
    latest_at: int | None = None
    points_a_day: float | None = None  # that would make it last
