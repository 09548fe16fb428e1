"""doctor names each fault with its next step, works when all else is broken, and changes nothing."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from aiusagebar.model.problems import Code, Problem
from aiusagebar.model.time import DAY, HOUR
from aiusagebar.store.database import Store
from aiusagebar.system.host import wall_clock
from tests.support import old_store
from tests.support.home import USAGECTL
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply
from tests.support.server import TOKEN, sign_in

AREAS = ["settings", "folder", "sign_in", "connection", "network", "clock", "store", "tray", "start_at_login"]


@pytest.fixture
def healthy(home, server):
    home.now = wall_clock()  # which the server tells
    sign_in(home, "claude")
    ClaudeLog(home).reply(home.now, output=1)
    server.reply("claude", claude_reply(10, home.now + HOUR))
    home.run("status")
    return home


def problems(home, *flags):
    result = home.run("doctor", "--json", *flags)
    checks = json.loads(result.out)["checks"]
    found = {(each["area"], each["code"]): each["message"] for each in checks if each["health"] == "problem"}
    assert (list(dict.fromkeys(each["area"] for each in checks)), result.code, result.err) == (AREAS, bool(found), "")
    return found


def test_when_all_is_well_it_says_so_and_sends_no_token(healthy, server):
    server.seen.clear()
    assert (problems(healthy, "--offline"), server.seen) == ({}, [])
    assert healthy.run("doctor").out.endswith("Nothing is wrong.\n")
    assert ["Authorization" in request.headers for request in server.seen] == [False]


@pytest.mark.parametrize(("error", "words"), [(3 * HOUR, "ahead of"), (-3 * HOUR, "behind")])
def test_a_wrong_clock_is_told_by_the_servers(healthy, error, words):
    healthy.now += error
    assert words in problems(healthy)["clock", "wrong_clock"]


def test_with_no_request_a_log_from_the_future_tells_of_a_wrong_clock(healthy):
    healthy.now -= 30 * DAY
    assert list(problems(healthy, "--offline")) == [("clock", "wrong_clock")]


def test_a_sign_in_that_has_expired_or_was_refused_gets_its_command(healthy, server):
    server.reply("claude", {}, status=401)
    healthy.run("refresh")
    assert "Run claude" in problems(healthy)["sign_in", "rejected"]
    sign_in(healthy, "claude", expires=1_700_000_000)
    assert list(problems(healthy)) == [("sign_in", "expired")]


def test_a_proxy_that_does_not_answer_is_named_by_its_variable_and_never_its_value(healthy):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        del healthy.environ["AIUSAGEBAR_API_URL"]
        healthy.environ["HTTPS_PROXY"] = f"http://me:s3cret@127.0.0.1:{closed.getsockname()[1]}"
        assert "HTTPS_PROXY" in problems(healthy)["network", "proxy_unreachable"]
        assert "s3cret" not in healthy.run("doctor").out + healthy.run("doctor", "--offline").out


@pytest.mark.parametrize("fault", ["store_damaged", "store_newer"])
def test_it_works_when_all_else_is_broken_and_changes_nothing(healthy, fault):
    store = Path(healthy.host.store_path)
    if fault == "store_newer":
        with closing(sqlite3.connect(store)) as db:
            db.execute("PRAGMA user_version = 99")
    else:
        store.write_bytes(store.read_bytes()[:-4096] + b"\xa5" * 4096)
    healthy.write(healthy.host.settings_path, "pol_minutes = 7")
    before = {file: file.read_bytes() for file in healthy.path.rglob("*") if file.is_file()}
    found = problems(healthy)
    assert (list(found), "poll_minutes?" in found["settings", "bad_settings"]) == (
        [("settings", "bad_settings"), ("store", fault)],
        True,
    )
    assert {file: file.read_bytes() for file in healthy.path.rglob("*") if file.is_file()} == before


def test_it_leaves_an_old_store_in_its_format(home):
    store = old_store.install_rich(home)
    before = store.read_bytes()
    assert ("store", "store_damaged") not in problems(home, "--offline") and store.read_bytes() == before
    assert "(calls: 66)" in home.run("doctor", "--offline").out


def test_one_check_that_fails_leaves_the_others(healthy, monkeypatch):
    monkeypatch.setattr("aiusagebar.monitor.login.registration_of", lambda _host: 1 / 0)
    assert list(problems(healthy)) == [("start_at_login", "check_failed")]


def test_its_redacted_output_names_no_folder_account_or_secret(healthy):
    sign_in(healthy, "claude", folder=".claude-secretclient")
    healthy.write(".claude-secretclient/projects/p/s.jsonl", "")
    sign_in(healthy, "claude", folder="secretfolder", expires=1_700_000_000)
    healthy.write(
        healthy.host.settings_path,
        "[services.claude]\nlog_folders = ['~/secretsync']\naccounts.secretname.folder = '~/secretfolder'",
    )
    told = healthy.run("doctor").out
    assert [name for name in ("secretsync", "secretname", "secretfolder") if name not in told] == []
    assert "usagectl config set services.claude.accounts.secretclient.folder" in " ".join(told.split())
    assert TOKEN not in told
    redacted = healthy.run("doctor", "--redact").out + healthy.run("doctor", "--redact", "--json").out
    healthy.write(healthy.host.settings_path, "secretkey = 1")
    redacted += healthy.run("doctor", "--redact").out
    assert not [word for word in ("secret", "~", str(healthy.path)) if word in redacted]


@pytest.mark.skipif(not (shutil.which("dbus-run-session") and shutil.which("xvfb-run")), reason="needs D-Bus and Xvfb")
@pytest.mark.parametrize("has_tray", [False, True])
def test_gnome_without_its_extension_is_told_from_a_desktop_with_a_tray(home, has_tray):
    desktop = f"""
import subprocess, sys
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection
with open_dbus_connection() as bus:
    if {has_tray}:
        bus.send_and_get_reply(message_bus.RequestName("org.kde.StatusNotifierWatcher"))
    subprocess.run(sys.argv[1:])
"""
    command = ["xvfb-run", "-a", "dbus-run-session", sys.executable, "-c", desktop, *USAGECTL, "doctor", "--json"]
    done = subprocess.run(command, env={**home.environ, "XDG_CURRENT_DESKTOP": "ubuntu:GNOME"}, capture_output=True)
    tray = next(each for each in json.loads(done.stdout)["checks"] if each["area"] == "tray")
    assert (tray["health"], "appindicator" in tray["message"]) == (("ok", False) if has_tray else ("problem", True))


def test_a_folder_that_a_variable_names_must_exist(healthy):
    healthy.environ["CLAUDE_CONFIG_DIR"] = str(healthy.path / "nope")
    assert "~/nope does not exist, but CLAUDE_CONFIG_DIR" in problems(healthy, "--offline")["folder", "folder_missing"]


@pytest.mark.skipif(sys.platform == "win32", reason="no process is suspended there")
def test_a_scan_that_was_just_suspended_is_named_and_one_under_way_is_not(healthy):
    hold = "import sys; from aiusagebar.store.locks import lock\nwith lock(sys.argv[1], 'scan'): input('held\\n')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, healthy.host.store_path], **pipes) as scan:
        try:
            scan.stdout.readline()
            assert problems(healthy, "--offline") == {}
            scan.send_signal(signal.SIGSTOP)
            os.waitpid(scan.pid, os.WUNTRACED)
            assert f"Process {scan.pid} " in problems(healthy, "--offline")["store", "scan_stuck"]
        finally:
            scan.kill()
    assert problems(healthy, "--offline") == {}


def test_with_a_tools_settings_unreadable_it_does_not_say_that_nothing_is_wrong(healthy):
    healthy.write(".claude/settings.json", "{")
    assert healthy.run("doctor", "--offline").out.endswith("could not be read; see above. All else is well.\n")


def test_a_full_disk_is_told_once(healthy, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
    monkeypatch.setattr(Store, "examine", lambda store: [Problem(Code.DISK_FULL, path=store.path)])
    checks = json.loads(healthy.run("doctor", "--offline", "--json").out)["checks"]
    assert [each["code"] for each in checks if each["area"] == "store"] == ["disk_full"]


def test_redacted_findings_are_whole_sentences(healthy):
    healthy.run("config", "set", "theme", "dark")
    shown = healthy.run("doctor", "--offline", "--redact").out
    assert all(each in shown for each in ("The file is understood.", "The folder can be read", "The file is whole"))
