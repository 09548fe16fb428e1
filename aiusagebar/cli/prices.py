"""The prices command."""

from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.monitor.prices import prices_view, update_prices
from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.text.prices import doubts


def prices(context: Context) -> None:
    if context.options.action == "update":
        update_prices(context.monitor)
    context.scan()
    view = prices_view(context.monitor)
    if context.options.json:
        context.print_json(json.prices(view))
        return
    if view.fetched_at is None:
        print(_("List prices are those of {package}.").format(package=view.package))
    else:
        time = formats.date_and_time(view.fetched_at, context.host.zone)
        print(_("List prices are those of genai-prices, as fetched on {time}.").format(time=time))
    lines = doubts(view.guessed, view.unpriced) or [_("Every model in the history has a price.")]
    print(*(lines[:-1] if context.options.action and len(lines) > 1 else lines), sep="\n")
