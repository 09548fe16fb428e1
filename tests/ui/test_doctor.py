from unittest import mock

from PySide6.QtGui import QGuiApplication

from aiusagebar.ui import refresher
from tests.support.screen import pause, wait_until, words
from tests.support.server import sign_in


def checked(page):
    wait_until(lambda: not page.is_checking)
    pause(2)  # Qt shows new widgets in the next turn of its loop
    return words(page)


def test_the_page_lists_problems_first_and_copies_a_report_without_paths(home, start):
    sign_in(home, "claude")
    home.write(".claude/settings.json", "{broken")
    screen = start()
    page = screen.settings("doctor")
    shown = checked(page)
    assert shown.index("Network · Claude") < shown.index("Settings") < shown.index("History")  # no server answers
    assert "~/.claude" in shown
    screen.press(page, "Copy for a report")
    assert "Copied" in checked(page)
    report = QGuiApplication.clipboard().text()
    assert "Connection" in report and ".claude" not in report

    screen.hub.change_settings({("hide_names",): True})
    assert ".claude" not in words(screen.settle().app.settings) + checked(page)


def test_closing_the_dialog_or_the_app_ends_a_check(start):
    screen = start()
    page = screen.settings("doctor")
    assert page.is_checking
    screen.app.settings.close()
    assert not page.is_checking
    assert screen.settings("doctor").is_checking
    screen.close()  # Qt warns, which fails the test, if a process is still running


def test_checks_that_cannot_start_are_said(start):
    screen = start()
    with mock.patch.object(refresher, "usagectl", lambda: ["/nowhere/usagectl"]):
        assert "The checks did not run." in checked(screen.settings("doctor"))
