"""A table's column, defined once for the window, the terminal and CSV, and the columns that tables share."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.time import SECOND, Zone, iso
from aiusagebar.text import agents, formats
from aiusagebar.text.control import ID_LENGTH
from aiusagebar.text.language import _, pgettext
from aiusagebar.text.safe import csv_text, plain


class Column(Struct, frozen=True):
    key: str  # in CSV and JSON, the same in every language
    title: str
    value: Callable[[Any], Any]  # returns a row's value, for sorting and export
    text: Callable[[Any], str]  # returns a row's text, for display
    kind: Literal["name", "text", "number", "states"] = "number"  # a name is shortened when space is short
    order: Callable[[Any], Any] | None = None  # a cheaper sort key that gives the same order as `value`
    times: Callable[[Any], tuple[int, ...] | None] = attrgetter("times")  # returns a row's time in each state
    optional: int = 0  # 0 always shows; when space is short, whole ranks are dropped, the highest first
    wanted_letters: int = 0  # optional columns are dropped to give a name this many letters


def optional(rank: int, column: Column) -> Column:
    return replace(column, optional=rank)


def those_that_fit(columns: Sequence[Column], widths: Sequence[float], room: float) -> list[int]:
    """Returns the indices of the columns to show, after dropping optional ones until the rest fit."""
    kept = list(range(len(columns)))
    for rank in sorted({column.optional for column in columns} - {0}, reverse=True):
        if sum(widths[index] for index in kept) > room:
            kept = [index for index in kept if columns[index].optional != rank]
    return kept


def figure_column(key: str, title: str, write: Callable[[Any], str], field: str = "") -> Column:
    get = attrgetter(field or key)
    return Column(key, title, get, lambda row: write(get(row)))


def time_column(field: str, title: str) -> Column:
    get = attrgetter(field)
    return Column(
        f"{field}_seconds",
        title,
        lambda row: None if get(row) is None else get(row) / SECOND,
        lambda row: formats.duration(get(row)),
    )


def start_column(zone: Zone) -> Column:
    def text(row: Any) -> str:
        return formats.date_and_time(row.start, zone)

    return Column("start", _("Start"), lambda row: iso(row.start), text, "text", attrgetter("start"))


def tool_column(vendors: dict[str, Vendor]) -> Column:
    """Returns the Tool column. Its key is "service", which scripts rely on."""
    return Column(
        "service", pgettext("program", "Tool"), attrgetter("tool"), lambda row: vendors[row.tool].product, "text"
    )


def service_column(vendors: dict[str, Vendor]) -> Column:
    return Column("service", _("Service"), attrgetter("tool"), lambda row: vendors[row.tool].name, "text")


def place_column(key: str, title: str, get: Callable[[Any], str | None], rows: Iterable[Any]) -> Column:
    """Shows repos or projects by as much of their key or path as tells them apart."""
    names = formats.folder_names(map(get, rows))
    return Column(key, title, get, lambda row: plain(names[get(row)]), "name")


def repo_column(rows: Iterable[Any]) -> Column:
    return place_column("repo", _("Repo"), attrgetter("repo"), rows)


def id_column(get_id: Callable[[Any], str]) -> Column:
    """Shows enough of a session's id for the commands that take one."""
    return Column("id", "ID", get_id, lambda row: plain(get_id(row)[:13]), "text")


def title_column(get_id: Callable[[Any], str]) -> Column:
    def text(row: Any) -> str:
        return plain(row.title or _("Untitled ({id})").format(id=get_id(row)[:ID_LENGTH]))

    return Column("title", _("Session"), attrgetter("title"), text, "name", wanted_letters=42)


def cost_column() -> Column:
    return Column("cost_usd", _("List price"), attrgetter("usage.cost_usd"), lambda row: formats.cost(row.usage))


def model_column() -> Column:
    def name(row: Any) -> str:
        return agents.model_name(row.model, getattr(row, "effort", None))

    return Column("model", _("Model"), name, name, "name", wanted_letters=16)


def as_csv(columns: Sequence[Column], rows: Iterable[Any]) -> str:
    return csv_text([[column.key for column in columns], *([column.value(row) for column in columns] for row in rows)])
