"""The privacy promises about which files, programs and servers are touched, as Python's audit events show."""

import sys
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from aiusagebar.model.time import HOUR, MINUTE
from aiusagebar.monitor.needs_you import WaitWatcher
from aiusagebar.system.host import wall_clock
from aiusagebar.tools import credentials
from tests.support.keys import KEY, OPENCODE, PI, stored_bytes, zai_reply
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.replies import claude_reply
from tests.support.running import Running
from tests.support.server import sign_in, turn_on

COMMANDS = (
    "refresh", "status", "why", "gate", "report --all", "agents", "history", "advise", "plan", "payers", "prices",
    "hold s1", "release s1", "stop s1", "budget set cap --each day --usd 5", "connect", "machines", "calibrate",
    "doctor --offline", "debug",
)  # fmt: skip
PROGRAM_STARTS = ("subprocess.Popen", "os.exec", "os.posix_spawn", "os.spawn", "os.system")
_recorders = []


def _record(event, arguments):
    for recorded in _recorders:
        recorded.append((event, arguments))


@pytest.fixture(scope="module")
def _audited():
    sys.addaudithook(_record)  # a hook cannot be removed, so the tests share one


@pytest.fixture
def run_all(home, _audited):
    """Returns a function that runs the everyday commands, and gives the arguments of the audit events named."""

    def run(*events):
        _recorders.append(recorded := [])
        try:
            codes = {command: home.run(*command.split()).code for command in COMMANDS}
        finally:
            _recorders.clear()
        assert codes["agents"] == 0 and 2 not in codes.values()
        return [arguments for event, arguments in recorded if event in events]

    return run


@pytest.fixture
def working(home, server):
    """A signed-in Claude Code that asks for permission in a git repo, and a Codex at work."""
    home.now = wall_clock() + HOUR  # the calls must come after the real process's start
    home.write("shop/.git/config", '[remote "origin"]\nurl = https://git.example/acme/shop\n')
    log = ClaudeLog(home, cwd=str(home.path / "shop")).prompt(home.now - 2 * MINUTE)
    log.reply(home.now - MINUTE, tool="Bash", given={"command": "make deploy"}, input=10)
    Running(home).ask(home.now - MINUTE, messagingSocketPath=str(home.path / "session.sock"))
    codex = CodexLog(home, home.now - MINUTE).prompt(home.now - MINUTE)
    sign_in(home, "claude")
    server.reply("claude", claude_reply(16, home.now + HOUR))
    return home.write(f".codex/thread-writer-locks/{codex.id}.lock", "theirs")


def test_nothing_is_contacted_but_the_vendor_and_no_port_is_opened(home, server, working, run_all):
    addresses = {address for _socket, address in run_all("socket.connect", "socket.bind", "socket.sendto")}
    assert addresses == {("127.0.0.1", urlsplit(server.url).port)}
    assert {request.service for request in server.seen} == {"claude"}


def test_no_program_is_run_and_no_agent_is_signalled(home, working, run_all):
    home.platform = "linux"  # a Mac also runs `security`, to poll
    seen = run_all("os.kill", "os.killpg", *PROGRAM_STARTS)
    assert [arguments for arguments in seen if arguments[1:] != (0,)] == []  # signal 0 only asks whether it is there


@pytest.mark.skipif(sys.platform == "win32", reason="its locks are not tried there")
def test_codexs_lock_is_tried_without_writing(home, working, run_all):
    before = working.stat().st_mtime_ns
    assert run_all("fcntl.flock")
    assert "killed" in [session["process"] for session in home.json("agents")["sessions"]]
    assert (working.read_text(), working.stat().st_mtime_ns) == ("theirs", before)


def test_gemini_clis_sign_in_is_never_opened(home, run_all):
    home.add_recording("gemini-cli/plain")
    home.write(".gemini/oauth_creds.json", {"access_token": KEY})
    opened = {Path(str(path)).name for path, *_ in run_all("open")}
    assert (".project_root" in opened, "oauth_creds.json" in opened) == (True, False)


def test_cursors_files_are_opened_only_to_poll(home, server, run_all):
    file = str(sign_in(home, "cursor"))
    assert file not in [str(path) for path, *_ in run_all("open")]
    turn_on(home, "cursor")
    assert file in [str(path) for path, *_ in run_all("open")]


@pytest.mark.parametrize(("folder", "plan", "kind"), [(OPENCODE, "zai-coding-plan", "api"), (PI, "zai", "api_key")])
def test_of_a_tools_keys_only_a_plans_is_decoded(home, server, monkeypatch, run_all, folder, plan, kind):
    decoded, decode = set(), credentials.try_decode
    home.write(f"{folder}/auth.json", {plan: {"type": kind, "key": KEY}, "openai": {"type": kind, "key": "other-key"}})
    server.reply("zai", zai_reply(16, home.now + HOUR))
    turn_on(home, "zai")

    def watch(content, shape):
        decoded.add(repr(value := decode(content, shape)))
        return value

    monkeypatch.setattr(credentials, "try_decode", watch)
    run_all()
    assert (repr(KEY) in decoded, "other-key" in "".join(decoded)) == (True, False)


def test_of_a_wait_only_a_checksum_is_kept(home, working):
    monitor = home.monitor()
    monitor.scan()
    assert [wait.asks for wait in WaitWatcher().look(monitor).due] == ["make deploy"]
    notes = [path for path in Path(home.host.hooks_dir).rglob("*") if path.is_file()]
    assert notes and not any("s1" in path.name or b"s1" in path.read_bytes() for path in notes)
    assert b"make deploy" not in stored_bytes(home)


def test_the_manual_lists_every_file_that_the_commands_store(home, working, run_all):
    run_all()
    with home.spawn("export") as process:
        process.communicate()
    home.run("config", "set", "poll_minutes", "10")
    manual = (Path(__file__).parents[2] / "docs/privacy.md").read_text("utf-8")
    listed = [name.rstrip("/") for name in manual.partition("## What is stored")[2].split("`")[1::2]]
    stored = {path.name for path in home.path.glob(".aiusagebar/*/*")}
    assert {"history.sqlite", "machine-id", "budgets.toml"} <= stored
    assert [name for name in stored if not any(fnmatch(name, each) for each in listed)] == []
