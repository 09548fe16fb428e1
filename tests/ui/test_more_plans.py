from aiusagebar.model.time import HOUR
from tests.support.replies import claude_reply, cursor_reply, example
from tests.support.screen import words
from tests.support.server import sign_in, turn_on


def test_the_popover_tells_of_an_outage_and_of_credits(home, server, start):
    sign_in(home, "claude")
    turn_on(home, "openrouter")
    home.run("config", "set", "check_outages", "true")
    server.reply("claude", claude_reply(16, home.now + HOUR))
    server.reply("status-page", example("status-claude/api-down"))
    server.reply("openrouter", example("openrouter/uncapped-free"))
    server.reply("openrouter-credits", example("openrouter-credits/balance"))
    home.run("refresh")
    screen = start()
    shown = words(screen.popover())
    assert "Anthropic reports a partial outage" in shown and "You have not reached a limit." in shown
    assert "$37.25 of credits left" in shown and "No figure" not in shown
    assert screen.app.tray.content.line == "Claude 16% OpenRouter $37"
    assert screen.app.tray.content.menu[-1][-1].words == "OpenRouter — $37.25 of credits left"
    assert "OpenRouter, $37.25, Credits left" in words(screen.tab("limits"))


def test_a_plan_that_no_logged_tool_uses_is_not_said_to_be_used_elsewhere(home, server, start):
    turn_on(home, "cursor")
    server.reply("cursor", cursor_reply(21, home.now + HOUR))
    home.run("refresh")
    shown = words(start().popover())
    assert "21%" in shown and "logs" not in shown


def test_the_mark_for_low_credits_can_be_set_once_there_are_credits(home, server, start):
    screen = start()
    assert "Credits left" not in words(screen.settings("alerts"))
    turn_on(home, "openrouter")
    server.reply("openrouter", example("openrouter/uncapped-free"))
    server.reply("openrouter-credits", example("openrouter-credits/balance"))
    home.run("refresh")
    screen.tick().type(screen.settings("alerts"), "Credits left, in dollars", "$12.50")
    assert screen.hub.settings.alerts.credits_usd == 12.5
