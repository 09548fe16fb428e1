"""usagectl machines, with a command as the way to the other side."""

import io
import json
import sys

import psutil
import pytest

from aiusagebar.model.time import MINUTE, SECOND
from aiusagebar.monitor.machines import sync
from tests.support.home import at
from tests.support.logs import ClaudeLog
from tests.support.other_machine import OtherMachine, script


def by_machine(home):
    return {row["key"]: row["input"] for row in home.json("report", "--by", "machine")["rows"]}


def listed(home):
    return {each["name"]: each for each in home.json("machines")["machines"]}


@pytest.fixture
def both(home, box):
    ClaudeLog(home, "near").reply(home.now - MINUTE, input=7)
    box.ask_permission()
    box.sync()


def test_a_sync_with_nothing_new_moves_under_2_kb_and_writes_no_history(home, box):
    box.ask_permission()
    moved = box.path / "moved"
    home.json("machines", "add", "box", "--command", script(box, "tee", f'{box.install_usagectl()} "$@" | tee {moved}'))
    assert by_machine(home) == {"box": 1000} and b"secret thing" in moved.read_bytes()
    assert b"make deploy" not in moved.read_bytes()
    watcher = home.monitor()
    before = watcher.changes()
    home.json("machines", "sync")
    assert watcher.changes() == before
    assert len(moved.read_bytes()) < 2000 and b"secret thing" not in moved.read_bytes()


@pytest.mark.parametrize(
    "host", ["-oProxyCommand=id", "a;id", "a b", "$(id)", "`id`", "a\nb", "me@-x", "../a", "%h", ""]
)
def test_a_host_cannot_be_an_option_or_a_command(home, host):
    home.environ["PATH"] = str(home.path)
    assert "Give the host alone" in home.run("machines", "add", "box", f"--ssh={host}").err
    assert listed(home) == {}
    home.write(".aiusagebar/config/settings.toml", f"[machines.box]\nssh = {json.dumps(host)}\n")
    assert "There is a mistake" in home.run("machines", "sync").err


@pytest.mark.parametrize("name", ["-x", "../up", "a/b", "a\\b", "..", "a;b", "a\nb", "", "x" * 65])
def test_a_name_cannot_be_an_option_or_a_path(home, name):
    assert "A machine's name has" in home.run("machines", "--command", "true", "add", "--", name).err
    assert listed(home) == {}


def test_ssh_gets_the_host_after_its_options_and_no_weaker_check(home, box):
    script(home, "bin/ssh", f'printf "%s\\n" "$@" > {home.path}/given; exit 255')
    home.environ["PATH"] = str(home.path / "bin")
    home.run("machines", "add", "box", "--ssh", "me@box")
    given = (home.path / "given").read_text()
    assert given.splitlines()[-3:-1] == ["--", "me@box"] and "BatchMode=yes" in given
    assert "HostKey" not in given and "KnownHosts" not in given


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ("exit 127", "machine_lacks_usagectl"),
        ("echo 'usage: usagectl' >&2; exit 2", "machine_too_old"),
        ("printf 'no \\033[2J container' >&2; exit 1", "machine_failed"),
        ("echo hello", "not_an_export"),
        ("head -n 3 {export}", "export_cut_short"),
    ],
)
def test_a_bad_answer_is_named_and_loses_nothing(home, box, both, answer, code):
    box.answer_with(answer.format(export=box.path / "export"))
    result = home.run("machines", "sync")
    assert result.code == 1 and "\x1b" not in result.out
    assert listed(home)["box"]["problem"]["code"] == code
    assert by_machine(home) == {"laptop": 7, "box": 1000}
    [check] = [
        each for each in json.loads(home.run("doctor", "--offline", "--json").out)["checks"] if each["code"] == code
    ]
    assert check["area"] == "machine"


def test_syncs_are_frequent_at_work_rare_at_rest_and_back_off_on_failure(home, box):
    def wait():
        entry = listed(home)["box"]
        return (at(entry["next_at"]) - at(entry["tried_at"])) // SECOND

    log = ClaudeLog(box).prompt(box.now - SECOND)
    assert box.sync() and wait() == 10
    log.reply(box.now, input=1)
    assert box.sync() and wait() == 20
    home.now = box.now = box.now + 31 * MINUTE
    assert box.sync() and wait() == 120
    box.answer_with(f"echo x >> {box.path}/tries; exit 1")
    waits = []
    for _ in range(8):
        home.now += wait() * SECOND - 1
        home.run("machines", "sync", "--due")
        home.now += 1
        assert home.run("machines", "sync", "--due") == (0, "", "")
        waits.append(wait())
    assert waits == [15, 30, 60, 120, 240, 480, 600, 600]
    assert (box.path / "tries").read_text() == "x\n" * 8
    assert box.sync() and wait() == 120


def test_a_machine_that_hangs_is_ended_and_keeps_no_other_from_syncing(home, box, monkeypatch):
    monkeypatch.setattr(sync, "FIRST_PATIENCE_SECONDS", 0.5)
    hung = OtherMachine(home, "a-hung-one")
    hung.answer_with(f"echo $$ > {hung.path}/pid; exec sleep 300")
    box.ask_permission()
    box.prepare_export()
    assert home.run("machines", "sync").code == 1
    assert listed(home)["a-hung-one"]["problem"]["code"] == "machine_silent"
    assert by_machine(home) == {"box": 1000}
    assert not psutil.pid_exists(int((hung.path / "pid").read_text()))


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("typed", "left"), [("\n", {"box": 1000}), ("what\nn\n", {})])
def test_remove_asks_about_the_history_and_leaves_this_machines_whole(home, both, monkeypatch, typed, left):
    monkeypatch.setattr(sys, "stdin", Terminal(typed))
    assert "Keep the history of box" in home.run("machines", "remove", "box").err
    assert by_machine(home) == {"laptop": 7, **left}
    assert {name: each["via"] for name, each in listed(home).items()} == dict.fromkeys(left)


def test_with_no_answer_nothing_is_removed_and_a_kept_history_can_be_erased_later(home, both, monkeypatch):
    for stdin in (io.StringIO("n\n"), Terminal("")):
        monkeypatch.setattr(sys, "stdin", stdin)
        assert home.run("machines", "remove", "box").code == 1
    assert listed(home)["box"]["via"] == "command"
    assert home.json("machines", "remove", "box", "--keep-history")["history_kept"] is True
    assert home.json("machines", "remove", "box", "--erase-history")["history_kept"] is False
    assert by_machine(home) == {"laptop": 7}


def test_a_sync_under_way_does_not_bring_back_an_erased_history(home, box, both):
    remove = f"{home.path}/usagectl machines remove box --erase-history"
    script(home, "usagectl", f'HOME={home.path} exec {sys.executable} -m aiusagebar.cli "$@"')
    box.answer_with(f"{remove} >&2; cat {box.path}/export")
    home.run("machines", "sync")
    assert (by_machine(home), listed(home)) == ({"laptop": 7}, {})


def test_two_machines_of_one_name_are_pointed_out_until_one_is_renamed(home, box):
    box.ask_permission()
    box.run("config", "set", "machine_name", "laptop")
    box.sync()
    assert "also named laptop" in home.run("machines").out and "laptop" not in home.run("machines", "--redact").out
    assert "machine_name_shared" in home.run("doctor", "--offline", "--json").out
    box.run("config", "set", "machine_name", "wsl")
    box.sync()
    assert "also named" not in home.run("machines").out and by_machine(home) == {"wsl": 1000}


def test_remove_does_not_claim_to_erase_a_machine_that_is_reached_in_another_way(home, box, both):
    home.json("machines", "add", "again", "--command", home.json("machines")["machines"][0]["target"])
    result = home.run("machines", "remove", "again", "--erase-history", "--json")
    assert json.loads(result.out)["history_kept"] is True and "was not erased" in result.err
    assert by_machine(home) == {"laptop": 7, "box": 1000}


def test_a_machine_is_sent_only_a_cursor_or_a_threads_id_and_no_shell_runs(home, box, both):
    given = box.path / "given"
    spy = script(box, "spy", f'echo "$@" "$(cat)" >> {given}; cat {box.path / "export"}')
    home.run("config", "set", "machines.box.command", f"{spy} $HOME")
    home.run("machines", "sync")
    home.run("hold", "far")
    assert given.read_text().splitlines() == ["$HOME export ", "$HOME hold --json --here far "]
