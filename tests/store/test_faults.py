"""With a newer store, a full disk or missing rights, there is a clear message and the history stays."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.store import migrations
from aiusagebar.system.host import wall_clock
from aiusagebar.text.problems import explain
from tests.support.figures import totals
from tests.support.home import USAGECTL
from tests.support.logs import ClaudeLog

linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's namespaces")


def unshare(*options):
    prefix = ["unshare", *options]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("user namespaces are not available")
    return prefix


def as_user(home, *arguments):
    """usagectl as a process that file permissions bind."""
    prefix = [] if os.geteuid() else unshare("--map-user=1000", "--map-group=1000")
    return subprocess.run([*prefix, *USAGECTL, *arguments], env=home.environ, capture_output=True, text=True)


def output_of(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["totals"]["output"]


def test_a_store_from_a_newer_version_is_left_untouched(home, past):
    store = Path(home.host.store_path)
    with closing(sqlite3.connect(store)) as db:
        db.execute(f"PRAGMA user_version = {migrations.VERSION + 1}")
    ClaudeLog(home).reply(home.now, output=1)
    before = store.read_bytes()
    for call in (["report"], ["status", "--offline"], ["reset", "--erase", "--yes"]):
        result = home.run(*call)
        assert (result.code, result.out) == (1, "") and "written by a newer AIUsageBar" in result.err
    assert store.read_bytes() == before


@linux
def test_a_full_disk_is_named_and_the_history_is_whole_once_there_is_room(home):
    data, now = Path(home.host.data_dir), wall_clock()
    data.mkdir(parents=True)
    ClaudeLog(home, "old").reply(now, output=1)
    ClaudeLog(home, "new", root="later").reply(now, output=20)
    script = """
        mount -t tmpfs -o size=2m small "$0" || exit 77
        "$@"; rm -r .claude; mv later .claude
        cat /dev/zero > "$0/filler" 2> /dev/null
        "$@"
        rm "$0/filler"; "$@"
    """
    command = [*unshare("--map-root-user", "--mount"), "sh", "-c", script, data, *USAGECTL, "report", "--json"]
    result = subprocess.run(command, env=home.environ, cwd=home.path, capture_output=True, text=True)
    if result.returncode == 77:
        pytest.skip("no small disk can be mounted")
    reports = [json.loads(line) for line in result.stdout.splitlines()]
    assert [each["totals"]["output"] for each in reports] == [1, 21, 21]
    assert [[problem["code"] for problem in each["problems"]] for each in reports] == [[], ["disk_full"], []]
    assert "is full. Free some space" in result.stderr and "Traceback" not in result.stderr


def test_a_disk_that_fills_in_the_middle_of_a_scan_loses_nothing(home):
    log, monitor = ClaudeLog(home).reply(home.now, output=1), home.monitor()
    monitor.scan()
    for _ in range(500):
        log.reply(home.now, output=1)
    monitor.store.db.execute("PRAGMA max_page_count = 1")  # no more pages than it has
    with pytest.raises(ProblemError) as raised:
        monitor.attempt(monitor.scan)
    assert raised.value.problem.code is Code.DISK_FULL
    assert totals(home)["output"] == 501


@linux
@pytest.mark.parametrize("what", ["folder", "files", "parent"])
def test_a_read_only_data_folder_is_named_and_nothing_is_lost(home, what):
    data, now = Path(home.host.data_dir), wall_clock()
    old = ClaudeLog(home, "old").reply(now, output=1)
    data.parent.mkdir(parents=True)
    if what != "parent":
        assert output_of(as_user(home, "report", "--json")) == 1
        old.path.unlink()
    ClaudeLog(home, "new").reply(now, output=20)
    locked = {"folder": data, "files": data / "history.sqlite", "parent": data.parent}[what]
    locked.chmod(0o500)
    report, status, debug = (as_user(home, command, "--json") for command in ("report", "status", "debug"))
    locked.chmod(0o700)  # only this, though SQLite has given its side files the rights of the store
    assert output_of(report) == 21
    for result in (report, status, debug):
        assert result.returncode == 0 and result.stderr.startswith("usagectl: Could not write to ~/.aiusagebar/data")
    assert [each["service"] for each in json.loads(status.stdout)["services"]] == ["claude"]
    assert json.loads(debug.stdout)["store_problem"] == "cannot_write"
    after = as_user(home, "report", "--json")
    assert (output_of(after), after.stderr) == (21, "")


@linux
@pytest.mark.parametrize("what", ["log", "folder"])
def test_what_may_not_be_read_is_named_and_counts_once_it_may(home, what):
    now = wall_clock()
    ClaudeLog(home).reply(now, output=1)
    child = ClaudeLog(home, agent="a1").reply(now, output=20)
    locked = child.path if what == "log" else child.path.parent
    locked.chmod(0)
    result, debug = as_user(home, "report", "--json"), as_user(home, "debug", "--json")
    locked.chmod(0o700)
    assert [fault["path"] for fault in json.loads(debug.stdout)["services"][0]["faults"]] == [str(locked)]
    assert output_of(result) == 1 and f"{locked.name} could not be read" in result.stderr
    assert [problem["code"] for problem in json.loads(result.stdout)["problems"]] == ["log_unreadable"]
    result = as_user(home, "report", "--json")
    assert (output_of(result), result.stderr) == (21, "")


def test_a_failed_query_is_not_blamed_on_permissions(home):
    monitor = home.monitor()
    with pytest.raises(ProblemError) as raised:
        monitor.attempt(lambda: monitor.store.db.execute("SELECT missing FROM sqlite_master"))
    assert raised.value.problem.code is Code.STORE_FAILED
    assert explain(raised.value.problem, home.host).startswith(
        "A query on the history failed (no such column: missing)."
    )
