"""With no app running, `agents` follows the real tools' prompts and deaths, and `focus` and `resume` reach them.

How long each change took to show is printed: run with `-s` to see it.
"""

import os
import time

import pytest

from tests.real.script import Bash, Call, Child, Loop, Say
from tests.real.waiting import wait_for
from tests.support.installed import Installed

GATED = "while [ ! -e open ]; do sleep 0.1; done; touch made"


def sessions(home):
    return home.json("agents")["sessions"]


def seen(home, what, thread=0, **wanted):
    """Waits until a thread of the only session has these values, and returns the whole reply."""
    started = time.monotonic()

    def look():
        reply = home.json("agents")
        threads = [each for session in reply["sessions"] for each in session["threads"]]
        return len(threads) > thread and wanted.items() <= threads[thread].items() and reply

    reply = wait_for(look, explain=lambda: f"{what}: {sessions(home)}")
    print(f"{what}: {time.monotonic() - started:.2f} s")
    return reply


@pytest.mark.parametrize("asker", [0, 1], ids=["root", "child"])
def test_claude_codes_permission_prompt_is_seen_and_cleared(home, model, claude, asker):
    model.script("go", Child("help") if asker else Bash(GATED), Say("all done"))
    model.script("help", Bash(GATED), Say("helped"))
    pane = claude.open("go")
    pane.wait_for("Do you want")
    reply = seen(home, "prompt seen", asker, attention="permission", asks=GATED, state="input_wait", outcome="running")
    assert (reply["needs_you"], reply["sessions"][0]["process"]) == (1, "alive")
    wait_for(lambda: home.json("agents")["working"] == 0)
    # Claude Code ignores a key that comes just after the prompt has opened.
    wait_for(lambda: pane.press("Enter") or "Do you want" not in pane.screen(), explain=pane.screen)
    reply = seen(home, "prompt cleared", asker, attention=None, state="tool")
    assert (reply["needs_you"], reply["working"]) == (0, 1)


def test_claude_codes_question_is_named(home, model, claude):
    options = [{"label": each, "description": each} for each in ("Red", "Blue")]
    question = {"question": "Which colour?", "header": "Colour", "options": options, "multiSelect": False}
    model.script("go", Call("AskUserQuestion", {"questions": [question]}))
    claude.open("go").wait_for("Blue")
    assert seen(home, "question seen", attention="question", asks="Which colour?")["needs_you"] == 1


def test_codexs_permission_prompt_is_seen_and_cleared(home, model, codex, monkeypatch):
    Installed(home, monkeypatch).connect("codex")
    model.script("go", Bash(GATED, escalate=True), Say("all done"))
    pane = codex.open("go", codex.TRUST_HOOKS, "-a", "on-request", "-s", "read-only")
    pane.wait_for("Would you like")
    assert seen(home, "prompt seen", attention="permission", asks=GATED)["working"] == 0
    pane.press("y")
    assert seen(home, "prompt cleared", attention=None, state="tool")["working"] == 1
    (codex.project / "open").touch()
    seen(home, "turn ended", attention="turn_ended")


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_killed_process_is_interrupted(home, model, request, name):
    model.script("go", Bash("sleep 300"))
    pane = request.getfixturevalue(name).open("go", *(["--allowedTools", "Bash"] if name == "claude" else []))
    assert seen(home, "at work", state="tool")["sessions"][0]["process"] == "alive"
    pane.kill()
    reply = seen(home, "death seen", outcome="interrupted", attention="interrupted")
    assert (reply["working"], reply["needs_you"], reply["sessions"][0]["process"]) == (0, 0, "killed")


def test_a_finished_turn_is_listed_apart_and_an_exited_session_last(home, model, claude):
    model.script("go", Say("all done"))
    pane = claude.open("go")
    reply = seen(home, "turn ended", attention="turn_ended")
    assert (reply["needs_you"], reply["sessions"][0]["group"]) == (0, "finished")
    pane.submit("/exit")
    wait_for(lambda: not pane.running, explain=pane.screen)
    (session,) = sessions(home)
    assert (session["group"], session["process"]) == ("exited", "exited")
    assert (session["threads"][0]["attention"], session["threads"][0]["outcome"]) == ("turn_ended", "completed")


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_loop_is_marked(home, model, request, name):
    model.script("go", Loop(Bash("sleep 0.1")))
    request.getfixturevalue(name).start("go")
    wait_for(lambda: any((each["threads"][0]["repeats"] or 0) >= 7 for each in sessions(home)))


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_focus_selects_the_pane(home, model, tmux, request, name):
    model.script("go", Say("all done"))
    pane = request.getfixturevalue(name).open("go")
    session = seen(home, "turn ended", attention="turn_ended")["sessions"][0]["id"]
    tmux("split-window", "-t", pane.id, "sleep 300", ";", "new-window", "sleep 300")
    assert tmux("display", "-p", "#{pane_id}").strip() != pane.id
    home.environ = home.environ | {"TMUX_TMPDIR": str(home.path)}  # the server must be found from the process
    assert home.json("focus", session[:13])["tmux"]["pane"] == pane.id
    assert tmux("display", "-p", "#{pane_id}").strip() == pane.id
    assert home.json("resume", session)["open"] is (name == "claude")


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_printed_command_resumes_the_session(home, model, tmux, request, name):
    tool = request.getfixturevalue(name)
    model.script("go", Say("the first answer"), Say("the second answer"))
    assert tool.run("go").code == 0
    (session,) = sessions(home)
    assert (session["group"], session["threads"][0]["outcome"]) == ("exited", "completed")
    assert session["process"] != "killed"
    (programs := home.path / "programs").mkdir()
    (programs / name).symlink_to(tool.program)
    line = home.run("resume", session["id"][:13], "--print").out
    environ = home.environ | tool.environ
    pane = tmux.open([f"PATH={programs}{os.pathsep}{environ['PATH']}", "sh", "-c", line], "/", environ)
    pane.wait_for("the first answer")
    pane.submit("carry on")
    pane.wait_for("the second answer")
    assert seen(home, "resumed", calls=2)["sessions"][0]["id"] == session["id"]
