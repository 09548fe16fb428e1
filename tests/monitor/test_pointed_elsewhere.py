"""A tool that runs on another vendor's plan, with no sign-in of its own."""

import pytest

from aiusagebar.model.time import HOUR, MINUTE
from tests.support.keys import KEY, ZAI, point_claude_code, turn_on, zai_reply
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, entry
from tests.support.server import sign_in


@pytest.fixture(autouse=True)
def on_zai(home, server):
    point_claude_code(home, ZAI)
    ClaudeLog(home).prompt(home.now - HOUR).reply(home.now - HOUR + MINUTE, model="glm-5", output=10)
    server.reply("zai", zai_reply(41, home.now + HOUR))


def bar_and_gate(home):
    return home.json("status")["bar"], home.run("gate").code


def test_the_plan_that_the_user_lacks_takes_no_room_and_holds_no_gate(home, server):
    assert bar_and_gate(home) == ("Claude –", 3)
    turn_on(home, "zai")
    assert bar_and_gate(home) == ("z.ai 41%", 0)
    assert home.run("statusline").out == "z.ai 41%\n"
    assert entry(home, "claude")["problem"]["code"] == "signed_out"
    assert "– Sign-in · Claude" in home.run("doctor").out

    sign_in(home, "claude")
    server.reply("claude", claude_reply(15, home.now + HOUR))
    home.now += 10 * MINUTE
    assert bar_and_gate(home) == ("Claude 15% z.ai 41%", 0)


def test_it_is_back_once_the_tool_is_no_longer_pointed_elsewhere(home):
    home.environ["ZAI_API_KEY"] = KEY
    turn_on(home, "zai")
    assert "Claude" not in home.json("status")["bar"]
    home.write(".claude/settings.json", {})
    assert bar_and_gate(home) == ("Claude – z.ai 41%", 3)


def test_one_setting_is_one_row_of_payers(home):
    assert [(row["payer"], row["output"]) for row in home.json("payers")["payers"]] == [("zai", 10)]
