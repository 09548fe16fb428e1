"""What the readers note of a call's tool: its name, and whether it repeats a command to no effect."""

import json

import pytest

from aiusagebar.model.usage import REPEATS, SEVERAL_TOOLS
from tests.support.logs import ClaudeLog, CodexLog

SECRET = "make secret-target"


def claude(home, steps):
    log = ClaudeLog(home).prompt(at := home.now - 900_000)
    for number, (command, output) in enumerate(steps):
        at, given = at + 5000, {"command": command, "description": f"Attempt {number}"}
        log.reply(at, tool="Bash", given=given, call=f"t{number}", output=9).result(at + 1, f"t{number}", output)
        yield


def codex(home, steps):
    log = CodexLog(home, at := home.now - 900_000).prompt(at)
    for number, (command, output) in enumerate(steps):
        at += 5000
        log.call(at, call=f"c{number}", arguments=json.dumps({"cmd": command})).count(at, input=9)
        log.add(at + 1, "response_item", type="function_call_output", call_id=f"c{number}", output=output)
        yield


def stored(monitor, flag):
    monitor.scan()
    return monitor.store.db.execute(f"SELECT used_tool, flags & {flag} > 0 FROM calls ORDER BY at").fetchall()


@pytest.mark.parametrize(("write", "tool"), [(claude, "Bash"), (codex, "exec_command")])
def test_a_command_repeats_once_it_has_given_the_same_result_twice(home, write, tool):
    stuck = [(SECRET, f"1 failed in {seconds}s") for seconds in (9.5, 10.25, 9.75, 9.5)]
    moving = [("tail log", "line\n" * 10 * count) for count in (1, 2, 3, 4)]
    for _ in write(home, [*stuck, *moving, stuck[0]]):
        home.run("report")  # each step in a scan of its own
    assert stored(home.monitor(), REPEATS) == [(tool, flag) for flag in (0, 0, 1, 1, 0, 0, 0, 0, 0)]
    kept = b"".join(path.read_bytes() for path in (home.path / ".aiusagebar").rglob("*.sqlite*"))
    assert tool.encode() in kept
    assert b"secret-target" not in kept


def test_a_response_with_two_tool_calls_is_marked(home):
    at = home.now - 900_000
    log = ClaudeLog(home).prompt(at).reply(at + 1, tool="Read", call="a", id="m", output=9)
    home.run("report")
    log.reply(at + 2, tool="Grep", call="b", id="m", output=20).result(at + 3, "a").result(at + 4, "b")
    log.reply(at + 5, tool="Edit", call="c", output=9)
    CodexLog(home, at + 10).prompt(at + 10).call(at + 11, call="a").call(at + 12, "view_image", "b").count(at + 13, 9)
    assert stored(home.monitor(), SEVERAL_TOOLS) == [("Read", 1), ("Edit", 0), ("view_image", 1)]
