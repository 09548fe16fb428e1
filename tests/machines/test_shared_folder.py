"""Machines that meet in a folder, which a sync service fills late, in halves or twice."""

import gzip
import json
import shutil

import pytest

from aiusagebar.model.time import MINUTE, SECOND
from aiusagebar.monitor.remotes import unheard
from aiusagebar.store.ledger import Ledger
from tests.support.logs import ClaudeLog
from tests.support.other_machine import OtherMachine


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "Dropbox"


def join(machine, folder, *flags):
    return machine.json("machines", "add", "cloud", "--folder", folder, *flags)["machines"][0]


def by_machine(home):
    home.run("machines", "sync")
    return {row["key"]: row["input"] for row in home.json("report", "--by", "machine")["rows"]}


def files(folder):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()}


def text_of(folder):
    return b"".join(
        gzip.decompress(data) if path.suffix == ".gz" else data for path, (_, data) in files(folder).items()
    )


def test_three_machines_agree_and_each_writes_only_files_of_its_own(home, box, folder):
    machines = [home, box, OtherMachine(home, "third")]
    for tokens, machine in enumerate(machines, 1):
        ClaudeLog(machine, f"s{tokens}").reply(home.now - MINUTE, input=tokens)
        before = files(folder)
        join(machine, folder)
        assert before.items() < files(folder).items()
    before = files(folder)
    assert [by_machine(each) for each in machines] == [{"laptop": 1, "box": 2, "third": 3}] * 3
    assert files(folder) == before
    home.json("machines", "remove", "cloud", "--erase-history")
    assert by_machine(home) == {"laptop": 1} and len(list(folder.iterdir())) == 2


def test_titles_go_in_only_on_request_and_come_out_again(home, box, folder):
    box.ask_permission()
    for titles in (False, True, False):
        box.run("machines", "add", "cloud", "--folder", folder)
        box.run("config", "set", "machines.cloud.titles", json.dumps(titles))
        box.json("machines", "sync")
        assert (b"secret thing" in text_of(folder)) is titles and b"make deploy" not in text_of(folder)


def test_a_prompt_shows_but_no_order_goes_through(home, box, folder):
    box.ask_permission()
    join(box, folder)
    join(home, folder)
    assert home.json("agents")["needs_you"] == 1
    before = files(folder)
    assert all(home.run(verb, "far").code == 1 for verb in ("hold", "stop", "release"))
    assert files(folder) == before and not Ledger(home.host).orders()
    assert home.json("focus", "far")["command"] == "usagectl focus --attach far"
    home.now += 11 * MINUTE
    home.json("machines", "sync")
    assert home.json("agents")["sessions"][0]["group"] == "out_of_reach"


def test_a_file_counts_once_it_has_arrived_whole_and_a_conflicts_copy_never(home, box, folder):
    box.ask_permission()
    join(box, folder)
    [part] = folder.rglob("*.gz")
    whole = part.read_bytes()
    part.write_bytes(whole[:50])
    assert join(home, folder)["machines"] == [] and by_machine(home) == {}
    part.write_bytes(whole)
    shutil.copy(part, part.with_name("copy (conflict).jsonl.gz"))
    assert by_machine(home) == {"box": 1000}
    home.run("reset", "--erase", "--yes")
    assert by_machine(home) == {"box": 1000}


def test_many_small_syncs_leave_few_files_and_lose_nothing(home, box, folder):
    join(box, folder)
    join(home, folder)
    for step in range(20):
        home.now = box.now = box.now + 20 * SECOND
        ClaudeLog(box, f"s{step}").reply(box.now, input=1)
        box.json("machines", "sync")
        if step == 9:
            next(folder.rglob("*.gz")).unlink()
        if step % 7 == 0:
            home.json("machines", "sync")
    assert by_machine(home) == {"box": 20} and len(list(folder.rglob("*.gz"))) <= 8


def test_a_folder_that_is_gone_is_not_made_again_and_a_newer_machine_is_named(home, box, folder):
    assert "cannot be opened" in home.run("machines", "add", "cloud", "--folder", folder / "a/b").err
    join(box, folder)
    [index] = folder.rglob("index.json")
    join(home, folder)
    index.write_text('{"version": 2}')
    assert "newer AIUsageBar" in home.run("machines", "sync").out
    shutil.rmtree(folder)
    assert home.run("machines", "sync").code == 1 and not folder.exists()


def test_a_machine_that_has_left_the_folder_is_no_longer_missed_and_can_be_erased(home, box, folder):
    ClaudeLog(box).reply(box.now - MINUTE, input=2)
    join(box, folder)
    join(home, folder)
    box.json("machines", "remove", "cloud", "--keep-history")
    home.now += 11 * MINUTE
    assert by_machine(home) == {"box": 2} and not unheard(home.monitor(), home.now)
    home.json("machines", "remove", "box", "--erase-history")
    assert by_machine(home) == {}


def test_a_new_name_arrives_with_nothing_else_new(home, box, folder):
    ClaudeLog(box).reply(home.now - MINUTE, input=2)
    join(box, folder), join(home, folder)
    box.run("config", "set", "machine_name", "rack")
    box.json("machines", "sync")
    assert by_machine(home) == {"rack": 2}
