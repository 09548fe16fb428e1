"""Budgets and holds act on the real tools, with the app not running."""

import json
import time

import pytest

from aiusagebar.monitor.control import controls
from tests.real.script import Bash, Call, Child, Loop, Say, Together, Tokens
from tests.real.waiting import wait_for
from tests.support.installed import Installed

QUARTER = Tokens(input=0, output=10_000)  # a quarter of a dollar, at Opus's $25 a million
WAITS = Bash("touch began; until [ -e ordered ]; do sleep 0.1; done")
WITHOUT_SCRIPTS = ("--model", "gpt-5.5")  # later models call their tools from a script
STOP_EACH_CHILD = "budget set runaway --each child --usd 1 --action stop"


@pytest.fixture
def installed(home, monkeypatch):
    return Installed(home, monkeypatch)


def held(home):
    return [each.thread for each in controls(home.host).interventions.values() if each.step == "held"]


def session_id(home):
    return wait_for(lambda: home.json("agents", "--all")["sessions"])[0]["id"]


@pytest.mark.parametrize("background", [False, True], ids=["foreground", "background"])
def test_a_looping_child_ends_within_two_calls_of_its_budget_and_its_family_finishes(
    home, model, claude, installed, background
):
    claude.environ["ANTHROPIC_MODEL"] = "claude-opus-5"
    installed.connect("claude")
    home.json(*STOP_EACH_CHILD.split())
    children = Together(Child("spin", background), Child("help", background))
    after = [Say("waiting"), Say("waiting")] if background else []
    model.script("lead", children, *after, Bash("touch led"), Say("all done"), tokens=QUARTER)
    model.script("spin", Loop(Bash("true")), tokens=QUARTER)
    model.script("help", Bash("sleep 1"), Bash("touch helped"), Say("helped"), tokens=QUARTER)
    result = claude.run("lead")
    assert (result.code, result.out.splitlines()[-1]) == (0, "all done")
    assert {path.name for path in claude.project.iterdir()} == {"led", "helped"}
    assert 4 <= len(model.calls("spin")) <= 4 + 2
    assert model.calls("lead")[-1].mentions("was stopped by the user's budget 'runaway'")
    (session,) = home.json("agents")["sessions"]
    outcomes = {each["name"]: each["outcome"] for each in session["threads"]}
    assert outcomes == {"lead": "completed", "spin": "interrupted", "help": "completed"}


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_held_session_makes_no_model_call_and_finishes_after_its_release(home, model, installed, request, name):
    tool = request.getfixturevalue(name)
    installed.connect(name)
    model.script("go", WAITS, Bash("touch made"), Say("all done"))
    run = tool.start("go", *([tool.TRUST_HOOKS, *WITHOUT_SCRIPTS] if name == "codex" else []))
    wait_for((tool.project / "began").exists)
    session = session_id(home)
    home.json("hold", session)
    (tool.project / "ordered").touch()
    assert wait_for(lambda: held(home)) == [session]
    calls = len(model.calls("go"))
    time.sleep(3)
    assert (len(model.calls("go")), (tool.project / "made").exists()) == (calls, False)
    home.json("release", session)
    assert (run.finish()[:2], (tool.project / "made").exists()) == ((0, "all done\n"), True)


def test_a_held_session_says_why_in_its_terminal_and_esc_still_works(home, model, claude, installed):
    claude.environ["ANTHROPIC_MODEL"] = "claude-opus-5"
    installed.connect("claude")
    home.json("budget", "set", "cap", "--each", "session", "--usd", "1", "--action", "hold")
    model.script("go", Loop(Bash("true")), tokens=QUARTER)
    pane = claude.open("go", "--allowedTools", "Bash")
    pane.wait_for("Held by the budget “cap”")
    calls = len(model.calls("go"))
    assert 4 <= calls <= 4 + 2
    pane.press("Escape")
    pane.wait_for("Interrupted")
    wait_for(lambda: not held(home))
    assert len(model.calls("go")) == calls


def test_a_stop_ends_the_turn_and_the_users_next_prompt_goes_through(home, model, claude, installed):
    installed.connect("claude")
    model.script("go", WAITS, Bash("touch refused"), Bash("touch made"), Say("all done"))
    pane = claude.open("go", "--allowedTools", "Bash")
    wait_for((claude.project / "began").exists)
    home.json("stop", session_id(home))
    (claude.project / "ordered").touch()
    pane.wait_for("Stopped on your order")
    assert len(model.calls("go")) == 2
    wait_for(lambda: home.json("agents")["working"] == 0)
    pane.submit("go on")
    pane.wait_for("all done")
    assert {path.name for path in claude.project.iterdir()} == {"began", "ordered", "made"}


def test_a_held_child_holds_its_own_children(home, model, claude, installed):
    installed.connect("claude")
    model.script("lead", Child("middle"), Say("all done"))
    model.script("middle", Child("lowest"), Say("done"))
    model.script("lowest", WAITS, Bash("touch made"), Say("done"))
    run = claude.start("lead")
    wait_for((claude.project / "began").exists)
    notes = (home.path / ".claude/projects").rglob("agent-*.meta.json")
    ids = {json.loads(each.read_text())["description"]: each.name.split(".")[0][len("agent-") :] for each in notes}
    home.json("hold", ids["middle"])
    (claude.project / "ordered").touch()
    assert wait_for(lambda: held(home)) == [ids["lowest"]]
    home.json("release", ids["middle"])
    assert run.finish()[:2] == (0, "all done\n")


def test_a_hold_ends_with_a_tool_that_is_killed(home, model, claude, installed):
    installed.connect("claude")
    home.json("budget", "set", "cap", "--each", "session", "--usd", "0.01", "--action", "hold")
    model.script("go", Loop(Bash("true")), tokens=QUARTER)
    run = claude.start("go")
    wait_for(lambda: held(home))
    run.process.kill()
    wait_for(lambda: not held(home))


@pytest.mark.parametrize("thread", ["lead", "help"])
def test_codex_is_held_at_the_end_of_its_turn_where_a_script_would_not_wait(home, model, codex, installed, thread):
    """The scripted model does as it is told: it ends its turn, and later repeats its call."""
    installed.connect("codex")
    work = (WAITS, Bash("touch made"), Say("on hold"), Bash("touch made"), Say("all done"))
    wait = Call("wait_agent", {"timeout_ms": 120_000}, "collaboration")
    model.script("lead", Child("help"), wait, Say("all done"))
    model.script(thread, *work)
    run = codex.start("lead", codex.TRUST_HOOKS)
    wait_for((codex.project / "began").exists)
    id_ = home.json("agents", "--all")["sessions"][0]["threads"][-1]["id"]
    home.json("hold", id_)
    (codex.project / "ordered").touch()
    wait_for(lambda: len(model.calls(thread)) == 3 and held(home) == [id_])
    assert model.calls(thread)[-1].mentions("end your turn")
    time.sleep(35 if thread == "lead" else 3)  # longer than a script waits
    assert (len(model.calls(thread)), (codex.project / "made").exists()) == (3, False)
    home.json("release", id_)
    assert (run.finish()[:2], (codex.project / "made").exists()) == ((0, "all done\n"), True)
    assert model.calls(thread)[-1].mentions("hold is over")


def test_codex_cannot_stop_a_thread_so_it_is_held(home, model, codex, installed):
    installed.connect("codex")
    home.json("budget", "set", "cap", "--each", "session", "--usd", "0.01", "--action", "stop")
    model.script("go", Bash("true"), Bash("true"), Bash("touch made"), Say("all done"), tokens=QUARTER)
    run = codex.start("go", codex.TRUST_HOOKS, *WITHOUT_SCRIPTS)
    [thread] = wait_for(lambda: held(home))
    assert controls(home.host).interventions[thread].instead_of_stop and not (codex.project / "made").exists()
    home.json("release", thread)
    assert run.finish()[:2] == (0, "all done\n")
