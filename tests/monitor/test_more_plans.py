"""What only the further plans have: overage, credits, and use in programs whose logs are not read."""

import json

import pytest

from aiusagebar.model.time import DAY, HOUR, MINUTE
from tests.monitor.test_alerts import look
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, copilot_reply, cursor_reply, entry, example, openrouter_reply, poll
from tests.support.server import sign_in, turn_on

GO_ON = "The allowance is spent. You can go on, at extra cost."


def spent_reply(service, resets_at, has_overage):
    if service == "cursor":
        cap = {"individualLimit": 5000, "individualUsed": 1200 if has_overage else 5000}
        return cursor_reply(100, resets_at) | {"spendLimitUsage": cap}
    reply = copilot_reply(120, resets_at)
    reply["quota_snapshots"]["premium_interactions"]["overage_permitted"] = has_overage
    return reply


@pytest.mark.parametrize("service", ["copilot", "cursor"])
def test_a_spent_allowance_blocks_only_once_there_is_no_overage(home, server, service):
    turn_on(home, service)
    reset = home.now + 3 * DAY
    found = poll(home, server, spent_reply(service, reset, True), service=service)
    assert (found["blocked"], found["severity"], found["headline_percent"]) == (None, "warning", 100)
    assert found["windows"][0]["has_overage"] and GO_ON in home.run("status").out
    home.now += 5 * MINUTE
    assert "costs extra" in home.run("why").out and "blocked" not in home.run("why").out
    assert home.run("gate").code == 1

    found = poll(home, server, spent_reply(service, reset, False), service=service)
    assert (found["blocked"]["reason"], found["windows"][0]["has_overage"]) == ("limit", False)
    assert GO_ON not in home.run("status").out


@pytest.mark.parametrize(("has_overage", "alerts"), [(True, []), (False, ["Copilot is free to work again."])])
def test_a_reset_frees_only_whoever_was_blocked(home, server, has_overage, alerts):
    turn_on(home, "copilot")
    poll(home, server, spent_reply("copilot", home.now + HOUR, has_overage), service="copilot")
    home.now += HOUR
    assert look(home) == alerts


def test_the_sample_with_overage_is_not_blocked(home, server):
    turn_on(home, "copilot")
    server.reply("copilot", json.loads(example("copilot/overage")))
    assert entry(home, "copilot")["blocked"] is None


@pytest.mark.parametrize(
    ("setting", "balances", "raised_at"),
    [
        (("credits_usd", 5), [20, 5, 4.5, 3, 30, 2], [2, 5]),
        (("credits_usd", 5), [4, 3], []),
        (("credits_usd", 25), [30, 24], [1]),
        (("credits_usd", 0), [20, 1, -1], []),
        (("threshold", "false"), [20, 1], []),
    ],
)
def test_each_fall_of_the_credits_below_the_mark_is_told_once(home, server, setting, balances, raised_at):
    turn_on(home, "openrouter")
    assert home.run("config", "set", f"alerts.{setting[0]}", setting[1]).code == 0
    line, raised = f"OpenRouter has less than ${setting[1]}.00 of credits left.", []
    for index, balance in enumerate(balances):
        server.reply("openrouter-credits", {"data": {"total_credits": 50, "total_usage": 50 - balance}})
        poll(home, server, openrouter_reply(10, None), service="openrouter")
        raised += [(index, each) for each in look(home) + look(home)]
        assert balance < 25 or look(home, recent=True) == []
    assert raised == [(index, line) for index in raised_at]


def test_why_starts_with_a_plan_that_has_logs_and_knows_that_an_editor_has_none(home, server):
    sign_in(home, "claude")
    turn_on(home, "cursor")
    ClaudeLog(home).prompt(home.now - HOUR).reply(home.now - HOUR + MINUTE, output=10)
    server.reply("claude", claude_reply(15, home.now + HOUR))
    server.reply("cursor", cursor_reply(60, home.now + DAY))
    shown = home.run("why").out
    assert shown.startswith("Claude") and "usagectl why --service cursor" in shown
    shown = home.run("why", "--service", "cursor").out
    assert "an editor, another program" in shown and "phone" not in shown and "few readings" not in shown
