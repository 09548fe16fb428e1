"""Every later version must open the files in 2/ whole. Never change one: a new format gets a new folder."""

import json
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from aiusagebar.model.export import AnyRecord
from aiusagebar.model.live_report import LiveReport
from aiusagebar.store import migrations
from aiusagebar.store.ledger import Ledger
from tests.released.comparison import value_differences
from tests.support import old_store, second_store
from tests.support.exchange import records
from tests.support.figures import threads, totals
from tests.support.home import RECORDED, TOKEN_FIELDS, tokens
from tests.support.logs import ClaudeLog
from tests.support.second_store import FOLDER, NOW, OPEN_LOG, RECORDINGS

TRUTHS = [json.loads((RECORDED / name / "truth.json").read_bytes()) for name in RECORDINGS]
# Input, cache write, cache read and output of the sessions that make_second_store.py writes by hand.
ON_THE_LAPTOP = {
    "01a2c000-0000-7000-8000-000000000001": (10_000, 0, 20_000, 80_000),
    "refunds": (90_000, 180_000, 0, 9000),
    "both": (2000, 4000, 0, 200),
    "own-model": (300, 600, 0, 30),
    "at-work": (40, 80, 0, 4),
    "open": (700, 0, 0, 70),
    "a1": (400_000, 0, 0, 600),
    "held": (11, 20, 0, 1),
}
ON_THE_SERVER = {"there": (50_000, 100_000, 0, 5000), "far": (1000, 0, 0, 0)}


def assert_holds(home, written):
    """The history has the recordings' tokens and threads, these other sessions, and nothing else."""
    expected = {each["id"]: tokens(each) for truth in TRUTHS for each in truth.get("threads", ())}
    expected |= {id_: dict(zip(TOKEN_FIELDS, counts, strict=True)) for id_, counts in written.items()}
    found = threads(home)
    assert {id_: tokens(found[id_]) for id_ in expected} == expected
    parts = [*(truth["totals"] for truth in TRUTHS), *(expected[id_] for id_ in written)]
    assert tokens(totals(home)) == {name: sum(part[name] for part in parts) for name in TOKEN_FIELDS}


def losses(home):
    pinned = json.loads((FOLDER / "outputs.json").read_bytes())
    return list(value_differences(pinned, second_store.picture(home)))


def test_the_store_opens_whole_without_any_log(home):
    second_store.install(home)
    assert_holds(home, ON_THE_LAPTOP | ON_THE_SERVER)
    assert losses(home) == []
    assert home.json("debug")["damaged_store"] is None
    for file in (FOLDER / "config").iterdir():
        assert Path(home.host.config_dir, file.name).read_bytes() == file.read_bytes()


def test_logs_that_it_has_read_do_not_count_again_and_one_goes_on(home):
    second_store.install(home)
    for name in RECORDINGS:
        home.add_recording(name)
    home.write(OPEN_LOG, (FOLDER / "open.jsonl").read_bytes())
    ClaudeLog(home, "open").result(NOW - 2000).reply(NOW - 1000, input=3, output=2)
    assert_holds(home, ON_THE_LAPTOP | ON_THE_SERVER | {"open": (703, 0, 0, 72)})


def test_its_orders_alerts_and_dismissed_advice_still_stand(home):
    second_store.install(home)
    found = threads(home)
    assert (found["held"]["pending_order"], found["a1"]["intervention"]["step"]) == ("hold", "stopped")
    assert (found["held"]["attention"], found["far"]["attention"]) == ("permission", "permission")
    assert [each.thread for each in Ledger(home.host).take_for_parent("open", None)] == ["a1"]
    assert home.json("config")["settings"]["dismissed_advice"] == ["child_model"]
    raised, listed = old_store.alerts(home)
    assert (raised, [each[:3] for each in listed]) == ([], [("work", "threshold", "Weekly")])


@pytest.mark.parametrize(
    "loss",
    [
        "DELETE FROM payers WHERE evidence = 'user'; INSERT OR IGNORE INTO outdated SELECT number, 0 FROM threads",
        "UPDATE projects SET repo = NULL; UPDATE threads SET remote = NULL",
        "UPDATE machines SET name = 'other' WHERE name = 'server'",
        *(f"DELETE FROM {table}" for table in ("readings", "polls", "refusals", "status_pages", "window_names")),
    ],
)
def test_a_loss_from_the_store_would_be_noticed(home, loss):
    with closing(sqlite3.connect(second_store.install(home))) as db:
        db.executescript(loss)
    assert losses(home)


def test_the_export_imports_whole_and_only_once(home):
    home.now = NOW
    for _ in range(2):
        result = home.json("import", FOLDER / "export.jsonl")
        assert (result["machine"], result["complete"], result["skipped"]) == ("laptop", True, 0)
        assert_holds(home, ON_THE_LAPTOP)
    assert totals(home, "--repo", "git.example/acme/shop")["output"] == 80_000 + 9000 + 200 + 30 + 70 + 600 + 1
    claude = truths_output("claude/resume-fork", "claude/subagent-nested")  # a correction gave these to the API
    assert totals(home, "--tool", "claude", "--payer", "api")["output"] == claude
    shown = home.json("status", "--offline", "--service", "claude")["services"]
    assert [[window["used_percent"] for window in each["windows"]] for each in shown[-1:]] == [[21, 80]]


def truths_output(*names):
    return sum(TRUTHS[RECORDINGS.index(name)]["totals"]["output"] for name in names)


def test_every_field_of_the_export_is_still_understood():
    """An import passes over a field that it does not know, so one that had been renamed would be lost in silence."""
    found = records((FOLDER / "export.jsonl").read_bytes())
    kinds = {"header", "source", "project", "readings", "limits", "thread", "live", "end"}
    assert {each["kind"] for each in found} == kinds
    for record in found:
        del record["crc"]
        given, shape = (record["state"], LiveReport) if record["kind"] == "live" else (record, AnyRecord)
        again = json.loads(msgspec.json.encode(msgspec.json.decode(json.dumps(given), type=shape)))
        for group, more in zip(given.get("groups", ()), again.get("groups", ()), strict=True):
            more["calls"] = [new[: len(old)] for old, new in zip(group["calls"], more["calls"], strict=True)]
        assert list(value_differences(given, again)) == []


def schema_of(store):
    with closing(sqlite3.connect(store)) as db:
        made = db.execute("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
        return migrations.version_of(db), {name: re.findall(r"\w+|\S", sql) for name, sql in made}


@pytest.mark.parametrize("start", ["new", "format 1", "format 2"])
def test_the_tables_do_not_change_without_a_new_format(home, start):
    if start != "new":
        {"format 1": old_store.install_rich, "format 2": second_store.install}[start](home)
    home.json("report")
    frozen = old_store.FORMATS / str(migrations.VERSION) / "data" / "history.sqlite"
    advice = "A released format is frozen. See “Changing the history's format” in docs/architecture.md."
    assert frozen.exists(), advice
    assert schema_of(home.host.store_path) == schema_of(home.write("frozen", frozen.read_bytes())), advice


def test_the_files_name_no_folder_but_the_made_up_ones():
    content = b"\n".join(file.read_bytes() for file in FOLDER.rglob("*") if file.is_file())
    named = set(re.findall(rb"/(?:home|Users|tmp|root|var|private)/[a-z]{1,6}", content))
    assert named - {b"/tmp/shop"} == {os.fsencode(old_store.STORED_HOME)}  # the first is in Gemini CLI's folder
