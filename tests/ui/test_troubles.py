"""What goes wrong is said, stays until it has been seen, and goes when it is over."""

from unittest import mock

from aiusagebar.model.time import DAY, HOUR, MINUTE
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, poll
from tests.support.screen import pause, wait_until, words
from tests.support.server import sign_in

FILE = ".aiusagebar/config/settings.toml"


def test_a_mistake_in_the_settings_shows_no_name_and_goes_when_mended(home, start):
    ClaudeLog(home).prompt(home.now - HOUR, "Secret plan").reply(home.now - HOUR + 1000, input=5)
    home.run("report")
    good = "hide_names = true\nservices.claude.live = false\n"
    home.write(FILE, "pol_minutes = 3\n" + good)
    screen = start()
    assert "Session 1" in words(screen.tab("now")) and "Secret plan" not in words(screen.app.window)
    assert "pol_minutes" in words(screen.app.window)
    home.write(FILE, good)
    assert screen.tick().hub.troubles() == []


def test_a_failed_action_is_said_until_the_next_one(home, start):
    screen = start()
    screen.tab("now")
    (home.path / ".aiusagebar/data/locks/settings").mkdir(parents=True)  # so that no change can take the lock
    screen.press(screen.app.window, "Hide names").tick(MINUTE)
    assert "Could not write" in words(screen.app.window)
    assert screen.press(screen.app.window, "Refresh").hub.troubles() == []


def test_the_news_of_a_rescue_goes_after_a_day(home, start):
    ClaudeLog(home).reply(home.now - HOUR, input=5)
    home.write(".aiusagebar/data/history.sqlite", b"junk" * 2000)
    screen = start()
    assert "was damaged" in words(screen.tick(HOUR).popover())
    assert "!" not in screen.tick(DAY).app.tray.content.line


def test_views_answer_while_a_rescan_waits_for_another_process(home, start):
    screen, answers = start(), []
    with home.monitor().store.lock("scan"):
        screen.hub.rescan()
        screen.hub.ask(screen.hub, lambda monitor: "here", answers.append)
        wait_until(lambda: answers, 10)
    assert screen.settle().hub.troubles() == []


def test_an_upgrade_under_the_running_app_starts_no_chain_of_children(home, start):
    ClaudeLog(home).reply(home.now - HOUR, input=5)
    screen, children = start(), []
    screen.popover()
    screen.hub._timer.stop()
    screen.hub.refresher.finished.connect(lambda: children.append(1))
    with mock.patch("aiusagebar.collect.price_list.__version__", "0.0.0"):
        screen.hub.tick()
        wait_until(lambda: children)
        pause(200)
        assert (children, screen.hub.refresher.poll_reason) == ([1], None)


def test_the_limits_tab_opens_on_the_window_that_binds(home, server, start):
    sign_in(home, "claude")
    poll(home, server, claude_reply(5, home.now + HOUR, weekly=92, week_resets_at=home.now + 30 * HOUR))
    assert "Where the 92 points went" in words(start().tab("limits"))


def test_the_limits_tab_explains_the_window_on_its_card(home, server, start):
    sign_in(home, "claude")
    begun = home.now
    for used, resets_in in ((10, HOUR), (3, 4 * HOUR), (20, HOUR), (30, HOUR)):
        poll(home, server, claude_reply(used, begun + resets_in))
    assert "Where the 30 points went" in words(start().tab("limits"))


def test_without_a_tray_the_window_has_the_alerts(home, server, start):
    sign_in(home, "claude")
    resets_at = home.now + 20 * MINUTE
    server.reply("claude", claude_reply(79, resets_at))
    screen = start()
    screen.app._tray_deadline.stop()
    server.reply("claude", claude_reply(81, resets_at))
    screen.tick(6 * MINUTE).tab("usage")
    assert "Claude has passed 80%" in words(screen.app.window)


def test_a_change_of_colours_leaves_a_minimised_window_down(start):
    screen = start()
    screen.tab("usage")
    screen.app.window.showMinimized()
    screen.hub.change_settings({("theme",): "dark"})
    assert screen.settle().app.window.isMinimized()
