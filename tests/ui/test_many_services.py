"""With many services, the user picks what the bar shows, quiet accounts fold, and what is absent takes no room."""

import pytest
from PySide6.QtWidgets import QScrollBar

from aiusagebar.model.time import DAY, HOUR, MINUTE
from aiusagebar.ui.widgets.folded_account import FoldedAccount
from tests.support.busy_home import fill_with_five_accounts
from tests.support.logs import ClaudeLog
from tests.support.many_services import key_reply, turn_on_key_services
from tests.support.replies import claude_reply
from tests.support.screen import words
from tests.support.server import sign_in


def folded(view):
    return [each.summary.title for each in view.findChildren(FoldedAccount) if each.isVisible()]


@pytest.fixture
def claude(home, server):
    sign_in(home, "claude")
    ClaudeLog(home).prompt(home.now - HOUR).reply(home.now - HOUR + MINUTE, input=100, output=10)
    server.reply("claude", claude_reply(15, home.now + HOUR, 20, home.now + DAY))


@pytest.fixture
def four(home, server, claude):
    turn_on_key_services(home, server, {"zai": 10, "openrouter": 20, "opencode-go": 30})


def test_quiet_accounts_fold_until_they_are_clicked(start, four):
    screen = start()
    popover = screen.popover()
    assert folded(popover) == ["z.ai", "OpenRouter", "OpenCode Go"]
    screen.press(popover, "z.ai, 5 hours, 10%")
    assert folded(popover) == ["OpenRouter", "OpenCode Go"]
    popover.hide()
    assert len(folded(screen.popover())) == 3

    limits = screen.tab("limits")
    assert (len(limits.cards.cards), len(folded(limits))) == (2, 3)
    screen.press(limits, "z.ai, 5 hours, 10%")
    assert [card.status.account.title for card in limits.cards.cards.values() if card.isChecked()] == ["z.ai"]
    assert folded(limits) == ["OpenRouter", "OpenCode Go"]


@pytest.mark.parametrize(("first", "later", "status"), [(10, 11, 200), (90, 90, 200), (10, 10, 401)])
def test_an_account_that_is_used_elsewhere_nearly_full_or_failing_is_not_folded(
    home, server, start, four, first, later, status
):
    server.reply("zai", key_reply("zai", first, home.now + MINUTE * 30))
    screen = start()
    server.reply("zai", key_reply("zai", later, home.now + MINUTE * 30), status)
    screen.tick(10 * MINUTE)
    assert folded(screen.popover()) == ["OpenRouter", "OpenCode Go"]


def test_three_accounts_never_fold(home, server, start, claude):
    turn_on_key_services(home, server, {"zai": 10, "openrouter": 20})
    assert folded(start().popover()) == []


def test_the_bar_shows_the_chosen_accounts_in_their_order(home, start, four):
    screen = start()
    page = screen.settings("general")
    screen.press(page, "Show z.ai in the bar").press(page, "Move OpenRouter up")
    line = "OpenRouter 20% Claude 15% OpenCode Go 30%"
    assert screen.app.tray.content.line == home.json("status")["bar"] == line
    assert screen.hub.settings.bar.accounts == ("openrouter", "claude", "opencode-go")
    assert len(home.json("status")["services"]) == 4
    assert home.json("status", "--service", "zai")["bar"] == "z.ai 10%"

    screen.press(page, "Show z.ai in the bar").press(page, "Move OpenRouter down")
    screen.press(page, "Move z.ai up").press(page, "Move z.ai up")
    assert screen.hub.settings.bar.accounts == ()


def test_the_choice_can_be_typed_and_holds_while_names_are_hidden(home, server, claude):
    sign_in(home, "claude", folder=".claude-work", account="account-b")
    home.run("config", "set", "services.claude.accounts.work.folder", "~/.claude-work")
    turn_on_key_services(home, server, {"zai": 10})
    assert home.run("config", "set", "bar.accounts", "zai, claude/work").code == 0
    assert home.json("status")["bar"] == "z.ai 10% Claude·work 15%"
    assert home.json("status", "--redact")["bar"].startswith("z.ai 10% Claude·#")
    refused = home.run("config", "set", "bar.accounts", "zed")
    assert refused.code != 0 and "'zed'" in refused.err


def test_the_popover_needs_no_scroll_bar_with_many_busy_accounts(home, server, start, claude):
    fill_with_five_accounts(home, server)
    server.reply("claude", claude_reply(40, home.now + HOUR, 20, home.now + 2 * HOUR))
    turn_on_key_services(home, server, {"zai": 10, "openrouter": 20, "opencode-go": 95})
    home.now += 10 * MINUTE
    popover = start().popover()
    assert not any(bar.isVisible() for bar in popover.findChildren(QScrollBar))
    assert "OpenCode Go" not in folded(popover)


def test_a_key_is_offered_and_sent_only_once_accepted(home, server, start, claude):
    for service in ("zai", "openrouter"):
        sign_in(home, service)
        server.reply(service, key_reply(service, 10, home.now + HOUR))
    screen = start()
    screen.press(screen.popover(), "Also found: z.ai, OpenRouter")
    page = screen.app.settings.pages["services"]
    assert "Found in ZAI_API_KEY" in words(page) and "api.z.ai" in words(page)
    assert (screen.app.tray.content.line, server.count("zai")) == ("Claude 15%", 0)
    screen.press(page, "Turn on").press(page, "No thanks").tick()
    assert (screen.app.tray.content.line, server.count("openrouter")) == ("Claude 15% z.ai 10%", 0)
    assert "Also found" not in words(screen.popover())


def test_the_welcome_page_shows_only_what_was_found(home, server, start, claude):
    sign_in(home, "zai")
    server.reply("zai", key_reply("zai", 10, home.now + HOUR))
    screen = start(first_time=True)
    shown = words(screen.app.welcome)
    assert not any(absent in shown for absent in ("Codex", "Antigravity", "Kimi", "Not found"))
    screen.press(screen.app.welcome, "Turn on z.ai")
    assert server.seen == []
    screen.press(screen.app.welcome, "Continue")
    assert screen.app.tray.content.line == "Claude 15% z.ai 10%"
    page = screen.settings("services")
    assert "Codex" not in words(page)
    assert "No key or sign-in" in words(screen.choose(page, "Other tools and services", "Kimi").app.settings)
