"""The plan command: whether each account is on the right plan."""

from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.model.plans import Review
from aiusagebar.monitor.plans import reviews
from aiusagebar.text import plans as words
from aiusagebar.text.safe import plain


def plan(context: Context) -> None:
    context.refresh(None)
    found = reviews(context.monitor, context.accounts(), context.period(), context.hide)
    if context.options.json:
        context.print_json(json.plans(found))
    elif found:
        _show(context, found)
    else:
        print(words.no_plans())


def _show(context: Context, found: list[Review]) -> None:
    from rich.console import RenderableType
    from rich.padding import Padding
    from rich.text import Text

    from aiusagebar.cli.terminal import grid, show

    for review in found:
        table, rows = grid("left", "right", "right", "right", "right"), words.table(review)
        for index, row in enumerate(rows):
            style = "dim" if index == 0 else "bold" if row[0] == words.plan_name(review) else ""
            table.add_row(*(Text(cell, style) for cell in row))
        body: list[RenderableType] = [
            Text(words.verdict(review), "bold" if review.verdict else ""),
            *map(Text, (*words.unknowns(review), words.value(review, context.host.zone))),
            *[table] * bool(rows),
            *(Text(line, "dim") for line in words.assumed_sizes(review)),
        ]
        name = (plain(review.account.title), f"bold {review.account.vendor.colour}")
        title = Text.assemble(name, f"  {words.plan_name(review)}")
        show(title, *(Padding(item, (0, 0, 0, 2), expand=False) for item in body), "")
    show(" ".join(words.assumptions(found)), style="dim")
