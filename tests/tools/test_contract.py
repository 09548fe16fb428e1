"""What every registered tool must do. A new tool is tested here as soon as it has recordings."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from aiusagebar.demo.stage import temporary_demo
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.usage import report
from aiusagebar.tools.registry import TOOLS
from tests.support.figures import everything, scope_of, threads, totals
from tests.support.home import RECORDED, TOKEN_FIELDS, Home, recordings_of, tokens

RECORDED_AS = {"gemini": "antigravity"}  # where a tool's recordings are not under its id
each_tool = pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)


def add_recording(home, tool):
    """Copies in the tool's recording with children, or else its first, and returns its truth."""
    names = recordings_of(RECORDED_AS.get(tool.vendor.id, tool.vendor.id))
    assert names, f"record a home of {tool.vendor.product} in {RECORDED / tool.vendor.id}"
    return home.add_recording(next((name for name in names if name.endswith("/subagents")), names[0]))


def folder_of(home, tool):
    return home.path.joinpath(*tool.default_folder)


def logs_of(home, tool):
    return [path for path in folder_of(home, tool).rglob("*") if path.name.endswith(tool.log_suffixes)]


def configure(home, tool, line):
    home.write(home.host.settings_path, f'[services."{tool.vendor.id}"]\n{line}\n')


@each_tool
def test_it_is_named_and_drawn_unlike_any_other(tool):
    vendor, others = tool.vendor, [each.vendor for each in TOOLS.values() if each is not tool]
    assert re.fullmatch(r"[a-z][a-z-]*", vendor.id) and re.fullmatch(r"#[0-9a-f]{6}", vendor.colour)
    for name in ("product", "colour"):
        assert getattr(vendor, name) not in {getattr(each, name) for each in others}


def test_a_tool_that_is_not_installed_loads_no_reader_and_takes_no_room(home):
    home.add_recording("claude/plain")
    code = (
        "import sys; from aiusagebar.cli.main import run; from aiusagebar.system.host import this_host\n"
        "for command in ('status --offline', 'report', 'agents', 'history', 'payers'):\n"
        "    run(command.split(), this_host())\n"
        "print(*sys.modules, file=sys.stderr)"
    )
    ran = subprocess.run([sys.executable, "-c", code], env=home.environ, capture_output=True, text=True, check=True)
    loaded = ran.stderr.split()
    for tool in (each for each in TOOLS.values() if not each.has_usual_service):
        package = type(tool).__module__
        assert [name for name in loaded if f"{name}.".startswith(f"{package}.")] == [package]
        assert tool.vendor.product not in re.findall(r"\b\w+(?: CLI)?\b", ran.stdout)


@each_tool
def test_it_is_found_with_no_set_up_and_every_grouping_adds_up(home, tool):
    truth = add_recording(home, tool)
    for by in ("day", "model", "repo", "project", "branch", "session", "agent", "payer", "tool", "account", "machine"):
        rows = home.json("report", "--all", "--tool", tool.vendor.id, "--by", by)["rows"]
        assert {name: sum(row[name] for row in rows) for name in TOKEN_FIELDS} == truth["totals"], by
    assert totals(home)["cost_usd"] > 0
    sessions = home.json("agents", "--all")["sessions"]
    assert {each["service"] for each in sessions} == {tool.vendor.id}
    assert all(each["folder"] and each["repo"] for each in sessions)
    assert {each["id"] for each in home.json("history", "--all")["sessions"]} == {each["id"] for each in sessions}
    for command in (["agents", sessions[0]["id"]], ["history", "--all"], ["report", "--all"], ["payers"], ["debug"]):
        shown, hidden = home.run(*command), home.run(*command, "--redact")
        assert (shown.code, hidden.code) == (0, 0) and shown.out
        assert sessions[0]["folder"] not in hidden.out + hidden.err


@each_tool
def test_it_is_found_where_its_variable_or_the_settings_say(home, tool):
    truth, moved = add_recording(home, tool), home.path.joinpath("elsewhere", *tool.below_variable)
    os.renames(folder_of(home, tool), moved)
    assert totals(home)["calls"] == 0
    if tool.folder_variable:
        home.environ[tool.folder_variable] = str(home.path / "elsewhere")
    else:
        configure(home, tool, f"accounts.work.folder = {json.dumps(str(moved))}")
    assert tokens(totals(home)) == truth["totals"]


@each_tool
def test_it_can_be_turned_off(home, tool):
    add_recording(home, tool)
    configure(home, tool, "enabled = false")
    assert totals(home)["calls"] == 0


@each_tool
def test_its_files_are_only_read_and_only_once(home, tool):
    def files():
        paths = (path for path in folder_of(home, tool).rglob("*") if path.is_file())
        # Every reader of a SQLite database in WAL mode shares its index, which holds no data.
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths if not path.name.endswith("-shm")}

    add_recording(home, tool)
    before, monitor = files(), home.monitor()
    assert monitor.scan().logs_read > 0
    assert monitor.scan().logs_read == 0
    everything(home)
    assert files() == before


@each_tool
def test_a_copy_a_new_reader_and_deletion_change_no_count(home, tool, monkeypatch):
    def counts():
        return {name: (each["parent"], each["calls"], tokens(each)) for name, each in threads(home).items()}

    add_recording(home, tool)
    shutil.copytree(folder_of(home, tool), home.path / "kept")
    expected, source = counts(), next(each for each in home.monitor().local_sources() if each.tool is tool.vendor)
    roots = [Path(root) for root in tool.log_roots(source, home.host) if Path(root).is_relative_to(source.folder)]
    copies = [home.path / "kept" / root.relative_to(source.folder) for root in roots]
    configure(home, tool, f"log_folders = {json.dumps([str(each) for each in copies if each.is_dir()])}")
    assert counts() == expected
    monkeypatch.setattr(type(tool), "reader_version", tool.reader_version + 1)
    assert counts() == expected
    for folder in (folder_of(home, tool), home.path / "kept"):
        shutil.rmtree(folder)
    assert counts() == expected
    configure(home, tool, "")
    assert counts() == expected


@each_tool
def test_logs_that_hold_something_else_are_reported_and_count_once_they_are_mended(home, tool, tmp_path):
    with Home(tmp_path / "whole") as whole:
        truth = add_recording(whole, tool)
    add_recording(home, tool)
    for companion in folder_of(home, tool).rglob("*-wal"):
        companion.unlink()
    for path in logs_of(home, tool):
        path.write_bytes(b"\xff\x00 no log\n" * 500)
    found = home.json("report", "--all")
    assert found["totals"]["calls"] == 0 and (found["unreadable_lines"] or found["problems"])
    shutil.rmtree(folder_of(home, tool))
    add_recording(home, tool)
    found = home.json("report", "--all")
    assert (tokens(found["totals"]), found["unreadable_lines"]) == (truth["totals"], 0)


@each_tool
def test_a_session_is_resumed_by_its_own_program_or_the_refusal_names_it(home, tool, monkeypatch):
    add_recording(home, tool)
    session, is_folder = home.json("agents", "--all")["sessions"][0], os.path.isdir
    monkeypatch.setattr(os.path, "isdir", lambda path: path == session["folder"] or is_folder(path))
    if tool.resume_arguments:
        found = home.json("resume", session["threads"][-1]["id"])
        assert found["arguments"] == [tool.program, *tool.resume_arguments, session["id"]]
        assert found["folder"] == session["folder"]
    else:
        refusal = home.run("resume", session["id"], "--print")
        assert refusal.code and tool.vendor.product in refusal.err


def test_each_tools_part_in_the_demo_is_read_by_its_own_reader(home):
    demo = home.enter_context(temporary_demo(home.host))
    monitor = home.enter_context(closing(Monitor(demo.host)))
    demo.advance(monitor)
    rows = report(monitor, scope_of(monitor), ["tool", "repo"])
    assert {row.key for row in rows} == {name for name, tool in TOOLS.items() if tool.demo()}
    assert all(row.keys[1] and row.usage.cost_usd for row in rows)
