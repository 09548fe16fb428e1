"""OpenRouter's balance and Cursor's plan, which each take a request of their own."""

import pytest

from aiusagebar.model.time import DAY, HOUR
from tests.support.replies import cursor_reply, entry, example, openrouter_reply
from tests.support.server import turn_on

CREDITS, UNCAPPED = "openrouter-credits", {"data": {"limit": None}}


@pytest.fixture
def prepaid(home, server):
    turn_on(home, "openrouter")
    server.reply("openrouter", UNCAPPED)
    server.reply(CREDITS, example(f"{CREDITS}/balance"))


def refreshed(home):
    home.now += HOUR
    return entry(home, "openrouter", "refresh")


def gate(home):
    return home.run("gate", "--service", "openrouter").code


def test_a_balance_is_shown_and_is_room(home, prepaid):
    found = refreshed(home)
    assert (found["balance"], found["tier"], found["headline_percent"], gate(home)) == (37.25, "live", None, 0)
    shown = home.run("status").out
    assert shown.startswith("OpenRouter $37\n") and "$37.25 of credits left" in shown and "Live" in shown


def test_an_old_balance_is_dated_and_opens_no_gate(home, server, prepaid):
    refreshed(home)
    server.reply(CREDITS, {"data": {}})
    found = refreshed(home)
    assert (found["balance"], found["balance_observed_at"]) == (37.25, "2026-12-25T20:00:00Z")
    assert (found["tier"], gate(home)) == ("observed", 3)


def test_no_credits_block_until_a_reply_says_otherwise(home, server, prepaid):
    server.reply("openrouter", openrouter_reply(10, None))
    server.reply(CREDITS, {"data": {"total_credits": 20, "total_usage": 20.01}})
    assert (refreshed(home)["blocked"]["reason"], gate(home)) == ("no_credits", 1)
    server.reply(CREDITS, {}, 500)
    assert (refreshed(home)["blocked"]["reason"], gate(home)) == ("no_credits", 1)
    server.reply(CREDITS, example(f"{CREDITS}/balance"))
    assert (refreshed(home)["blocked"], gate(home)) == (None, 0)


def test_the_free_tier_needs_no_credits(home, server, prepaid):
    server.reply("openrouter", example("openrouter/uncapped-free"))
    server.reply(CREDITS, {"data": {"total_credits": 0, "total_usage": 0}})
    assert refreshed(home)["blocked"] is None


def test_a_key_that_may_not_see_the_balance_keeps_its_cap_and_asks_once_a_day(home, server, prepaid):
    server.reply("openrouter", openrouter_reply(10, None))
    server.reply(CREDITS, {}, 403)
    for _ in range(3):
        found = refreshed(home)
    assert (found["headline_percent"], found["balance"], found["problem"], server.count(CREDITS)) == (10, None, None, 1)
    home.now += DAY
    refreshed(home)
    assert server.count(CREDITS) == 2


def test_another_key_does_not_inherit_the_balance(home, server, prepaid):
    refreshed(home)
    home.environ["OPENROUTER_API_KEY"] = "made-up-other"
    server.reply(CREDITS, {}, 500)
    assert refreshed(home)["balance"] is None


@pytest.mark.parametrize(
    ("period", "reset"), [("daily", "2026-12-26"), ("weekly", "2026-12-28"), ("monthly", "2027-01-01")]
)
def test_a_cap_resets_at_midnight_in_utc(home, server, prepaid, period, reset):
    server.reply("openrouter", {"data": {"limit": 10, "limit_remaining": 9, "limit_reset": period}})
    assert refreshed(home)["windows"][0]["resets_at"] == f"{reset}T00:00:00Z"


def test_cursors_plan_is_asked_for_once_a_day(home, server):
    turn_on(home, "cursor")
    server.reply("cursor", cursor_reply(5, home.now + DAY))
    server.reply("cursor-plan", example("cursor-plan/ultra"))
    assert [entry(home, "cursor", "refresh")["plan"] for _ in range(2)] == ["Ultra"] * 2
    assert (server.count("cursor"), server.count("cursor-plan")) == (2, 1)
    assert {(each.method, each.body, each.headers["Connect-Protocol-Version"]) for each in server.seen} == {
        ("POST", b"{}", "1")
    }


def test_zais_key_is_sent_bare(home, server):
    home.environ["ZAI_API_KEY"] = "made-up"
    home.run("config", "set", "services.zai.live", "true")
    home.run("refresh")
    assert [each.headers["Authorization"] for each in server.seen] == ["made-up"]
