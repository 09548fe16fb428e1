"""A progress bar for a long scan, with the limits above it as soon as they are known."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

from aiusagebar.text.language import _

if TYPE_CHECKING:
    from rich.live import Live


class ScanProgress(ExitStack):
    def __init__(self, limits: Callable[[], str]) -> None:
        super().__init__()
        self._limits = limits
        self._live: Live | None = None

    def update(self, done: int, total: int) -> None:
        from rich.console import Console, Group
        from rich.live import Live
        from rich.text import Text

        from aiusagebar.cli.terminal import meter

        if self._live is None:  # no auto-refresh: its thread would keep the scan from forking
            self._live = self.enter_context(Live(console=Console(stderr=True), transient=True, auto_refresh=False))
        reading = _("Reading logs… {percent}").format(percent=f"{done / total:.0%}")
        self._live.update(Group(Text(self._limits()), meter(100 * done / total, "blue") + f" {reading}"), refresh=True)
