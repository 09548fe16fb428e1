"""Every id that the settings and the views know: the services', then the tools'."""

from collections.abc import Iterable

from aiusagebar.model.accounts import Vendor
from aiusagebar.services.registry import SERVICES
from aiusagebar.tools.registry import TOOLS

VENDORS: dict[str, Vendor] = {name: service.vendor for name, service in SERVICES.items()}
VENDORS |= {name: tool.vendor for name, tool in TOOLS.items()}
# The ids that stand for both a tool and the service whose sign-in its folder holds.
PAIRED = tuple(name for name, tool in TOOLS.items() if tool.has_usual_service)


def tools_that_omit_calls(tools: Iterable[str]) -> list[str]:
    """Returns those of these tools whose logs leave out some calls, each once."""
    return sorted(name for name in set(tools) if name in VENDORS and VENDORS[name].omits_calls)
