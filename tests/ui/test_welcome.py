"""The first start: other config folders are offered, and nothing is sent until the page is answered."""

import sys
from unittest import mock

import pytest
from PySide6.QtCore import QRect

from aiusagebar.model.time import MINUTE
from aiusagebar.ui import refresher
from tests.support.busy_day import busy_day
from tests.support.screen import words


@pytest.fixture(autouse=True)
def _five_folders(home, server):
    busy_day(home, server, home.now)


def test_nothing_is_sent_until_the_page_is_answered(server, start):
    screen = start(first_time=True)
    screen.tick(10 * MINUTE).tab("limits")
    for way_back in (screen.hub.refresh, lambda: screen.app.tray.clicked.emit(QRect())):
        screen.app.welcome.close()
        way_back()
        assert screen.settle().app.welcome.isVisible()
    screen.close()
    screen = start(first_time=True)
    assert screen.app.welcome.isVisible() and server.seen == []
    screen.press(screen.app.welcome, "Continue")
    assert screen.app.tray.content.line == "◆ 2 · Claude 15% Codex 38%"
    assert len(server.seen) == 2


def test_the_first_poll_does_not_wait_for_a_long_first_scan(start):
    screen = start(first_time=True)
    endless_scan = [sys.executable, "-c", "import time; time.sleep(600)"]
    with mock.patch.object(refresher, "usagectl", return_value=endless_scan):
        screen.hub.rescan()
    screen.press(screen.app.welcome, "Continue")
    assert (screen.app.tray.content.line, screen.hub.troubles()) == ("◆ 2 · Claude 15% Codex 38%", [])


def test_someone_whom_the_first_release_welcomed_is_not_asked_again(home, start):
    home.write(".aiusagebar/data/window.ini", "[General]\nwelcomed=true\n")  # as that release wrote it
    screen = start(first_time=True)
    assert (screen.app.welcome, screen.app.tray.content.line) == (None, "◆ 2 · Claude 15% Codex 38%")


def test_it_offers_other_folders_and_adds_only_the_chosen(server, start):
    screen = start(first_time=True)
    welcome = screen.app.welcome
    assert all(f"Also use ~/{name}" in words(welcome) for name in (".claude-side", ".claude-work", ".codex-personal"))
    screen.press(welcome, "Also use ~/.claude-work").press(welcome, "Continue")
    assert {name: each.folder for name, each in screen.hub.settings.service("claude").accounts.items()} == {
        "work": "~/.claude-work"
    }
    asked = sorted(request.headers["Authorization"].rpartition("_")[2] for request in server.seen)
    assert asked == ["claude", "claude-work", "codex"]
