"""What the first release misread is corrected wherever its logs remain, and stays where they are gone."""

import os

import pytest

from tests.support import odd_logs, old_store
from tests.support.figures import everything, threads, totals
from tests.support.home import Home


def install(home):
    old_store.install(home, old_store.FORMATS / "1" / "misread.sqlite")


def write_logs(home, newest_first=True):
    for write in odd_logs.CASES.values():
        write(home)
    for place, log in enumerate(sorted(home.path.rglob("*.jsonl*"), reverse=newest_first)):
        os.utime(log, (odd_logs.NOW // 1000 - place,) * 2)  # the order in which they are read


def picture(home):
    by = "session,payer,agent,branch"
    return everything(home) | {"rows": home.json("report", "--all", "--by", by)["rows"]}


@pytest.mark.parametrize("newest_first", [False, True])
def test_the_store_comes_to_the_same_as_a_fresh_scan(home, tmp_path, newest_first):
    install(home)
    write_logs(home, newest_first)
    with Home(tmp_path / "fresh") as fresh:
        write_logs(fresh)
        assert picture(home) == picture(fresh)


def test_without_its_logs_the_store_keeps_the_calls_as_they_were(home):
    install(home)
    found = threads(home)
    assert (found["relay-a"]["output"], found["acompact-3f9a1c"]["output"]) == (600, 3000)


@pytest.mark.parametrize("gone", ["kept.jsonl", "kept-fork.jsonl", "calls.jsonl.record"])
def test_calls_that_only_a_deleted_log_held_stay(home, gone):
    install(home)
    before = totals(home)["output"]
    odd_logs.emptied_copy(home)
    next(home.path.rglob(gone)).unlink()
    assert (threads(home)["kept"]["output"], totals(home)["output"]) == (3600, before)


@pytest.mark.parametrize("names", ["relay", "old"])
def test_a_forks_copies_of_a_deleted_sessions_gateway_calls_count_once(home, names):
    install(home)
    odd_logs.gateway_same_id(home)
    odd_logs.gateway_same_id_in_an_old_release(home)
    next(home.path.rglob(f"{names}-a.jsonl")).unlink()
    assert sum(thread["output"] for id, thread in threads(home).items() if id.startswith(f"{names}-")) == 2107
