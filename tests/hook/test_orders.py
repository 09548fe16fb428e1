"""hold, release and stop take effect at a thread's next tool call."""

import json
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from aiusagebar.model.time import DAY, HOUR
from aiusagebar.monitor.control import controls, take_news
from aiusagebar.store.ledger import Ledger
from tests.support import old_store
from tests.support.keys import stored_bytes
from tests.support.logs import ClaudeLog, CodexLog


@pytest.fixture
def family(home, hook):
    logs = [ClaudeLog(home, "parent"), *(ClaudeLog(home, "parent", agent) for agent in ("one", "two"))]
    return [log.prompt(home.now).reply(home.now, tool="Bash", output=10) for log in logs]


def test_a_held_child_waits_for_its_release_while_the_others_go_on(home, hook, family):
    parent, one, two = family
    assert home.json("hold", "on")["thread"] == "one"
    waiting = hook.held(one)
    assert (hook.call(two), hook.call(parent), waiting.poll()) == ({}, {}, None)
    assert home.json("release", "one")["action"] == "release"
    assert hook.answer(waiting) == {}
    assert not Path(home.host.orders_dir).exists() and home.json("release", "one")["action"] is None


def test_holding_a_session_holds_its_children_and_only_the_session_can_be_released(home, hook, family):
    home.run("hold", "parent")
    waiting = [hook.held(log) for log in family[:2]]
    refused = home.run("release", "one")
    assert (refused.code, "usagectl release parent" in refused.err) == (1, True)
    home.run("release", "parent")
    assert [hook.answer(each) for each in waiting] == [{}, {}]


def test_a_stopped_child_is_refused_its_call_and_its_parent_is_told_once(home, hook, family):
    parent, one, two = family
    home.run("stop", "one")
    reply = hook.call(one)
    assert (reply["continue"], reply["hookSpecificOutput"]["permissionDecision"]) == (False, "deny")
    assert (hook.call(two), hook.call(parent, "PostToolUse", tool_response={"agentId": "two"})) == ({}, {})
    told = hook.call(parent, "PostToolUse", tool_response={"agentId": "one"})["hookSpecificOutput"]
    assert "on the user's order" in told["additionalContext"] and hook.call(parent) == {}


def test_a_stop_ends_a_hold_and_lasts_until_the_users_next_prompt(home, hook, family):
    parent = family[0]
    home.run("hold", "parent")
    waiting = hook.held(parent)
    home.run("stop", "parent")
    assert hook.answer(waiting)["continue"] is False
    hook.call(parent, "UserPromptSubmit", prompt="<task-notification>done</task-notification>")
    assert hook.stops(parent)
    hook.call(parent, "UserPromptSubmit", prompt="Go on.")
    assert (hook.call(parent), controls(home.host).interventions) == ({}, {})


def test_a_prompt_ends_a_childs_stop_only_once_that_has_been_carried_out(home, hook, family):
    parent, one, _ = family
    home.run("stop", "one")
    hook.call(parent, "UserPromptSubmit", prompt="How is it going?")
    assert hook.stops(one)
    hook.call(parent, "UserPromptSubmit", prompt="Resume it.")
    assert not hook.stops(one)


def test_a_stop_whose_thread_has_ended_is_dropped_and_a_hold_is_not(home, hook, family):
    for call in ("stop one", "stop two", "hold parent"):
        home.run(*call.split())
    assert hook.stops(family[1])
    left = []
    for later in (HOUR / 2, 2 * HOUR, 2 * DAY):
        Ledger(home.host).tidy(home.now + later)
        left.append(sorted(controls(home.host).orders))
    assert left == [["one", "parent", "two"], ["parent", "two"], ["parent"]]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_hook_that_is_ended_no_longer_counts_as_holding_and_the_order_stays(home, hook, family, ending):
    home.run("hold", "parent")
    waiting = hook.held(family[0])
    waiting.send_signal(ending)
    assert waiting.wait(30) == (0 if ending == signal.SIGTERM else -9)
    assert (controls(home.host).interventions, list(controls(home.host).orders)) == ({}, ["parent"])
    hook.held(family[0])


def test_a_hold_that_would_outlast_the_timeout_stops_the_turn_and_notifies(home, hook, family):
    received = home.path / "alert.json"
    home.run("config", "set", "alerts.command", f"cat > {received}.new && mv {received}.new {received}")
    home.run("hold", "parent")
    reply = hook.call(family[0], timeout=2.5)
    assert reply["continue"] is False and "could not be held any longer" in reply["stopReason"]
    assert [each.step for each in take_news(home.host)] == ["hold_expired"] and take_news(home.host) == []
    deadline = time.monotonic() + 30
    while not received.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    alert = json.loads(received.read_bytes())
    assert (alert["kind"], alert["session"], alert["repo"]) == ("hold_expired", "parent", "/code/shop")


def test_a_tool_that_cannot_stop_a_thread_holds_it_and_says_so(home, hook):
    log = CodexLog(home, home.now).prompt(home.now).count(home.now, output=1)
    assert "cannot stop a thread" in home.run("stop", log.id[:13]).out
    hook.held(log, tool="codex")
    assert controls(home.host).interventions[log.id].instead_of_stop
    reply = hook.call(log, tool="codex", timeout=2)
    assert "continue" not in reply and reply["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_a_permission_prompt_is_never_answered(home, hook, family):
    home.run("hold", "parent")
    assert hook.call(family[0], "PermissionRequest") == {}


@pytest.mark.parametrize(("typed", "words"), [("nobody", "No session"), ("", "No session"), ("s", "More than one")])
def test_an_id_that_names_no_one_thread_is_refused(home, typed, words):
    for name in ("s1", "s2"):
        ClaudeLog(home, name).reply(home.now, output=1)
    result = home.run("hold", typed)
    assert (result.code, words in result.err, Path(home.host.orders_dir).exists()) == (1, True, False)


def break_something(home, fault):
    store = Path(home.host.store_path)
    if fault == "store_busy":
        db = home.enter_context(closing(sqlite3.connect(store, isolation_level=None)))
        db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
    elif fault == "store_newer":
        with closing(sqlite3.connect(store)) as db:
            db.execute("PRAGMA user_version = 99")
    elif fault == "store_older":
        old_store.install_rich(home)
    elif fault == "store_missing":
        store.unlink()
    else:
        files = {"store_damaged": store, "settings": home.host.settings_path, "budgets": home.host.budgets_path}
        home.write(files[fault], "= garbage " * 99)


@pytest.mark.parametrize(
    "fault", ["store_busy", "store_damaged", "store_newer", "store_older", "store_missing", "settings", "budgets"]
)
def test_with_any_fault_of_ours_the_agent_goes_on_and_the_user_and_the_doctor_are_told(home, hook, family, fault):
    home.run("hold", "parent")
    break_something(home, fault)
    before = Path(home.host.store_path).read_bytes() if fault == "store_older" else None
    assert list(first := hook.call(family[0])) == ["systemMessage"] and "not enforcing" in first["systemMessage"]
    assert (hook.call(family[0]), [each.step for each in take_news(home.host)]) == ({}, ["hold_failed"])
    checks = json.loads(home.run("doctor", "--offline", "--json").out)["checks"]
    told = next(each for each in checks if each["area"] == "budgets")
    assert (told["health"], told["code"]) == ("problem", fault if fault.startswith("store") else "bad_settings")
    assert before is None or before == Path(home.host.store_path).read_bytes()


def test_a_fault_that_ends_a_hold_says_so(home, hook, family):
    home.run("hold", "parent")
    waiting = hook.held(family[0])
    break_something(home, "budgets")
    assert "not enforcing" in hook.answer(waiting)["systemMessage"]
    assert [each.step for each in take_news(home.host)] == ["hold_failed"]


@pytest.mark.parametrize(
    "content", [b"", b"\xff\x00", b"[]", b'{"hook_event_name": "PreToolUse"}', b"[" * 100_000], ids=len
)
def test_garbage_input_lets_the_agent_go_on(home, hook, content):
    assert hook.answer(hook.feed(content)) == {}
    assert "input to the hook is not understood" in home.run("doctor", "--offline").out


def test_a_call_from_a_later_version_lets_the_agent_go_on(home, hook, family):
    assert hook.call(family[0], "SomethingNew") == hook.call(family[0], tool="another-tool") == {}
    assert hook.call(family[0], timeout="never") == {}


@pytest.mark.parametrize("call", ["hold parent", "stop parent", "budget set b --each day --usd 1"])
def test_the_user_is_told_when_the_tool_is_not_connected(home, family, call):
    assert "usagectl connect claude" in home.run(*call.split()).err
    home.json("connect", "claude", "--yes")
    assert home.run(*call.split()).err == ""


@pytest.mark.parametrize("agent", [None, "one"])
def test_a_thread_that_a_hook_stopped_is_no_longer_working(home, agent):
    ClaudeLog(home, "parent").prompt(home.now - 9000).reply(home.now - 8000)
    log = ClaudeLog(home, "parent", agent).prompt(home.now - 3000).reply(home.now - 2000, tool="Bash")
    log.result(home.now - 1000, output="refused")
    assert home.json("agents")["working"] == 1
    log.add(home.now - 1000, "attachment", attachment={"type": "hook_stopped_continuation"})
    reply = home.json("agents")
    assert (reply["working"], reply["sessions"][0]["threads"][-1]["outcome"]) == (0, "interrupted")


def test_the_hook_keeps_neither_a_prompt_nor_a_command(home, hook, family):
    home.run("stop", "parent")
    assert hook.stops(family[0], tool_input={"command": "hush-hush"})
    hook.call(family[0], "UserPromptSubmit", prompt="hush-hush")
    hook.call(CodexLog(home, home.now), "PermissionRequest", tool="codex", tool_input={"command": "hush-hush"})
    assert b"hush-hush" not in stored_bytes(home)
