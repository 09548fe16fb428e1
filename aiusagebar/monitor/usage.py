"""Tokens and list-price cost, by day, model, project and so on."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import Literal

from msgspec import Struct

from aiusagebar.analysis.grouping import group_by
from aiusagebar.model.accounts import Account
from aiusagebar.model.problems import Code, Problem
from aiusagebar.model.time import DAY, SLOT, Period, day_of, days_in, days_period, iso
from aiusagebar.model.usage import Usage, total_of
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.limits import logs_not_understood
from aiusagebar.monitor.names import Names
from aiusagebar.store import logs, sessions, usage

By = Literal["day", "week", "month", "model", "project", "session", "block"]


class Row(Struct, frozen=True, gc=False):
    key: str | None  # None for an unknown folder
    usage: Usage
    service: str | None = None  # where there is only one
    title: str | None = None
    folder: str | None = None
    start: int | None = None
    end: int | None = None
    approximate: bool = False  # a block whose times are inferred
    number: int = 0  # a session's


class Day(Struct, frozen=True):
    date: date
    rows: list[Row]  # by model and service

    @property
    def usage(self) -> Usage:
        return total_of(row.usage for row in self.rows)


class Gaps(Struct, frozen=True):
    """What a total may be missing."""

    unreadable_lines: int
    problems: list[tuple[Account | None, Problem]]


def _ids(accounts: Sequence[Account]) -> dict[int, str]:
    return {account.id: account.vendor.id for account in accounts}


def _merge(rows: Iterable[Row]) -> list[Row]:
    merged = []
    for key, group in group_by(rows, lambda row: row.key).items():
        services = {row.service for row in group}
        merged.append(Row(key, total_of(row.usage for row in group), services.pop() if len(services) == 1 else None))
    return sorted(merged, key=lambda row: (-row.usage.weighted, row.key or ""))


def _model_rows(monitor: Monitor, accounts: Sequence[Account], period: Period) -> list[Row]:
    services = _ids(accounts)
    found = usage.grouped(monitor.store.db, period, services, "model")
    return [Row(model, sums, services[account]) for model, account, sums in found]


def daily(monitor: Monitor, accounts: Sequence[Account], period: Period) -> list[Day]:
    """One for each calendar day of the period."""
    zone = monitor.host.zone
    with monitor.store.reading():
        return [Day(day, _model_rows(monitor, accounts, days_period(day, day, zone))) for day in days_in(period, zone)]


def by_model(days: Iterable[Day]) -> list[Row]:
    return _merge(row for day in days for row in day.rows)


def model_totals(monitor: Monitor, accounts: Sequence[Account], period: Period) -> list[Row]:
    return _merge(_model_rows(monitor, accounts, period))


def by_session(monitor: Monitor, accounts: Sequence[Account], period: Period, names: Names) -> list[Row]:
    services = _ids(accounts)
    with monitor.store.reading() as db:
        found: dict[int, tuple[int, Usage]] = {}
        for root, account, sums in usage.grouped(db, period, services, "session"):
            found[root] = (account, total_of((found[root][1], sums)) if root in found else sums)
        headings = sessions.headings(db, found)
    rows = []
    for root, (account, sums) in found.items():
        id_, title, folder, start = headings[root]
        rows.append(
            Row(id_, sums, services[account], names.title(title, root, True), names.folder(folder), start, number=root)
        )
    return sorted(rows, key=lambda row: (-row.usage.weighted, row.key or ""))


def by_project(session_rows: Iterable[Row]) -> list[Row]:
    return _merge(Row(row.folder, row.usage, row.service) for row in session_rows)


def _by_calendar(monitor: Monitor, accounts: Sequence[Account], period: Period, by: By) -> list[Row]:
    def key(day: date) -> str:
        return (day - timedelta(day.weekday()) if by == "week" else day).isoformat()[: 7 if by == "month" else 10]

    zone, ids = monitor.host.zone, _ids(accounts)
    with monitor.store.reading() as db:
        span = usage.extent(db, period, ids)
        return [
            Row(name, sums)
            for name, days in group_by(days_in(span, zone) if span else (), key).items()
            if (sums := usage.total(db, days_period(days[0], days[-1], zone), ids))
        ]


def _by_block(monitor: Monitor, accounts: Sequence[Account], period: Period) -> list[Row]:
    from aiusagebar.analysis.blocks import blocks
    from aiusagebar.monitor.baselines import known_resets

    rows = []
    with monitor.store.reading() as db:
        for account in accounts:
            since = max(0, period.start - 7 * DAY)  # a block's start depends on the one before
            slots = usage.slots(db, account.id, Period(since, period.end))
            for block in blocks(slots, known_resets(monitor, account, since)):
                first, end = block.first_at - block.first_at % SLOT, block.last_at + 1
                if total := usage.total(db, Period(max(first, period.start), min(end, period.end)), [account.id]):
                    rows.append(
                        Row(
                            iso(block.start),
                            total,
                            account.vendor.id,
                            start=block.start,
                            end=block.end,
                            approximate=not block.official,
                        )
                    )
    return sorted(rows, key=lambda row: row.start or 0)


def report(monitor: Monitor, accounts: Sequence[Account], period: Period, by: By, names: Names) -> list[Row]:
    if by in ("project", "session"):
        rows = by_session(monitor, accounts, period, names)
        return rows if by == "session" else by_project(rows)
    if by == "block":
        return _by_block(monitor, accounts, period)
    if by == "model":
        return model_totals(monitor, accounts, period)
    return _by_calendar(monitor, accounts, period, by)


def all_time(monitor: Monitor, accounts: Sequence[Account]) -> Period:
    """Whole days, from the first call until today or the last call."""
    now, zone = monitor.host.now(), monitor.host.zone
    span = usage.extent(monitor.store.db, Period(), _ids(accounts)) or Period(now, now)
    return days_period(day_of(min(span.start, now), zone), day_of(max(span.end - 1, now), zone), zone)


def gaps(monitor: Monitor, accounts: Sequence[Account]) -> Gaps:
    by_id = {account.id: account for account in accounts}
    faults = logs.faults(monitor.store.db, by_id)
    problems: list[tuple[Account | None, Problem]] = [
        (account, Problem(Code.LOGS_CHANGED)) for account in accounts if logs_not_understood(monitor, account)
    ]
    problems += [
        (by_id[fault.account], Problem(Code(fault.problem), path=fault.path)) for fault in faults if fault.problem
    ]
    problems += [(None, Problem(Code.LOG_UNREADABLE, path=folder)) for folder in monitor.unlisted_folders]
    return Gaps(sum(fault.unreadable for fault in faults), problems)
