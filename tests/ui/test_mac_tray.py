"""The native menu bar item, against stand-ins that have only the selectors which Apple documents."""

import sys
from types import SimpleNamespace
from unittest import mock

import pytest
from PySide6.QtCore import QRect

from aiusagebar.model.time import HOUR
from aiusagebar.ui.notices import Notice
from aiusagebar.ui.tray.qt import QtTray
from tests.support.replies import codex_reply
from tests.support.screen import pause, wait_until
from tests.support.server import sign_in


class NSObject:
    @classmethod
    def alloc(cls):
        return cls()

    def init(self):
        return self

    def perform(self, selector, *arguments):
        """As PyObjC finds a method: a colon becomes an underscore, and stands for one argument."""
        assert selector.count(":") == len(arguments)
        return getattr(self, selector.replace(":", "_"))(*arguments)


def having(*selectors, **results):
    stand_in = mock.Mock(spec_set=[*selectors, *results])
    for selector, result in results.items():
        getattr(stand_in, selector).return_value = result
    return stand_in


def framed(x, y, width, height):
    frame = SimpleNamespace(origin=SimpleNamespace(x=x, y=y), size=SimpleNamespace(width=width, height=height))
    return having(frame=frame)


@pytest.fixture
def cocoa(home, server, monkeypatch):
    home.platform = "darwin"
    sign_in(home, "codex")
    server.reply("codex", codex_reply(15, home.now + HOUR))
    button = having("setFont_", "setTarget_", "setAction_", "setTitle_", window=framed(500, 876, 120, 24))
    made = SimpleNamespace(
        button=button,
        bar=having("removeStatusItem_", statusItemWithLength_=having(button=button)),
        application=having("setActivationPolicy_", "hide_", "unhideWithoutActivation"),
        events=having(
            "setEventHandler_andSelector_forEventClass_andEventID_", "removeEventHandlerForEventClass_andEventID_"
        ),
        centre=having("deliverNotification_", "setDelegate_"),
        event=having("addGlobalMonitorForEventsMatchingMask_handler_", "removeMonitor_"),
        notification=having(
            "setTitle_", "setInformativeText_", "setIdentifier_", "setHasActionButton_", "setActionButtonTitle_"
        ),
    )
    appkit = SimpleNamespace(
        NSApplication=having(sharedApplication=made.application),
        NSApplicationActivationPolicyAccessory=1,
        NSEvent=made.event,
        NSEventMaskLeftMouseDown=1 << 1,
        NSEventMaskRightMouseDown=1 << 3,
        NSFont=having("monospacedDigitSystemFontOfSize_weight_", menuBarFontOfSize_=having(pointSize=13.0)),
        NSFontWeightRegular=0.0,
        NSScreen=having(screens=[framed(0, 0, 1440, 900)]),
        NSStatusBar=having(systemStatusBar=made.bar),
        NSVariableStatusItemLength=-1.0,
    )
    foundation = SimpleNamespace(
        NSObject=NSObject,
        NSAppleEventManager=having(sharedAppleEventManager=made.events),
        NSUserNotification=having(alloc=having(init=made.notification)),
        NSUserNotificationCenter=having(defaultUserNotificationCenter=made.centre),
    )
    for name, module in {"AppKit": appkit, "Foundation": foundation, "objc": SimpleNamespace()}.items():
        monkeypatch.setitem(sys.modules, name, module)
    yield made
    sys.modules.pop("aiusagebar.ui.tray.mac", None)


def test_it_shows_the_line_and_a_click_opens_the_popover_under_it(cocoa, start):
    screen, places = start(), []
    cocoa.button.setTitle_.assert_called_with("Codex 15%")
    cocoa.application.setActivationPolicy_.assert_called_once_with(1)
    screen.app.tray.clicked.connect(places.append)
    [target], [action] = cocoa.button.setTarget_.call_args.args, cocoa.button.setAction_.call_args.args
    target.perform(action, cocoa.button)
    assert screen.settle().app.popover.isVisible()
    assert places == [QRect(500, 0, 120, 24)]
    screen.close()
    cocoa.bar.removeStatusItem_.assert_called_once()


def test_opening_the_app_again_shows_its_window(cocoa, start):
    screen = start()
    target, selector, *event = cocoa.events.setEventHandler_andSelector_forEventClass_andEventID_.call_args.args
    assert event == [0x61657674, 0x72617070]
    target.perform(selector, None, None)
    assert screen.settle().app.window.isVisible()


def test_each_notification_answers_its_own_click_and_button(cocoa, start):
    screen, answers = start(), []
    hold = ("Hold", lambda: answers.append("held"))
    screen.app.tray.notify(Notice("A runaway.", lambda: answers.append("first"), hold))
    screen.app.tray.notify(Notice("Asks permission", lambda: answers.append("second"), title="shop needs you"))
    cocoa.notification.setTitle_.assert_called_with("shop needs you")
    cocoa.notification.setInformativeText_.assert_called_with("Asks permission")
    cocoa.notification.setActionButtonTitle_.assert_called_once_with("Hold")
    cocoa.centre.deliverNotification_.assert_called_with(cocoa.notification)
    [delegate] = cocoa.centre.setDelegate_.call_args.args
    assert delegate.perform("userNotificationCenter:shouldPresentNotification:", cocoa.centre, cocoa.notification)
    first, second = (call.args[0] for call in cocoa.notification.setIdentifier_.call_args_list)
    for name, how in ((first, 2), (second, 1), (first, 1), ("of an earlier run", 1)):
        activated = having(identifier=name, activationType=how)
        delegate.perform("userNotificationCenter:didActivateNotification:", cocoa.centre, activated)
    assert screen.settle().app.window.isVisible() and answers == ["held", "second", "first"]


def test_the_keyboard_goes_back_when_the_last_view_closes(cocoa, start):
    screen = start()
    cocoa.application.hide_.reset_mock()
    screen.press(screen.popover(), "Details")
    cocoa.application.hide_.assert_not_called()
    screen.app.window.close()
    wait_until(lambda: cocoa.application.hide_.called, 5)


def test_a_click_in_another_app_closes_a_popover_that_never_had_the_focus(cocoa, start):
    screen, watch = start(), cocoa.event.addGlobalMonitorForEventsMatchingMask_handler_
    watch.assert_not_called()
    popover = screen.popover()
    mask, handler = watch.call_args.args
    assert mask == 0b1010
    pause(300)
    assert handler(None) is None  # PyObjC refuses a result from this block
    assert not popover.isVisible()
    cocoa.event.removeMonitor_.assert_called_once_with(watch.return_value)
    screen.app.toggle_popover(QRect(500, 0, 120, 24))  # on macOS 27 that click may have been on the app's own item
    assert not popover.isVisible()


def test_qts_icon_stays_out_of_the_dock_too(cocoa, home, start):
    home.write(".aiusagebar/config/settings.toml", "[bar]\nnative = false\n")
    assert isinstance(start().app.tray, QtTray)
    cocoa.application.setActivationPolicy_.assert_called_once_with(1)


def test_the_popover_opens_even_if_appkit_fails(cocoa, start):
    screen = start()
    cocoa.button.window.side_effect = cocoa.application.unhideWithoutActivation.side_effect = RuntimeError
    cocoa.button.setTarget_.call_args.args[0].perform("clicked:", None)
    assert screen.settle().app.popover.isVisible()


def test_if_it_fails_qts_icon_takes_over(cocoa, start):
    cocoa.bar.statusItemWithLength_.side_effect = RuntimeError
    tray = start().app.tray
    assert isinstance(tray, QtTray) and tray.content.line == "Codex 15%"
