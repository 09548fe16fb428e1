"""Colours and warnings for usage figures, shared by the popover and the window."""

from collections import Counter
from collections.abc import Iterable

from aiusagebar.monitor.core import VENDORS
from aiusagebar.monitor.usage import Gaps, Row
from aiusagebar.system.host import Host
from aiusagebar.text.problems import explain, lost_lines
from aiusagebar.ui import theme

_MOST_PROBLEMS = 3


def model_colours(models: Iterable[Row]) -> dict[str | None, str]:
    """Gives each model a shade of its tool's colour. A tool's first model gets the colour itself."""
    ranks: Counter[str | None] = Counter()
    colours = {}
    for row in models:
        base = VENDORS[row.tool].colour if row.tool else theme.colours().muted
        colours[row.key] = theme.model_colour(base, ranks[row.tool])
        ranks[row.tool] += 1
    return colours


def gap_lines(gaps: Gaps, host: Host, hide_names: bool) -> list[str]:
    """Returns the reasons why a total may be too low."""
    lines = [explain(each, host, owner, hide_names) for owner, each in gaps.problems]
    lines = list(dict.fromkeys(lines))[:_MOST_PROBLEMS]
    if gaps.unreadable_lines:
        lines.append(lost_lines(gaps.unreadable_lines))
    return lines
