"""Each table's columns, defined once for the window, the terminal and CSV."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from operator import attrgetter
from typing import Any, Literal

from msgspec import Struct

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.threads import Outcome, SessionRow, State
from aiusagebar.model.time import SECOND, Zone, iso
from aiusagebar.text import agents, formats
from aiusagebar.text.language import _
from aiusagebar.text.safe import csv_text, plain


class Column(Struct, frozen=True):
    key: str  # in CSV and JSON, the same in every language
    title: str
    value: Callable[[Any], Any]  # of a row: what sorts and exports
    text: Callable[[Any], str]  # of a row: what is shown
    kind: Literal["name", "text", "number", "states"] = "number"  # a name gives way when space is short
    order: Callable[[Any], Any] | None = None  # sorts as `value` does, for less work
    times: Callable[[Any], tuple[int, ...] | None] = attrgetter("times")  # what a bar of states draws


def _field(key: str, title: str, write: Callable[[Any], str], field: str = "") -> Column:
    get = attrgetter(field or key)
    return Column(key, title, get, lambda row: write(get(row)))


def _time(field: str, title: str) -> Column:
    get = attrgetter(field)
    return Column(
        f"{field}_seconds",
        title,
        lambda row: None if get(row) is None else get(row) / SECOND,
        lambda row: formats.duration(get(row)),
    )


def _decimal(value: float | None) -> str:
    return formats.UNKNOWN if value is None else f"{value:.1f}"


def _start(zone: Zone) -> Column:
    def text(row: Any) -> str:
        return formats.date_and_time(row.start, zone)

    return Column("start", _("Start"), lambda row: iso(row.start), text, "text", attrgetter("start"))


def _tool(vendors: dict[str, Vendor]) -> Column:
    return Column("service", _("Service"), attrgetter("service"), lambda row: vendors[row.service].name, "text")


def _folder(field: str, rows: Iterable[Any]) -> Column:
    get = attrgetter(field)
    names = formats.folder_names(map(get, rows))
    return Column(field, _("Project"), get, lambda row: plain(names[get(row)]), "name")


def _title(id_field: str) -> Column:
    def text(row: Any) -> str:
        return plain(row.title or _("Untitled ({id})").format(id=getattr(row, id_field)[:8]))

    return Column("title", _("Session"), attrgetter("title"), text, "name")


def _model() -> Column:
    def name(row: Any) -> str:
        return agents.model_name(row.model, getattr(row, "effort", None))

    return Column("model", _("Model"), name, name, "name")


def usage_columns(exact: bool) -> dict[str, Column]:
    count = formats.number if exact else formats.compact
    columns = (
        _field("calls", _("Calls"), formats.number, "usage.calls"),
        _field("input", _("Input"), count, "usage.input"),
        _field("cache_write", _("Cache write"), count, "usage.cache_write"),
        _field("cache_read", _("Cache read"), count, "usage.cache_read"),
        _field("output", _("Output"), count, "usage.output"),
        _field("tokens", _("Tokens"), count, "usage.tokens"),
        _field("cached_share", _("Cached"), formats.share, "usage.cached_share"),
        _field("weighted", _("Weighted"), formats.compact, "usage.weighted"),
        Column("cost_usd", _("List price"), attrgetter("usage.cost_usd"), lambda row: formats.cost(row.usage)),
    )
    return {column.key: column for column in columns}


def key_columns(by: str, rows: Iterable[Any], zone: Zone, vendors: dict[str, Vendor]) -> list[Column]:
    """What names a row of a usage report."""
    key = attrgetter("key")
    if by == "session":
        return [_title("key"), _folder("folder", rows), _start(zone)]
    if by == "project":
        return [_folder("key", rows)]
    if by == "model":
        return [Column("key", _("Model"), key, lambda row: plain(row.key), "name")]
    if by == "block":

        def span(row: Any) -> str:
            return f"{'~' * row.approximate}{formats.date_and_time(row.start, zone)}–{formats.clock(row.end, zone)}"

        return [Column("key", _("Block"), key, span, "text"), _tool(vendors)]
    title, skeleton = {"day": (_("Day"), "MMMEd"), "week": (_("Week of"), "yMMMd"), "month": (_("Month"), "yMMM")}[by]
    return [
        Column("key", title, key, lambda row: formats.day(date.fromisoformat(f"{row.key}-01"[:10]), skeleton), "text")
    ]


def report_csv(rows: Iterable[Any], by: str) -> str:
    def column(name: str) -> Column:
        get = attrgetter(name)
        return Column(name, "", (lambda row: iso(get(row))) if name in ("start", "end") else get, str)

    extra = {"session": ("service", "folder", "title", "start"), "block": ("service", "end", "approximate")}
    columns = map(column, ("key", *extra.get(by, ())))
    figures = usage_columns(exact=True)
    names = ("input", "cache_write", "cache_read", "output", "calls", "weighted", "cost_usd")
    doubts = [_field(name, "", str, f"usage.{name}") for name in ("unpriced_calls", "approximate_calls")]
    return as_csv([*columns, *(figures[name] for name in names), *doubts], rows)


def child_model_columns() -> list[Column]:
    return [
        _model(),
        _field("children", _("Children"), formats.number),
        _field("calls", _("Calls"), formats.number),
        _time("thinking_per_call", _("Thinking per call")),
        _time("thinking", _("Thinking")),
        _time("tool", agents.state_name(1)),
        _field("output", _("Output"), formats.compact),
    ]


def history_titles() -> dict[str, str]:
    return {"sessions": _("Sessions"), "by_parent": _("By parent"), "by_child": _("By child"), "totals": _("Totals")}


def history_columns(
    table: str, rows: Iterable[Any], zone: Zone, vendors: dict[str, Vendor], with_input_wait: bool
) -> list[Column]:
    cached = _field("cached_share", _("Cached"), formats.share)
    if table == "sessions":

        def counted(row: SessionRow) -> tuple[int, ...] | None:
            return row.times if with_input_wait or not row.times else (*row.times[: State.INPUT_WAIT], 0)

        def active(row: SessionRow) -> float | None:
            times = counted(row)
            return (times[State.THINKING] + times[State.TOOL]) / sum(times) if times and any(times) else None

        return [
            _start(zone),
            _tool(vendors),
            _folder("folder", rows),
            _title("id"),
            Column(
                "active_share", _("Active"), active, lambda row: formats.share(active(row)), "states", times=counted
            ),
            _time("total", _("Total time")),
            _field("all_input", _("Input"), formats.compact, "usage.all_input"),
            _field("output", _("Output"), formats.compact, "usage.output"),
            Column(
                "children",
                _("Children"),
                attrgetter("child_count"),
                lambda row: ", ".join(each.replace(" ", "\u00a0") for each in agents.outcome_counts(row.children)),
                "name",
            ),
            Column(
                "child_models",
                _("Child models"),
                lambda row: " ".join(row.child_models),
                lambda row: plain(", ".join(row.child_models)),
                "name",
            ),
        ]
    if table == "by_parent":
        return [
            _tool(vendors),
            _model(),
            _field("sessions", _("Sessions"), formats.number),
            _time("median_total", _("Median time")),
            _field("active_share", _("Active"), formats.share),
            _field("child_wait_share", _("Child wait"), formats.share),
            _field("input_wait_share", _("Input wait"), formats.share),
            _field("children_per_session", _("Children per session"), _decimal),
            _field("child_completion", _("Child completion"), formats.share),
            _field("median_input", _("Median input"), formats.compact),
            cached,
            _field("median_output", _("Median output"), formats.compact),
        ]
    if table == "by_child":
        return [
            _tool(vendors),
            _model(),
            _field("children", _("Children"), formats.number),
            _field("completion", _("Completion"), formats.share),
            _time("median_active", _("Median active")),
            _field("tool_share", _("Tool share"), formats.share),
            _time("thinking_per_call", _("Thinking per call")),
            _field("input_per_child", _("Input per child"), formats.compact),
            cached,
            _field("uncached_input_per_child", _("Uncached per child"), formats.compact),
            _field("output_per_child", _("Output per child"), formats.compact),
            _field("output_per_thinking_minute", _("Output per thinking min"), formats.compact),
        ]
    return [
        _tool(vendors),
        _field("all_input", _("Input"), formats.compact),
        cached,
        _field("output", _("Output"), formats.compact),
        _field("children_output_share", _("Children's share of output"), formats.share),
        _field("median_most_at_once", _("Median most at once"), _decimal),
    ]


def history_csv(table: str, rows: Sequence[Any], zone: Zone, vendors: dict[str, Vendor], with_input_wait: bool) -> str:
    columns = history_columns(table, rows, zone, vendors, with_input_wait)
    if table == "sessions":  # what the window draws as a bar or a phrase

        def seconds(state: State) -> Column:
            return Column(f"{state.name.lower()}_seconds", "", lambda row: row.times and row.times[state] / SECOND, str)

        def count(outcome: Outcome) -> Column:
            return Column(f"children_{outcome}", "", lambda row: row.children.get(outcome, 0), str)

        columns = [_field("id", "", str), *columns, *map(seconds, State), *map(count, Outcome)]
    elif table != "totals":  # the window writes these two as one
        columns[1:2] = [_field("model", "", str), _field("effort", "", str)]
    return as_csv(columns, rows)


def as_csv(columns: Sequence[Column], rows: Iterable[Any]) -> str:
    return csv_text([[column.key for column in columns], *([column.value(row) for column in columns] for row in rows)])
