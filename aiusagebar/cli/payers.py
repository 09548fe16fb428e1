"""The payers command: who is taken to pay for what, and the user's corrections."""

from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.model.payers import OWN_PROVIDER, PayerRow
from aiusagebar.model.time import Period
from aiusagebar.monitor import payers as views
from aiusagebar.monitor.core import VENDORS
from aiusagebar.text import payers as words
from aiusagebar.text.language import _


def payers(context: Context) -> None:
    context.scan()
    monitor, options, added, moved = context.monitor, context.options, None, 0
    scope = context.scope(context.period() if context.has_period else Period())
    if options.action == "set":
        source = views.only_source(scope, monitor.machine_name)
        payer = views.find_payer(monitor, options.value, source, context.hide)
        provider = options.provider and views.find_provider(monitor, options.provider, source, scope.names)
        before = views.calls_paid_by(monitor, payer)
        added = views.correct(monitor, source.id, provider or OWN_PROVIDER, payer, scope.query.period)
        moved = views.calls_paid_by(monitor, payer) - before
        scope = scope.within(Period())
    elif options.action == "unset":
        views.undo_correction(monitor, options.value)
    rows = views.payer_rows(monitor, scope)
    if any(row.rule.id == added and not row.usage.calls for row in rows):
        context.warn(_("The correction is saved, but no call falls under it yet."))
    if options.json:
        context.print_json(json.payers(rows, added))
    elif rows:
        for row in rows:
            if row.rule.id == added:
                print(words.corrected(row, moved, context.host.zone), end="\n\n")
        _show(context, rows)
    else:
        print(_("No calls were found."))


def _show(context: Context, rows: list[PayerRow]) -> None:
    from rich.padding import Padding
    from rich.text import Text

    from aiusagebar.analysis.grouping import group_by
    from aiusagebar.cli.terminal import grid, show
    from aiusagebar.text import formats

    for name, own in group_by(rows, lambda row: words.source_name(row, VENDORS)).items():
        table = grid("left", "right", "right", "wrap")
        for row in own:
            why = " · ".join(filter(None, (words.period(row, context.host.zone), words.evidence(row))))
            table.add_row(
                Text(words.payer_of(row)), Text(words.calls(row)), Text(formats.cost(row.usage)), Text(why, "dim")
            )
        show(Text(name, "bold"), Padding(table, (0, 0, 1, 2), expand=False))
    example = f"usagectl payers set api --tool {rows[0].tool} --since DATE"
    show(
        _("Only a plan's own calls count toward its limits. Dollars are list prices, not a bill."),
        _("To correct this for a period: {command}").format(command=example),
        style="dim",
    )
