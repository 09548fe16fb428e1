"""The advise command: what to change, and what it would save."""

import sys
from collections.abc import Iterator
from typing import Any

from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.cli.report import matches_nothing, period_line, warn_of_gaps
from aiusagebar.model.advice import Trend
from aiusagebar.monitor.advice import Advice, AdviceView, advice_view, set_dismissed
from aiusagebar.text import advice as words
from aiusagebar.text import formats
from aiusagebar.text.control import ID_LENGTH
from aiusagebar.text.language import _, ngettext
from aiusagebar.text.safe import plain

_EXAMPLES = 3
_INDENT = 3


def advise(context: Context) -> None:
    options = context.options
    if options.for_app:
        _answer_app(context)
        return
    if key := options.dismiss or options.restore:
        set_dismissed(context.monitor, key, dismissed=bool(options.dismiss))
        if options.json:
            context.print_json(json.dismissed_advice(context.monitor.settings.dismissed_advice))
        elif options.dismiss:
            print(_("Dismissed. To bring it back: usagectl advise --restore {id}").format(id=key))
        else:
            print(_("{id} is not dismissed now.").format(id=key))
        return
    context.scan()
    scope = context.scope(context.period())
    view, gaps = advice_view(context.monitor, scope), warn_of_gaps(context, scope)
    if options.json:
        context.print_json(json.advise(view))
    elif view.cost_usd:
        _show(context, view, view.cost_usd)
    elif view.usage:
        print(words.no_prices())
    elif not matches_nothing(gaps):
        print(_("No calls in this period. usagectl advise --all looks at the whole history."))


def _answer_app(context: Context) -> None:
    """Writes what the Advice tab shows. The app has read the logs itself."""
    import pickle

    import msgspec

    from aiusagebar.monitor.advice_page import advice_page
    from aiusagebar.monitor.selection import Selection

    selection = msgspec.json.decode(context.options.for_app, type=Selection)
    sys.stdout.buffer.write(pickle.dumps(advice_page(context.monitor, selection)))


def _show(context: Context, view: AdviceView, cost_usd: float) -> None:
    from rich.text import Text

    from aiusagebar.cli.terminal import show

    heading, remark = words.summary(view.saving_usd, cost_usd, bool(view.dismissed))
    show(Text(heading, "bold"), Text(remark, "dim"))
    for number, advice in enumerate(view.advice, 1):
        show("", *_lines(number, advice))
    if view.mended:
        show("", Text(_("No longer a problem"), "bold"))
        for each in view.mended:
            show(f"{each.title} · {each.product}: {words.trend_line(Trend.BETTER, each.share, each.share_before)}")
    notes = [*view.caveats, period_line(context)]
    if view.advice:
        notes.append(_("usagectl agents ID opens a session. usagectl advise --dismiss ID hides a piece of advice."))
    if view.dismissed:
        hidden = ", ".join(f"{each.id} ({formats.dollars(each.saving_usd)})" for each in view.dismissed)
        notes.append(_("Dismissed: {advice}. --restore ID brings one back.").format(advice=hidden))
    show("", *notes, style="dim")


def _lines(number: int, advice: Advice) -> Iterator[Any]:
    from rich.padding import Padding
    from rich.text import Text

    def indented(line: str, style: str = "") -> Padding:
        return Padding(Text(line, style), (0, 0, 0, _INDENT))

    yield Text.assemble((f"{number}. {advice.title}", "bold"), f" · {advice.product}  ", (advice.id, "dim"))
    saving = _("Saves {amount}").format(amount=formats.dollars(advice.saving_usd))
    yield indented(", ".join([saving, *([advice.points.words] if advice.points else [])]), "green")
    yield indented(words.trend_line(advice.trend, advice.share, advice.share_before), "dim")
    yield indented(advice.evidence)
    for each in advice.examples[:_EXAMPLES]:
        name = plain(each.heading.title or formats.folder_name(each.heading.repo))
        line = f"  {formats.dollars(each.saving_usd):>8}  {plain(each.heading.id[:ID_LENGTH])}  {name}"
        yield indented(line, "dim")
    if (more := advice.session_count - _EXAMPLES) > 0:
        line = ngettext("and {count} more session", "and {count} more sessions", more).format(count=more)
        yield indented(f"  {'':8}  {line}", "dim")
    for step in advice.steps:
        yield indented(step.words)
        for line in step.snippet.splitlines():
            yield Text(f"{'':{_INDENT + 2}}{line}", "cyan", overflow="ignore", no_wrap=True)
