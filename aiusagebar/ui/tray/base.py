"""What a tray shows, and what each kind of tray offers."""

from msgspec import Struct
from msgspec.structs import replace
from PySide6.QtCore import QObject, QRect, Signal
from PySide6.QtWidgets import QWidget

from aiusagebar.model.limits import Status
from aiusagebar.monitor.overview import Overview
from aiusagebar.system.host import APP_NAME
from aiusagebar.text import formats
from aiusagebar.text import limits as words
from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub


class Content(Struct, frozen=True):
    line: str
    figure: str = ""  # for a tray that cannot show the line; empty for the app's own icon
    colour: str = ""


def _fullness(status: Status) -> float:
    used = status.headline.used_percent if status.headline else None
    return -1 if used is None else used


def content_of(overview: Overview, is_demo: bool = False) -> Content:
    form, statuses = overview.settings.bar, overview.statuses
    line = (words.bar_line(statuses, form) or APP_NAME) + (" !" if overview.problems else "")
    if is_demo:
        line = _("Demo: {line}").format(line=line)
    fullest = max(statuses, key=_fullness, default=None)
    figure = words.bar_figure(fullest, replace(form, compact=True)) if fullest else ""
    figure = figure.removeprefix(formats.UNKNOWN)
    if (overview.problems or any(each.not_understood for each in statuses)) and not figure.endswith("!"):
        figure += "!"
    return Content(line, figure, fullest.account.vendor.colour if fullest and figure else theme.ICON_GROUND)


class Tray(QObject):
    clicked = Signal(QRect)  # where the item is; empty where the system does not say
    clicked_elsewhere = Signal()  # in another app, while the popover is open
    availability_changed = Signal()

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.hub = hub
        self.content: Content | None = None

    @property
    def is_available(self) -> bool:
        return True

    def show_content(self, content: Content) -> None:
        """Drawing wakes the system's panel, so nothing is drawn twice."""
        if content != self.content:
            self.content = content
            self.draw(content)

    def draw(self, content: Content) -> None:
        raise NotImplementedError

    def notify(self, message: str) -> None:
        raise NotImplementedError

    def remove(self) -> None:
        raise NotImplementedError

    def bring_forward(self, window: QWidget, everywhere: bool = False) -> None:
        """Only ever for something that the user did. With `everywhere`, also over a full-screen app."""
        window.showNormal() if window.isMinimized() else window.show()
        window.raise_()
        window.activateWindow()
