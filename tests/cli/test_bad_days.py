"""Suspended processes, closed streams, stray locks and settings written by hand."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
from msgspec.structs import replace

from aiusagebar.model.time import DAY, HOUR
from aiusagebar.system.host import wall_clock
from aiusagebar.system.shell import shell_for
from tests.store.test_faults import as_user, linux
from tests.support.figures import totals
from tests.support.home import USAGECTL
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, claude_status_line
from tests.support.server import sign_in

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals and shells")
# Holds the scan's lock as usagectl does, and for as long as its input is open it is in the middle of a write.
SCANNING = """
import sys
from aiusagebar.store.database import Store
from aiusagebar.system.suspend import handle_ctrl_z
handle_ctrl_z()
store = Store(sys.argv[1])
with store.lock("scan"):
    with store.writing():
        print("writing", flush=True)
        sys.stdin.readline()
    sys.stdin.readline()
"""


@pytest.fixture
def impatient(monkeypatch):
    for module in ("store.database", "collect.scan"):
        monkeypatch.setattr(f"aiusagebar.{module}.SCAN_PATIENCE_SECONDS", 1.2)


@pytest.fixture
def scanning(home):
    ClaudeLog(home).reply(home.now - HOUR, output=1)
    home.run("report")
    ClaudeLog(home, "new").reply(home.now, output=20)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", SCANNING, home.host.store_path], **pipes) as process:
        process.stdout.readline()
        yield process
        process.kill()


def wait_until_stopped(process):
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])


@posix
def test_after_ctrl_z_on_a_scan_what_is_stored_is_shown_and_polling_goes_on(home, server, scanning, impatient):
    scanning.send_signal(signal.SIGTSTP)
    scanning.stdin.write(b"\n")
    scanning.stdin.flush()
    wait_until_stopped(scanning)
    result = home.run("report", "--json")
    assert (result.code, json.loads(result.out)["totals"]["output"]) == (0, 1)
    assert result.err.count(f"Process {scanning.pid} ") == 1
    sign_in(home, "claude")
    server.reply("claude", claude_reply(12, home.now + HOUR))
    assert home.json("status")["bar"] == "Claude 12%"
    assert home.run("reset").code == 1


@posix
def test_a_process_that_is_stopped_in_the_middle_of_a_write_is_named_and_what_is_stored_shown(
    home, scanning, monkeypatch
):
    monkeypatch.setattr("aiusagebar.monitor.core.Monitor.__init__.__defaults__", (0.2, True))
    scanning.send_signal(signal.SIGSTOP)
    wait_until_stopped(scanning)
    sign_in(home, "claude")
    result = home.run("status", "--json")
    assert (result.code, f"Process {scanning.pid} " in result.err) == (0, True)
    assert [each["service"] for each in json.loads(result.out)["services"]] == ["claude"]


def test_a_scan_of_the_first_release_that_does_not_end_is_told_of(home, impatient):
    store = home.monitor().store
    with store.lock("scan"):
        Path(home.host.data_dir, "locks", "scan.holder").unlink()  # which that release does not write
        assert "for a long time" in home.run("report").err


def test_a_scan_that_makes_progress_is_waited_for(home, impatient):
    ClaudeLog(home).reply(home.now, output=1)
    store, has_lock = home.monitor().store, threading.Event()

    def slow_scan():
        with store.lock("scan"):
            has_lock.set()
            for _ in range(20):
                time.sleep(0.1)
                store.note_progress("scan")

    other = threading.Thread(target=slow_scan)
    other.start()
    has_lock.wait()
    assert totals(home)["output"] == 1
    other.join()


@pytest.mark.parametrize("name", ["scan", "scan.holder", "schema", "settings", "poll-1"])
def test_garbage_in_a_lock_is_cleared_and_the_store_left_alone(home, name):
    ClaudeLog(home).reply(home.now, output=1)
    home.write(f"{home.host.data_dir}/locks/{name}", b"\xff garbage" * 99)
    results = [home.run(*call) for call in (["status"], ["config", "set", "theme", "dark"], ["report"])]
    assert [(each.code, each.err) for each in results] == [(0, "")] * 3
    assert home.json("debug")["damaged_store"] is None


def test_gate_does_not_wait_for_new_prices_and_a_status_line_gets_in_between(home, monkeypatch):
    for number in range(6):
        ClaudeLog(home, f"s{number}").reply(home.now - DAY, output=1_000_000)
    home.run("report")
    home.run("config", "set", "prices.claude-opus-5.input", 1)
    assert home.run("gate").code == 3
    dollars = "SELECT total(priced_weighted) * 5e-6 FROM usage"
    assert home.monitor().store.db.execute(dollars).fetchone()[0] == pytest.approx(150)

    def feed_status_line(_seconds):
        answers.append((home.run("statusline").out, home.run("gate").code))

    answers, line = [], json.dumps(claude_status_line(98, home.now + HOUR)).encode()
    monkeypatch.setattr("aiusagebar.cli.statusline._read_input", lambda: line)
    monkeypatch.setattr("aiusagebar.collect.derive._THREADS_AT_ONCE", 4)
    clock = iter(range(99))
    monkeypatch.setattr(
        "aiusagebar.collect.derive.time",
        type("", (), {"monotonic": lambda: next(clock) * 0.3, "sleep": feed_status_line}),
    )
    assert totals(home)["cost_usd"] == pytest.approx(30)
    assert answers == [("Claude 98%\n", 1)]


def test_both_accounts_are_there_whatever_shell_asks(home, server):
    sign_in(home, "claude")
    sign_in(home, "claude", folder="work", account="b")
    server.reply("claude", claude_reply(10, home.now + HOUR))
    home.run("config", "set", "services.claude.accounts.work.folder", "~/work")
    home.environ["CLAUDE_CONFIG_DIR"] = str(home.path / "work")
    assert home.json("status")["bar"] == "Claude 10% Claude·work 10%"
    assert home.run("gate", "--account", "default").code == 0


@posix
def test_read_only_settings_are_left_alone_and_others_keep_their_rights(home):
    ClaudeLog(home).reply(home.now - 8 * DAY, input=500)  # enough history for a baseline
    file = home.write(home.host.settings_path, "# mine\n")
    file.chmod(0o444)
    assert home.run("report")[::2] == (0, "")
    refused = home.run("config", "set", "theme", "dark")
    assert (refused.code, "read-only" in refused.err, file.read_text()) == (1, True, "# mine\n")
    file.chmod(0o644)
    home.run("report")
    assert ("baseline_5h = 500" in file.read_text(), file.stat().st_mode & 0o777) == (True, 0o644)


@pytest.mark.parametrize("setting", ["log_folders = ['~/sync/typo']", "accounts.work.folder = '~/sync/typo'"])
def test_a_folder_in_the_settings_that_does_not_exist_is_named_everywhere(home, setting):
    home.write(home.host.settings_path, f"[services.claude]\n{setting}")
    problems = [*home.json("report")["problems"], home.json("status", "--offline")["services"][0]["problems"][-1]]
    assert [(each["code"], "~/sync/typo" in each["message"]) for each in problems] == [("folder_missing", True)] * 2
    assert [each["path"] for each in home.json("debug")["services"][0]["faults"]] == [str(home.path / "sync/typo")]


@pytest.mark.parametrize("folder", ["$HOME/work", "${HOME}/work", "%USERPROFILE%/work"])
def test_a_variable_in_a_folder_is_expanded(home, folder):
    ClaudeLog(home, root="work").reply(home.now, output=7)
    home.write(home.host.settings_path, f"services.claude.accounts.work.folder = '{folder}'")
    assert totals(home, "--account", "work")["output"] == 7


@linux
def test_a_folder_that_can_be_listed_but_not_entered_is_named(home):
    folder = ClaudeLog(home).reply(wall_clock(), output=1).path.parent
    folder.chmod(0o444)
    result = as_user(home, "report", "--json")
    folder.chmod(0o700)
    assert [problem["code"] for problem in json.loads(result.stdout)["problems"]] == ["log_unreadable"]
    assert "~/.claude/projects/p could not be read" in result.stderr


@posix
def test_a_slow_status_line_command_is_ended_with_all_that_it_started(home, monkeypatch):
    monkeypatch.setattr("aiusagebar.cli.statusline._read_input", lambda: b"")
    monkeypatch.setattr("aiusagebar.cli.statusline._COMMAND_SECONDS", 1)
    assert home.run("statusline", "--then", f"sleep 600 & echo $! > {home.path}/pid; wait").out == "AIUsageBar –\n"
    pid, deadline = int((home.path / "pid").read_text()), time.monotonic() + 30
    while psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_on_windows_the_shell_is_git_bash_or_else_powershell_and_never_the_first_bash_on_the_path(home):
    wsl, git, own = (home.write(name, "") for name in ("System32/bash.exe", "Git/cmd/git", "mine/bash.exe"))
    git.chmod(0o755)
    environ = {"PATH": os.pathsep.join([str(wsl.parent), str(git.parent)])}

    def shell(**more):
        return shell_for(replace(home.host, platform="win32", environ=environ | more), ["OWN_BASH"])[0]

    assert shell() == "powershell.exe"
    git_bash = home.write("Git/bin/bash.exe", "")
    assert [Path(each) for each in (shell(), shell(OWN_BASH=str(own)))] == [git_bash, own]


@posix
@pytest.mark.parametrize(
    ("call", "code"), [("gate >&-", 0), ("status >&-", 0), ("gate >&- 2>&- <&-", 0), ("reset --erase <&-", 1)]
)
def test_a_closed_stream_gives_the_right_exit_code_and_no_traceback(home, server, call, code):
    sign_in(home, "claude")
    server.reply("claude", claude_reply(10, wall_clock() + HOUR))
    done = subprocess.run(["sh", "-c", f'"$@" {call}', "sh", *USAGECTL], env=home.environ, capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (code, False)


@posix
@pytest.mark.parametrize("module", ["aiusagebar.system.suspend", "argparse", "sqlite3"])
def test_ctrl_c_while_modules_load_exits_130_in_silence(home, module):
    interrupted = f"""
import signal, sys
sys.addaudithook(lambda event, given: event == "import" and given[0] == "{module}" and signal.raise_signal(2))
from aiusagebar.cli.main import main
main()
"""
    done = subprocess.run([sys.executable, "-c", interrupted, "gate"], env=home.environ, capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")
