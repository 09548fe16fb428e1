"""Every id that the settings and the views know: the services', then the tools'."""

from aiusagebar.model.accounts import Vendor
from aiusagebar.services.registry import SERVICES
from aiusagebar.tools.registry import TOOLS

VENDORS: dict[str, Vendor] = {name: service.vendor for name, service in SERVICES.items()}
VENDORS |= {name: tool.vendor for name, tool in TOOLS.items()}
# The ids that stand for both a tool and the service whose sign-in its folder holds.
PAIRED = tuple(name for name, tool in TOOLS.items() if tool.has_usual_service)
