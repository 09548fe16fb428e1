"""Reports tokens and list-price cost, grouped by day, model, repo and so on."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from operator import itemgetter
from typing import Any, Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.analysis.grouping import group_by
from aiusagebar.model.accounts import Account
from aiusagebar.model.payers import PAYER_KEYS, UNKNOWN
from aiusagebar.model.problems import Code, Problem
from aiusagebar.model.sources import Source
from aiusagebar.model.time import DAY, SLOT, Period, day_of, days_in, days_period, iso
from aiusagebar.model.usage import Usage, total_of
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.filters import Scope, payer_keys, search_problem, source_key
from aiusagebar.monitor.limits import logs_not_understood
from aiusagebar.store import logs, readings, sessions, usage
from aiusagebar.store.query import Column

Calendar = Literal["day", "week", "month"]
OfSource = Literal["tool", "account", "machine"]
By = Calendar | OfSource | Literal["model", "repo", "project", "branch", "session", "agent", "payer"]
_CALENDAR, _OF_SOURCE = get_args(Calendar), get_args(OfSource)


class Row(Struct, frozen=True, gc=False):
    keys: tuple[str | None, ...]  # one for each grouping; None where it is not known
    usage: Usage
    tool: str | None = None  # where there is only one; a block's service
    # The remaining fields are set only for a session or a block.
    account: str | None = None
    title: str | None = None
    project: str | None = None
    repo: str | None = None
    start: int | None = None
    end: int | None = None
    approximate: bool = False  # a block whose times are inferred
    number: int = 0  # a session's

    @property
    def key(self) -> str | None:
        return self.keys[0]


class Day(Struct, frozen=True):
    date: date
    rows: list[Row]  # by model and tool

    @property
    def usage(self) -> Usage:
        return total_of(row.usage for row in self.rows)


class Gaps(Struct, frozen=True):
    """What a total may be missing, or why there is none."""

    unreadable_lines: int
    problems: list[tuple[Account | None, Problem]]
    lower_bound_tools: list[str] = []  # those that have calls in it and do not log them all


def report(monitor: Monitor, scope: Scope, by: Sequence[By]) -> list[Row]:
    """Returns a row for each combination of keys that has calls. Dates run forwards, and the rest largest first."""
    columns = _columns(by)
    sources, payers = {each.id: each for each in scope.sources}, payer_keys(monitor)
    with monitor.store.reading() as db:
        first_days = _calendar_spans(monitor, scope, by)
        spans = None if first_days is None else tuple(span for _, span in first_days)
        found = monitor.store.remembered(usage.grouped, scope.query, tuple(columns), spans)
        roots = {values[columns.index("session")] for values, _ in found} if "session" in by else set()
        headings = sessions.headings(db, roots)

    def keys_of(name: By) -> list[Any]:
        """Returns the key in one grouping for each of the sums that were found."""
        if first_days is not None and name in _CALENDAR:
            return [_calendar_key(name, first_days[values[-1]][0]) for values, _ in found]
        if name in _OF_SOURCE:
            return [source_key(sources[values[0]], name) for values, _ in found]
        index = columns.index(name)
        stored = [values[index] for values, _ in found]
        return [payers.get(each, PAYER_KEYS[UNKNOWN]) for each in stored] if name == "payer" else stored

    groups: dict[tuple[Any, ...], tuple[list[Source], list[Usage]]] = {}
    for keys, (values, sums) in zip(zip(*map(keys_of, by), strict=True), found, strict=True):
        own, parts = groups.setdefault(keys, ([], []))
        own.append(sources[values[0]])
        parts.append(sums)

    rows, names = [], scope.names
    for keys, (own, parts) in groups.items():
        sums = total_of(parts) if len(parts) > 1 else parts[0]
        tool = own[0].tool.id if len(own) == 1 or all(each.tool is own[0].tool for each in own) else None
        shown = list(map(names.key, by, keys))
        if "session" not in by:
            rows.append(Row(tuple(shown), sums, tool))
            continue
        root = keys[by.index("session")]
        heading = names.heading(headings[root], root, is_root=True)
        shown[by.index("session")] = heading.id
        account = names.key("account", own[-1].name)
        rows.append(
            Row(
                tuple(shown),
                sums,
                tool,
                account,
                heading.title,
                heading.project,
                heading.repo,
                heading.start,
                number=root,
            )
        )
    return _in_order(rows, by)


def _columns(by: Sequence[By]) -> list[Any]:
    columns: list[Column] = ["source"]
    return [*columns, *(name for name in by if name not in _CALENDAR + _OF_SOURCE)]


def _calendar_key(name: str, day: date) -> str:
    return (day - timedelta(day.weekday()) if name == "week" else day).isoformat()[: 7 if name == "month" else 10]


def _calendar_spans(monitor: Monitor, scope: Scope, by: Sequence[By]) -> list[tuple[date, Period]] | None:
    """Divides the time that has calls into spans, each with its first day. None if the grouping needs no dates."""
    if not (units := [name for name in by if name in _CALENDAR]):
        return None
    zone, span = monitor.host.zone, usage.extent(monitor.store.db, scope.query)
    alike = group_by(days_in(span, zone) if span else (), lambda day: tuple(_calendar_key(each, day) for each in units))
    return [(days[0], days_period(days[0], days[-1], zone)) for days in alike.values()]


def _in_order(rows: list[Row], by: Sequence[By]) -> list[Row]:
    """Sorts by the first grouping, and within each of its keys by the next."""
    places: list[Iterable[float | str]] = []
    for index, name in enumerate(by):
        if name not in _CALENDAR:
            weights: dict[tuple[str | None, ...], float] = {}
            leading = [row.keys[: index + 1] for row in rows]
            for keys, row in zip(leading, rows, strict=True):
                weights[keys] = weights.get(keys, 0) + row.usage.weighted
            places.append([-weights[keys] for keys in leading])
        places.append([row.keys[index] or "" for row in rows])
    return [row for _, row in sorted(zip(zip(*places, strict=True), rows, strict=True), key=itemgetter(0))]


def daily(monitor: Monitor, scope: Scope) -> list[Day]:
    """Returns one for each calendar day of the period, also for those without calls."""
    by_day = group_by(report(monitor, scope, ("day", "model", "tool")), lambda row: row.key)
    return [
        Day(day, [replace(row, keys=row.keys[1:2]) for row in by_day.get(day.isoformat(), ())])
        for day in days_in(scope.query.period, monitor.host.zone)
    ]


def merged(rows: Iterable[Row]) -> list[Row]:
    """Adds up the rows that have the same keys."""
    found = []
    for keys, group in group_by(rows, lambda row: row.keys).items():
        tools = {row.tool for row in group}
        found.append(Row(keys, total_of(row.usage for row in group), tools.pop() if len(tools) == 1 else None))
    return _in_order(found, ["model"])


def by_model(days: Iterable[Day]) -> list[Row]:
    return merged(row for day in days for row in day.rows)


def by_block(monitor: Monitor, scope: Scope, accounts: Sequence[Account]) -> list[Row]:
    """Returns these accounts' five-hour blocks. Filters affect the blocks' sums, but not their times."""
    from aiusagebar.analysis.blocks import blocks

    rows, query = [], scope.query
    since = max(0, query.period.start - 7 * DAY)  # a block's start depends on the one before
    with monitor.store.reading() as db:
        for account in (each for each in accounts if query.payers is None or each.id in query.payers):
            resets = readings.five_hour_resets(db, account.id, since)
            if not (resets or account.has_folder or account.vendor.has_estimate):  # it may have no such window
                continue
            found = blocks(usage.slots(db, usage.paid_by(account.id, Period(since, query.period.end))), resets)
            spans = [Period(block.first_at - block.first_at % SLOT, block.last_at + SLOT) for block in found]
            name = scope.names.key("account", account.name)
            for (index,), sums in usage.grouped(db, replace(query, payers=(account.id,)), [], spans):
                block = found[index]
                rows.append(
                    Row(
                        (iso(block.start),), sums, account.vendor.id, name,
                        start=block.start, end=block.end, approximate=not block.official,
                    )
                )  # fmt: skip
    return sorted(rows, key=lambda row: row.start or 0)


def all_time(monitor: Monitor, scope: Scope) -> Period:
    """Returns whole days, from the first call until today or the last call."""
    now, zone = monitor.host.now(), monitor.host.zone
    span = usage.extent(monitor.store.db, scope.within(Period()).query) or Period(now, now)
    return days_period(day_of(min(span.start, now), zone), day_of(max(span.end - 1, now), zone), zone)


def gaps(monitor: Monitor, scope: Scope) -> Gaps:
    accounts = {each.id: Account(each.tool, each.name, each.folder, each.folder_as_set) for each in scope.sources}
    faults = logs.faults(monitor.store.db, accounts)
    problems: list[tuple[Account | None, Problem]] = [
        (accounts[each.id], Problem(Code.LOGS_CHANGED)) for each in scope.sources if logs_not_understood(monitor, each)
    ]
    problems += [
        (accounts[each.source], Problem(Code(each.problem), path=each.path)) for each in faults if each.problem
    ]
    problems += [(None, Problem(Code.LOG_UNREADABLE, path=folder)) for folder in monitor.unlisted_folders]
    problems += [(accounts[each.id], problem) for each in scope.sources for problem in monitor.folder_problems(each)]
    if monitor.scan_problem:
        problems.append((None, monitor.scan_problem))
    if no_match := search_problem(monitor, scope):
        problems.append((None, no_match))
    omitting = {
        each.tool.id
        for each in scope.sources
        if each.tool.omits_calls and usage.extent(monitor.store.db, replace(scope.query, sources=(each.id,)))
    }
    return Gaps(sum(fault.unreadable for fault in faults), problems, sorted(omitting))
