"""What the real tools log is counted as the model served it."""

import json
import shlex
import sys

import pytest

from tests.real.script import Bash, Call, Child, Say, Together, Tokens
from tests.real.waiting import wait_for
from tests.support.home import tokens


def test_claude_codes_report_equals_what_was_served(home, model, claude):
    model.script("lead", Together(Child("help"), Bash("touch led")), Say("all done"), tokens=Tokens(11, 500, 7000, 40))
    model.script("help", Bash("touch helped"), Say("helped"), tokens=Tokens(3, 200, 900, 8))
    assert claude.run("lead")[:2] == (0, "all done\n")
    assert {path.name for path in claude.project.iterdir()} == {"led", "helped"}
    totals = home.json("report")["totals"]
    assert tokens(totals) == model.served() == {"input": 28, "cache_write": 1400, "cache_read": 15_800, "output": 96}
    assert totals["calls"] == 4


def test_codexs_report_equals_what_was_served(home, model, codex):
    wait = Call("wait_agent", {"timeout_ms": 60_000}, "collaboration")
    model.script("lead", Bash("touch led"), Child("help"), wait, Say("all done"), tokens=Tokens(11, 0, 7000, 40))
    model.script("help", Bash("touch helped"), Say("helped"), tokens=Tokens(3, 0, 900, 8))
    assert codex.run("lead")[:2] == (0, "all done\n")
    assert {path.name for path in codex.project.iterdir()} == {"led", "helped"}
    totals = home.json("report")["totals"]
    assert tokens(totals) == model.served() == {"input": 50, "cache_write": 0, "cache_read": 29_800, "output": 176}
    assert totals["calls"] == 6


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_two_interactive_turns_are_counted_after_a_kill(home, model, request, name):
    model.script("first", Say("one answer"), Say("another answer"), tokens=Tokens(output=7))
    pane = request.getfixturevalue(name).open("first")
    pane.wait_for("one answer")
    pane.submit("second")
    pane.wait_for("another answer")
    wait_for(lambda: home.json("report")["totals"]["output"] == 14)
    pane.kill()
    assert tokens(home.json("report")["totals"]) == model.served("first")


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_hook_that_a_tool_starts_has_the_homes_folders(home, model, request, name):
    tool = request.getfixturevalue(name)
    code = "from aiusagebar.system.host import this_host as h; print(h().store_path, h().budgets_path, h().orders_dir)"
    hook = {"type": "command", "command": f"{shlex.join([sys.executable, '-c', code])} >folders"}
    file, flags = (".claude/settings.json", []) if name == "claude" else (".codex/hooks.json", [tool.TRUST_HOOKS])
    home.write(file, json.dumps({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}))
    model.script("go", Bash("true"), Say("done"))
    assert tool.run("go", *flags).code == 0
    expected = [home.host.store_path, home.host.budgets_path, home.host.orders_dir]
    assert (tool.project / "folders").read_text().split() == expected
