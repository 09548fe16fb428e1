"""pi's sessions: forks, children, and where they are kept."""

import json
import random

import pytest

from aiusagebar.model.time import SECOND
from aiusagebar.model.usage import ACTS, REPEATS
from aiusagebar.monitor import agents
from tests.support.figures import everything, scope_of, threads, totals
from tests.support.home import RECORDED, Home, at, tokens

HOMES = sorted(path.name for path in (RECORDED / "pi").iterdir())


def logs_of(home):
    return sorted(home.path.glob(".pi/agent/sessions/*/*.jsonl"), key=lambda path: path.name)


def entries_of(log):
    return [json.loads(line) for line in log.read_bytes().splitlines()]


@pytest.mark.parametrize("name", HOMES)
def test_logs_that_grow_in_any_order_give_what_whole_ones_give(home, tmp_path, name):
    with Home(tmp_path / "whole") as whole:
        whole.add_recording(f"pi/{name}")
        home.now, expected = whole.now, everything(whole)
        unwritten = {log.relative_to(whole.path): log.read_bytes() for log in logs_of(whole)}
    chance, monitor = random.Random(name), home.monitor()
    while unwritten:
        log, size = chance.choice(list(unwritten)), chance.randrange(1, 1500)
        home.write(log, unwritten[log][:size], append=True)
        monitor.scan()
        unwritten = {each: rest for each, rest in (unwritten | {log: unwritten[log][size:]}).items() if rest}
    assert everything(home) == expected


def test_the_calls_of_a_session_that_was_deleted_count_once_from_its_forks(home):
    truth = home.add_recording("pi/fork-branch")
    logs_of(home)[0].unlink()  # one fork has copied all its branches
    assert tokens(totals(home)) == truth["totals"]


def test_a_fork_does_not_have_its_sources_children_again(home):
    truth = home.add_recording("pi/subagents")
    (log,) = logs_of(home)
    header, *entries = entries_of(log)
    header |= {"id": "fork", "timestamp": "2026-12-26T21:00:00Z", "parentSession": str(log)}
    home.write(log.with_name("2026-12-26T21-00-00-000Z_fork.jsonl"), [header, *entries])
    assert {name: tokens(each) for name, each in threads(home).items()} == {
        each["id"]: tokens(each) for each in truth["threads"]
    }


def test_each_run_of_one_type_of_child_is_a_thread(home):
    truth = home.add_recording("pi/subagents")
    (log,) = logs_of(home)
    log.write_bytes(log.read_bytes().replace(b'"agent":"worker"', b'"agent":"scout"'))
    parent, scout, _, worker = truth["threads"]
    found = threads(home)
    assert [tokens(found[f"{parent['id']}/{name}"]) for name in ("scout", "scout/2")] == [tokens(scout), tokens(worker)]


def test_a_child_that_also_has_a_file_counts_once(home):
    truth = home.add_recording("pi/subagents")
    (log,) = logs_of(home)
    results = [each["message"] for each in entries_of(log) if each.get("message", {}).get("role") == "toolResult"]
    prompt, answer = results[-1]["details"]["results"][0]["messages"]
    entries = [
        {"type": "session", "id": "child", "timestamp": "2026-12-26T20:05:17.800Z", "cwd": "/home/tester/work/shop"},
        {"type": "message", "id": "a", "timestamp": "2026-12-26T20:05:17.910Z", "message": prompt},
        {"type": "message", "id": "b", "timestamp": "2026-12-26T20:05:20.000Z", "message": answer},
    ]
    home.write(log.with_suffix("") / "run-id/run-0/session.jsonl", entries)
    parent, *_, worker = truth["threads"]
    found = threads(home)
    assert tokens(totals(home)) == truth["totals"]
    assert (found["child"]["parent"], tokens(found["child"])) == (parent["id"], tokens(worker))
    assert worker["id"] not in found


@pytest.mark.parametrize("how", ["PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR", "sessionDir"])
def test_moved_sessions_are_found(home, how):
    truth = home.add_recording("pi/plain")
    (home.path / "moved").mkdir()
    (home.path / ".pi/agent/sessions").rename(home.path / "moved/sessions")
    if how == "sessionDir":
        home.write(".pi/agent/settings.json", {how: "~/moved"})
    else:
        home.environ[how] = str(home.path / "moved")
    assert tokens(totals(home)) == truth["totals"]


def test_an_open_call_shows_as_a_running_command(home):
    truth = home.add_recording("pi/errors")
    home.now = at("2026-12-26T20:05:08.906") + 30 * SECOND
    killed = threads(home)[truth["threads"][2]["id"]]
    assert (killed["outcome"], killed["seconds"]["tool"]) == ("running", 30)
    monitor = home.monitor()
    view = agents.now_view(monitor, scope_of(monitor), agents.ViewCache())
    assert [each.command for each in view.activity.values()] == ["sleep 2"]


def test_the_third_run_of_a_command_with_one_result_is_a_repeat(home):
    entries = [{"type": "session", "id": "loop", "timestamp": "2026-12-25T10:00:00Z", "cwd": "/work"}]
    for number in range(3):
        block = {"type": "toolCall", "id": f"c{number}", "name": "bash", "arguments": {"command": "make"}}
        reply = {"role": "assistant", "content": [block], "usage": {"input": 1 + number, "output": 1}}
        result = {"role": "toolResult", "toolCallId": block["id"], "content": [{"type": "text", "text": "No."}]}
        entries += [{"type": "message", "timestamp": f"2026-12-25T10:0{number}:01Z", "message": reply}]
        entries += [{"type": "message", "timestamp": f"2026-12-25T10:0{number}:02Z", "message": result}]
    home.write(".pi/agent/sessions/--work--/loop.jsonl", entries)
    monitor = home.monitor()
    monitor.scan()
    stored = monitor.store.db.execute("SELECT flags, used_tool FROM calls ORDER BY at").fetchall()
    assert stored == [(ACTS, "bash"), (ACTS, "bash"), (ACTS | REPEATS, "bash")]


def test_resume_takes_the_start_of_the_id_of_a_session_with_children(home):
    session = home.add_recording("pi/subagents")["threads"][0]["id"]
    (log,) = logs_of(home)
    log.write_bytes(log.read_bytes().replace(b'"/home/tester/work/shop"', json.dumps(str(home.path)).encode()))
    assert f"pi --session {session}" in home.run("resume", session[:13], "--print").out


def test_children_that_are_named_after_a_session_leave_its_id_short_and_usable(home):
    session = home.add_recording("pi/subagents")["threads"][0]["id"]
    assert f"  {session[:13]} · pi" in home.run("agents", "--all").out
    assert f"{session}/" in home.run("agents", session[:13]).out


def test_a_gateways_model_has_about_the_price_that_its_maker_asks(home):
    home.add_recording("pi/sign-ins")
    rows = {row["key"]: row for row in home.json("report", "--all", "--by", "model")["rows"]}
    row = rows["deepseek/deepseek-v4-pro"]
    assert (row["unpriced_calls"], row["approximate_calls"]) == (0, 2)


def test_a_log_in_another_format_is_reported(home):
    home.write(".pi/agent/sessions/--work--/2026-12-25T10-00-00-000Z_new.jsonl", [{"kind": "turn"}] * 12)
    assert home.json("report", "--all")["unreadable_lines"] == 12
