"""Holds the dates and filters that the Usage and History tabs share, and lists the choices for them."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.query import Query
from aiusagebar.model.time import Period, day_of, days_period, last_days, month_period
from aiusagebar.monitor import usage
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.filters import FilterName, Filters, Scope, choices, resolve
from aiusagebar.monitor.names import Names, names_for_app
from aiusagebar.system.host import Host

# A named period, a number of days up to today, or a first and a last day.
Dates = Literal["today", "this_month", "last_month", "all"] | int | tuple[date, date]
# For each filter, its values in the history, each with its label, which may be redacted.
FilterValues = Mapping[FilterName, Mapping[str, str]]

FILTER_NAMES: tuple[FilterName, ...] = get_args(FilterName)
_GROUPINGS: tuple[usage.By, ...] = (
    "repo", "project", "model", "branch", "payer", "tool", "account", "machine", "agent", "session", "day",
)  # fmt: skip
_USUAL_GROUPINGS: tuple[usage.By, ...] = ("repo", "model", "session")


class Selection(Struct, frozen=True):
    """The chosen dates and filters. Dates stay symbolic, so that "today" moves on at midnight."""

    dates: Dates = 30
    day: date | None = None  # one day among those dates
    filters: Filters = Filters()

    @property
    def is_narrowed(self) -> bool:
        return self.day is not None or self.filters != Filters()

    @property
    def has_one_date(self) -> bool:
        return self.dates == "today" or (isinstance(self.dates, tuple) and self.dates[0] == self.dates[1])

    def with_filter(self, name: FilterName | Literal["search"], value: str | None) -> "Selection":
        return replace(self, filters=replace(self.filters, **{name: value}))


def period_of(dates: Dates, host: Host) -> Period | None:
    """Returns the period that these dates cover now, or None for all time."""
    now, zone = host.now(), host.zone
    today = day_of(now, zone)
    if isinstance(dates, tuple):
        return days_period(*dates, zone)
    if isinstance(dates, int):
        return last_days(dates, now, zone)
    return {
        "today": last_days(1, now, zone),
        "this_month": last_days(today.day, now, zone),
        "last_month": month_period(today - timedelta(today.day), zone),
    }.get(dates)


def scope_of(monitor: Monitor, selection: Selection) -> Scope:
    scope = _resolve(monitor, selection.filters)
    dates = (selection.day, selection.day) if selection.day else selection.dates
    return scope.within(period_of(dates, monitor.host) or usage.all_time(monitor, scope))


def _resolve(monitor: Monitor, filters: Filters) -> Scope:
    names = names_for_app(monitor)
    try:
        return resolve(monitor, filters, names)
    except ProblemError as error:
        problem = error.problem
        if problem.code is Code.NO_SUCH_ACCOUNT:  # picked beside a tool that lacks it, so nothing passes
            return Scope(Query(sources=()), [], names)
        if names.hide and problem.code in (Code.NO_MATCH, Code.SEVERAL_MATCHES):  # the filters hold true names
            raise ProblemError(problem.code, "…", nearest=problem.nearest) from None
        raise


def filter_values(monitor: Monitor) -> FilterValues:
    names = names_for_app(monitor)
    with monitor.store.reading():
        found = choices(monitor, Names(monitor, hide=False), FILTER_NAMES)
        return {name: {each: names.key(name, each) for each in values} for name, values in found.items()}


def useful_filters(values: FilterValues) -> set[FilterName]:
    """Returns the filters that can tell calls apart. Projects do so only where a repo has several."""
    useful = {name for name, each in values.items() if len(each) > 1}
    return useful if len(values.get("project", ())) > len(values.get("repo", ())) else useful - {"project"}


def useful_groupings(selection: Selection, values: FilterValues) -> list[usage.By]:
    """Returns the groupings on offer. One that the selection has narrowed to a single row is left out."""
    useful = {*useful_filters(values), *_USUAL_GROUPINGS}
    if not (selection.day or selection.has_one_date):
        useful.add("day")
    return [by for by in _GROUPINGS if by in useful and getattr(selection.filters, by, None) is None]


def grouping_for(wanted: usage.By, selection: Selection, values: FilterValues) -> usage.By:
    """Returns the wanted grouping if it is on offer, or else the next level down: repos, models, then sessions."""
    offered = useful_groupings(selection, values)
    return next(by for by in (wanted, *_USUAL_GROUPINGS) if by in offered)
