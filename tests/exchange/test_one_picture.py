"""Other machines' calls and readings count with this one's."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from aiusagebar.model.export import Detail
from aiusagebar.model.time import HOUR, MINUTE
from tests.monitor.test_repos import SHOP, checkout
from tests.support.exchange import as_export, cursor_for, export, forget, machine, merge, own_id, records, sync
from tests.support.figures import everything, threads, totals
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.replies import claude_reply, entry, poll
from tests.support.server import TOKEN, sign_in


@pytest.fixture
def laptop(home, server):
    home.run("config", "set", "machine_name", "laptop")
    return home


@pytest.fixture
def remote(tmp_path, server):
    home = machine(tmp_path, "server")
    home.environ["AIUSAGEBAR_API_URL"] = server.url
    return home


def outputs(home, by, *flags):
    return {row["key"]: row["output"] for row in home.json("report", "--all", "--by", by, *flags)["rows"]}


def work(home, session, output, **more):
    return ClaudeLog(home, session, **more).prompt(home.now - HOUR).reply(home.now - HOUR, output=output)


def points(home, *flags):
    return {row["thread"]: round(row["points"], 6) for row in home.json("why", "--offline", *flags)["rows"]}


def test_remote_calls_take_their_share_by_session_and_child(laptop, remote, server):
    sign_in(laptop, "claude"), sign_in(remote, "claude")
    work(laptop, "here", 1000), work(remote, "there", 2000), work(remote, "there", 3000, agent="child")
    poll(laptop, server, claude_reply(30, laptop.now + 2 * HOUR))
    assert points(laptop) == {"here": 30}
    sync(laptop, remote)
    assert points(laptop) == {"here": 5, "there": 10, "child": 15}
    assert [row["machine"] for row in laptop.json("why", "--offline")["rows"]] == ["server", "server", None]
    assert "on server · 1 child used 15" in laptop.run("why", "--offline").out
    assert "server" not in laptop.run("why", "--offline", "--redact").out


def test_every_question_can_be_asked_by_machine(laptop, remote):
    work(laptop, "here", 1), work(remote, "there", 20)
    sync(laptop, remote)
    assert outputs(laptop, "machine") == {"laptop": 1, "server": 20}
    assert outputs(laptop, "session", "--machine", "SERVER") == {"there": 20}
    assert list(threads(laptop, "--machine", "server")) == ["there"]
    assert len(laptop.json("history", "--machine", "laptop")["sessions"]) == 1
    assert [row["machine"] for row in laptop.json("payers", "--machine", "server")["payers"]] == ["server"]
    assert outputs(laptop, "machine", "--redact") == {"Machine 1": 1, "Machine 2": 20}
    remote.run("config", "set", "machine_name", "rack")
    sync(laptop, remote)
    assert outputs(laptop, "machine") == {"laptop": 1, "rack": 20}


def test_clones_of_one_repo_are_one_repo(laptop, remote):
    work(laptop, "here", 1, cwd=str(checkout(laptop, "code/shop", "git@github.com:acme/shop.git")))
    work(remote, "there", 20, cwd=str(checkout(remote, "srv/app", "https://me:secret@github.com/Acme/shop")))
    laptop.run("report")
    sync(laptop, remote)
    assert outputs(laptop, "repo") == {SHOP: 21}


@pytest.mark.parametrize("tool", ["claude", "codex"])
def test_accounts_match_by_their_sign_in_whatever_their_names_and_with_no_poll(laptop, remote, server, tool):
    sign_in(laptop, tool, account="private"), sign_in(laptop, tool, folder=".work", account="firm")
    laptop.run("config", "set", f"services.{tool}.accounts.work.folder", "~/.work")
    sign_in(remote, tool, account="firm")
    work(remote, "there", 20), CodexLog(remote, remote.now).prompt(remote.now).finish(remote.now, output=20)
    sync(laptop, remote)
    [row] = laptop.json("payers", "--tool", tool)["payers"]
    assert (row["machine"], row["payer_account"], server.seen) == ("server", "work", [])


def test_with_no_sign_in_they_match_by_name_until_one_says_otherwise(laptop, remote):
    def paid_by():
        return [row["payer_account"] for row in laptop.json("payers", "--machine", "server")["payers"]]

    sign_in(remote, "claude", account="firm")
    work(laptop, "here", 1), work(remote, "there", 20)
    sync(laptop, remote)
    assert paid_by() == ["default"]
    sign_in(laptop, "claude", account="private")
    sync(laptop, remote)
    assert paid_by() == ["server"]


def test_an_account_that_only_another_machine_uses_is_shown_but_stops_no_script(laptop, remote, server):
    sign_in(laptop, "claude", account="private"), sign_in(remote, "claude", account="firm")
    work(remote, "there", 20)
    poll(remote, server, claude_reply(99, remote.now + HOUR), after=0)
    poll(laptop, server, claude_reply(10, laptop.now + HOUR), after=0)
    sync(laptop, remote)
    found = laptop.json("status")["services"]
    assert [(each["account"], each["windows"][0]["used_percent"], each["problems"]) for each in found] == [
        ("default", 10, []),
        ("server", 99, []),
    ]
    assert found[1]["plan"] == found[0]["plan"] is not None
    assert points(laptop, "--account", "server") == {"there": 99}
    assert (laptop.run("gate").code, laptop.run("gate", "--account", "server").code) == (0, 1)
    assert server.count("claude") == 2
    forget(laptop, remote)
    assert [each["account"] for each in laptop.json("status")["services"]] == ["default"]


def test_a_correction_is_for_this_machine_unless_another_is_named(laptop, remote):
    work(laptop, "here", 1), work(remote, "there", 20)
    sync(laptop, remote)
    assert laptop.run("payers", "set", "api", "--tool", "claude", "--all").code == 0
    assert outputs(laptop, "payer") == {"api": 1, "claude": 20}
    assert laptop.run("payers", "set", "unknown", "--tool", "claude", "--machine", "server", "--all").code == 0
    assert remote.run("payers", "set", "api", "--tool", "claude", "--all").code == 0
    sync(laptop, remote)
    assert outputs(laptop, "payer") == {"api": 1, "unknown": 20}


@pytest.mark.parametrize(("account", "polls"), [("account-a", 2), ("someone-else", 3)])
def test_a_fresh_reading_of_the_same_sign_in_saves_a_poll(laptop, remote, server, account, polls):
    sign_in(laptop, "claude"), sign_in(remote, "claude", account=account)
    reset = laptop.now + 2 * HOUR
    poll(laptop, server, claude_reply(10, reset), after=0)
    poll(remote, server, claude_reply(14, reset), after=4 * MINUTE)
    laptop.now += 6 * MINUTE
    sync(laptop, remote)
    assert entry(laptop, "claude", "status", "--account", "default")["windows"][0]["used_percent"] == 14
    assert server.count("claude") == polls
    laptop.now += 6 * MINUTE
    laptop.run("status")
    assert server.count("claude") == polls + 1


@pytest.mark.parametrize("ahead", [-10 * MINUTE, 10 * MINUTE])
def test_readings_by_a_wrong_clock_do_not_disturb_the_split(laptop, remote, server, ahead):
    sign_in(laptop, "claude"), sign_in(remote, "claude")
    reset, remote.now = laptop.now + 2 * HOUR, remote.now + ahead
    for step in (0, 0, 0, 1, 2, 3, 4, 5, 6):
        if step:
            ClaudeLog(laptop, f"s{step}").reply(laptop.now + MINUTE, output=1000)
        poll(laptop, server, claude_reply(10 * step, reset), after=4 * MINUTE)
        for _ in range(2):
            poll(remote, server, claude_reply(10 * step, reset), after=2 * MINUTE)
    expected = points(laptop)
    sync(laptop, remote)
    assert points(laptop) == expected and len(expected) == 6
    assert entry(laptop, "claude", "status", "--offline")["windows"][0]["used_percent"] == 60


def test_a_sync_with_nothing_new_is_small_and_writes_no_history(laptop, remote, server):
    for home in (laptop, remote):
        sign_in(home, "claude"), work(home, home.path.name, 1)
        poll(home, server, claude_reply(10, home.now + HOUR))
    for _ in range(2):
        sync(laptop, remote), sync(remote, laptop)
    with closing(sqlite3.connect(laptop.host.store_path)) as db:
        version = db.execute("PRAGMA data_version").fetchone()
        laptop.now = remote.now = laptop.now + MINUTE
        content = export(remote, cursor_for(laptop, remote))
        assert len(content) < 2000 and merge(laptop, content).is_complete
        sync(remote, laptop)
        assert db.execute("PRAGMA data_version").fetchone() == version


def test_an_export_has_only_this_machines_history_and_no_secret(laptop, remote, server):
    sign_in(laptop, "claude"), sign_in(remote, "claude")
    log = ClaudeLog(laptop, "here", cwd="/code/FOLDER").prompt(laptop.now, "TITLE\nSECOND LINE")
    log.common["gitBranch"] = "BRANCH"
    log.reply(laptop.now, tool="Bash", given={"command": "COMMAND"}, output=1).result(laptop.now, output="RESULT")
    work(remote, "THEIRS", 20)
    poll(remote, server, claude_reply(14, remote.now + HOUR), after=0)
    sync(laptop, remote)
    words = ("TITLE", "FOLDER", "BRANCH", "SECOND", "COMMAND", "RESULT", "THEIRS", TOKEN, str(laptop.path), "readings")
    told = {each: [word for word in words if word.encode() in export(laptop, detail=each)] for each in Detail}
    assert told == {Detail.FULL: list(words[:3]), Detail.NO_TITLES: list(words[1:3]), Detail.REDACTED: []}
    assert merge(remote, export(laptop, detail=Detail.REDACTED)).is_complete and totals(remote)["output"] == 21


def test_an_older_export_undoes_no_rename(laptop, remote):
    log = work(remote, "there", 1).add(remote.now, "custom-title", customTitle="Old")
    old = export(remote)
    log.add(remote.now, "custom-title", customTitle="New")
    sync(laptop, remote), merge(laptop, old)
    assert threads(laptop)["there"]["name"] == "New"


@pytest.mark.parametrize("own_first", [True, False])
def test_forgetting_a_machine_leaves_this_ones_history_whole_even_with_its_logs_gone(laptop, remote, own_first):
    work(laptop, "here", 1)
    CodexLog(laptop, laptop.now).prompt(laptop.now).finish(laptop.now, output=20)
    shutil.copytree(laptop.path, remote.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".aiusagebar"))
    before = everything(laptop if own_first else remote)
    ClaudeLog(remote, "here").prompt(remote.now).reply(remote.now + MINUTE, output=300)
    ClaudeLog(remote, "there").prompt(remote.now, "A SECRET PLAN").reply(remote.now, output=4000)
    sync(laptop, remote)
    assert outputs(laptop, "machine") == {"laptop": 21, "server": 4300}
    for log in laptop.path.rglob("*.jsonl"):
        log.unlink()
    assert forget(laptop, remote) and not forget(laptop, remote)
    assert everything(laptop)["models"] == before["models"]
    assert {id: each["seconds"] for id, each in threads(laptop).items()} == {
        each["id"]: each["seconds"] for session in before["sessions"] for each in session["threads"]
    }
    with closing(sqlite3.connect(laptop.host.store_path)) as db:
        assert "secret plan" not in "".join(db.iterdump()).lower()


@pytest.mark.parametrize("side", ["laptop", "remote"])
def test_after_an_erase_on_either_side_all_is_sent_again(laptop, remote, side):
    work(remote, "there", 20)
    sync(laptop, remote)
    assert {"laptop": laptop, "remote": remote}[side].run("reset", "--erase", "--yes").code == 0
    assert sync(laptop, remote).is_whole and outputs(laptop, "payer") == {"claude": 20}


def test_since_a_cursor_only_the_newest_stretch_of_a_long_thread_is_sent(laptop, remote):
    log = ClaudeLog(remote, "long")
    for hours in range(30, 1, -1):
        log.prompt(remote.now - hours * HOUR).reply(remote.now - hours * HOUR, output=1)
    sync(laptop, remote)
    log.prompt(remote.now).reply(remote.now, output=1)
    assert len(records(export(remote, cursor_for(laptop, remote)))) == 3
    assert sync(laptop, remote).calls == 1 and totals(laptop)["calls"] == 30


@pytest.mark.parametrize("step", [1, -1])
def test_what_a_newer_reader_made_of_a_log_replaces_what_an_older_one_did(laptop, remote, step):
    work(remote, "there", 20)
    new = export(remote)
    old = records(new)
    [group] = old[-2]["groups"]
    group["reader_version"] -= 1
    group["calls"][0][0], group["calls"][0][8] = 12345, 7  # its key and its output
    for content in [as_export(old), new][::step]:
        assert merge(laptop, content).is_complete
    assert outputs(laptop, "session") == {"there": 20}


def test_a_perfect_clone_of_this_machine_is_told_apart_by_its_name(laptop, remote):
    work(laptop, "here", 1), work(remote, "there", 20)
    found = records(export(remote))
    found[0]["machine"] = shared = own_id(laptop)
    assert merge(laptop, as_export(found)).is_complete and own_id(laptop) != shared
    assert outputs(laptop, "machine") == {"laptop": 1, "server": 20}


def test_a_rescue_keeps_imported_history_and_exchanges_all_again(laptop, remote):
    work(laptop, "here", 1), work(remote, "there", 20)
    sync(laptop, remote), sync(remote, laptop)
    with closing(sqlite3.connect(laptop.host.store_path)) as db, db:
        db.execute("UPDATE timelines SET events = x'00'")
    assert "damaged" in laptop.run("agents", "--all").err
    assert outputs(laptop, "machine") == {"laptop": 1, "server": 20}
    assert sync(laptop, remote).is_whole and sync(remote, laptop).is_whole
    assert outputs(laptop, "payer") == outputs(remote, "payer") == {"claude": 21}


def test_a_redacted_export_names_none_of_the_users_servers(laptop):
    ClaudeLog(laptop).reply(laptop.now, tool="mcp__payroll__query", output=1)
    assert b"payroll" in export(laptop) and b"payroll" not in export(laptop, detail=Detail.REDACTED)
