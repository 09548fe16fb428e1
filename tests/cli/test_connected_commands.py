"""The lines that `connect` writes, run in real shells."""

import json
import shutil
import subprocess
import sys

import pytest

from aiusagebar.model.time import HOUR, iso
from aiusagebar.system.host import wall_clock
from tests.support.installed import WITHOUT_HOOK, Installed
from tests.support.replies import claude_status_line

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="they are for a POSIX shell")

ECHO = 'echo "$* <$(cat)"'
BROKEN = {"removed": None, "fails": "echo Traceback >&2; exit 2", "killed": "kill -9 $$"}


@pytest.fixture
def installed(home, monkeypatch):
    return Installed(home, monkeypatch)


def connected(home, installed, tool, name, content="{}"):
    file = home.write(name, content)
    installed.connect(tool)
    return json.loads(file.read_bytes())


def run(home, command, given="{}", shell="sh"):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    done = subprocess.run(
        [shell, "-c", command], input=given, env=home.environ, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def hook_commands(settings):
    return [group["hooks"][0]["command"] for (group,) in settings["hooks"].values()]


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "fish"])
def test_a_hook_starts_our_program_only_with_something_to_enforce(home, installed, shell):
    commands = hook_commands(connected(home, installed, "codex", ".codex/hooks.json"))
    installed.become(ECHO)
    long, short = "hook codex --timeout 86400 <{}\n", "hook codex --timeout 15 <{}\n"
    assert [run(home, each, shell=shell) for each in commands] == ["", "", "", "", short]
    for needed in (home.host.budgets_path, f"{home.host.orders_dir}/one"):
        file = home.write(needed, "")
        assert [run(home, each, shell=shell) for each in commands] == [long, long, long, short, short]
        file.unlink()


@pytest.mark.parametrize("program", [*BROKEN.values(), WITHOUT_HOOK], ids=[*BROKEN, "downgraded"])
def test_a_hook_is_silent_and_succeeds_whatever_our_program_does(home, installed, program):
    commands = hook_commands(connected(home, installed, "codex", ".codex/hooks.json"))
    home.write(home.host.budgets_path, "")
    installed.become(program)
    assert [run(home, each) for each in commands] == [""] * 5


def test_the_users_own_line_comes_first_and_outlives_our_program(home, installed):
    own = {"statusLine": {"type": "command", "command": "printf '%s ' \"it's\"\ngrep -o five_hour"}}
    command = connected(home, installed, "claude", ".claude/settings.json", own)["statusLine"]["command"]
    given = json.dumps(claude_status_line(15, wall_clock() + HOUR))
    assert run(home, command, given) == "it's five_hour  Claude 15%\n"
    for program in BROKEN.values():
        installed.become(program)
        assert run(home, command, given) == "it's five_hour\n"


def test_a_tool_with_no_folder_variable_is_told_its_account(home, installed):
    home.run("config", "set", "services.gemini.accounts.work.folder", "~/work")
    command = connected(home, installed, "gemini", "work/settings.json")["statusLine"]["command"]
    quota = {"gemini-5h": {"remaining_fraction": 0.75, "reset_time": iso(wall_clock() + HOUR)}}
    assert run(home, command, json.dumps({"quota": quota})) == "Gemini·work 25%\n"
