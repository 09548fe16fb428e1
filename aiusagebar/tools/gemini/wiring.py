"""The status line that Antigravity is given."""

from collections.abc import Mapping
from typing import ClassVar

from aiusagebar.tools.wiring import Wiring


class AntigravityWiring(Wiring):
    has_status_line = True
    new_status_line_options: ClassVar[Mapping[str, object]] = {"stack_with_default": True}  # keeps its built-in line
