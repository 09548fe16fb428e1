from unittest import mock

import pytest
from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from aiusagebar.model.time import HOUR, MINUTE
from aiusagebar.ui.popover.panel import place_beside
from tests.support.logs import ClaudeLog
from tests.support.replies import REPLIES, claude_reply
from tests.support.screen import pause, wait_until, words
from tests.support.server import sign_in


@pytest.fixture
def signed_in(home, server):
    for service, used in (("claude", 15), ("codex", 38), ("gemini", 1)):
        sign_in(home, service)
        server.reply(service, REPLIES[service](used, home.now + 2 * HOUR + 5 * MINUTE))


def test_it_shows_the_vendors_figures_and_todays_use(home, signed_in, start):
    ClaudeLog(home).prompt(home.now - HOUR).reply(home.now - HOUR + 1000, input=1_000_000, output=200_000)
    shown = words(start().popover())
    assert "5 hours, 15%, resets in 2 h 5 min" in shown and "5 hours, 38%, resets in 2 h 5 min" in shown
    assert "1.2M tokens · $10.00 at list prices" in shown  # $5 and $25 a million


def test_gemini_is_asked_only_after_one_click_of_consent(server, signed_in, start):
    screen = start()
    assert "Google's terms restrict" in words(screen.popover())
    assert (screen.app.tray.content.line, server.count("gemini")) == ("Claude 15% Codex 38% Gemini –", 0)
    screen.press(screen.popover(), "Turn on")
    assert screen.app.tray.content.line == "Claude 15% Codex 38% Gemini 1%"


def test_refresh_asks_again_and_a_fault_keeps_the_last_figure(home, server, signed_in, start):
    screen = start()
    popover, resets_at = screen.popover(), home.now + 2 * HOUR
    home.now += 2 * MINUTE
    server.reply("claude", claude_reply(21, resets_at))
    server.reply("codex", {}, 401)
    screen.press(popover, "Refresh")
    assert "5 hours, 21%" in words(popover) and "5 hours, 38%" in words(popover)
    assert "OpenAI did not accept the sign-in" in words(popover)


def test_with_no_tool_it_says_what_to_do(start):
    screen = start()
    assert "Install one and sign in" in words(screen.popover())
    assert screen.app.tray.content.line == "AIUsageBar"


def test_losing_focus_closes_it_but_not_as_it_opens(start):
    screen = start()
    popover = screen.app.popover
    screen.app.toggle_popover(QRect(600, 0, 24, 24))
    QApplication.sendEvent(popover, QEvent(QEvent.Type.WindowDeactivate))  # as a tray's overflow menu sends
    assert popover.isVisible()
    pause(300)
    QApplication.sendEvent(popover, QEvent(QEvent.Type.WindowDeactivate))
    screen.app.toggle_popover(QRect(600, 0, 24, 24))  # the click on the icon that took the focus
    assert not popover.isVisible()


@pytest.mark.parametrize("is_granted", [True, False])
def test_focus_lost_as_it_opens_is_taken_back_or_else_it_closes(start, is_granted):
    screen, other = start(), QWidget()
    popover = screen.app.popover
    with mock.patch.object(popover._since_change, "hasExpired", return_value=False):  # however slow this machine is
        screen.app.toggle_popover(QRect(600, 0, 24, 24))
        wait_until(popover.isActiveWindow)
        other.show()
        other.activateWindow()
        wait_until(other.isActiveWindow)
    with mock.patch.object(popover, "activateWindow", wraps=popover.activateWindow if is_granted else None):
        wait_until(popover.isActiveWindow if is_granted else popover.isHidden, seconds=10)
    other.close()


def test_a_second_click_and_escape_close_it(start):
    screen = start()
    screen.popover()
    screen.app.toggle_popover(QRect(600, 0, 24, 24))
    assert not screen.app.popover.isVisible()
    QTest.keyClick(screen.popover(), Qt.Key.Key_Escape)
    assert not screen.app.popover.isVisible()


@pytest.mark.parametrize("item", [(1900, 0), (0, 1056), (0, 500), (1896, 500), (960, 0)])
def test_it_opens_on_the_screen_and_clear_of_its_icon(item):
    screen, icon = QRect(0, 0, 1920, 1080), QRect(*item, 24, 24)
    corner = place_beside(icon, 380, 400, screen)
    panel = QRect(corner.x(), corner.y(), 380, 400)
    assert screen.contains(panel) and not panel.intersects(icon)


def test_its_lines_lead_to_the_window(home, start):
    ClaudeLog(home).prompt(home.now - 9000).reply(home.now - 5000, tool="AskUserQuestion", output=5)
    screen = start()
    screen.press(screen.popover(), "1 needs you")
    assert not screen.app.popover.isVisible()
    assert "waiting for your answer for 5 s" in words(screen.app.window)


def test_until_the_logs_are_read_no_view_says_that_use_was_elsewhere_or_that_nobody_works(signed_in, start):
    screen = start()
    views = screen.tab("limits"), screen.popover()

    def claims():
        shown = "\n".join(map(words, views))
        return [shown.count("in the logs") > 0, "No agent is working" in shown]

    assert claims() == [True, True]
    screen.hub.has_read_logs = False
    screen.hub.changed.emit()
    wait_until(lambda: claims() == [False, False], seconds=10)


def test_a_window_with_no_percentage_has_no_pace_to_keep(home, start):
    ClaudeLog(home).prompt(home.now - HOUR).reply(home.now - HOUR + 1000, input=1000)
    shown = words(start().popover())
    assert "1,000 weighted · resets in about" in shown and "even pace" not in shown
