"""Another machine's agents, as they are shown and steered here."""

import os
import re
import sys

import pytest

from aiusagebar.model.control import Intervention, InterventionKind
from aiusagebar.model.time import HOUR, MINUTE, SECOND
from aiusagebar.monitor.needs_you import WaitWatcher
from aiusagebar.store.ledger import Ledger
from aiusagebar.system.host import wall_clock
from aiusagebar.text.agents import needs_you_notice
from tests.support.home import at
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, poll
from tests.support.running import Running
from tests.support.server import sign_in


def only_session(home, *flags):
    [session] = home.json("agents", *flags)["sessions"]
    return session


def working(box, session="far"):
    log = ClaudeLog(box, session, cwd="/srv/shop").prompt(box.now - MINUTE)
    return log.reply(box.now - 30 * SECOND, tool="Bash", input=1000)


@pytest.mark.parametrize("ahead", [0, 10 * MINUTE, -10 * MINUTE])
def test_a_prompt_is_told_once_with_its_machine_and_its_true_age(home, box, ahead):
    box.now += ahead
    box.ask_permission()
    [entry] = box.sync()
    assert entry["machines"][0]["clock_ahead_seconds"] == ahead // SECOND
    session = only_session(home)
    assert (session["machine"], session["group"], session["threads"][0]["attention"]) == (
        "box",
        "needs_you",
        "permission",
    )
    assert session["threads"][0]["seconds"]["input_wait"] == 19 and "on box" in home.run("agents").out
    lookout, monitor = WaitWatcher(), home.monitor()
    assert needs_you_notice(lookout.look(monitor).due) == ("shop on box needs you", "Asks permission")
    home.now, box.now = home.now + 10 * SECOND, box.now + 9 * SECOND  # an answer takes its time
    box.sync()
    assert (len(lookout.look(monitor).waits), WaitWatcher().look(monitor).due) == (1, [])
    ClaudeLog(box, "far").result(box.now)
    box.sync()
    assert lookout.look(monitor).waits == []


def test_a_silent_machines_agents_are_not_working_and_why_says_what_may_be_missing(home, box, server):
    sign_in(home, "claude")
    poll(home, server, claude_reply(30, home.now + HOUR))
    working(box)
    box.sync()
    seen_at = home.now
    assert (home.json("agents")["working"], home.json("why", "--offline")["silent_machines"]) == (1, [])
    for minutes in (2, 45):
        home.now = seen_at + minutes * MINUTE
        session, why = only_session(home), home.json("why", "--offline")
        assert (home.json("agents")["working"], session["group"]) == (0, "out_of_reach")
        [root] = session["threads"]
        assert (root["state"], root["outcome"], root["attention"]) == (None, None, "machine_silent")
        assert root["seconds"]["total"] == 60 and at(session["machine_last_seen"]) == seen_at
        assert f"its machine was last seen {minutes} min ago" in home.run("agents").out
        assert re.fullmatch(rf"box was last seen {minutes} min ago, so its part may be missing.", why["caveats"][0])
    assert len(home.json("history")["sessions"]) == 1
    for command in (["why", "--offline"], ["agents"], ["machines"], ["focus", "far"], ["doctor", "--offline"]):
        assert "box" not in home.run(*command, "--redact").out


def test_one_failed_sync_is_enough_to_stop_showing_an_agent_as_working(home, box):
    working(box)
    box.sync()
    box.answer_with("exit 1")
    home.run("machines", "sync")
    assert home.json("agents")["working"] == 0
    box.sync()
    assert home.json("agents")["working"] == 1


def test_an_export_that_is_imported_by_hand_shows_nobody_as_working(home, box):
    working(box)
    home.json("import", box.prepare_export())
    assert (home.json("agents")["working"], only_session(home)["machine"]) == (0, "box")
    assert "not reached by ssh or a command" in home.run("hold", "far").err


def test_a_process_that_died_there_is_interrupted_here_and_can_be_resumed_there(home, box):
    home.now = box.now = wall_clock() + 2 * MINUTE
    working(box)
    claude = Running(box, "far").say("busy", box.now - MINUTE)
    box.sync()
    assert home.json("focus", "far")["command"].endswith("stand-in focus --attach far")
    claude.kill()
    box.sync()
    session = only_session(home)
    assert (session["process"], session["threads"][0]["outcome"]) == ("killed", "interrupted")
    assert home.json("focus", "far")["command"].endswith("stand-in resume far")


def test_a_hold_there_is_shown_and_told_here(home, box):
    working(box)
    Ledger(box.host).note(
        Intervention(InterventionKind.HELD, box.now - 20 * SECOND, "claude", "far", "far", pid=os.getpid())
    )
    box.sync()
    assert only_session(home)["threads"][0]["intervention"]["message"] == "Held on your order"
    assert needs_you_notice(WaitWatcher().look(home.monitor()).due) == ("shop on box needs you", "Held")


@pytest.mark.parametrize("thread", ["--help", "a;id", "a'b", "$(id)"])
def test_an_id_from_another_machine_cannot_become_an_option_or_a_command(home, box, thread):
    working(box, thread)
    box.sync()
    box.answer_with(f"touch {box.path}/ran")
    for command in ("hold", "stop", "release", "focus"):
        assert "characters that are not passed" in home.run(command, "--", thread).err
    assert not (box.path / "ran").exists()


def test_no_path_of_another_machine_is_opened_or_looked_at_here(home, box, monkeypatch):
    folder = box.write("work/shop/.git/config", '[remote "origin"]\nurl = git@example.com:acme/shop.git\n').parents[1]
    box.ask_permission(cwd=str(folder))
    ClaudeLog(box, "far", "child", cwd=str(folder)).prompt(box.now - 50 * SECOND).reply(box.now - 40 * SECOND, input=1)
    box.prepare_export()
    touched, is_watching = [], [True]
    sys.addaudithook(
        lambda event, given: is_watching and event in ("open", "os.scandir", "os.listdir") and touched.append(given[0])
    )
    for name in ("stat", "lstat"):
        real = getattr(os, name)
        monkeypatch.setattr(
            os, name, lambda path, *more, real=real, **rest: touched.append(path) or real(path, *more, **rest)
        )
    try:
        home.json("machines", "sync")
        for command in (["agents"], ["agents", "far"], ["history"], ["report"], ["focus", "far"], ["resume", "far"]):
            home.run(*command)
        home.run("doctor", "--offline")
        WaitWatcher().look(home.monitor())
    finally:
        is_watching.clear()
    assert only_session(home)["repo"] == "example.com/acme/shop"
    assert {str(each) for each in touched if str(box.path) in str(each)} == {str(box.path / "stand-in")}


@pytest.mark.parametrize("runs_here", [True, False])
def test_a_session_whose_log_both_machines_have_is_on_the_one_where_it_runs(home, box, runs_here):
    home.now = box.now = wall_clock() + 2 * MINUTE
    runner, copier = (home, box) if runs_here else (box, home)
    log = working(runner)
    Running(runner, "far").ask(home.now - 29 * SECOND)
    copier.write(log.name, log.path.read_bytes())
    box.sync()
    session = only_session(home)
    assert (session["machine"], session["group"]) == (None if runs_here else "box", "needs_you")
    box.answer_with(f"touch {box.path}/ran")
    home.run("hold", "far")
    assert (bool(Ledger(home.host).orders()), (box.path / "ran").exists()) == (runs_here, not runs_here)
