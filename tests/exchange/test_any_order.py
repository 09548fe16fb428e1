"""Exports in any order, repeated or cut short, end with what one scan of all the logs gives."""

import os
import random
import shutil

import pytest

from aiusagebar.model.time import DAY, MINUTE
from tests.collect.test_pieces import write_logs
from tests.support import odd_logs
from tests.support.exchange import export, forget, machine, merge, records, sync
from tests.support.figures import everything, threads, totals
from tests.support.home import RECORDED, Home

# In these, several logs hold the same call, or a child is tied to its parent by a link.
FORKS = ("claude/resume-fork", "claude/compact-fork", "claude/subagent-fork", "claude/subagent-nested", "codex/fork")
ODD = ("gateway_same_real_looking_id_in_an_old_release", "team_panes", "emptied_copy", "compaction_as_child")


def outline(home):
    return {id: (each["calls"], each["name"], each["model"]) for id, each in threads(home).items()}


def picture(home):
    """All that does not depend on which machine is asked."""
    found = everything(home)
    for session in found["sessions"]:
        for name in ("account", "machine", "machine_last_seen", "process", "group"):
            session.pop(name, None)
    found["sessions"].sort(key=lambda session: session["id"])
    return found


def all_logs(whole, chance):
    write_logs(whole, chance)
    whole.add_recording(chance.choice(FORKS))
    odd_logs.CASES[chance.choice(ODD)](whole)
    return {str(path.relative_to(whole.path)): path.read_bytes() for path in sorted(whole.path.rglob("*.jsonl*"))}


class Fleet:
    """Three machines, whose clocks are ten minutes apart. The third begins as a clone of the first one's home."""

    def __init__(self, folder, whole, chance):
        self.folder, self.whole, self.chance = folder, whole, chance
        self.logs = all_logs(whole, chance)
        self.homes = [machine(folder, "laptop"), machine(folder, "server")]
        self.homes[1].now += 10 * MINUTE
        self.exports, self.cursors = [], {}

    def clone(self):
        shutil.copytree(self.homes[0].path, self.folder / "clone")
        self.homes.append(Home(self.folder / "clone"))
        self.homes[2].now -= 10 * MINUTE

    def write(self, home, name, size):
        """Lets a log grow to this size on one machine, whether its agent runs there or it is copied by hand."""
        path = home.path / name
        if (meta := (self.whole.path / name).with_suffix(".meta.json")).exists():
            home.write(meta.relative_to(self.whole.path), meta.read_bytes())
        home.write(name, self.logs[name][path.stat().st_size if path.exists() else 0 : size], append=True)

    def export(self, home):
        content = export(home, self.cursors.get(home) if self.chance.random() < 0.8 else None)
        self.cursors[home] = records(content)[-1]["cursor"]
        self.exports.append((home, content))

    def deliver(self, home, sender, content, may_cut=True):
        size = self.chance.randrange(len(content) - 1) if may_cut and self.chance.random() < 0.4 else None
        if sender is not home:
            assert merge(home, content[:size]).is_complete == (size is None)

    def live(self):
        chance = self.chance
        for step in range(16):
            if step == 6:
                self.clone()
            home = chance.choice(self.homes)
            for name in chance.sample(sorted(self.logs), 3):
                self.write(home, name, chance.randrange(len(self.logs[name]) * 3 // 2))
            self.export(home)
            self.deliver(chance.choice(self.homes), *chance.choice(self.exports))
        for name, content in self.logs.items():
            self.write(chance.choice(self.homes), name, len(content))


@pytest.mark.parametrize("seed", range(int(os.environ.get("AIUSAGEBAR_TEST_SEEDS", "5"))))
def test_three_machines_end_with_one_scan_of_all_their_logs(tmp_path, seed):
    chance, whole = random.Random(seed), Home(tmp_path / "whole")
    fleet = Fleet(tmp_path, whole, chance)
    fleet.live()
    first, *others = chance.sample(fleet.homes, 3)
    for home in fleet.homes:
        fleet.export(home)
    for sender, content in chance.sample(fleet.exports, len(fleet.exports)):  # as files, in any order
        fleet.deliver(first, sender, content, may_cut=False)
        fleet.deliver(first, *chance.choice(fleet.exports))
    for home in others:  # by their cursors, as over ssh
        for sender in fleet.homes:
            if sender is not home:
                sync(home, sender)
    expected = picture(whole)
    for home in fleet.homes:
        home.now = whole.now
        assert picture(home) == expected, home.path.name

    # Forgetting the others leaves the threads and calls of its own logs.
    server, alone = fleet.homes[1], Home(tmp_path / "alone")
    shutil.copytree(server.path, alone.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".aiusagebar"))
    assert forget(server, fleet.homes[0]) and forget(server, fleet.homes[2])
    assert outline(server) == outline(alone)
    assert [row["key"] for row in server.json("report", "--all", "--by", "machine")["rows"]] == ["server"]
    # A call of which another machine had the fuller record keeps those counts.
    assert totals(alone)["output"] <= totals(server)["output"] <= totals(whole)["output"]


def test_every_recording_and_odd_log_arrives_as_it_was_read(tmp_path):
    for tool in sorted(each.name for each in RECORDED.iterdir() if any(each.glob("*/home"))):
        server, laptop = machine(tmp_path / tool, "server"), machine(tmp_path / tool, "laptop")
        for truth in sorted((RECORDED / tool).glob("*/home")):
            shutil.copytree(truth, server.path, dirs_exist_ok=True)
        for write in odd_logs.CASES.values() if tool == "claude" else ():
            write(server)
        server.now = laptop.now = server.now + 30 * DAY  # long after any process could tell of its state
        assert sync(laptop, server).calls, tool
        assert picture(laptop) == picture(server), tool
        there, here = (each.json("report", "--all", "--by", "payer,repo,branch")["rows"] for each in (server, laptop))
        assert here == there, tool
