"""The interface that both kinds of tray implement."""

from PySide6.QtCore import QObject, QRect, Signal
from PySide6.QtWidgets import QWidget

from aiusagebar.ui.hub import Hub
from aiusagebar.ui.notices import Notice
from aiusagebar.ui.tray.content import Content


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

    @property
    def place(self) -> QRect:
        """Returns where the item is; empty where the system does not say."""
        return QRect()

    def show_content(self, content: Content) -> None:
        """Draws the content if it has changed. Needless drawing would wake the system's panel."""
        if content != self.content:
            self.content = content
            self.draw(content)

    def draw(self, content: Content) -> None:
        raise NotImplementedError

    def notify(self, notice: Notice) -> None:
        raise NotImplementedError

    def remove(self) -> None:
        raise NotImplementedError

    def bring_forward(self, window: QWidget, everywhere: bool = False) -> None:
        """Shows a window and gives it the focus; call it only for a user's action.

        With `everywhere`, it also shows over a full-screen app.
        """
        window.showNormal() if window.isMinimized() else window.show()
        window.raise_()
        window.activateWindow()
