"""Seeded damage to the small files beside the logs, and to a hook's input: no crash, and no call lost."""

import os
import random
from contextlib import closing, nullcontext, suppress

import pytest

from aiusagebar.hook.guard import Guard
from aiusagebar.model.problems import ProblemError
from aiusagebar.model.time import EARLIEST, LATEST, MINUTE
from aiusagebar.store.ledger import Ledger
from aiusagebar.system.git import Finder
from aiusagebar.tools.hook_protocol import read_call, write_reply
from aiusagebar.tools.registry import TOOLS
from tests.support.damage import ROUNDS, WILD, damaged
from tests.support.logs import ClaudeLog, CodexLog, stamp
from tests.support.running import Running


def test_a_damaged_state_file_of_claude_code(home):
    ClaudeLog(home).prompt(home.now - MINUTE).reply(home.now - MINUTE, tool="Bash", output=1)
    running, chance, waiting = Running(home, pid=os.getpid()), random.Random(1), set()
    state = running.fields | {"status": "waiting", "statusUpdatedAt": home.now, "waitingFor": "permission prompt"}
    for _ in range(20 * ROUNDS):
        home.write(running.name, damaged(state, chance))
        waiting.add(home.json("agents")["needs_you"])
    assert waiting == {0, 1}


def test_a_damaged_list_of_copilots_open_sessions(home):
    lock, chance, found = home.write(f".copilot/session-state/s1/inuse.{os.getpid()}.lock", ""), random.Random(1), []
    for _ in range(300 * ROUNDS):
        content = damaged({"s1": {"openedAt": stamp(home.now), "working": True}}, chance)
        home.write(".copilot/open-sessions-state.json", content)
        found.append(TOOLS["copilot"].read_state_file(str(lock), home.host))
    assert None in found and any(found)
    assert all(each.since == 0 or EARLIEST <= each.since <= LATEST for each in found if each)


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize(
    ("recording", "pattern"), [("copilot/subagents", "workspace.yaml"), ("gemini-cli/plain", ".project_root")]
)
def test_a_damaged_name_or_folder_loses_no_call(home, recording, pattern, seed):
    truth, chance = home.add_recording(recording), random.Random(seed)
    paths = sorted(home.path.rglob(pattern))
    assert paths
    for path in paths:
        path.write_bytes(damaged(path.read_bytes(), chance))
    assert home.json("report", "--all", "--by", "repo")["totals"]["output"] == truth["totals"]["output"]
    assert "\x1b" not in home.run("agents", "--all").out


def test_a_wild_session_folder_in_pis_settings_loses_no_call(home):
    truth = home.add_recording("pi/plain")
    for value in WILD:
        home.write(".pi/agent/settings.json", {"sessionDir": value})
        assert home.json("report", "--all")["totals"]["output"] == truth["totals"]["output"]


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_damage_to_gits_files(home, platform):
    files = {
        "main/.git/config": b'[core]\n\tbare = false\n[remote "origin"]\n\turl = https://me:secret@git.test/shop.git\n',
        "clone/.git/config": f'[remote "origin"]\n\turl = {home.path}/main\n'.encode(),
        "tree/.git": f"gitdir: {home.path}/main/.git/worktrees/tree\n".encode(),
    }
    home.platform, chance, remotes = platform, random.Random(1), set()
    finder = Finder(home.host, protected_too=False)
    for _ in range(60 * ROUNDS):
        chosen = chance.choice(list(files))
        for name, content in files.items():
            home.write(name, damaged(content, chance) if name == chosen else content)
        for folder in ("main", "clone", "tree"):
            checkout = finder.checkout_of(str(home.path / folder))
            remotes.add(checkout and checkout.remote)
    assert {"git.test/shop", None} < remotes and not [each for each in remotes if each and "secret" in each]


@pytest.mark.parametrize("tool", ["claude", "codex"])
def test_damaged_input_is_refused_by_the_hook_or_judged(home, tool, monkeypatch):
    monkeypatch.setattr(Ledger, "claim_refresh", lambda *_: False)
    if tool == "claude":
        log, session = ClaudeLog(home).prompt(home.now - MINUTE).reply(home.now - MINUTE, output=10**6), "s1"
    else:
        log = CodexLog(home, home.now - MINUTE).prompt(home.now - MINUTE).finish(home.now - 1, output=10**6)
        session = log.id
    home.json("report")
    home.json("budget", "set", "small", "--each", "session", "--usd", "1", "--action", "stop")
    given = {"hook_event_name": "PreToolUse", "session_id": session, "transcript_path": str(log.path), "cwd": "/code"}
    given |= {"agent_id": None, "agent_type": None, "tool_use_id": "t1", "tool_input": {"command": "make"}}
    chance, stopped = random.Random(1), set()
    for _ in range(20 * ROUNDS):
        with suppress(ProblemError):
            if call := read_call(damaged(given, chance)):
                guard = Guard(home.host, Ledger(home.host), TOOLS[tool], call, 0, nullcontext)
                with closing(guard._monitor):  # a real hook leaves that to its exit
                    reply = guard.answer()
                stopped.add(b'"deny"' in write_reply(call.moment, reply, TOOLS[tool].can_stop))
    assert True in stopped


def test_half_a_character_in_a_tools_input_does_not_let_an_agent_past_the_hook():
    given = rb'{"hook_event_name": "PreToolUse", "session_id": "s1", "tool_input": {"content": "cut \ud83d"}}'
    assert read_call(given).thread == "s1"


def test_a_path_that_no_file_can_have_is_bad_input_to_the_hook():
    with pytest.raises(ProblemError):
        read_call(rb'{"hook_event_name": "PreToolUse", "session_id": "s1", "transcript_path": "/\u0000"}')
