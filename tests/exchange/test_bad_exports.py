"""An export that is cut short, damaged, newer or too large loses nothing, and says what happened."""

import builtins
import copy
import json
import os
import random
import subprocess

import pytest

from aiusagebar.model import export as format
from aiusagebar.model.problems import Code
from aiusagebar.model.time import HOUR
from tests.support.damage import ROUNDS, places
from tests.support.exchange import as_export, cursor_for, export, forget, machine, merge, records, sync
from tests.support.figures import everything, totals
from tests.support.logs import ClaudeLog, CodexLog

OWN, THEIRS = 7, 1 + 20 + 300  # output tokens


@pytest.fixture
def laptop(tmp_path):
    home = machine(tmp_path, "laptop")
    ClaudeLog(home, "own").prompt(home.now - HOUR).reply(home.now - HOUR, output=OWN)
    return home


@pytest.fixture
def remote(tmp_path):
    home = machine(tmp_path, "server")
    then = home.now - HOUR
    ClaudeLog(home, "s1").prompt(then).reply(then, output=1)
    ClaudeLog(home, "s1", "a1", description="Look").reply(then, output=20)
    CodexLog(home, then).prompt(then).limits(then, 12, home.now + HOUR).finish(then + 1, output=300)
    return home


def run_import(home, content, *flags):
    return home.run("import", home.write("export.jsonl", content), *flags)


def test_real_processes_pass_an_export_through_a_pipe(laptop, remote):
    with remote.spawn("export") as sender, laptop.spawn("import", "-", "--json", stdin=sender.stdout) as receiver:
        found = json.loads(receiver.communicate()[0])
    assert (sender.returncode, receiver.returncode) == (0, 0)
    assert [found[name] for name in ("complete", "threads", "calls", "readings")] == [True, 3, 3, 1]
    with remote.spawn("export", "--cursor", found["next_cursor"], stdin=subprocess.DEVNULL) as sender:
        assert {each["kind"] for each in records(sender.communicate()[0])} <= {"header", "live", "end"}


def test_one_that_is_cut_short_keeps_its_whole_lines_and_the_next_brings_the_rest(laptop, remote):
    content = export(remote)
    result = run_import(laptop, content[: content.rindex(b'"kind":"thread"')])
    assert result.code == 1 and f"cut short at line {len(records(content)) - 1}" in result.err
    assert OWN < totals(laptop)["output"] < OWN + THEIRS
    assert cursor_for(laptop, remote) is None
    sync(laptop, remote)
    assert totals(laptop)["output"] == OWN + THEIRS


@pytest.mark.parametrize("fault", ["a changed count", "a lost line", "swapped lines"])
def test_damage_that_is_still_json_is_noticed(laptop, remote, fault):
    lines = export(remote).splitlines(keepends=True)
    if fault == "a changed count":
        lines = [line.replace(b",300,", b",900,") for line in lines]
    else:
        lines[-3:-1] = [lines[-2]] if fault == "a lost line" else [lines[-2], lines[-3]]
    result = run_import(laptop, b"".join(lines), "--json")
    assert (result.code, json.loads(result.out)["problem"]["code"]) == (1, "export_damaged")
    assert OWN <= totals(laptop)["output"] < OWN + THEIRS


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda content: b"", "not the output of usagectl export"),
        (lambda content: b'{"type":"user"}\n' * 500, "not the output of usagectl export"),
        (lambda content: b'{"kind":"header","version":2,"shape":"new"}\n' + content, "newer AIUsageBar"),
        (lambda content: content.decode().encode("utf-16"), "UTF-16"),
        (lambda content: b"x" * (format.LONGEST_LINE + 1), "limit of 8 MiB"),
    ],
)
def test_what_is_refused_changes_nothing(laptop, remote, change, words):
    before = everything(laptop)
    result = run_import(laptop, change(export(remote)))
    assert result.code == 1 and words in result.err
    assert everything(laptop) == before


def test_one_past_the_size_limit_is_read_no_further(laptop, remote, monkeypatch):
    content = export(remote)
    monkeypatch.setattr(format, "LARGEST_EXPORT", len(content) - 100)
    assert merge(laptop, content).problem.code is Code.EXPORT_TOO_LARGE
    assert OWN < totals(laptop)["output"] < OWN + THEIRS


@pytest.mark.parametrize("letter", ["x", "é", '"', "\\"])
@pytest.mark.parametrize("field", ["id", "title", "project", "model"])
def test_a_string_is_taken_up_to_its_limit_and_refused_past_it(laptop, remote, field, letter):
    *found, last, end = records(export(remote))
    longest = letter * (8192 // len(json.dumps(letter)[1:-1]))
    result = run_import(laptop, as_export([*found, last | {field: longest + letter}, end]))
    assert result.code == 1 and f"line {len(found) + 1}" in result.err and "8 KiB a name" in result.err
    assert OWN < totals(laptop)["output"] < OWN + THEIRS
    assert run_import(laptop, as_export([*found, last | {field: longest}, end])).code == 0
    assert totals(laptop)["output"] == OWN + THEIRS


def test_a_log_with_too_long_a_string_does_not_get_its_machines_exports_refused(laptop, remote):
    folder = "/" + "가" * 3000  # three bytes each
    ClaudeLog(remote, "odd", cwd=folder).prompt(remote.now).reply(remote.now, output=4000)
    sync(laptop, remote)
    rows = laptop.json("report", "--by", "project")["rows"]
    assert {row["key"]: row["output"] for row in rows} == {"/code/shop": OWN + THEIRS, folder[:1000]: 4000}


def test_a_missing_file_and_its_own_export_are_named_as_such(laptop):
    assert "could not be read" in laptop.run("import", laptop.path / "nothing").err
    assert "this machine's own" in run_import(laptop, export(laptop)).err


@pytest.mark.parametrize(
    "change",
    [
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: b"\xef\xbb\xbf" + content,
        lambda content: b"Welcome to the server!\n\n" + content,
        lambda content: content.rstrip(),
    ],
)
def test_what_editors_and_shells_add_does_no_harm(laptop, remote, change):
    assert run_import(laptop, change(export(remote))).code == 0
    assert totals(laptop)["output"] == OWN + THEIRS


def test_what_a_later_release_adds_is_skipped_and_asked_for_again_after_an_update(laptop, remote, monkeypatch):
    header, *rest, end = records(export(remote))
    for record in rest:
        record["colour"] = "new"
        for group in record.get("groups", ()):
            group["calls"][0].append("new")
        if record.get("tool") == "codex":
            record["tool"] = "next-tool"
        for rule in record.get("rules", ()):
            rule["payer"]["service"] = "next-service"
    result = run_import(laptop, as_export([header, {"kind": "next"}, *rest, end]))
    assert result.code == 0 and "3 records are of kinds" in result.err
    rows = laptop.json("report", "--by", "payer")["rows"]
    assert {row["key"]: row["output"] for row in rows} == {"claude": OWN, "unknown": 21}
    assert cursor_for(laptop, remote) == end["cursor"]
    monkeypatch.setattr("aiusagebar.store.machines.__version__", "99.0")
    assert cursor_for(laptop, remote) is None


def test_one_that_skips_another_is_merged_but_does_not_move_the_cursor(laptop, remote):
    sync(laptop, remote)
    reached = cursor_for(laptop, remote)
    ClaudeLog(remote, "missed").reply(remote.now, output=1000)
    missed = export(remote, reached)
    ClaudeLog(remote, "later").reply(remote.now, output=10_000)
    assert "continues one that has not been" in run_import(laptop, export(remote, records(missed)[-1]["cursor"])).err
    assert (cursor_for(laptop, remote), totals(laptop)["output"]) == (reached, OWN + THEIRS + 10_000)
    sync(laptop, remote)
    assert totals(laptop)["output"] == OWN + THEIRS + 11_000


def test_imported_text_stays_text(laptop, remote):
    text, found = "[red]\x1b[2J'); DROP TABLE calls;--", records(export(remote))
    found[0]["name"] = text
    for record in found:
        record |= {name: text for name in ("name", "title", "project", "folder", "agent_type") if name in record}
        for payer in (record.get("account"), *(rule["payer"] for rule in record.get("rules", ()))):
            (payer or {})["name"] = text
    results = [run_import(laptop, as_export(found))]
    for command in ("status --offline", "agents --all", "history", "payers", "report --by machine,account,agent,repo"):
        results.append(laptop.run(*command.split()))
    assert all(each.code == 0 and "\x1b" not in each.out + each.err for each in results)
    assert "[red]" in results[-1].out and totals(laptop)["output"] == OWN + THEIRS


def test_no_imported_path_is_looked_at(laptop, remote, tmp_path, monkeypatch):
    """Not even where it exists here, or where its session has a part here that names no folder."""
    bait = tmp_path / "bait"
    (bait / ".git").mkdir(parents=True)
    ClaudeLog(remote, "there", cwd=str(bait)).prompt(remote.now).reply(remote.now, output=1)
    ClaudeLog(remote, "split", "child", cwd=str(bait)).reply(remote.now, output=1)
    ClaudeLog(laptop, "split", cwd=None).reply(laptop.now, output=1)
    content, touched = export(remote), []

    def watched(function):
        return lambda *given, **more: (touched.append(str(given[:1])), function(*given, **more))[1]

    for module, names in ((os, "stat lstat open listdir scandir readlink access chdir"), (builtins, "open")):
        for name in names.split():
            monkeypatch.setattr(module, name, watched(getattr(module, name)))
    laptop.run("report")
    assert merge(laptop, content).is_complete
    for command in ("report --by repo", "agents --all", "history", "debug", "doctor --offline", "focus there"):
        laptop.run(*command.split())
    assert laptop.run("resume", "there", "--print").code == laptop.run("resume", "split", "--print").code == 1
    assert any("own.jsonl" in each for each in touched) and not [each for each in touched if "bait" in each]


ODD_VALUES = [None, True, -1, 0, 3, 1.5, 2**63, 2**62, 10**12, "", "s1", "a1", "\x00", "é" * 300, "../..", [], {}, [[]]]


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_no_changed_export_breaks_an_import_or_a_view_or_costs_own_history(laptop, remote, seed):
    chance, content, before = random.Random(seed), export(remote), everything(laptop)
    sound, outcomes = records(content), set()
    for _ in range(50):
        changed = copy.deepcopy(sound)
        for _ in range(chance.randint(1, 2)):  # with good checksums, as from a faulty program
            holder, key = chance.choice(list(places(chance.choice(changed[1:]))))
            holder[key] = copy.deepcopy(chance.choice(ODD_VALUES))
        outcomes.add(merge(laptop, as_export(changed)).is_complete)
        start = chance.randrange(len(content))
        merge(laptop, content[:start] + chance.randbytes(chance.randrange(4)) + content[start + chance.randrange(9) :])
    assert outcomes == {True, False}
    views = ("status --offline", "agents --all", "history --all", "report --all --by repo,model,day", "payers")
    for command in (*views, "advise --all", "plan --all"):
        assert laptop.run(*command.split()).code == 0, command
    assert forget(laptop, remote) and everything(laptop) == before
