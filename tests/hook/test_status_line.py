"""A held thread says why in its own terminal's status line."""

import json

import pytest

from aiusagebar.cli import statusline
from tests.support.logs import ClaudeLog


@pytest.mark.parametrize("ending", ["release", "kill"])
def test_only_the_session_of_a_held_thread_is_told_and_only_while_it_is_held(home, hook, monkeypatch, ending):
    def further_lines(session):
        monkeypatch.setattr(statusline, "_read_input", lambda: json.dumps({"session_id": session}).encode())
        return home.run("statusline").out.splitlines()[1:]

    logs = [ClaudeLog(home, "parent", agent) for agent in (None, "one", "two")]
    _, one, two = [log.prompt(home.now).reply(home.now, tool="Bash", output=10) for log in logs]
    home.run("stop", "two")
    home.run("hold", "one")
    assert hook.stops(two) and further_lines("parent") == []
    waiting = hook.held(one)
    assert further_lines("parent") == ["AIUsageBar: Held on your order · To go on: usagectl release one"]
    assert further_lines("another") == further_lines(None) == []
    if ending == "kill":
        waiting.kill()
    else:
        home.run("release", "one")
    waiting.wait(30)
    assert further_lines("parent") == []
