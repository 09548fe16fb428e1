"""The real tools start the MCP server that `connect` has added, and get the figures of usagectl."""

import json

import pytest

from aiusagebar.model.time import HOUR
from aiusagebar.system.host import wall_clock
from tests.real.script import Call, Say, Tokens
from tests.support.replies import claude_status_line

pytest.importorskip("mcp", reason="needs the optional package mcp, which scripts/test installs")


def usagectl(home, *arguments, given=b""):
    """Runs it as the tools will, with the folders of a real process."""
    with home.spawn(*arguments) as process:
        out, err = process.communicate(given)
    assert process.returncode == 0, err
    return out


def answers(value):
    """Yields each answer of the server that is anywhere in a request to the model."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from answers(inner)
    elif isinstance(value, str) and '"schema"' in value:
        yield json.JSONDecoder().raw_decode(value, value.index("{"))[0]


@pytest.fixture
def connect(home):
    def run(tool):
        for service in ("claude", "codex"):
            usagectl(home, "config", "set", f"services.{service}.live", "false")
        usagectl(home, "connect", tool, "--mcp", "--yes")

    return run


def test_claude_code_gets_the_figures_of_status_and_its_own_spending(home, model, claude, connect):
    connect("claude")
    claude.environ["CLAUDE_CODE_MCP_STARTUP_WAIT_MS"] = "30000"  # print mode gives a server only two seconds
    now = wall_clock()
    usagectl(home, "statusline", given=json.dumps(claude_status_line(37, now + HOUR, 61, now + 50 * HOUR)).encode())
    steps = (Call(f"mcp__aiusagebar__{name}", {}) for name in ("status", "spent"))
    model.script("go", *steps, Say("done"), tokens=Tokens(input=100_000, output=0))
    assert claude.run("go", "--allowedTools", "mcp__aiusagebar").code == 0

    status, spent = answers(model.calls("go")[-1].body["messages"])
    assert [each["used_percent"] for each in status["services"][0]["windows"]] == [37, 61]
    assert status == json.loads(usagectl(home, "status", "--json"))
    [log] = (home.path / ".claude/projects").rglob("*.jsonl")
    assert spent["session"] == log.stem
    assert spent["calls"] in (1, 2)  # the call that asks may not be in the log yet

    usagectl(home, "disconnect", "claude", "--yes")
    assert "aiusagebar" not in json.loads((home.path / ".claude.json").read_text()).get("mcpServers", {})


def test_codex_is_told_of_its_own_session(home, model, codex, connect):
    connect("codex")
    model.script("go", Call("spent", {}, "mcp__aiusagebar"), Say("done"))
    # Otherwise Codex may begin before the server is up.
    assert codex.run("go", "-c", "mcp_servers.aiusagebar.required=true").code == 0
    [spent] = answers(model.calls("go")[-1].body["input"][-1])
    [log] = (home.path / ".codex/sessions").rglob("*.jsonl")
    assert log.stem.endswith(spent["session"])
