"""focus, resume and --watch, with a real tmux and real shells. Scripts stand in for other programs."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from aiusagebar.system.host import wall_clock
from tests.real.processes import Tmux
from tests.real.waiting import wait_for
from tests.support.home import USAGECTL
from tests.support.logs import ClaudeLog, CodexLog, uuid7
from tests.support.running import Running, start_process

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
SYNTAX = "a b'; touch owned; '\"$(touch owned)`touch owned` #(touch owned) #{pid} %s \\; {id}"


@pytest.fixture
def tmux(home):
    if not shutil.which("tmux"):
        pytest.skip("needs tmux")
    server = Tmux(dict(home.environ))  # a copy, so that usagectl is not told where the server is
    home.callback(server.close)
    return server


def finished(home, session="s1", title="Do it.", **options):
    home.now = wall_clock()
    return ClaudeLog(home, session, **options).prompt(home.now - 9, title).reply(home.now - 5, output=1)


def stand_in(home, name):
    """Puts a program on PATH that records how it was run, and returns a function that reads the record."""
    record = home.path / f"{name}.ran"
    facts = "[sys.argv[1:], os.getcwd(), os.environ.get('CLAUDE_CONFIG_DIR')]"
    script = f"#!{sys.executable}\nimport json, os, sys\nopen({str(record)!r}, 'w').write(json.dumps({facts}))\n"
    home.write(f"programs/{name}", script).chmod(0o755)
    home.environ["PATH"] = f"{home.path / 'programs'}{os.pathsep}{home.environ['PATH']}"
    return lambda: json.loads(record.read_text())


def test_focus_on_a_child_brings_an_attached_terminal_to_the_pane(home, tmux):
    finished(home, title=SYNTAX, cwd=f"/code/{SYNTAX}"), finished(home, agent="a1b2c3")
    pane, other = (tmux.open(["sleep", "300"], home.path, {}) for _ in range(2))
    tmux("rename-session", "-t", pane.id, SYNTAX.replace("#", "##"))
    tmux("split-window", "-t", pane.id, "sleep 300")
    tmux("new-window", "-t", tmux("display", "-p", "-t", pane.id, "#{session_id}").strip(), "sleep 300")
    Running(home, pid=pane.pid).say("idle", home.now)
    text = home.run("focus", "a1b").out
    assert "no terminal shows" in text and "$(touch owned)" in text and f"attach -t {pane.id}" in text
    assert "owned" not in home.run("focus", "a1b", "--redact", "--json").out

    tmux.open(["-u", "TMUX", "TERM=xterm", "tmux", "attach", "-t", other.id], home.path, {})
    wait_for(lambda: tmux("list-clients", "-F", "#{pane_id}").strip() == other.id)
    found = home.json("focus", "a1b")
    assert (found["session"], found["thread"], found["tmux"]["attached"]) == ("s1", "a1b2c3", True)
    assert tmux("list-clients", "-F", "#{pane_id}").strip() == pane.id
    assert not list(home.path.rglob("owned")) and not os.path.exists("owned")


def test_attach_shows_the_pane_in_the_terminal_that_asks(home, tmux):
    finished(home)
    pane = tmux.open(["sleep", "300"], home.path, {})
    Running(home, pid=pane.pid).say("idle", home.now)
    tmux.open(["-u", "TMUX", "TERM=xterm", *USAGECTL, "focus", "--attach", "s1"], home.path, {})
    wait_for(lambda: tmux("list-clients", "-F", "#{pane_id}").strip() == pane.id)


def test_a_variable_inherited_from_tmux_selects_no_pane(home, tmux):
    finished(home)
    pane = tmux.open(["sleep", "300"], home.path, {})
    inherited = tmux("display", "-p", "#{socket_path},#{pid},0").strip()
    process = start_process(home, "env", f"TMUX={inherited}", f"TMUX_PANE={pane.id}", "sleep", "300")
    Running(home, pid=process.pid).say("idle", home.now)
    found = home.json("focus", "s1")
    assert (found["process"], found["pid"], found["tmux"]) == ("alive", process.pid, None)


@pytest.mark.skipif(sys.platform != "linux", reason="X11 and sway")
@pytest.mark.parametrize(("variable", "program"), [("DISPLAY", "xdotool"), ("SWAYSOCK", "swaymsg")])
def test_the_window_is_raised_by_the_desktops_own_means(home, variable, program):
    finished(home)
    ran, home.environ[variable] = stand_in(home, program), "made-up"
    process = home.enter_context(subprocess.Popen([shutil.which("cat")], env={"WINDOWID": "77"}, stdin=subprocess.PIPE))
    Running(home, pid=process.pid).say("idle", home.now)
    assert home.json("focus", "s1")["window_raised"]
    assert ran()[0] == (["windowactivate", "77"] if program == "xdotool" else [f"[pid={process.pid}] focus"])


@pytest.mark.skipif(sys.platform != "linux", reason="macOS will not run a copy of its own programs")
def test_on_macos_the_terminals_app_is_opened(home):
    finished(home)
    ran, app = stand_in(home, "open"), home.path / "My Term.app"
    (home.path / "bin").symlink_to(home.path / "programs")
    (app / "Contents").mkdir(parents=True)
    claude = Running(home, pid=start_process(home, shutil.copy(shutil.which("sleep"), app / "Contents"), "300").pid)
    claude.say("idle", home.now, pidDomain=None)
    home.platform = "darwin"
    assert home.json("focus", "s1")["window_raised"] and ran()[0] == ["-a", str(app)]


def test_watch_redraws_a_terminal_and_restores_it(home, tmux):
    t = wall_clock()
    claude = Running(home).say("busy", t, startedAt=t)
    ClaudeLog(home).prompt(t).reply(t + 1, tool="Bash", given={"command": SYNTAX})
    pane = tmux.open(
        ["sh", "-c", 'trap : INT; "$@"; echo "left with $?"; cat', "sh", *USAGECTL, "agents", "--watch"], home.path, {}
    )
    pane.wait_for("1 agent working")
    claude.ask(t + 2, startedAt=t)
    pane.wait_for("No agent is working, 1 needs you")
    assert SYNTAX in pane.screen() and "1 agent working" not in pane.screen()
    pane.press("C-c")
    pane.wait_for("left with")
    assert pane.screen().strip() == "left with 0"
    assert tmux("display", "-p", "-t", pane.id, "#{alternate_on} #{cursor_flag}").split() == ["0", "1"]


def test_focus_says_what_to_do_about_a_session_that_has_ended(home):
    finished(home)
    assert home.run("focus", "s1").out == "s1 last ran in /code/shop. If it has ended: usagectl resume s1\n"
    Running(home).say("idle", home.now).kill()
    assert home.run("focus", "s1").out == "s1 has ended. To go on with it: usagectl resume s1\n"


@pytest.mark.parametrize("name", [SYNTAX, f"\x1b[2J\n{SYNTAX} 漢"], ids=["syntax", "control"])
@pytest.mark.parametrize("account", [None, "it's $HOME_"])
def test_resume_runs_in_the_sessions_folder_and_account(home, name, account):
    (folder := home.path / name).mkdir()
    ran, root = stand_in(home, "claude"), account or ".claude"
    home.write(home.host.settings_path, f'[services.claude.accounts.work]\nfolder = "~/{root}"\n' if account else "")
    finished(home, cwd=str(folder), root=root), finished(home, agent="a1", cwd="/elsewhere", root=root)
    expected = [["--resume", "s1"], str(folder.resolve()), account and str(home.path / account)]
    line = home.run("resume", "a1", "--print").out
    assert line.rstrip("\n").isprintable()
    subprocess.run(["sh", "-c", line], env=home.environ | {"CLAUDE_CONFIG_DIR": "/wrong"}, cwd=home.path, check=True)
    assert ran() == expected and not list(home.path.rglob("owned"))
    assert "owned" not in home.run("resume", "a1", "--json", "--redact").out


def test_resume_takes_over_the_terminal(home):
    ran = stand_in(home, "codex")
    log = CodexLog(home, wall_clock(), cwd=str(home.path)).prompt(wall_clock()).finish(wall_clock(), input=1)
    with home.spawn("resume", log.id[:13]) as process:
        assert process.communicate(timeout=60) == (b"", b"")
    assert ran()[:2] == [["resume", log.id], str(home.path.resolve())]


def test_resume_refuses_what_it_cannot_do(home):
    finished(home), finished(home, "--help", cwd=str(home.path)), finished(home, "open", cwd=str(home.path))
    finished(home, "s2", cwd=str(home.path))
    Running(home, "open").say("idle", home.now)
    home.environ["PATH"] = str(home.path)
    for typed, words in {
        "s1": "/code/shop, which is gone", "--help": "cannot be resumed", "open": "usagectl focus open",
        "s2": "claude could not be started", "nobody": "No session's id",
    }.items():  # fmt: skip
        result = home.run("resume", "--", typed)
        assert (result.code, result.out) == (1, "") and words in result.err


def test_every_printed_id_is_accepted(home):
    start = (wall_clock() >> 16 << 16) - (1 << 16)  # these ids share their first eight characters
    home.now, ids = wall_clock(), [uuid7(start), uuid7(start + 900), uuid7(start + 2000), uuid7(start + 2000)]
    for each in ids:
        CodexLog(home, start, id=each).count(start + 3000, input=10)
    listed = re.findall(r"^  (\S+) · Codex", home.run("agents").out, re.M)
    assert sorted(home.json("focus", each)["session"] for each in listed) == sorted(ids)
    for command in (["agents"], ["history"], ["report", "--by", "session"]):
        untitled = re.findall(r"Untitled \((\S+)\)", home.run(*command).out)
        assert {home.json("focus", each)["session"] for each in sorted(untitled)[:2]} == set(ids[:2])


def test_an_order_on_a_session_that_has_ended_says_that_it_waits(home):
    finished(home)
    assert "until it is resumed" not in home.run("hold", "s1").err  # with no state files, nothing is known
    (home.path / ".claude/sessions").mkdir()
    result = home.run("hold", "s1")
    assert (result.code, "until it is resumed" in result.err) == (0, True)
