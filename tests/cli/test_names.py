"""What the logs say stays text, can be hidden, and is kept only in part."""

import csv
import io
import json
import re
from pathlib import Path

import pytest

from aiusagebar.model.time import MINUTE
from tests.support.logs import ClaudeLog, CodexLog

GROUPINGS = ["day", "model", "project", "session", "block"]
TABLES = [["report", "--by", by] for by in GROUPINGS] + [["history", "--min-sessions", 1, "--min-children", 1]]
VIEWS = [*TABLES, ["agents"], ["agents", "--all"], ["agents", "s1"], ["agents", "x1"]]
OTHERS = [["debug", "--dedup"], ["status", "--offline"], ["calibrate"]]
NAMES = ("folder", "title", "child")
CONTENTS = ("command", "file", "report")


def write_sessions(home, word):
    """One for each tool, with every kind of text; `word` makes each from its kind."""
    start, folder = home.now - 3 * MINUTE, f"/code/{word('folder')}"
    parent = ClaudeLog(home, cwd=folder).prompt(start, f"{word('title')}\nsecret-prompt")
    parent.reply(start + 1, tool="Bash", given={"command": word("command")}, output=1)
    done = ClaudeLog(home, agent="a1", cwd=folder, description=word("child")).prompt(start, "secret-prompt")
    done.reply(start + 1, tool="Read").result(start + 2, output="secret-output").reply(start + 3, text=word("report"))
    editing = ClaudeLog(home, agent="a2", cwd=folder, description=word("child")).prompt(start)
    editing.reply(start + 1, tool="Edit", given={"file_path": f"/code/{word('file')}"})
    parent = CodexLog(home, start, id="x1", cwd=folder).prompt(start, word("title"))
    parent.call(start + 1, arguments=json.dumps({"cmd": word("command")})).count(start + 1, output=1)
    child = CodexLog(home, start, parent="x1", name=word("child"), cwd=folder).prompt(start, "secret-prompt")
    child.finish(start + 2, word("report"), output=1)


def all_output(home, *more):
    calls = [*VIEWS, *OTHERS, *([*each, "--json"] for each in VIEWS + OTHERS), *([*each, "--csv"] for each in TABLES)]
    results = [home.run(*call, *more) for call in calls]
    assert {result.code for result in results} == {0}
    return "".join(result.out + result.err for result in results)


@pytest.mark.parametrize("switch", ["flag", "setting"])
def test_with_names_hidden_no_output_has_any(home, switch):
    write_sessions(home, "secret-{}".format)
    home.write(".claude/projects/-code-secret-folder/broken.jsonl", "not JSON\n")
    home.write(".codex/sessions/secret-folder/bad.jsonl.zst", "not zstd")
    home.run("config", "set", "services.claude.accounts.secret-account.folder", "~/secret-folder")
    shown = all_output(home)
    assert set(re.findall(r"secret-(\w+)", shown)) == {*NAMES, *CONTENTS, "account"} and str(home.path) in shown
    if switch == "setting":
        home.run("config", "set", "hide_names", "true")
    hidden = all_output(home, *["--redact"] * (switch == "flag"))
    assert "secret" not in hidden and str(home.path) not in hidden and "/code" not in hidden
    assert all(word in hidden for word in ("Project 1", "Session ", "Agent "))


def test_with_names_hidden_a_models_name_has_no_cloud_account(home):
    model = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a"
    for agent in (None, "a1"):
        ClaudeLog(home, agent=agent, model=model).prompt(home.now).reply(home.now, output=1)
    CodexLog(home, home.now, id="x1").prompt(home.now).finish(home.now, output=1)
    assert "123456789012" in all_output(home) and "123456789012" not in all_output(home, "--redact")
    assert "123456789012" not in home.run("doctor", "--offline", "--redact").out + home.run("prices", "--redact").out


def test_the_store_keeps_names_but_no_command_file_report_prompt_or_output(home):
    write_sessions(home, "secret-{}".format)
    all_output(home)
    kept = b"".join(path.read_bytes() for path in Path(home.path, ".aiusagebar").rglob("*") if path.is_file())
    kinds = (*NAMES, *CONTENTS, "prompt", "output")
    assert {kind for kind in kinds if f"secret-{kind}".encode() in kept} == set(NAMES)


def test_a_key_pasted_into_a_first_prompt_is_left_out_of_the_title(home):
    ClaudeLog(home).prompt(home.now, "Use sk-ant-api03-" + "madeUp0" * 9 + " here").reply(home.now)
    assert home.json("agents")["sessions"][0]["title"] == "Use … here"


def test_erasing_leaves_no_name_in_any_file(home):
    write_sessions(home, "secret-{}".format)
    home.run("report")
    for path in list(home.path.rglob("*.jsonl")):
        path.unlink()
    assert home.run("reset", "--erase", "--yes").code == 0
    assert not any(b"secret" in path.read_bytes() for path in home.path.glob(".aiusagebar/*/*") if path.is_file())


@pytest.mark.parametrize("text", ["a<b>x<b>", "[red]x[bold]", ":smile: {0} %s"])
def test_markup_stays_text_in_the_terminal(home, text):
    write_sessions(home, lambda kind: f"{kind}{text}")
    shown = "".join(home.run(*call).out for call in VIEWS)
    assert [kind for kind in NAMES + CONTENTS if f"{kind}{text}" not in shown] == []


def test_closing_tags_stay_text_too(home):
    ClaudeLog(home).prompt(home.now, "a <b>x</b> [/red]").reply(home.now)
    for call in (["agents"], ["history"], ["report", "--by", "session"], ["history", "--csv"]):
        assert "a <b>x</b> [/red]" in home.run(*call).out


def test_no_escape_from_a_log_reaches_the_terminal(home):
    escapes = "\x1b[2J\x1b]0;x\x07\x9b1m\x08\u202e"
    write_sessions(home, lambda kind: f"{kind}{escapes}")
    ClaudeLog(home, agent="a3", model=f"m{escapes}").prompt(home.now).reply(home.now, output=1)
    odd = CodexLog(home, home.now, id="id\u202e").prompt(home.now, model=f"m{escapes}", effort=escapes)
    odd.finish(home.now, output=1)
    shown = all_output(home)
    assert all(f"{kind}\ufffd[2J" in shown for kind in NAMES + CONTENTS)
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", shown)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", '=A1,"b"'])
def test_a_formula_stays_text_in_csv(home, text):
    ClaudeLog(home, cwd=text, model=text).prompt(home.now, text).reply(home.now, output=1)
    ClaudeLog(home, agent="a1", model=text).prompt(home.now).reply(home.now, output=1)
    history = [[*TABLES[-1], "--table", table] for table in ("sessions", "by_parent", "by_child")]
    for call in [*TABLES[1:4], *history]:
        cells = [cell for row in csv.reader(io.StringIO(home.run(*call, "--csv").out)) for cell in row]
        assert f"'{text}" in cells and text not in cells
