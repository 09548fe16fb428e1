"""Prints styled text, bars and tables to the terminal. No text is parsed as markup."""

import os
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from aiusagebar.text.columns import Column, those_that_fit

_STATE_STYLES = ("blue", "green", "yellow", "magenta", "bright_black")
_STATE_MARKS = "█▓▒╌░"  # they differ without colour too
_EIGHTHS = " ▏▎▍▌▋▊▉"

_USUAL_NAME, _SHORTEST_NAME = 24, 14  # widths; the shorter is used only to avoid splitting a table


def console() -> Console:
    # A pipe has no width unless COLUMNS gives it one, so nothing is cut short there.
    width = None if sys.stdout.isatty() or os.environ.get("COLUMNS", "").isdigit() else 1000
    colours = None if os.environ.get("NO_COLOR") or not sys.stdout.isatty() else "auto"
    return Console(markup=False, emoji=False, highlight=False, width=width, color_system=colours)  # type: ignore[arg-type]


def show(*items: Any, style: str | None = None) -> None:
    output, lines = console(), []
    for item in items:
        text = item.plain if isinstance(item, Text) and not output.color_system else None
        if text is None or max(map(cell_len, text.split("\n"))) > output.width:  # plain text that fits skips rich
            with output.capture() as captured:
                output.print(item, style=style)
            text = captured.get().removesuffix("\n")
        lines += text.split("\n")
    print("\n".join(line.rstrip() for line in lines))


def meter(percent: float | None, colour: str, width: int = 20) -> Text:
    filled = 0 if not percent else max(1, min(width - (percent < 100), round(percent * width / 100)))
    return Text.assemble(("█" * filled, colour), ("░" * (width - filled), "bright_black"))


def share_bar(share: float, colour: str, width: int = 13) -> Text:
    """Draws a share in eighths of a cell. Thirteen cells give every whole percentage a bar of its own."""
    whole, part = divmod(min(8 * width, max(share > 0, round(8 * width * share))), 8)
    filled = "█" * whole + _EIGHTHS[part].strip()
    return Text.assemble((filled, colour), ("░" * (width - len(filled)), "bright_black"))


def state_bar(times: Sequence[int] | None, width: int = 12) -> Text:
    from aiusagebar.text.formats import whole_parts

    if not times or not any(times):
        return Text()
    cells = whole_parts([width * each / sum(times) for each in times], width)
    return Text.assemble(
        *((mark * count, style) for mark, style, count in zip(_STATE_MARKS, _STATE_STYLES, cells, strict=True))
    )


def state_legend() -> Text:
    from aiusagebar.text.agents import state_name

    return Text("  ").join(
        Text.assemble((mark, _STATE_STYLES[n]), f" {state_name(n)}") for n, mark in enumerate(_STATE_MARKS)
    )


def grid(*justify: str) -> Table:
    table = Table.grid(padding=(0, 2))
    for side in justify:
        if side == "wrap":  # "fold" loses nothing; the default cuts long words, and full lines of wide letters
            table.add_column(overflow="fold")
        else:
            table.add_column(justify="right" if side == "right" else "left", no_wrap=True)
    return table


def show_table(
    columns: Sequence[Column], rows: Iterable[Any], total: Sequence[str] | None = None, nested: int = 0
) -> list[Column]:
    """Prints a table without cutting a figure short, and returns the columns that it has shown.

    When space is short, up to `nested` leading columns become headings, optional columns are left out and names give
    way. If that is not enough, the rest goes on in a second table.
    """
    output = console()
    bars: dict[str, Text] = {}

    def bar(times: Sequence[int] | None) -> str:
        drawn = state_bar(times)
        bars[drawn.plain] = drawn
        return drawn.plain

    @cache
    def painted(text: str, style: str = "") -> str:
        with output.capture() as captured:
            output.print(Text(text, style) if style else bars.get(text, text), end="", soft_wrap=True)
        return captured.get()

    rows = list(rows)
    cells = [list(map(bar, map(c.times, rows)) if c.kind == "states" else map(c.text, rows)) for c in columns]
    last = list(total or [""] * len(columns))
    widths = [max(map(_width, {*column.title.split(), last[n], *cells[n]})) for n, column in enumerate(columns)]
    first = next((n for n in range(nested) if _fits_whole(columns[n:], widths[n:], output.width - 2 * bool(n))), nested)
    headings = [""] * len(rows)
    if first:
        headings = [" · ".join(parts) for parts in zip(*cells[:first], strict=True)]
        cells[first] = [f"  {text}" for text in cells[first]]
        last[first], widths[first] = last[0], max(widths[first] + 2, cell_len(last[0]))
    tables = _lay_out(columns[first:], widths[first:], output.width)
    for layout in tables:
        placed = [(first + index, columns[first + index], width) for index, width in layout.items()]
        # rich takes half a millisecond to lay out a row, so it gets only the header.
        header = Table(box=None, pad_edge=False, header_style="dim")
        for _, column, width in placed:
            header.add_column(Text(column.title), justify="right" if column.kind == "number" else "left", width=width)
        show(*([] if layout is tables[0] else [""]), header)
        fitted: list[Iterable[str]] = []
        for index, column, width in placed:
            texts = [_fitted(text, column, width) for text in cells[index]]
            fitted.append(map(painted, texts) if column.kind == "states" else texts)
        lines, above = [], ""
        for parts, heading in zip(zip(*fitted, strict=True), headings, strict=True):
            if heading != above:
                lines.append(painted(above := heading, "bold"))
            lines.append("  ".join(parts).rstrip())
        if total:
            lines.append(painted("  ".join(_fitted(last[i], c, w) for i, c, w in placed).rstrip(), "bold"))
        sys.stdout.write("".join(f"{line}\n" for line in lines))
    return [columns[first + index] for index in dict.fromkeys(index for layout in tables for index in layout)]


def _width(text: str) -> int:
    """Returns how many of the terminal's cells a text takes. Most need not be looked up letter by letter."""
    return len(text) if text.isascii() and text.isprintable() else cell_len(text)


def _fitted(text: str, column: Column, width: int) -> str:
    if (spare := width - _width(text)) < 0:
        return set_cell_size(text, width - 1) + "…"
    return " " * spare + text if column.kind == "number" else text + " " * spare


def _fits_whole(columns: Sequence[Column], widths: Sequence[int], space: int) -> bool:
    needed = (min(w, _USUAL_NAME) + 2 for column, w in zip(columns, widths, strict=True) if not column.optional)
    return sum(needed) - 2 <= space


def _lay_out(columns: Sequence[Column], widths: Sequence[int], space: int) -> list[dict[int, int]]:
    """Returns the widths of the columns to show, by their indices, for each table that it takes."""
    least = [min(w, _SHORTEST_NAME) if c.kind == "name" else w for c, w in zip(columns, widths, strict=True)]
    wanted = [max(each, min(w, c.wanted_letters)) for c, w, each in zip(columns, widths, least, strict=True)]
    kept, shortest = those_that_fit(columns, [each + 2 for each in wanted], space + 2), _SHORTEST_NAME
    if sum(least[index] + 2 for index in kept) - 2 > space:
        kept, shortest = list(range(len(columns))), _USUAL_NAME
    given = {index: widths[index] for index in kept}
    names = [index for index in kept if columns[index].kind == "name"]
    while sum(given.values()) + 2 * len(given) - 2 > space and (wide := [i for i in names if given[i] > shortest]):
        given[max(wide, key=lambda index: given[index] - wanted[index])] -= 1
    lead = {index: given[index] for index in kept[: 2 if names and names[0] in kept[1:2] else 1]}
    tables = [dict(lead)]
    for index in kept[len(lead) :]:
        if sum(tables[-1].values()) + 2 * len(tables[-1]) + given[index] > space and tables[-1] != lead:
            tables.append(dict(lead))
        tables[-1][index] = given[index]
    return tables
