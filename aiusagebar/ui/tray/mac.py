"""An NSStatusItem, since QSystemTrayIcon cannot show text."""

import logging
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import AppKit
import Foundation
import objc
from PySide6.QtCore import QEvent, QObject, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from aiusagebar.ui.hub import Hub
from aiusagebar.ui.notices import Notice
from aiusagebar.ui.tray.base import Tray
from aiusagebar.ui.tray.content import Content

# kCoreEventClass and kAEReopenApplication: opening a running app again starts no second process.
_REOPEN = (int.from_bytes(b"aevt"), int.from_bytes(b"rapp"))
_BUTTON_CLICKED = 2  # NSUserNotificationActivationTypeActionButtonClicked
_MOST_REMEMBERED = 100


@contextmanager
def _survived() -> Iterator[None]:
    """Logs and suppresses any error from AppKit. The popover has the only Quit button, so it must always open."""
    try:
        yield
    except Exception:
        logging.getLogger(__name__).exception("A call to AppKit failed")


def stay_out_of_dock() -> None:
    """Makes the app an accessory. Outside a bundle there is no LSUIElement to do that."""
    AppKit.NSApplication.sharedApplication().setActivationPolicy_(AppKit.NSApplicationActivationPolicyAccessory)


class AIUsageBarTarget(Foundation.NSObject):  # type: ignore[misc]
    on_click: Callable[[], None]
    on_reopen: Callable[[], None]
    on_notification: Callable[[str, bool], None]

    def clicked_(self, sender: Any) -> None:
        self.on_click()

    def reopen_withReplyEvent_(self, event: Any, reply: Any) -> None:
        self.on_reopen()

    def userNotificationCenter_shouldPresentNotification_(self, centre: Any, notification: Any) -> bool:
        return True  # also while this app is in front

    def userNotificationCenter_didActivateNotification_(self, centre: Any, notification: Any) -> None:
        self.on_notification(str(notification.identifier()), notification.activationType() == _BUTTON_CLICKED)


class MacTray(Tray):
    _pressed = Signal()
    _reopened = Signal(str)
    _answered = Signal(str, bool)  # a notification's id, and whether its button was pressed

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        # Queued, so that no window opens while AppKit is still handling the click.
        self._pressed.connect(self._click, Qt.ConnectionType.QueuedConnection)
        self._reopened.connect(hub.tab_wanted, Qt.ConnectionType.QueuedConnection)
        self._answered.connect(self._answer, Qt.ConnectionType.QueuedConnection)
        self._notices: dict[str, Notice] = {}
        self._target = AIUsageBarTarget.alloc().init()  # a control does not retain its target
        self._target.on_click, self._target.on_reopen = self._pressed.emit, lambda: self._reopened.emit("")
        self._target.on_notification = self._answered.emit
        self._popover: QWidget | None = None
        self._click_monitor: Any = None
        events = Foundation.NSAppleEventManager.sharedAppleEventManager()
        events.setEventHandler_andSelector_forEventClass_andEventID_(self._target, "reopen:withReplyEvent:", *_REOPEN)
        size = AppKit.NSFont.menuBarFontOfSize_(0).pointSize()
        font = AppKit.NSFont.monospacedDigitSystemFontOfSize_weight_(size, AppKit.NSFontWeightRegular)
        self._item = AppKit.NSStatusBar.systemStatusBar().statusItemWithLength_(AppKit.NSVariableStatusItemLength)
        button = self._item.button()
        button.setFont_(font)
        button.setTarget_(self._target)
        button.setAction_("clicked:")

    def draw(self, content: Content) -> None:
        self._item.button().setTitle_(content.line)

    def notify(self, notice: Notice) -> None:
        centre = Foundation.NSUserNotificationCenter.defaultUserNotificationCenter()
        if centre is not None:  # there is none outside a bundle
            notification = Foundation.NSUserNotification.alloc().init()
            name = uuid.uuid4().hex
            self._notices = dict([*self._notices.items(), (name, notice)][-_MOST_REMEMBERED:])
            notification.setIdentifier_(name)
            notification.setTitle_(notice.title)
            notification.setInformativeText_(notice.text)
            notification.setHasActionButton_(notice.button is not None)
            if notice.button:
                notification.setActionButtonTitle_(notice.button[0])
            centre.setDelegate_(self._target)
            centre.deliverNotification_(notification)

    def _answer(self, name: str, by_button: bool) -> None:
        if notice := self._notices.get(name):
            notice.answer(by_button)
        else:  # one of an earlier run
            self.hub.tab_wanted.emit("")

    def remove(self) -> None:
        self._stop_watching_clicks()
        events = Foundation.NSAppleEventManager.sharedAppleEventManager()
        events.removeEventHandlerForEventClass_andEventID_(*_REOPEN)
        if centre := Foundation.NSUserNotificationCenter.defaultUserNotificationCenter():
            centre.setDelegate_(None)  # it does not retain its delegate
        AppKit.NSStatusBar.systemStatusBar().removeStatusItem_(self._item)
        self.deleteLater()

    def bring_forward(self, window: QWidget, everywhere: bool = False) -> None:
        native = None
        with _survived():
            AppKit.NSApplication.sharedApplication().unhideWithoutActivation()
            if QGuiApplication.platformName() == "cocoa":  # only there is a window's id an NSView
                native = objc.objc_object(c_void_p=window.winId()).window()
            if native and everywhere:
                native.setCollectionBehavior_(
                    AppKit.NSWindowCollectionBehaviorMoveToActiveSpace
                    | AppKit.NSWindowCollectionBehaviorFullScreenAuxiliary
                )
        super().bring_forward(window)
        window.installEventFilter(self)
        if everywhere:
            self._watch_clicks(window)
        if native:
            native.orderFrontRegardless()  # macOS 14 may refuse to activate the app

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Hide:
            if watched is self._popover:
                self._stop_watching_clicks()
            QTimer.singleShot(0, self, self._give_focus_back)  # by then another view may have opened
        return False

    def _watch_clicks(self, popover: QWidget) -> None:
        """Reports clicks in other apps. macOS may refuse to activate the popover, which then has no focus to lose."""
        self._stop_watching_clicks()
        self._popover = popover
        with _survived():
            # Presses only: macOS 27 also reports the release of the click that opened the popover.
            presses = AppKit.NSEventMaskLeftMouseDown | AppKit.NSEventMaskRightMouseDown
            self._click_monitor = AppKit.NSEvent.addGlobalMonitorForEventsMatchingMask_handler_(
                presses, self._report_click
            )

    def _report_click(self, event: Any) -> None:
        self.clicked_elsewhere.emit()

    def _stop_watching_clicks(self) -> None:
        monitor, self._click_monitor, self._popover = self._click_monitor, None, None
        if monitor is not None:
            with _survived():
                AppKit.NSEvent.removeMonitor_(monitor)

    def _give_focus_back(self) -> None:
        """Hides the app when its last window closes, or it would keep the keyboard focus."""
        if not any(window.isVisible() for window in QGuiApplication.topLevelWindows()):
            AppKit.NSApplication.sharedApplication().hide_(None)

    def _click(self) -> None:
        self.clicked.emit(self.place)

    @property
    def place(self) -> QRect:
        with _survived():
            return self._place()
        return QRect()

    def _place(self) -> QRect:
        """Returns the item's rectangle in Qt's coordinates. Cocoa's y axis points up from the first screen's bottom."""
        frame, top = self._item.button().window().frame(), AppKit.NSScreen.screens()[0].frame().size.height
        x, y, width, height = frame.origin.x, frame.origin.y, frame.size.width, frame.size.height
        return QRect(round(x), round(top - y - height), round(width), round(height))
