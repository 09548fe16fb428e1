import pytest
from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton

from aiusagebar.model.time import DAY, HOUR
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply
from tests.support.screen import wait_until, words
from tests.support.server import sign_in

FILE = ".aiusagebar/config/settings.toml"


@pytest.fixture
def signed_in(home, server):
    sign_in(home, "claude")
    server.reply("claude", claude_reply(15, home.now + HOUR))


def test_a_change_applies_at_once_and_keeps_the_users_comments(home, signed_in, start):
    path = home.write(FILE, "\ufeff# mine\r\npoll_minutes = 7\r\n")
    screen = start()
    page = screen.settings("general")
    screen.press(page, "Left")
    assert screen.app.tray.content.line == "Claude 85% left" and "Claude 85% left" in words(page)
    assert "# mine" in path.read_text("utf-8") and home.run("config", "get", "poll_minutes").out == "7\n"


def test_a_change_made_elsewhere_shows(home, signed_in, start):
    home.write(FILE, "")
    screen = start()
    screen.settings("general")
    home.run("config", "set", "language", "ko")
    wait_until(lambda: screen.app.settings.windowTitle() == "AIUsageBar 설정", seconds=10)  # before the next tick
    assert "1시간 0분 후 초기화" in words(screen.popover())


def test_a_mistake_in_the_file_names_itself_and_the_file_survives(home, signed_in, start):
    path = home.write(FILE, "# mine\npol_minutes = 7\n")
    screen = start()
    assert "pol_minutes" in words(screen.popover())
    screen.press(screen.settings("general"), "Compact")
    assert "pol_minutes" in words(screen.app.settings)
    assert path.read_text().startswith("# mine\npol_minutes = 7\n")


@pytest.mark.parametrize("typed", ["25,000,000", " 25M ", "25m", "２５Ｍ"])
def test_a_baseline_is_read_as_people_type_it(home, signed_in, start, typed):
    screen = start()
    screen.type(screen.settings("services"), "5 hours", typed)
    assert screen.hub.settings.service("claude").baseline_5h == 25_000_000


def test_what_cannot_be_read_is_said_and_changes_nothing(home, signed_in, start):
    screen = start()
    screen.type(screen.settings("services"), "Week", "lots")
    assert "Week: type a number such as" in words(screen.app.settings)
    assert not screen.hub.settings.service("claude").baseline_week


def test_calibrate_shows_the_peak_and_takes_it(home, start):
    ClaudeLog(home).reply(home.now - 3 * DAY, input=4_000_000).reply(home.now - 2 * DAY, input=1_000_000)
    screen = start()
    page = screen.settings("services")
    assert "Peak 5 hours: 4,000,000 weighted tokens" in words(page)
    screen.press(page, "Calibrate")
    assert screen.hub.settings.service("claude").baseline_5h == 4_000_000


def test_an_added_account_has_its_own_figure_until_it_is_removed(home, signed_in, start):
    sign_in(home, "claude", folder=".claude-work", account="account-b")
    screen = start()
    page = screen.settings("services")
    screen.type(page, "Name", "work", key=None).type(page, "Config folder", "~/nowhere")
    assert "Choose the folder in which Claude Code keeps" in words(screen.app.settings)
    screen.type(page, "Config folder", '"~/.claude-work"')
    assert screen.app.tray.content.line.count("15%") == 2 and "work" in screen.app.tray.content.line
    assert screen.press(page, "Remove").app.tray.content.line == "Claude 15%"


def test_a_price_of_ones_own_prices_past_calls(home, start):
    ClaudeLog(home, model="home-made").reply(home.now - HOUR, input=2_000_000)
    screen = start()
    page = screen.settings("prices")
    assert "No price is known for home-made." in words(page)
    screen.type(page, "Model", "home-made", key=None).type(page, "Input", "$1.50")
    assert "No price is known" not in words(page)
    assert "$3.00 at list prices" in words(screen.popover())


def test_rescan_keeps_history_whose_logs_are_gone(home, start):
    log = ClaudeLog(home).reply(home.now - HOUR, input=500)
    screen = start()
    log.path.unlink()
    screen.press(screen.settings("general"), "Rescan all")
    assert screen.tab("usage").page.total.tokens == 500


def test_the_first_start_explains_itself_once(home, signed_in, start):
    screen = start(first_time=True)
    shown = words(screen.app.welcome)
    assert all(part in shown for part in ("Claude Code", "Found", "What is read", "What is sent"))
    screen.press(screen.app.welcome, "Continue").close()
    assert start(first_time=True).app.welcome is None


def test_the_focus_stays_on_its_control_when_a_page_is_built_again(home, signed_in, start):
    for service in ("codex", "gemini"):
        sign_in(home, service)
    screen = start()
    page, dialog = screen.settings("services"), screen.app.settings
    dialog.activateWindow()
    wait_until(dialog.isActiveWindow)
    [each for each in page.findChildren(QAbstractButton) if each.accessibleName() == "Claude"][-1].setFocus()
    for service in ("Codex", "Gemini"):
        QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Right)
        screen.settle()
        assert (dialog.focusWidget().accessibleName(), f"Show {service}" in words(page)) == (service, True)


def test_a_new_account_may_not_have_the_folder_of_another(signed_in, start):
    screen = start()
    page = screen.settings("services")
    screen.type(page, "Name", "work", key=None)
    screen.type(page, "Config folder", "~/.claude/")
    assert "has that folder already" in words(screen.app.settings)
    assert not screen.hub.settings.service("claude").accounts


def test_a_new_language_reaches_qts_own_words_and_leaves_the_dialog_its_size(home, start):
    screen = start()
    screen.settings("general")
    screen.app.settings.resize(780, 500)
    for language, cancel in (("ja", "キャンセル"), ("en", "Cancel")):
        home.run("config", "set", "language", language)
        screen.tick()
        assert QCoreApplication.translate("QPlatformTheme", "Cancel") == cancel
        assert screen.app.settings.size().toTuple() == (780, 500)
