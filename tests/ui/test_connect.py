import json

import pytest

from aiusagebar.ui.connect import ConnectDialog
from tests.support.screen import words
from tests.support.server import sign_in

OWN = '{"model": "<b>mine</b>"}\n'


@pytest.fixture
def file(home):
    sign_in(home, "claude")
    return home.write(".claude/settings.json", OWN)


def test_connecting_shows_the_change_first_and_disconnecting_undoes_it(file, start):
    screen = start()
    page = screen.settings("connections")
    dialog = screen.press(page, "Connect…").app.settings.findChild(ConnectDialog)
    assert "+ hooks.PreToolUse" in words(dialog) and "mine" not in words(dialog)
    screen.press(dialog, "Cancel")
    assert file.read_text() == OWN

    screen.press(screen.press(page, "Connect…").app.settings.findChild(ConnectDialog), "Connect")
    assert "PreToolUse" in json.loads(file.read_text())["hooks"] and "✓ Connected" in words(page)
    screen.press(screen.press(page, "Disconnect…").app.settings.findChild(ConnectDialog), "Disconnect")
    assert file.read_text() == OWN and "Not connected" in words(page)


def test_a_file_that_changes_after_the_preview_is_shown_again_and_left_alone(file, start):
    screen = start()
    dialog = screen.press(screen.settings("connections"), "Connect…").app.settings.findChild(ConnectDialog)
    file.write_text(later := '{"statusLine": {"type": "command", "command": "my-line"}}')
    screen.press(dialog, "Connect")
    assert file.read_text() == later and "my-line" in words(dialog)


def test_a_step_that_is_left_to_the_user_is_said(home, start):
    sign_in(home, "codex")
    screen = start()
    dialog = screen.press(screen.settings("connections"), "Connect…").app.settings.findChild(ConnectDialog)
    assert "skips the hooks until you trust them" in words(screen.press(dialog, "Connect").app.settings)
    assert dialog.isVisible()


def test_the_welcome_page_connects_too(file, start):
    screen = start(first_time=True)
    welcome = screen.app.welcome
    screen.press(welcome, "Connect…").press(welcome.findChild(ConnectDialog), "Connect")
    assert "hooks" in json.loads(file.read_text()) and "Disconnect…" in words(welcome)
