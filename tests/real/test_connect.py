"""The real tools take up what `connect` writes, and go on whatever becomes of our program."""

import json
import shlex

import psutil
import pytest

from tests.real.script import Bash, Call, Say
from tests.real.waiting import wait_for
from tests.support.installed import WITHOUT_HOOK, Installed, states

OWN_LINE = {"statusLine": {"type": "command", "command": 'grep -q session_id && echo "my own line"'}}
BROKEN = pytest.mark.parametrize("program", [None, WITHOUT_HOOK], ids=["removed", "downgraded"])


@pytest.fixture
def installed(home, monkeypatch):
    home.write(home.host.budgets_path, "")
    return Installed(home, monkeypatch)


def logged(home, folder):
    return "".join(path.read_text() for path in (home.path / folder).rglob("*.jsonl"))


@BROKEN
def test_claude_code_goes_on_with_the_users_own_line(home, model, claude, installed, program):
    home.write(".claude/settings.json", OWN_LINE)
    installed.connect("claude")
    installed.become(program)
    model.script("go", Bash("touch made"), Say("all done"))
    pane = claude.open("go", "--allowedTools", "Bash")
    pane.wait_for("all done")
    pane.wait_for("my own line")
    assert (claude.project / "made").exists()
    assert "hook error" not in pane.screen() and "blocking_error" not in logged(home, ".claude/projects")


@BROKEN
def test_codex_goes_on(home, model, codex, installed, program):
    installed.connect("codex")
    installed.become(program)
    model.script("go", Bash("touch made"), Say("all done"))
    result = codex.run("go", codex.TRUST_HOOKS)
    assert (result.code, result.out, (codex.project / "made").exists()) == (0, "all done\n", True)
    assert "hook: PreToolUse Completed" in result.err and "Failed" not in result.err


def test_a_large_call_with_nothing_to_enforce_is_no_hook_error(home, model, claude, monkeypatch):
    Installed(home, monkeypatch).connect("claude")
    large = claude.project / "large"
    model.script("go", Call("Write", {"file_path": str(large), "content": "x" * 400_000}), Say("all done"))
    result = claude.run(
        "go", "--allowedTools=Write", "--output-format=stream-json", "--verbose", "--include-hook-events"
    )
    events = [json.loads(line) for line in result.out.splitlines()]
    outcomes = [(each["hook_event"], each["outcome"]) for each in events if each.get("subtype") == "hook_response"]
    assert (outcomes, large.stat().st_size) == ([("UserPromptSubmit", "success"), ("PreToolUse", "success")], 400_000)


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_waiting_hook_says_so_and_esc_ends_it(home, model, installed, request, name):
    tool, pid_file = request.getfixturevalue(name), home.path / "pid"
    installed.connect(name)
    waits = f"echo $$ >{shlex.quote(str(pid_file))}; exec sleep 300"
    installed.become(f'case $* in *86400) {waits};; statusline*) cat "$HOME/line";; esac')
    model.script("go", Bash("touch made"))
    pane = tool.open("go", *(["--allowedTools", "Bash"] if name == "claude" else [tool.TRUST_HOOKS]))
    pid = int(wait_for(lambda: pid_file.exists() and pid_file.read_text(), explain=pane.screen))
    pane.wait_for("If this lasts, it is on hold")
    for line in ("first reason", "second reason") if name == "claude" else ():
        home.write("line", line)
        pane.wait_for(line)
    pane.press("Escape")
    wait_for(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE)
    assert not (tool.project / "made").exists()


def test_trust_is_as_codex_sees_it_and_the_users_own_hook_keeps_it(home, model, codex, installed):
    installed.connect("codex")
    file = home.path / ".codex/hooks.json"
    hooks = json.loads(file.read_text())
    hooks["hooks"]["PreToolUse"].append({"hooks": [{"type": "command", "command": "echo theirs >>ran"}]})
    file.write_text(json.dumps(hooks))
    installed.become("echo ours >>ran")
    model.script("go", Bash("true"), Say("all done"))
    assert states(home)["codex"] == "untrusted"

    pane = codex.open("go")
    pane.wait_for("Trust all and continue")
    pane.press("Down", "Enter")
    pane.wait_for("all done")
    ran = codex.project / "ran"
    assert (states(home)["codex"], set(ran.read_text().split())) == ("connected", {"ours", "theirs"})

    ran.unlink()
    home.json("disconnect", "codex", "--yes")
    assert (codex.run("go").code, ran.read_text()) == (0, "theirs\n")
    installed.connect("codex")
    assert states(home)["codex"] == "untrusted"
