"""calibrate, debug and reset."""

import sys
from typing import Any

from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.monitor import baselines
from aiusagebar.monitor.diagnostics import diagnose
from aiusagebar.monitor.names import shown_account
from aiusagebar.text.language import _
from aiusagebar.text.limits import nothing_found, peak_lines
from aiusagebar.text.offers import no_plan
from aiusagebar.text.safe import plain
from aiusagebar.tools.vendors import PAIRED


def calibrate(context: Context) -> None:
    context.scan()
    found = baselines.calibrate(context.monitor, context.accounts(), context.options.days)
    found = [(shown_account(account, context.hide), peaks) for account, peaks in found]
    if context.options.json:
        context.print_json(json.calibrate(found))
        return
    for account, peaks in found:
        print(plain(account.title), *peak_lines(peaks, context.host.zone), sep="\n  ")
    if not found:
        print(
            no_plan()
            if any(each.tool.id not in PAIRED for each in context.monitor.local_sources())
            else nothing_found()
        )


def debug(context: Context) -> None:
    monitor = context.monitor
    if monitor.settings_problem:
        context.warn_of(monitor.settings_problem)
    else:
        context.refresh(None)
    facts = diagnose(monitor, context.accounts(), context.hide)
    if context.options.json:
        context.print_json(facts)
        return
    # For bug reports: the keys are the JSON's, in every language.
    for service in facts["services"]:
        records = service.pop("records")
        if context.options.dedup:
            service["dedup"] = _("{records} records in the logs, {calls} calls in the history").format(
                records=records, calls=service["calls"]
            )
    _print_facts({key: value for key, value in facts.items() if key != "services"})
    for service in facts["services"]:
        print()
        _print_facts(service)


def _print_facts(facts: dict[str, Any]) -> None:
    for key, value in facts.items():
        items = value if isinstance(value, list) else [value]
        for index, item in enumerate(items or [None]):
            text = (
                "  ".join(f"{name}={each}" for name, each in item.items() if each is not None)
                if isinstance(item, dict)
                else item
            )
            print(f"{'' if index else key:<18}{plain('–' if text is None else str(text))}")


def reset(context: Context) -> int:
    options = context.options
    if options.erase and not options.yes:
        if not sys.stdin.isatty():
            context.warn(_("Erasing cannot be undone. Add --yes to confirm."))
            return 1
        print(_("Erase the history, including days whose logs are gone? [y/N] "), end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            context.warn(_("Nothing was erased."))
            return 1
    context.monitor.reset(options.erase)
    context.scan()
    if options.json:
        context.print_json({"erased": options.erase})
    else:
        print(
            _("The history was erased, and the logs read again.")
            if options.erase
            else _("The last figures were cleared, and the logs read again.")
        )
    return 0
