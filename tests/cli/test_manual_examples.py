"""The examples of docs/scripts.md, run as they are written."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from aiusagebar.model.time import HOUR, iso
from aiusagebar.system.host import wall_clock
from tests.support.home import USAGECTL
from tests.support.replies import claude_reply, claude_status_line, codex_reply
from tests.support.server import sign_in

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="they are for a POSIX shell")

MANUAL = (Path(__file__).parents[2] / "docs/scripts.md").read_text("utf-8")
LOOP, PICK = re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)
HOOK, CLAUDE_LINE, ANTIGRAVITY_LINE, CHAINED_LINE = map(json.loads, re.findall(r"```json\n(.*?)```", MANUAL, re.DOTALL))


def add_program(home, name, script):
    home.write(name, f"#!/bin/sh\n{script}\n").chmod(0o755)


@pytest.fixture
def shell(home, server):
    add_program(home, "bin/usagectl", f'exec {shlex.join(USAGECTL)} "$@"')
    for name in ("claude", "codex"):
        add_program(home, f"bin/{name}", f'echo "{name} $* <$(cat)"')
    environ = {**home.environ, "PATH": f"{home.path / 'bin'}{os.pathsep}{home.environ['PATH']}", "task": "mend"}

    def run(script, given=""):
        return subprocess.run(
            script, shell=True, input=given, env=environ, cwd=home.path, capture_output=True, text=True, timeout=60
        )

    return run


def use(home, server, service, percent):
    sign_in(home, service)
    server.reply(service, {"claude": claude_reply, "codex": codex_reply}[service](percent, wall_clock() + HOUR))


def test_the_loop_runs_each_task_but_none_while_the_limit_is_not_known(home, server, shell):
    for name in ("a", "b"):
        home.write(f"tasks/{name}.md", f"task {name}")
    unknown = shell(LOOP)
    assert (unknown.returncode, "claude -p" in unknown.stdout) == (3, False)
    use(home, server, "claude", 89)
    assert shell(LOOP).stdout.splitlines()[1::2] == ["claude -p <task a", "claude -p <task b"]


def test_the_loop_has_an_expired_sign_in_renewed(home, server, shell):
    home.write("tasks/a.md", "task a")
    use(home, server, "claude", 10)
    home.write("renewed", sign_in(home, "claude").read_bytes())
    stored = sign_in(home, "claude", expires=1_700_000_000)
    add_program(home, "bin/claude", f"cp renewed {shlex.quote(str(stored))}; cat")
    done = shell(LOOP)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "task a")


@pytest.mark.parametrize(
    ("claude", "codex", "code", "started"),
    [(20, 60, 0, "claude -p mend <\n"), (60, 20, 0, "codex exec mend <\n"), (95, 99, 1, "")],
)
def test_the_task_goes_to_the_service_with_most_room(home, server, shell, claude, codex, code, started):
    use(home, server, "claude", claude)
    use(home, server, "codex", codex)
    done = shell(PICK)
    assert (done.returncode, done.stdout) == (code, started)


@pytest.mark.parametrize(
    ("used", "code", "strict_code", "reason"),
    [(89, 0, 0, "There is room."), (90, 2, 2, "There is no room. Claude: 5 hours 90%"), (None, 0, 2, "Not known.")],
)
def test_the_hook_blocks_with_its_reason(home, server, shell, used, code, strict_code, reason):
    if used:
        use(home, server, "claude", used)
    command = HOOK["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    done = shell(command, '{"tool_name": "Agent"}')
    assert (done.returncode, done.stdout, done.stderr[: len(reason)]) == (code, "", reason)
    assert shell(command.replace("-ne 1", "-eq 0")).returncode == strict_code


def test_both_status_lines_feed_one_bar_and_keep_the_users_own(home, server, shell):
    add_program(home, ".claude/my-line.sh", "grep -o five_hour")
    resets_at = wall_clock() + HOUR
    claude = json.dumps(claude_status_line(15, resets_at))
    antigravity = json.dumps({"quota": {"gemini-5h": {"remaining_fraction": 0.75, "reset_time": iso(resets_at)}}})
    lines = [
        shell(settings["statusLine"]["command"], given).stdout
        for settings, given in ((CLAUDE_LINE, claude), (ANTIGRAVITY_LINE, antigravity), (CHAINED_LINE, claude))
    ]
    assert lines == ["Claude 15%\n", "Claude 15% Gemini 25%\n", "five_hour  Claude 15% Gemini 25%\n"]
    assert server.seen == []
