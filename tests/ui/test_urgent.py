"""The limit that binds and who is waiting, in the bar, the icon, the menu and the popover."""

from unittest import mock

import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QGuiApplication, QScreen
from PySide6.QtWidgets import QScrollArea, QWidget

from aiusagebar.model.limits import Severity
from aiusagebar.model.time import DAY, HOUR, MINUTE
from aiusagebar.ui.icon import tray_icon
from tests.support.busy_day import SETTINGS, busy_day
from tests.support.replies import claude_reply
from tests.support.screen import words
from tests.support.server import sign_in


@pytest.fixture
def used(home, server):
    home.write(".aiusagebar/config/settings.toml", SETTINGS)
    return busy_day(home, server, home.now)


def menu_rows(screen):
    return {action.text().strip(): action for action in screen.app.tray.menu.actions() if action.text()}


def test_the_bar_and_icon_follow_the_limit_that_binds(home, server, start):
    def shown(five_hours, week):
        server.reply("claude", claude_reply(five_hours, began + 2 * HOUR, week, began + DAY))
        content = screen.tick(10 * MINUTE).app.tray.content
        return content.line, content.figure, content.severity

    sign_in(home, "claude")
    server.reply("claude", claude_reply(5, home.now + 2 * HOUR))
    screen, began = start(), home.now
    assert shown(5, 79) == ("Claude 5%", "5", Severity.CALM)
    assert shown(5, 92) == ("Claude 5% · wk 92%", "92", Severity.WARNING)
    assert "Week, 92%, resets in 23 h 40 min, near the limit" in words(screen.popover())
    assert shown(100, 93) == ("Claude 100% · 1h 30m", "100", Severity.BLOCKED)
    blocked = "Blocked until 21:00: the limit (5 hours) is reached."
    assert blocked in words(screen.popover())
    assert f"⊘ Claude — {blocked}" in menu_rows(screen)


def test_the_icons_three_states_differ_in_outline(qapp):
    def outline(severity):
        image = tray_icon("92", "#808080", severity).pixmap(22).toImage()
        return {(x, y) for x in range(22) for y in range(22) if image.pixelColor(x, y).alpha() > 127}

    calm, warning, blocked = map(outline, Severity)
    assert min(len(calm ^ warning), len(calm ^ blocked), len(warning ^ blocked)) > 22 * 22 // 10


def test_the_menu_alone_says_who_is_waiting_and_how_much_is_used(used, start):
    screen = start()
    rows = menu_rows(screen)
    assert [row.partition(" (resets")[0] for row in rows][:8] == [
        "◆ 2 need you",
        "blog · Asks: Which one first?",
        "shop · Asks: Which one first?",
        "⚠ Claude·work — 5 hours 5% · Week 92%",
        "Claude — 5 hours 15%",
        "Claude·side — 5 hours 41%",
        "Codex — 5 hours 38%",
        "Codex·personal — 5 hours 7%",
    ]
    assert any(row.endswith(" · Week 54%") for row in rows)
    rows["◆ 2 need you"].trigger()
    assert "Upgrade the database" in words(screen.settle().app.window)
    next(action for row, action in rows.items() if "92%" in row).trigger()
    assert screen.settle().app.window.current is screen.tab("limits")


def test_the_menu_says_when_a_figure_is_old(server, used, start):
    screen = start()
    server.reply("codex", {}, 401)
    assert "Codex — 5 hours 38% (Last observed 19:00) · Week 12%" in menu_rows(screen.tick(HOUR))


def test_the_menu_hides_names_when_asked_to(home, used, start):
    home.write(".aiusagebar/config/settings.toml", "hide_names = true\n" + SETTINGS)
    screen = start()
    shown = "\n".join([*menu_rows(screen), words(screen.popover())])
    assert "2 need you" in shown and not any(
        name in shown for name in ("checkout", "database", "personal", "shop", "blog", "Which")
    )


def test_five_accounts_fit_a_small_screen_with_the_urgent_first(used, start):
    used[".codex-personal"] = (100, 54)
    screen = start()
    with mock.patch.object(QScreen, "availableGeometry", return_value=QRect(0, 32, 1366, 736)):
        popover = screen.popover()
    assert popover.height() <= 736 and popover.findChild(QScrollArea).verticalScrollBar().maximum() == 0

    def top_of(text):
        named = (each for each in popover.findChildren(QWidget) if each.isVisible())
        return min(each.mapTo(popover, QPoint()).y() for each in named if text in each.accessibleName())

    tops = [top_of(text) for text in ("2 need you", "5 hours, 100%", "Week, 92%", "5 hours, 15%", "Codex, ")]
    assert tops == sorted(tops)


def test_on_wayland_the_popover_is_a_frameless_window_that_fits_and_closes(used, start):
    with (
        mock.patch.object(QGuiApplication, "platformName", return_value="wayland"),
        mock.patch.object(QScreen, "availableGeometry", return_value=QRect(0, 0, 1366, 768)),  # panels and all
    ):
        screen = start()
        popover = screen.popover()
    assert popover.windowFlags() & Qt.WindowType.FramelessWindowHint and popover.height() < 700
    screen.press(popover, "Close")
    assert not popover.isVisible()


def test_the_popover_explains_its_tick_and_its_points(home, server, start):
    sign_in(home, "claude")
    server.reply("claude", claude_reply(15, home.now + HOUR))
    shown = words(start().popover())
    assert "of 15 points" in shown and "The mark is an even pace. A point is 1% of a limit." in shown
