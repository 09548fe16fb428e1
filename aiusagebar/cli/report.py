"""report."""

import sys
from typing import Any

from aiusagebar.cli.context import Context
from aiusagebar.model.accounts import Account
from aiusagebar.model.time import iso
from aiusagebar.model.usage import Usage, total_of
from aiusagebar.monitor import usage
from aiusagebar.monitor.core import VENDORS
from aiusagebar.text.language import _
from aiusagebar.text.problems import lost_lines
from aiusagebar.text.safe import plain

_MOST_WARNINGS = 5


def tokens_json(sums: Usage) -> dict[str, int]:
    return {"input": sums.input, "cache_write": sums.cache_write, "cache_read": sums.cache_read, "output": sums.output}


def _usage_json(sums: Usage) -> dict[str, Any]:
    return {
        **tokens_json(sums),
        "calls": sums.calls,
        "weighted": round(sums.weighted, 3),
        "cost_usd": None if sums.cost_usd is None else round(sums.cost_usd, 8),
        "unpriced_calls": sums.unpriced_calls,
        "approximate_calls": sums.approximate_calls,
    }


def _row_json(row: usage.Row, by: str) -> dict[str, Any]:
    more: dict[str, Any] = {}
    if by == "session":
        more = {"service": row.service, "folder": row.folder, "title": row.title, "start": iso(row.start)}
    elif by == "block":
        more = {"service": row.service, "end": iso(row.end), "approximate": row.approximate}
    return {"key": row.key, **_usage_json(row.usage), **more}


def warn_of_gaps(context: Context, accounts: list[Account]) -> usage.Gaps:
    gaps = usage.gaps(context.monitor, accounts)
    for account, problem in gaps.problems[:_MOST_WARNINGS]:
        context.warn_of(problem, account)
    if gaps.unreadable_lines:
        context.warn(lost_lines(gaps.unreadable_lines))
    return gaps


def report(context: Context) -> None:
    context.scan()
    by, accounts = context.options.by, context.accounts(past=True)
    rows = usage.report(context.monitor, accounts, context.period(), by, context.names())
    total, gaps = total_of(row.usage for row in rows), warn_of_gaps(context, accounts)
    if context.options.json:
        context.print_json(
            {
                "rows": [_row_json(row, by) for row in rows],
                "totals": _usage_json(total),
                "unpriced_calls": total.unpriced_calls,
                "unreadable_lines": gaps.unreadable_lines,
                "problems": [context.problem_json(each, whose) for whose, each in gaps.problems],
            }
        )
    elif context.options.csv:
        from aiusagebar.text.tables import report_csv

        sys.stdout.write(report_csv(rows, by))
    elif rows:
        _show(context, rows, total)
    elif not gaps.problems and context.options.all:
        print(_("No calls were found."))
    elif not gaps.problems:
        print(_("No calls in this period. usagectl report --all shows the whole history."))


def _show(context: Context, rows: list[usage.Row], total: Usage) -> None:
    from aiusagebar.cli.terminal import console, show, show_table
    from aiusagebar.text.tables import Column, key_columns, usage_columns

    by = context.options.by
    keys = key_columns(by, rows, context.host.zone, VENDORS)
    figures = usage_columns(exact=console().width >= 110 and len(keys) == 1)
    names = ["calls", "input", "cache_write", "cache_read", "output", "weighted", "cost_usd"]
    if by == "session":
        keys.insert(0, Column("id", "ID", str, lambda row: plain(row.key[:13]), "text"))
        names = ["tokens", "cost_usd"]
    elif by == "block" and console().width < 110:
        names = ["calls", "tokens", "weighted", "cost_usd"]
    columns = [figures[name] for name in names]
    last = [_("Total"), *[""] * (len(keys) - 1), *(column.text(usage.Row(None, total)) for column in columns)]
    show_table([*keys, *columns], rows, last)
    notes = [_("Dollars are list prices, not a bill.")]
    if total.approximate_calls:
        notes.append(_("~ uses the price of the model's nearest listed relative."))
    if total.unpriced_calls:
        notes.append(_("+ leaves out calls that have no price; add one in the settings."))
    show("", " ".join(notes), style="dim")
