"""`gate --mine` knows the real tools, from their commands and from their hooks."""

import json
import shlex

from tests.real.script import Bash, Say
from tests.support.home import USAGECTL


def ask(name):
    return f"{shlex.join(USAGECTL)} gate --mine --json >{name}; true"


HOOKS = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": ask("hook")}]}]}}


def answers(home, model, tool, *flags):
    for service in ("claude", "codex"):
        home.run("config", "set", f"services.{service}.live", "false")
    model.script("go", Bash(ask("command")), Say("done"))
    assert tool.run("go", *flags).code == 0
    found = [json.loads((tool.project / name).read_text()) for name in ("command", "hook")]
    return [(each["service"], each["account"]) for each in found]


def test_claude_code_in_a_second_folder_started_by_codex(home, model, claude):
    home.write("work/settings.json", HOOKS)
    home.run("config", "set", "services.claude.accounts.work.folder", "~/work")
    claude.environ |= {"CLAUDE_CONFIG_DIR": str(home.path / "work"), "CODEX_THREAD_ID": "inherited"}
    assert answers(home, model, claude) == [("claude", "work")] * 2


def test_codex_started_by_claude_code(home, model, codex):
    home.write(".codex/hooks.json", HOOKS)
    codex.environ |= {"CLAUDECODE": "1"}
    assert answers(home, model, codex, codex.TRUST_HOOKS) == [("codex", "default")] * 2
