"""The doctor command."""

import sys

from aiusagebar import __version__
from aiusagebar.cli import json
from aiusagebar.cli.context import Context
from aiusagebar.model.checks import Check, Health
from aiusagebar.monitor.doctor import examine
from aiusagebar.text import checks as words

_STYLES = {Health.OK: "green", Health.NOTE: "dim", Health.PROBLEM: "bold red"}


def doctor(context: Context) -> int:
    options = context.options
    # While the settings cannot be read, names count as hidden; but then their mistake could not be told.
    hide = options.redact or (context.hide and context.monitor.settings_problem is None)
    checks = examine(context.monitor, hide, online=not options.offline)
    about = {"version": __version__, "platform": context.host.platform, "python": sys.version.split()[0]}
    if options.json:
        context.print_json(about | json.doctor(checks))
    else:
        _show(checks, "AIUsageBar {version} · {platform} · Python {python}".format(**about))
    return int(any(check.health is Health.PROBLEM for check in checks))


def _show(checks: list[Check], heading: str) -> None:
    from rich.text import Text

    from aiusagebar.cli.terminal import grid, show

    table = grid("left", "wrap")
    for check in checks:
        name = Text.assemble((words.MARKS[check.health], _STYLES[check.health]), f" {words.check_name(check)}")
        table.add_row(name, Text(check.message, "" if check.health is Health.PROBLEM else "dim"))
    show(Text(heading, "dim"), "", table, "", Text(words.summary(checks), "bold"))
