"""Budgets bind on the plan that Claude Code is pointed at."""

from aiusagebar.model.time import HOUR
from tests.support.keys import ZAI, point_claude_code, turn_on, zai_reply
from tests.support.logs import ClaudeLog


def on_zai(home, server, flags, used):
    point_claude_code(home, ZAI)
    turn_on(home, "zai")
    ClaudeLog(home, "earlier", model="glm-5").reply(home.now - HOUR, output=20_000)
    assert home.run("budget", "set", "b", "--action", "stop", "--payer", "zai", *flags.split()).code == 0
    server.reply("zai", zai_reply(used, home.now + HOUR))
    for _ in range(2):  # the second scan sees the reading
        home.run("refresh")
    return ClaudeLog(home, model="glm-5")


def test_points_are_those_of_the_plan_that_pays(home, server, hook):
    log = on_zai(home, server, "--each session --points 4", 20)  # so a point is 1,000 tokens
    assert not hook.stops(log.reply(home.now, tool="Bash", output=3900))
    assert "4.1 points of 4 points" in hook.call(log.reply(home.now, tool="Bash", output=200))["stopReason"]


def test_a_percentage_is_that_of_the_plan_that_pays(home, server, hook):
    log = on_zai(home, server, "--each window --percent 80", 85)
    assert hook.stops(log.reply(home.now, tool="Bash", output=1))
