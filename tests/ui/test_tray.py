import sqlite3
from contextlib import closing
from unittest import mock

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from aiusagebar.model.time import HOUR, MINUTE
from tests.support.replies import claude_reply
from tests.support.screen import wait_until, words
from tests.support.server import sign_in


def test_the_icon_is_drawn_only_when_its_figure_changes(home, server, start, qapp):
    sign_in(home, "claude")
    resets_at = home.now + 4 * HOUR
    server.reply("claude", claude_reply(15, resets_at))
    screen = start()
    with mock.patch.object(screen.app.tray, "draw", wraps=screen.app.tray.draw) as draw:
        for _ in range(100):
            qapp.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
        screen.tick(6 * MINUTE)
        assert (server.count("claude"), draw.call_count) == (2, 0)
        server.reply("claude", claude_reply(16, resets_at))
        screen.tick(6 * MINUTE)
        assert [call.args[0].figure for call in draw.call_args_list] == ["16"]
    assert not any(view.isVisible() for view in QApplication.topLevelWidgets()), "background work opened a window"


def test_an_alert_is_one_notification(home, server, start):
    sign_in(home, "claude")
    resets_at = home.now + 20 * MINUTE
    server.reply("claude", claude_reply(79, resets_at))
    screen = start()
    with mock.patch.object(screen.app.tray, "notify") as notify:
        server.reply("claude", claude_reply(81, resets_at))
        screen.tick(6 * MINUTE).tick(6 * MINUTE)
    assert [call.args[0].text for call in notify.call_args_list] == ["Claude has passed 80% of its limit (5 hours)."]


def test_logs_that_are_not_understood_show_a_mark(home, start):
    record = {"type": "assistant", "timestamp": "2026-12-25T18:00:00Z", "sessionId": "s", "uuid": "u"}
    lines = [{**record, "message": {"id": f"m{n}", "usage": {"input_tokens": "many"}}} for n in range(30)]
    home.write(".claude/projects/p/s.jsonl", lines)
    assert "!" in start().app.tray.content.figure


def test_a_store_from_a_newer_version_is_said_not_shown_as_nothing(home, start):
    home.add_recording("claude/compact-fork")
    home.run("report")
    with closing(sqlite3.connect(home.host.store_path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    screen = start()
    assert screen.app.tray.content.line.endswith("!")
    assert "written by a newer AIUsageBar" in words(screen.popover())
    assert "written by a newer AIUsageBar" in words(screen.tab("usage"))


def test_without_a_tray_the_window_opens_and_closing_it_quits(start):
    screen, quit_wanted = start(), mock.Mock()
    screen.hub.quit_wanted.connect(lambda: quit_wanted())
    screen.app._tray_deadline.start(0)
    wait_until(lambda: screen.app.window)
    assert "This desktop has no tray" in words(screen.app.window)
    screen.app.window.close()
    quit_wanted.assert_called_once()


def test_on_wayland_an_app_that_pip_installed_gives_the_desktop_its_icon(home, start):
    entry = home.path / ".local/share/applications/aiusagebar.desktop"
    with mock.patch.object(QApplication, "platformName", return_value="wayland"):
        start().close()
        keys = dict(line.split("=", 1) for line in entry.read_text("utf-8").splitlines()[1:])
        assert (keys["NoDisplay"], QImage(keys["Icon"]).width()) == ("true", 128)
        entry.write_text("the installer's")
        start()
    assert entry.read_text() == "the installer's"
