"""The report command."""

import sys
from collections.abc import Sequence

from msgspec.structs import replace

from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.model.problems import Code
from aiusagebar.model.time import LATEST
from aiusagebar.model.usage import Usage, total_of
from aiusagebar.monitor import usage
from aiusagebar.monitor.core import VENDORS
from aiusagebar.monitor.filters import Scope
from aiusagebar.text.language import _
from aiusagebar.text.lower_bounds import lower_bound_notes
from aiusagebar.text.problems import lost_lines

_MOST_WARNINGS = 5
_WIDE = 110  # columns in which all of a report's figures fit
_TITLE_LETTERS, _NAME_LETTERS = 30, 24  # optional columns are dropped to give names this much


def warn_of_gaps(context: Context, scope: Scope) -> usage.Gaps:
    gaps = usage.gaps(context.monitor, scope)
    for account, problem in gaps.problems[:_MOST_WARNINGS]:
        if problem is not context.monitor.scan_problem:  # the scan has already warned of that one
            context.warn_of(problem, account)
    if gaps.unreadable_lines:
        context.warn(lost_lines(gaps.unreadable_lines))
    return gaps


def matches_nothing(gaps: usage.Gaps) -> bool:
    return any(problem.code is Code.NO_MATCH for _, problem in gaps.problems)


def report(context: Context) -> None:
    context.scan()
    by = context.options.by
    if by == ["block"]:  # a block is a payer's, so there --service and --account name the payer
        scope = context.scope(context.period(), names_source=False)
        rows = usage.by_block(context.monitor, scope, context.accounts(past=True))
    else:
        scope = context.scope(context.period())
        rows = usage.report(context.monitor, scope, by)
    total, gaps = total_of(row.usage for row in rows), warn_of_gaps(context, scope)
    if context.options.json:
        context.print_json(json.report(rows, by, total, gaps, context.explain))
    elif context.options.csv:
        from aiusagebar.text.report_tables import report_csv

        sys.stdout.write(report_csv(rows, by))
        for note in lower_bound_notes(gaps.lower_bound_tools):
            context.warn(note)
    elif rows:
        _show(context, rows, by, total, gaps)
    elif not gaps.problems and context.options.all:
        print(_("No calls were found."))
    elif not gaps.problems:
        print(_("No calls in this period. usagectl report --all shows the whole history."))


def _show(context: Context, rows: list[usage.Row], by: Sequence[str], total: Usage, gaps: usage.Gaps) -> None:
    from aiusagebar.cli.terminal import console, show, show_table
    from aiusagebar.text.columns import id_column, optional
    from aiusagebar.text.report_tables import key_columns, usage_columns

    keys, is_wide = key_columns(by, rows, context.host.zone, VENDORS), console().width >= _WIDE
    figures = usage_columns(exact=is_wide and len(keys) == 1)
    names = ["calls", "input", "cache_write", "cache_read", "output", "weighted", "cost_usd"]
    nested = 0
    if "session" in by:
        index = by.index("session")
        keys[index] = replace(keys[index], wanted_letters=_TITLE_LETTERS)
        keys[len(by) :] = [optional(1 if each.key == "repo" else 2, each) for each in keys[len(by) :]]
        keys.insert(0, id_column(lambda row: row.keys[index]))
        names = ["tokens", "cost_usd"]
    elif len(keys) > 2 or (len(keys) > 1 and not is_wide):
        names = ["calls", "tokens", "weighted", "cost_usd"]
        figures |= {"calls": optional(1, figures["calls"]), "weighted": optional(2, figures["weighted"])}
        keys, nested = [replace(each, wanted_letters=_NAME_LETTERS) for each in keys], len(by) - 1
    columns = [figures[name] for name in names]
    last = [_("Total"), *[""] * (len(keys) - 1), *(column.text(usage.Row((), total)) for column in columns)]
    show_table([*keys, *columns], rows, last, nested)
    notes = [_("Dollars are list prices, not a bill."), *lower_bound_notes(gaps.lower_bound_tools)]
    if total.approximate_calls:
        notes.append(_("~ uses the price of the model's nearest listed relative."))
    if total.unpriced_calls:
        notes.append(_("+ leaves out calls that have no price; add one in the settings."))
    show("", period_line(context), " ".join(notes), style="dim")


def period_line(context: Context) -> str:
    from aiusagebar.text.formats import day_range

    period = context.period()
    days = day_range(period.start or None, period.end if period.end < LATEST else None, context.host.zone)
    if not days:
        return _("Period: the whole history.")
    words = _("Period: {days}.") if context.has_period else _("Period: {days}. --all shows the whole history.")
    return words.format(days=days)
