"""The status and refresh commands."""

from typing import TYPE_CHECKING

from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.model.limits import Gauge, Status
from aiusagebar.model.offers import Offer
from aiusagebar.model.problems import Code
from aiusagebar.monitor.core import PAIRED, VENDORS, PollReason
from aiusagebar.monitor.offers import offers, without_key
from aiusagebar.text import limits as words
from aiusagebar.text.forecast import in_full
from aiusagebar.text.language import _
from aiusagebar.text.outages import outage_line
from aiusagebar.text.safe import plain

if TYPE_CHECKING:
    from aiusagebar.monitor.core import Scanned


def status(context: Context) -> None:
    # While another process is in a long scan, the limits need not wait for it.
    context.refresh(None if context.options.offline else PollReason.USER_VIEWING, wait=False)
    _print(context, context.statuses())


def refresh(context: Context) -> None:
    options = context.options
    if options.rescan:
        context.monitor.read_logs_again()
    reason = PollReason.USER_VIEWING if options.looking else PollReason.TIMER if options.due else PollReason.REFRESH
    if options.polls_only:
        context.monitor.poll(context.accounts(), reason)
        return
    scanned = context.refresh(None if options.logs_only else reason)
    if options.progress_lines:  # for the app, which reads the store itself
        return
    found = context.statuses()
    for each in found:
        for problem in each.problems:
            if problem.code is Code.RATE_LIMITED and not options.due and options.json:
                context.warn_of(problem, each.account)
    _print(context, found, scanned)


def _print(context: Context, found: list[Status], scanned: "Scanned | None" = None) -> None:
    bar = words.bar_line(found, context.monitor.settings.bar)
    offered = [] if context.options.account else offers(context.monitor, context.options.service)
    if context.options.json:
        context.print_json(json.status(bar, found, offered, context.explain, scanned))
    elif offered and not found:
        _show_offers(offered)
    elif not found:
        print(_why_none(context))
    else:
        print(bar)
        _show(context, found)
        if offered:
            print()
            _show_offers(offered)


def _why_none(context: Context) -> str:
    from aiusagebar.text.offers import no_key, no_plan

    monitor, service = context.monitor, context.options.service
    if lacking := without_key(monitor, service):
        return "\n".join(map(no_key, lacking))
    if service:
        missing = _("{product} was not found, or is switched off in the settings.")
        return missing.format(product=VENDORS[service].product)
    return no_plan() if any(each.tool.id not in PAIRED for each in monitor.local_sources()) else words.nothing_found()


def _show_offers(offered: list[Offer]) -> None:
    from rich.text import Text

    from aiusagebar.cli.terminal import show
    from aiusagebar.text.offers import command, found_in, how_to_decline, what_is_sent

    for offer in offered:
        vendor = offer.vendor
        show(Text.assemble((vendor.name, f"bold {vendor.colour}"), (f"  {found_in(offer)}", "dim")))
        print(f"  {what_is_sent(offer)}")
        print("  " + _("To turn it on: {command}").format(command=command(offer)))
    show(Text(how_to_decline(), "dim"))


def _mark(gauge: Gauge) -> tuple[str, str]:
    """Returns the words and the colour that mark a window as full or nearly so."""
    if gauge.is_spent:
        return _("full"), "red"
    return (_("nearly full"), "yellow") if gauge.is_nearly_full else ("", "")


def _show(context: Context, found: list[Status]) -> None:
    from rich.cells import cell_len, set_cell_size
    from rich.padding import Padding
    from rich.text import Text

    from aiusagebar.cli.terminal import grid, meter, show

    now, zone = context.host.now(), context.host.zone
    width = max((cell_len(words.window_name(gauge.window)) for each in found for gauge in each.gauges), default=0)
    for each in found:
        lead, vendor = words.leading_gauge(each), each.account.vendor
        title = Text.assemble(
            (plain(each.account.title), f"bold {vendor.colour}"), f"  {plain(each.plan)}" if each.plan else ""
        )
        table, notes = grid("left", "left", "right", "wrap"), []
        if each.blocked:
            notes.append(Text(words.blocked_line(each.blocked, now, zone), "bold red"))
        for gauge in each.gauges:
            tier = words.tier_name(gauge, now, zone) if lead and gauge.tier is not lead.tier else ""
            note = " · ".join(filter(None, (words.resets(gauge, now, zone), tier)))
            mark, colour = _mark(gauge)
            name = words.window_name(gauge.window)
            table.add_row(
                Text(set_cell_size(name, width)),
                meter(gauge.used_percent, vendor.colour),
                Text(words.figure(gauge).rjust(4), f"bold {colour}"),
                Text.assemble((mark, colour), (" · " if mark and note else "", "dim"), (note, "dim")),
            )
            if (ahead := gauge.forecast) and (ahead.runs_out or (ahead.is_long and gauge in each.blocking)):
                notes.append(Text(f"{name}: {in_full(ahead, now, zone)}", "yellow" if ahead.runs_out else "dim"))
        if balance := words.balance_line(each, now, zone):
            notes.append(Text(balance))
        if outage := outage_line(each):
            notes.append(Text(outage, "bold yellow" if each.outage and each.outage.is_trouble else "dim"))
        notes += [Text(remark, "dim") for remark in words.remarks(each)]
        for problem in words.problems_to_show(each):
            notes.append(Text(context.explain(problem, each.account), "yellow"))
            if problem.code is Code.NEEDS_CONSENT:
                notes.append(
                    Text(
                        _("To turn it on: {command}").format(
                            command=f"usagectl config set services.{vendor.id}.live true"
                        )
                    )
                )
        body = [table] * bool(each.gauges) + notes
        show(
            "",
            title.append(f"  {words.tier_name(lead, now, zone)}", "dim"),
            *(Padding(item, (0, 0, 0, 2), expand=False) for item in body),
        )
