"""The popover's window: what it holds, where it opens and when it closes."""

from functools import partial

from PySide6.QtCore import QElapsedTimer, QEvent, QPoint, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import (
    QCursor,
    QGuiApplication,
    QHideEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShortcut,
    QShowEvent,
)
from PySide6.QtWidgets import QVBoxLayout, QWidget

from aiusagebar.monitor.core import PollReason
from aiusagebar.monitor.glance import Glance, glance
from aiusagebar.system.folders import APP_NAME
from aiusagebar.text.language import _
from aiusagebar.ui import theme
from aiusagebar.ui.hub import Hub
from aiusagebar.ui.popover import contents
from aiusagebar.ui.widgets import paint
from aiusagebar.ui.widgets.controls import Link
from aiusagebar.ui.widgets.labels import Note
from aiusagebar.ui.widgets.layout import Item, Rule, add, clear, column, holding, reveal, row, scrolling

# The click that opens or closes the panel can also take its focus, just before or after.
_SAME_CLICK = 250
_SCREEN_MARGIN = 6
_UNKNOWN_PANELS = 64  # Wayland does not say how much of the screen they take
_TITLE = f"{APP_NAME} summary"  # never shown or translated: a compositor's rules find the window by it


def place_beside(item: QRect, width: int, height: int, screen: QRect) -> QPoint:
    """Returns the popover's position: below a tray item at the top, above one at the bottom, always on screen."""
    inner = screen.adjusted(_SCREEN_MARGIN, _SCREEN_MARGIN, -_SCREEN_MARGIN, -_SCREEN_MARGIN)
    below = item.center().y() < screen.center().y()
    x, y = item.center().x() - width // 2, item.bottom() + _SCREEN_MARGIN if below else item.top() - height - 4
    return QPoint(
        max(inner.left(), min(x, inner.right() + 1 - width)), max(inner.top(), min(y, inner.bottom() + 1 - height))
    )


class Popover(QWidget):
    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self._hub, self._item = hub, QRect()
        self._glance: Glance | None = None
        self._glance_of: object = None
        self._shown: object = None
        self._unfolded: set[int] = set()
        # Trying a layout is slow, so those that were too tall are skipped while the contents keep their shape.
        self._shape: object = None
        self._details: list[contents.Detail] = []
        self._since_change = QElapsedTimer()
        self._closed_by_blur = False
        self._has_asked_for_focus = False
        self._focus_check = QTimer(self, singleShot=True, interval=_SAME_CLICK)
        self._focus_check.timeout.connect(self._check_focus)
        # Wayland lets no app place a window, and X11 without a compositor has no see-through corners.
        self._floats = not QGuiApplication.platformName().startswith("wayland")
        self._is_round = QGuiApplication.platformName() != "xcb"
        if self._floats:
            flag = Qt.WindowType
            self.setWindowFlags(flag.Tool | flag.FramelessWindowHint | flag.WindowStaysOnTopHint)
            self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        else:
            self.setWindowFlags(Qt.WindowType.FramelessWindowHint)
        self.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground, self._is_round)
        self.setWindowTitle(_TITLE)
        self.setAccessibleName(APP_NAME)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._body: QVBoxLayout = column(gap=9, margins=(theme.PADDING + 1, theme.GAP))
        self._progress = Note()
        self._scroll = scrolling(self._body)
        self.refresh_button = Link(_("Refresh"), hub.refresh)
        quit_link = Link(_("Quit"), hub.quit_wanted.emit, theme.colours().muted)
        self._footer = holding(
            column(
                self._progress,
                row(
                    Link(_("Details"), lambda: hub.tab_wanted.emit("")),
                    self.refresh_button,
                    Link(_("Settings"), lambda: hub.settings_wanted.emit("")),
                    *([None, quit_link] if self._floats else [quit_link, None, Link(_("Close"), self.hide)]),
                    gap=22 if self._floats else 16,
                ),
                gap=4,
                margins=(theme.PADDING + 1, 9),
            )
        )
        self.setLayout(column(self._scroll, Rule(), self._footer, gap=0, margins=(1, 1)))
        QShortcut(QKeySequence("Ctrl+R"), self, hub.refresh)
        QShortcut(QKeySequence("Ctrl+Q"), self, hub.quit_wanted.emit)
        hub.changed.connect(self._renew)
        hub.progressed.connect(self._show_progress)
        hub.refresher.finished.connect(self._ask)

    def prepare(self, item: QRect) -> bool:
        """Prepares to open beside the tray item. If this click should close the popover, hides it and returns False."""
        if self.isVisible() or (self._closed_by_blur and not self._since_change.hasExpired(_SAME_CLICK)):
            self.hide()
            return False
        self._item = item if not item.isEmpty() else QRect(QCursor.pos(), QCursor.pos())
        self._fill()
        self._show_progress()
        self.setFocus()
        return True

    def blur(self) -> None:
        """Closes the panel because the user has turned to something else."""
        if not self.isVisible():
            return
        if self._since_change.hasExpired(_SAME_CLICK):
            self._closed_by_blur = True
            self.hide()
        else:
            self._focus_check.start()

    def _check_focus(self) -> None:
        """Asks once for the focus that was lost on opening. Without focus, no later click would close the panel."""
        if self.isActiveWindow() or not self.isVisible():
            return
        if self._has_asked_for_focus:
            self.blur()
        else:
            self._has_asked_for_focus = True
            self.activateWindow()
            self._focus_check.start()

    def _renew(self) -> None:
        if self._glance_of != self._hub.settings.hide_names:
            self._glance = None
        if self.isVisible():
            self._fill()
        if self.isVisible() or self._glance is None:
            self._ask()

    def _ask(self) -> None:
        if overview := self._hub.overview:
            work = partial(glance, statuses=overview.statuses)
            # A store that cannot be read is among the hub's troubles already.
            self._hub.ask(self, work, partial(self._take, overview.settings.hide_names), lambda _: None, "glance")

    def _take(self, hide_names: bool, glance: Glance) -> None:
        self._glance, self._glance_of = glance, hide_names
        if self.isVisible():
            self._fill()

    def _fill(self) -> None:
        if self._hub.overview is None:
            return
        wanted, room = contents.describe(self._hub, self._hub.overview, self._glance, self._unfolded), self._room()
        if (wanted, room) != self._shown:
            self._shown = wanted, room
            if (shape := (contents.shape(wanted), room)) != self._shape:
                self._shape, self._details = shape, list(contents.DETAILS)
            self._lay_out(contents.build(self._hub, wanted, self._details[0], self._unfold))
            while self._wanted_height() > room and len(self._details) > 1:
                del self._details[0]
                self._lay_out(contents.build(self._hub, wanted, self._details[0], self._unfold))
        self._fit()

    def _unfold(self, account: int) -> None:
        self._unfolded.add(account)
        self._fill()

    def _lay_out(self, blocks: list[Item]) -> None:
        if self._scroll.isAncestorOf(self.focusWidget()):
            self.setFocus()
        clear(self._body)
        for index, block in enumerate(blocks):
            add(self._body, *([Rule(), block] if index else [block]))
        if page := self._scroll.widget():
            reveal(page)

    def _screen(self) -> QRect:
        return (QGuiApplication.screenAt(self._item.center()) or self.screen()).availableGeometry()

    def _room(self) -> int:
        """Returns the greatest height that the screen allows."""
        panel = self._item.height() if self._floats else _UNKNOWN_PANELS
        return self._screen().height() - panel - 3 * _SCREEN_MARGIN

    def _wanted_height(self) -> int:
        self._body.invalidate()
        width = theme.POPOVER_WIDTH - 2
        return 3 + sum(
            layout.totalHeightForWidth(width) if layout.hasHeightForWidth() else layout.sizeHint().height()
            for layout in (self._body, self._footer.layout())
            if layout
        )

    def _fit(self) -> None:
        self.setFixedSize(theme.POPOVER_WIDTH, min(self._wanted_height(), self._room()))
        if self._floats:
            self.move(place_beside(self._item, self.width(), self.height(), self._screen()))

    def _show_progress(self) -> None:
        refresher = self._hub.refresher
        self.refresh_button.setEnabled(refresher.poll_reason is not PollReason.REFRESH)
        if refresher.progress is None:
            self._progress.say("")
        else:
            self._progress.say(_("Reading logs… {percent}").format(percent=f"{refresher.progress:.0%}"))
        if self.isVisible():
            self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            c = theme.colours()
            paint.rounded(painter, QRectF(self.rect()), c.card, (theme.RADIUS + 2) * self._is_round, c.neutral)

    def resizeEvent(self, event: QResizeEvent) -> None:
        # sway undoes a change of size that is made just as a window opens.
        if not self._floats and self.isVisible() and self.size() != self.minimumSize():
            self.resize(self.minimumSize())

    def showEvent(self, event: QShowEvent) -> None:
        self._closed_by_blur = self._has_asked_for_focus = False
        self._since_change.start()
        self._hub.watch(self, True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._focus_check.stop()
        self._unfolded.clear()
        self._since_change.start()
        self._hub.watch(self, False)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._floats:  # there is no title bar to drag it by
            self.windowHandle().startSystemMove()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.hide() if event.key() == Qt.Key.Key_Escape else super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        # Not on Wayland, where the panel opens far from the tray and focus may follow the pointer on its way there.
        if event.type() == QEvent.Type.WindowDeactivate and self._floats:
            self.blur()
        return super().event(event)
