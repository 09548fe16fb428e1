"""Output for a person. Nothing is ever read as markup."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from aiusagebar.text.columns import Column, those_that_fit

_STATE_STYLES = ("blue", "green", "yellow", "magenta", "bright_black")
_STATE_MARKS = "█▓▒╌░"  # they differ without colour too
_EIGHTHS = " ▏▎▍▌▋▊▉"

_USUAL_NAME, _SHORTEST_NAME = 24, 14  # the second only if it keeps the table in one piece


def console() -> Console:
    # A pipe has no width unless COLUMNS gives it one, so nothing is cut short there.
    width = None if sys.stdout.isatty() or os.environ.get("COLUMNS", "").isdigit() else 1000
    colours = None if os.environ.get("NO_COLOR") or not sys.stdout.isatty() else "auto"
    return Console(markup=False, emoji=False, highlight=False, width=width, color_system=colours)  # type: ignore[arg-type]


def show(*items: Any, style: str | None = None) -> None:
    output = console()
    with output.capture() as captured:
        for item in items:
            output.print(item, style=style)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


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
        table.add_column(justify="right" if side == "right" else "left", no_wrap=side != "wrap")
    return table


def show_table(columns: Sequence[Column], rows: Iterable[Any], total: Sequence[str] | None = None) -> None:
    """Prints a table without cutting a figure short.

    Names give way and optional columns are left out. If that is not enough, the rest goes on in a second table.
    """
    from rich.cells import cell_len

    cells = [[state_bar(c.times(row)) if c.kind == "states" else Text(c.text(row)) for c in columns] for row in rows]
    cells += [[Text(text, "bold") for text in total]] if total else []
    space = console().width
    widths = [
        max([*map(cell_len, column.title.split()), *(row[index].cell_len for row in cells)])
        for index, column in enumerate(columns)
    ]
    least = [min(w, _SHORTEST_NAME) if c.kind == "name" else w for c, w in zip(columns, widths, strict=True)]
    wanted = [max(each, min(w, c.wanted_letters)) for c, w, each in zip(columns, widths, least, strict=True)]
    kept = those_that_fit(columns, [each + 2 for each in wanted], space + 2)
    if sum(least[index] + 2 for index in kept) - 2 <= space:
        columns, cells = [columns[index] for index in kept], [[row[index] for index in kept] for row in cells]
        widths, wanted, shortest = [widths[index] for index in kept], [wanted[index] for index in kept], _SHORTEST_NAME
    else:
        shortest = _USUAL_NAME
    names = [index for index, column in enumerate(columns) if column.kind == "name"]
    while sum(widths) + 2 * len(widths) - 2 > space and (wide := [each for each in names if widths[each] > shortest]):
        widths[max(wide, key=lambda index: widths[index] - wanted[index])] -= 1
    lead = list(range(names[0] + 1 if names and names[0] < 2 else 1))
    groups = [list(lead)]
    for index in range(len(lead), len(columns)):
        if sum(widths[each] + 2 for each in groups[-1]) + widths[index] > space and groups[-1] != lead:
            groups.append(list(lead))
        groups[-1].append(index)
    for group in groups:
        table = Table(box=None, pad_edge=False, header_style="dim")
        for index in group:
            right = columns[index].kind == "number"
            table.add_column(
                Text(columns[index].title, no_wrap=False), justify="right" if right else "left", width=widths[index]
            )
        for row in cells:
            for index in group:
                row[index].truncate(widths[index], overflow="ellipsis")
            table.add_row(*(row[index] for index in group))
        show(*([] if group is groups[0] else [""]), table)
