"""The columns of a usage report."""

from collections.abc import Iterable, Sequence
from datetime import date
from operator import attrgetter
from typing import Any

from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Vendor
from aiusagebar.model.query import MAIN_AGENT
from aiusagebar.model.time import Zone, iso
from aiusagebar.text import formats
from aiusagebar.text.columns import (
    Column,
    as_csv,
    cost_column,
    figure_column,
    place_column,
    repo_column,
    service_column,
    start_column,
    title_column,
)
from aiusagebar.text.language import _, pgettext
from aiusagebar.text.payers import payer_name
from aiusagebar.text.safe import plain


def usage_columns(exact: bool) -> dict[str, Column]:
    count = formats.number if exact else formats.compact
    columns = (
        figure_column("calls", _("Calls"), formats.number, "usage.calls"),
        figure_column("input", _("Input"), count, "usage.input"),
        figure_column("cache_write", _("Cache write"), count, "usage.cache_write"),
        figure_column("cache_read", _("Cache read"), count, "usage.cache_read"),
        figure_column("output", _("Output"), count, "usage.output"),
        figure_column("tokens", _("Tokens"), count, "usage.tokens"),
        figure_column("cached_share", _("Cached"), formats.share, "usage.cached_share"),
        figure_column("weighted", _("Weighted"), formats.compact, "usage.weighted"),
        cost_column(),
    )
    return {column.key: column for column in columns}


def grouping_title(by: str) -> str:
    return {
        "day": _("Day"), "week": _("Week of"), "month": _("Month"), "model": _("Model"), "repo": _("Repo"),
        "project": _("Project"), "branch": _("Branch"), "session": _("Session"), "agent": _("Agent"),
        "tool": pgettext("program", "Tool"), "account": _("Account"), "payer": _("Payer"), "machine": _("Machine"),
        "block": _("Block"),
    }[by]  # fmt: skip


def key_name(by: str, key: str | None, vendors: dict[str, Vendor]) -> str:
    """Returns a row's key in words, for the groupings whose keys need no other row to be understood."""
    if key is None:
        return formats.UNKNOWN
    if skeleton := {"day": "MMMEd", "week": "yMMMd", "month": "yMMM"}.get(by):
        return formats.day(date.fromisoformat(f"{key}-01"[:10]), skeleton)
    if by == "tool":
        return vendors[key].product
    if by == "payer":
        return payer_name(key, vendors)
    return _("The parent itself") if (by, key) == ("agent", MAIN_AGENT) else plain(key)


def key_columns(by: Sequence[str], rows: Sequence[Any], zone: Zone, vendors: dict[str, Vendor]) -> list[Column]:
    """Returns the columns that name a report's rows."""
    columns = [_key_column(name, index, rows, zone, vendors) for index, name in enumerate(by)]
    if list(by) == ["session"]:
        columns += [repo_column(rows), start_column(zone)]
    if list(by) == ["block"]:
        columns.append(service_column(vendors))
    if len(by) == 1 and any(row.account not in (None, DEFAULT_ACCOUNT) for row in rows):
        columns.append(Column("account", _("Account"), attrgetter("account"), lambda row: plain(row.account), "name"))
    return columns


def _key_column(by: str, index: int, rows: Sequence[Any], zone: Zone, vendors: dict[str, Vendor]) -> Column:
    def key(row: Any) -> Any:
        return row.keys[index]

    def span(row: Any) -> str:
        return f"{'~' * row.approximate}{formats.date_and_time(row.start, zone)}–{formats.clock(row.end, zone)}"

    if by == "session":
        return title_column(key)
    if by in ("repo", "project"):
        return place_column(by, grouping_title(by), key, rows)
    if by == "block":
        return Column(by, grouping_title(by), key, span, "text")
    is_date = by in ("day", "week", "month")
    return Column(
        by, grouping_title(by), key, lambda row: key_name(by, key(row), vendors), "text" if is_date else "name"
    )


def report_csv(rows: Iterable[Any], by: Sequence[str]) -> str:
    def column(name: str, field: str = "") -> Column:
        get = attrgetter(field or name)
        return Column(name, "", (lambda row: iso(get(row))) if name in ("start", "end") else get, str)

    def key(index: int) -> Column:
        return Column("key" if len(by) == 1 else by[index], "", lambda row: row.keys[index], str)

    before, after = [], []  # columns that were added later come last, so that the others keep their places
    if "session" in by:
        before = [column("service", "tool"), column("folder", "project"), column("title"), column("start")]
        after = [column(name) for name in ("account", "repo") if name not in by]
    elif "block" in by:
        before, after = [column("service", "tool"), column("end"), column("approximate")], [column("account")]
    figures = usage_columns(exact=True)
    names = ("input", "cache_write", "cache_read", "output", "calls", "weighted", "cost_usd")
    doubts = [column(name, f"usage.{name}") for name in ("unpriced_calls", "approximate_calls")]
    return as_csv([*map(key, range(len(by))), *before, *(figures[name] for name in names), *doubts, *after], rows)
