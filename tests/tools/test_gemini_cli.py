"""Gemini CLI repeats, rewrites and deletes its replies, and leaves some calls out."""

import json
import random
import shutil

import pytest

from aiusagebar.model.demo import timestamp
from aiusagebar.model.usage import REPEATS
from tests.support.figures import everything, threads, totals
from tests.support.home import RECORDED, Home, at, recordings_of, tokens

NOTE = "Gemini CLI does not log all its calls, so its totals are a lower bound."


@pytest.mark.parametrize("name", recordings_of("gemini-cli"))
def test_files_that_arrive_in_pieces_in_any_order_read_as_if_whole(home, tmp_path, name):
    with Home(tmp_path / "whole") as whole:
        whole.add_recording(name)
        expected, home.now = everything(whole), whole.now
    source, chance, pending = RECORDED / name / "home", random.Random(name), []
    for path in sorted(each for each in source.rglob("*") if each.is_file()):
        content = path.read_bytes()
        ends = [*sorted(chance.sample(range(1, len(content)), 6)), None] if "chats" in path.parts else [None]
        pending.append([(path.relative_to(source), content[:end]) for end in ends])
    monitor = home.monitor()
    while pending := list(filter(None, pending)):
        home.write(*chance.choice(pending).pop(0))
        monitor.scan()
    assert everything(home) == expected
    assert home.json("report", "--all")["unreadable_lines"] == 0


def test_a_document_that_is_rewritten_without_its_replies_loses_none(home):
    truth = home.add_recording("gemini-cli/old-0-38")
    (path,) = home.path.rglob("session-*.json")
    document = json.loads(path.read_bytes())
    for message in document["messages"]:
        path.write_text(json.dumps(document | {"messages": [message]}))
        found = totals(home)
    assert tokens(found) == truth["totals"]


def test_it_is_told_apart_from_antigravity_in_the_same_folder(home):
    first = home.add_recording("antigravity/basic")
    assert "gemini-cli" not in home.run("debug").out
    second = home.add_recording("gemini-cli/plain")
    rows = home.json("report", "--all", "--by", "tool")["rows"]
    assert {row["key"]: tokens(row) for row in rows} == {"gemini": first["totals"], "gemini-cli": second["totals"]}


def test_other_json_files_are_no_sessions(home):
    truth = home.add_recording("gemini-cli/plain")
    home.write(".gemini/tmp/shop/logs.json", json.dumps([{"sessionId": "x", "type": "user"}]))
    home.write(".gemini/tmp/shop/tool-outputs/data.jsonl", "not JSON\n" * 20)
    report = home.json("report", "--all")
    assert (tokens(report["totals"]), report["unreadable_lines"], len(threads(home))) == (truth["totals"], 0, 1)


def test_sessions_from_the_sandbox_of_macos_are_found(home):
    truth, home.platform = home.add_recording("gemini-cli/plain"), "darwin"
    shutil.move(home.path / ".gemini", home.path / ".cache/.gemini")
    assert tokens(totals(home)) == truth["totals"]


def test_a_model_with_custom_tools_costs_what_its_base_model_does(home):
    home.add_recording("gemini-cli/plain")
    (path,) = home.path.rglob("*.jsonl")
    (model,) = home.json("report", "--all", "--by", "model")["rows"]
    renamed = path.read_text().replace(model["key"], f"{model['key']}-customtools").replace('"id":"', '"id":"other-')
    path.with_name("session-other.jsonl").write_text(renamed)
    assert [row["cost_usd"] for row in home.json("report", "--all", "--by", "model")["rows"]] == [model["cost_usd"]] * 2


def test_an_open_call_is_a_running_tool_until_it_is_stale(home):
    home.add_recording("gemini-cli/permission")
    (path,) = home.path.rglob("*.jsonl")
    last = [record for record in map(json.loads, path.read_bytes().splitlines()) if "toolCalls" in record][-1]
    home.now = at(last["timestamp"]) + 60_000
    (thread,) = threads(home).values()
    assert (thread["state"], thread["outcome"]) == ("tool", "running")
    assert last["toolCalls"][0]["args"]["command"] in home.run("agents").out
    home.now += 3_600_000
    assert threads(home)[thread["id"]]["outcome"] == "interrupted"


def test_a_call_keeps_its_tool_and_whether_it_repeats_a_command_to_no_effect(home):
    path, monitor = ".gemini/tmp/shop/chats/session-1.jsonl", home.monitor()
    home.write(path, [{"sessionId": "s1", "startTime": timestamp(home.now)}])
    for number in range(3):
        reply = {
            "id": f"r{number}",
            "type": "gemini",
            "timestamp": timestamp(home.now + number),
            "tokens": {"input": 1},
        }
        call = {"id": f"c{number}", "name": "run_shell_command", "args": {"command": "make"}, "status": "scheduled"}
        for calls in ([], [call], [call | {"status": "success", "result": "failed"}]):
            home.write(path, [reply | {"toolCalls": calls}], append=True)
            monitor.scan()
    found = monitor.store.db.execute(f"SELECT used_tool, flags & {REPEATS} FROM calls ORDER BY at").fetchall()
    assert found == [("run_shell_command", flag) for flag in (0, 0, REPEATS)]


def test_its_totals_are_called_a_lower_bound_wherever_they_are_included(home):
    home.add_recording("claude/plain")
    (session,) = home.add_recording("gemini-cli/plain")["threads"]
    for command in (["report", "--all"], ["history", "--all"], ["agents", "--all"]):
        for options, tools in (([], ["gemini-cli"]), (["--tool", "claude"], [])):
            assert home.json(*command, *options).get("lower_bound_tools", []) == tools
            assert (NOTE in " ".join(home.run(*command, *options).out.split())) == bool(tools)
    assert NOTE in " ".join(home.run("agents", session["id"]).out.split())
    assert NOTE in home.run("report", "--all", "--csv").err
    assert home.json("report", "--until", "2026-12-25", "--since", "2026-12-01")["lower_bound_tools"] == []


def test_output_cut_in_the_middle_of_a_character_loses_no_old_session(home, tmp_path):
    whole = Home(tmp_path / "whole")
    whole.add_recording("gemini-cli/old-0-38"), home.add_recording("gemini-cli/old-0-38")
    (path,) = home.path.rglob("session-*.json")
    path.write_bytes(path.read_bytes().replace(b'"content": "', rb'"content": "\ud83d ', 1))
    assert rb"\ud83d " in path.read_bytes()
    assert home.json("report", "--all")["totals"] == whole.json("report", "--all")["totals"]
