"""Says which totals are only a lower bound."""

from collections.abc import Iterable

from aiusagebar.text.language import _
from aiusagebar.tools.vendors import VENDORS, tools_that_omit_calls


def lower_bound_notes(tools: Iterable[str]) -> list[str]:
    """Returns a sentence for each of these tools whose logs leave out some calls."""
    words = _("{tool} does not log all its calls, so its totals are a lower bound.")
    return [words.format(tool=VENDORS[name].product) for name in tools_that_omit_calls(tools)]
