"""However the logs arrive and change, the history is the same; and a scan does no needless work."""

import json
import os
import random
import shutil
import sys

import pytest
import zstandard

from aiusagebar.model.time import DAY, HOUR, MINUTE
from aiusagebar.monitor import agents
from aiusagebar.monitor.limits import record_status_line
from aiusagebar.tools.registry import TOOLS
from tests.support.figures import everything, scope_of, threads, totals
from tests.support.home import RECORDED, Home, recordings_of
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.replies import claude_status_line

RECORDINGS = recordings_of("claude", "codex")


def logs_of(home):
    folders = (".claude/projects", ".codex/sessions", ".codex/archived_sessions")
    return sorted(path for folder in folders for path in (home.path / folder).rglob("*.jsonl*"))


@pytest.mark.parametrize("name", RECORDINGS)
def test_logs_that_arrive_in_pieces_in_any_order_read_as_if_whole(home, tmp_path, name):
    with Home(tmp_path / "whole") as whole:
        whole.add_recording(name)
        expected = everything(whole)
    source, chance = RECORDED / name / "home", random.Random(name + os.environ.get("AIUSAGEBAR_TEST_SEED", ""))
    pending = {}
    for path in sorted(each for each in source.rglob("*") if each.is_file()):
        content = path.read_bytes()
        cuts = sorted(chance.sample(range(1, len(content)), min(8, len(content) - 1)))
        pieces = [content[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        pending[path.relative_to(source)] = pieces
    monitor = home.monitor()
    while pending:
        file = chance.choice(list(pending))
        for _ in range(chance.choice([1, 1, 9])):
            if pending[file]:
                home.write(file, pending[file].pop(0), append=True)
                monitor.scan()
        if not pending[file]:
            del pending[file]
    assert everything(home) == expected
    assert home.json("report", "--all")["unreadable_lines"] == 0


def rewrite(path):
    """The same records, longer: no saved offset fits."""
    if path.suffix != ".zst":
        path.write_bytes(b"".join(b"{ " + line[1:] for line in path.read_bytes().splitlines(keepends=True)))


def compress(path):
    if path.suffix == ".jsonl":
        path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(path.read_bytes()))
        path.unlink()


def elsewhere(path):
    root = next(folder for folder in path.parents if folder.name in (".claude", ".codex"))
    folder = root / ("archived_sessions" if root.name == ".codex" else "projects/moved")
    folder.mkdir(exist_ok=True)
    return folder / path.name.replace(".jsonl", f"-{len(list(folder.iterdir()))}.jsonl")


def archive(path):
    path.rename(elsewhere(path))


def duplicate(path):
    shutil.copy(path, elsewhere(path))


def truncate(path):
    os.truncate(path, path.stat().st_size * 2 // 3)


def delete(path):
    path.unlink()


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_scanned_log_can_change_in_any_way_and_the_history_stays(home, name):
    home.add_recording(name)
    expected = everything(home)
    for change in (rewrite, duplicate, truncate, archive, compress, delete):
        for path in logs_of(home):
            change(path)
        assert everything(home) == expected, change.__name__


@pytest.mark.parametrize("name", ["claude/subagent-nested", "codex/revert"])
def test_logs_that_are_first_met_compressed_are_exact(home, tmp_path, name):
    with Home(tmp_path / "plain") as plain:
        plain.add_recording(name)
        expected = everything(plain)
    home.add_recording(name)
    for path in logs_of(home):
        compress(path)
    assert everything(home) == expected


def test_a_half_written_line_counts_once_finished(home):
    log = ClaudeLog(home).reply(home.now, output=159)
    line = log.path.read_bytes()
    log.path.write_bytes(line[:40])
    assert (totals(home)["calls"], home.json("report")["unreadable_lines"]) == (0, 0)
    home.write(log.name, line[40:], append=True)
    assert totals(home)["output"] == 159


def test_a_log_replaced_by_a_longer_one_is_read_from_its_start(home):
    log = ClaudeLog(home).reply(home.now, output=1)
    assert totals(home)["output"] == 1
    log.path.unlink()
    log.reply(home.now, output=20).reply(home.now, output=300)
    assert totals(home)["output"] == 321


def test_a_log_renamed_within_its_folder_is_found_under_its_new_name(home):
    log = ClaudeLog(home).prompt(home.now - 2).reply(home.now - 1, tool="Bash", given={"command": "make"})
    home.run("report")
    log.path.rename(log.path.with_name("other.jsonl"))
    assert threads(home)["s1"]["activity"] == "make"


def test_today_shows_in_a_rollout_of_an_old_date_folder(home):
    began = home.now - 20 * DAY
    log = CodexLog(home, began).prompt(began).finish(began + 1, input=100)
    os.utime(log.path, (began / 1000, began / 1000))
    monitor = home.monitor()
    monitor.scan()
    monitor.scan(small=True)
    log.prompt(home.now - 2).finish(home.now - 1, input=7)
    assert monitor.scan(small=True).logs_read == 1
    assert home.json("report", "--days", 1)["totals"]["input"] == 7


def test_a_log_seen_in_two_folders_counts_once(home):
    ClaudeLog(home).reply(home.now, output=5)
    shutil.copytree(home.path / ".claude", home.path / "synced")
    assert home.run("config", "set", "services.claude.log_folders", '["~/synced"]').code == 0
    assert home.json("debug")["services"][0]["logs"] == 2
    assert totals(home)["output"] == 5


def test_a_mended_reader_reads_logs_that_exist_again_and_keeps_the_rest(home, monkeypatch):
    ClaudeLog(home, "gone").prompt(home.now - 9).reply(home.now - 8, output=1000)
    kept = ClaudeLog(home, "kept").prompt(home.now - 9).reply(home.now - 8, output=77)
    assert totals(home)["output"] == 1077
    (kept.path.parent / "gone.jsonl").unlink()
    # To the store, a reader that now finds 11 in the same bytes.
    status = kept.path.stat()
    kept.path.write_bytes(kept.path.read_bytes().replace(b'"output_tokens": 77', b'"output_tokens": 11'))
    os.utime(kept.path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert totals(home)["output"] == 1077
    monkeypatch.setattr(TOOLS["claude"], "reader_version", TOOLS["claude"].reader_version + 1)
    assert totals(home)["output"] == 1011


def test_a_call_that_a_mended_reader_gives_to_another_thread_stays_there(home, monkeypatch):
    fork = ClaudeLog(home, "fork").reply(home.now - 5000, id="msg_a", output=700)
    home.run("report")
    fork.path.unlink()
    monkeypatch.setattr(TOOLS["claude"], "reader_version", TOOLS["claude"].reader_version + 1)
    original = ClaudeLog(home, "original").prompt(home.now - 9000).reply(home.now - 8000, id="msg_a", output=700)
    home.run("report")
    original.prompt(home.now - 10).reply(home.now, output=1)
    assert totals(home)["output"] == 701


def test_a_mended_reader_keeps_what_only_another_accounts_lost_log_held(home, monkeypatch):
    log = ClaudeLog(home).prompt(home.now - 9000).reply(home.now - 8000, output=700)
    shutil.copytree(home.path / ".claude", home.path / "work")
    home.run("config", "set", "services.claude.accounts.work.folder", "~/work")
    twin = ClaudeLog(home, root="work").prompt(home.now - 7000).reply(home.now - 6000, id="twin", output=50)
    log.prompt(home.now - 5000).reply(home.now - 4000, output=1)
    assert totals(home)["output"] == 751
    twin.path.unlink()
    monkeypatch.setattr(TOOLS["claude"], "reader_version", TOOLS["claude"].reader_version + 1)
    assert totals(home)["output"] == 751


@pytest.mark.parametrize("moved", [False, True])
def test_what_an_older_reader_counted_under_other_keys_does_not_count_again(home, monkeypatch, moved):
    log = CodexLog(home, home.now - 9000).prompt(home.now - 8000).finish(home.now - 7000, output=10)
    with monkeypatch.context() as older:
        older.setattr("aiusagebar.tools.codex.logs.call_key", lambda _identity: 1)
        assert totals(home)["output"] == 10
    monkeypatch.setattr(TOOLS["codex"], "reader_version", TOOLS["codex"].reader_version + 1)
    if moved:
        home.write(f".codex/archived_sessions/{log.path.name}", log.path.read_bytes())
        log.path.unlink()
    assert totals(home)["output"] == 10


@pytest.fixture
def opened(monkeypatch):
    """The logs that this process opens from now on."""
    paths, real = [], os.open

    def note(path, flags, *arguments, **options):
        as_folder = flags & getattr(os, "O_DIRECTORY", 0)  # which opens no file
        if os.fsdecode(path).endswith((".jsonl", ".record", ".zst", ".json", ".db")) and not as_folder:
            paths.append(os.fsdecode(path))
        return real(path, flags, *arguments, **options)

    monkeypatch.setattr(os, "open", note)
    return paths


@pytest.mark.parametrize("options", [{}, {"small": True}, {"small": True, "only_recent": True}])
def test_with_no_news_a_scan_opens_no_log_and_writes_no_row(home, opened, options):
    for name in ("claude/subagent-nested", "claude/compact", "codex/revert", "antigravity/basic"):
        home.add_recording(name)
    child = ClaudeLog(home, agent="a1").reply(home.now - DAY)
    meta = home.write(child.name.replace(".jsonl", ".meta.json"), "")  # left empty by a crash
    os.utime(meta, (0, 0))
    home.write(".claude/projects/p/cut.jsonl", '{"type": "user", "mess')
    home.write(".gemini/antigravity-cli/conversations/bad.db", "no database" * 99)
    home.write(".gemini/antigravity-cli/conversations/bad.db-wal", "")
    monitor = home.monitor()
    assert monitor.scan().bytes_read > 0 and opened
    monitor.scan(**options)
    opened.clear()
    rows = monitor.store.db.total_changes
    result = monitor.scan(**options)
    assert (result.bytes_read, result.put_off, opened, monitor.store.db.total_changes) == (0, False, [], rows)


def test_a_folder_that_was_listed_but_left_unread_is_read_by_the_next_scan(home, monkeypatch):
    log, monitor = ClaudeLog(home).reply(home.now - 2, output=1), home.monitor()
    monitor.scan()
    log.reply(home.now - 1, output=10)
    monkeypatch.setattr("aiusagebar.collect.scan.SMALL_SCAN_BYTES", 0)
    assert monitor.scan(small=True).put_off
    assert totals(home)["output"] == 11


def test_the_now_view_reads_only_what_was_appended(home):
    log = ClaudeLog(home).prompt(home.now - HOUR)
    log.reply(home.now - HOUR, tool="Read").result(home.now - HOUR, output="x" * 2_000_000)
    log.reply(home.now - MINUTE, tool="Bash", given={"command": "make"}, call="t2")
    monitor, tails = home.monitor(), agents.ViewCache()

    def refresh():
        scanned = monitor.scan(wait=False, small=True, only_recent=True)
        view = agents.now_view(monitor, scope_of(monitor), tails)
        return scanned.bytes_read, [each.command for each in view.activity.values()]

    monitor.scan()
    assert refresh() == (0, ["make"])
    size, tailed = log.path.stat().st_size, tails.bytes_read
    log.result(home.now - 2, "t2").reply(home.now - 1, tool="Bash", given={"command": "make test"}, call="t3")
    grown = log.path.stat().st_size - size
    assert refresh() == (grown, ["make test"])
    assert tails.bytes_read - tailed == grown


def test_a_look_at_recent_logs_finds_new_children_projects_and_days(home):
    ClaudeLog(home).reply(home.now - 5, output=1)
    CodexLog(home, home.now - DAY).prompt(home.now - DAY).finish(home.now - DAY, output=1)
    monitor = home.monitor()
    monitor.scan()
    monitor.scan(small=True)
    ClaudeLog(home, agent="a1").reply(home.now - 4, output=1)
    CodexLog(home, home.now).prompt(home.now).finish(home.now, output=1)
    home.write(".claude/projects/new/s2.jsonl", ClaudeLog(home, "s2", root="x").reply(home.now).path.read_bytes())
    assert monitor.scan(small=True, only_recent=True).logs_read == 3


def test_a_small_scan_leaves_heavy_work_to_a_full_one(home):
    log = ClaudeLog(home).reply(home.now, output=1)
    monitor = home.monitor()
    monitor.scan()
    log.reply(home.now, model="claude-haiku-4-5", output=1)  # needs the price list
    assert monitor.scan(small=True).put_off
    monitor.scan()
    log.result(home.now, output="x" * 5_000_000)
    assert monitor.scan(small=True).put_off
    assert not monitor.scan().put_off and not monitor.scan(small=True).put_off


def test_a_scan_that_may_not_wait_says_that_another_is_under_way(home):
    with home.monitor().store.lock("scan"):
        assert home.monitor().scan(wait=False).busy


@pytest.mark.skipif(sys.platform == "win32", reason="no named pipes among files, and links need rights")
def test_link_loops_dead_links_and_named_pipes_among_the_logs_are_passed_over(home):
    folder = ClaudeLog(home).reply(home.now, output=5).path.parent
    os.mkfifo(folder / "pipe.jsonl")
    os.mkfifo(folder / "agent-a1.meta.json")
    home.write(folder / "agent-a1.jsonl", ClaudeLog(home, agent="a1", root="x").reply(home.now).path.read_bytes())
    (folder / "up").symlink_to(folder.parent)
    (folder / "self.jsonl").symlink_to(folder / "self.jsonl")
    (folder / "dead.jsonl").symlink_to(folder / "nothing")
    (folder / "folder.jsonl").mkdir()
    assert (totals(home)["calls"], totals(home)["output"]) == (2, 5)
    assert home.json("debug")["services"][0]["logs"] == 2


def test_a_log_that_vanishes_during_a_scan_stops_nothing(home):
    ClaudeLog(home, "stays").reply(home.now, output=5).result(home.now, output="x" * 5_000_000)
    goes = ClaudeLog(home, "goes").reply(home.now, output=70)
    home.monitor().scan(progress=lambda done, total: goes.path.unlink(missing_ok=True))
    assert totals(home)["output"] == 5


def test_limits_show_while_another_process_is_in_a_long_scan(home):
    monitor = home.monitor()
    record_status_line(monitor, json.dumps(claude_status_line(42, home.now + HOUR)).encode(), None)
    with monitor.store.lock("scan"), monitor.store.writing():
        assert home.json("status", "--offline")["bar"] == "Claude 42%"
