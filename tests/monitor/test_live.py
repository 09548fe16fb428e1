"""What state files, locks and the hook's notes add to the logs. The processes are real, and the files made up."""

import json
import os
import signal
import subprocess
import sys

import pytest
from rich.cells import cell_len

from aiusagebar.model.control import Intervention, InterventionKind
from aiusagebar.model.time import HOUR, MINUTE, SECOND
from aiusagebar.monitor import agents
from aiusagebar.monitor.names import Names
from aiusagebar.monitor.needs_you import GRACE, WaitWatcher, alert_message
from aiusagebar.store.ledger import Ledger
from aiusagebar.system.host import wall_clock
from aiusagebar.text.agents import needs_you_notice
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.running import Running, start_process

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs flock, signals or a shell")
linux = pytest.mark.skipif(sys.platform != "linux", reason="these fields are known only for Linux")


@pytest.fixture
def t(home):
    """A time soon after the test's processes start. The home's clock is a minute later."""
    start = wall_clock() // SECOND * SECOND + MINUTE
    home.now = start + MINUTE
    return start


def calling(home, t, command="make deploy", session="s1", **options):
    log = ClaudeLog(home, session, **options).prompt(t)
    return log.reply(t + SECOND, tool="Bash", given={"command": command}, input=100, output=10)


def threads(home, *flags):
    return {each["id"]: each for session in home.json("agents", *flags)["sessions"] for each in session["threads"]}


def facts(thread, *names):
    return tuple(thread[name] for name in names or ("state", "outcome", "attention"))


def scanned(home):
    monitor = home.monitor()
    monitor.scan()
    return monitor


def counts(home):
    return facts(home.json("agents"), "working", "needs_you")


def test_a_permission_prompt_is_input_wait_until_it_is_answered(home, t):
    calling(home, t)
    claude = Running(home).ask(t + 2 * SECOND)
    root = threads(home)["s1"]
    assert facts(root, "state", "outcome", "attention", "asks") == (
        "input_wait",
        "running",
        "permission",
        "make deploy",
    )
    assert facts(root["seconds"], "thinking", "tool", "input_wait") == (1, 1, 58)
    assert counts(home) == (0, 1)
    claude.say("busy", home.now)
    assert (facts(threads(home)["s1"]), counts(home)) == (("tool", "running", None), (1, 0))


@pytest.mark.parametrize("hours", [1, 3, 20])
def test_a_live_process_is_not_given_up_for_its_silence(home, t, hours):
    calling(home, t)
    claude, home.now = Running(home).ask(t + SECOND), t + hours * HOUR
    assert facts(threads(home)["s1"]) == ("input_wait", "running", "permission")
    claude.say("busy", t + 2 * SECOND)
    assert facts(threads(home)["s1"]) == ("tool", "running", "silent_tool")


def test_the_users_own_dialog_is_no_prompt(home, t):
    calling(home, t)
    Running(home).ask(t + SECOND, waitingFor="dialog open")
    assert counts(home) == (1, 0)


def test_of_parallel_calls_the_first_without_a_result_is_asked(home, t):
    log = calling(home, t, "ls").reply(t + SECOND, tool="Bash", given={"command": "rm a"}, call="t2")
    log.reply(t + SECOND, tool="Bash", given={"command": "rm b"}, call="t3").result(t + 2 * SECOND)
    Running(home).ask(t + 2 * SECOND)
    assert threads(home)["s1"]["asks"] == "rm a"


@pytest.mark.parametrize(("first_call", "asking"), [(0, {"b"}), (20, {"a", "b"})])
def test_the_prompt_is_put_on_the_children_that_ask(home, t, first_call, asking):
    ClaudeLog(home).prompt(t - SECOND).reply(t, output=1)
    calling(home, t + first_call * SECOND, "make test", agent="a")
    calling(home, t + 20 * SECOND, "git push", agent="b")
    Running(home).ask(t + 21 * SECOND)
    found = threads(home)
    assert {name for name, each in found.items() if each["attention"] == "permission"} == asking
    assert (found["b"]["asks"], counts(home)) == ("git push", (2 - len(asking), len(asking)))


def test_the_root_stands_in_where_the_logs_cannot_tell(home, t):
    ClaudeLog(home).prompt(t - SECOND).reply(t, output=1)
    for child in "ab":
        calling(home, t, agent=child)
    Running(home).ask(t + 30 * SECOND)
    assert {name: facts(each, "attention", "asks") for name, each in threads(home).items()} == {
        "s1": ("permission", None), "a": (None, None), "b": (None, None),
    }  # fmt: skip


@pytest.mark.parametrize(("end", "process"), [("kill", "killed"), ("exit", "exited")])
def test_a_process_that_ends_in_mid_turn_is_interrupted_and_its_clock_stops(home, t, end, process):
    calling(home, t), calling(home, t, agent="a")
    getattr(Running(home).ask(t + SECOND), end)()
    (session,) = home.json("agents")["sessions"]
    assert {facts(each) for each in session["threads"]} == {("input_wait", "interrupted", "interrupted")}
    assert (session["process"], session["threads"][0]["seconds"]["total"], counts(home)) == (process, 1, (0, 0))


def test_a_turn_that_ended_in_lines_not_yet_read_is_not_called_interrupted(home, t):
    log, claude, monitor = calling(home, t), Running(home).say("busy", t), home.monitor()
    monitor.scan()
    log.result(t + 2 * SECOND).reply(t + 3 * SECOND)
    claude.exit()
    view = agents.session_view(monitor, agents.find_session(monitor, "s1"), Names(monitor, hide=False))
    assert view.sessions[0].root.outcome == "running"


def test_a_resumed_session_does_not_revive_the_turn_that_was_killed(home, t):
    calling(home, t)
    Running(home).say("busy", t).kill()
    Running(home).say("idle", t + 9 * SECOND, startedAt=t + 9 * SECOND)
    (session,) = home.json("agents")["sessions"]
    assert (session["process"], session["threads"][0]["outcome"]) == ("alive", "interrupted")


@linux
@pytest.mark.parametrize(
    ("fields", "process", "outcome"),
    [
        ({"procStart": "1"}, "killed", "interrupted"),
        ({"procStart": None, "startedAt": 10**12}, "killed", "interrupted"),
        ({"procStart": "1", "pidDomain": "linux:another-machine:pid:[4026531836]"}, "unknown", "running"),
        ({"pid": 2**22 + 1, "pidDomain": "darwin"}, "unknown", "running"),
    ],
)
def test_a_pid_counts_only_for_the_same_process_on_this_machine(home, t, fields, process, outcome):
    calling(home, t)
    Running(home).say("busy", t, **fields)
    (session,) = home.json("agents")["sessions"]
    assert (session["process"], session["threads"][0]["outcome"]) == (process, outcome)


@pytest.mark.parametrize("has_folder", [False, True])
def test_a_release_without_state_files_is_judged_by_its_log(home, t, has_folder):
    log = ClaudeLog(home)
    if has_folder:
        log.common["version"] = "2.0.14"
        Running(home, "another").say("idle", t)
    log.prompt(t).reply(t + SECOND, tool="Bash")
    (session,) = home.json("agents")["sessions"]
    assert (session["process"], facts(session["threads"][0])) == ("unknown", ("tool", "running", None))


@posix
def test_odd_state_files_are_passed_over_and_the_key_is_never_opened(home, t):
    calling(home, t)
    claude = Running(home).ask(t + SECOND)
    for number, content in enumerate(["", "{", "[]", '{"pid": -1, "sessionId": "s1", "startedAt": 1}', b"\xff"]):
        home.write(f".claude/sessions/{number}.json", content)
    os.mkfifo(home.path / ".claude/sessions/7.json")
    key = home.write(claude.name.replace(".json", ".abc.key"), claude.fields | {"status": "busy"})
    opened = []
    sys.addaudithook(lambda event, given: event == "open" and given[0] == str(key) and opened.append(given))
    assert (counts(home), opened) == ((0, 1), [])


def test_sessions_are_listed_by_what_they_need(home, t):
    ClaudeLog(home, "ended").prompt(t + 9 * SECOND, "Exited one").reply(t + 10 * SECOND, output=1)
    ClaudeLog(home, "idle").prompt(t + 5 * SECOND, "Idle one").reply(t + 6 * SECOND, output=1)
    calling(home, t + SECOND, session="busy"), calling(home, t, session="asks")
    Running(home, "idle").say("idle", t), Running(home, "busy").say("busy", t), Running(home, "asks").ask(t + SECOND)
    found = {each["id"]: (each["group"], each["threads"][0]["attention"]) for each in home.json("agents")["sessions"]}
    assert found == {
        "asks": ("needs_you", "permission"), "busy": ("active", None),
        "idle": ("finished", "turn_ended"), "ended": ("exited", "turn_ended"),
    }  # fmt: skip
    text = home.run("agents").out
    assert text.startswith("1 agent working, 1 needs you\n")
    assert sorted(found, key=lambda name: text.index(f"  {name} · ")) == ["asks", "busy", "idle", "ended"]


def test_what_is_asked_stays_text_without_secrets_and_can_be_hidden(home, t):
    command = "curl -H 'Authorization: Bearer sk-ant-api03-abcdef123456' \x1b[2J[red]$(reboot)\n" + "漢字 " * 200
    calling(home, t, command, cwd="/code/" + "shop " * 40)
    Running(home).ask(t + SECOND)
    asks, text = threads(home)["s1"]["asks"], home.run("agents").out
    assert asks.startswith("curl -H 'Authorization: Bearer …") and "[red]$(reboot) 漢字" in asks and len(asks) == 200
    assert "[red]$(reboot)" in text and "\x1b" not in text and "abcdef" not in text
    assert max(map(cell_len, text.splitlines())) <= 110
    hidden = home.run("agents", "--redact").out + home.run("agents", "--redact", "--json").out
    assert "permission" in hidden and "curl" not in hidden and "shop" not in hidden


def test_a_row_has_its_account_branch_points_and_context(home, t):
    home.write(home.host.settings_path, '[services.codex.accounts.work]\nfolder = "~/.codex-work"\n')
    options, reset = {"root": ".codex-work", "git": {"branch": "fix/login"}}, t + 4 * HOUR
    first, second = CodexLog(home, t, **options).prompt(t), CodexLog(home, t + 1, **options).prompt(t + 1)
    first.limits(t + SECOND, 0, reset).count(t + 2 * SECOND, input=10_000).count(t + 3 * SECOND, input=20_000)
    second.count(t + 4 * SECOND, input=10_000).limits(t + 30 * SECOND, 8, reset)
    found = threads(home)
    assert facts(found[first.id], "branch", "points", "context_tokens") == ("fix/login", pytest.approx(6), 20_000)
    assert found[second.id]["points"] == pytest.approx(2)
    text = home.run("agents").out
    assert "Codex · work · fix/login" in text and "6.0 points · context 20" in text
    assert not {"work", "fix/login"} & set(home.run("agents", "--redact").out.split())


def test_points_are_unknown_without_readings(home, t):
    calling(home, t)
    assert facts(threads(home)["s1"], "points", "context_tokens") == (None, 100)


@pytest.mark.parametrize(("commands", "times"), [("abaaaaaa", 6), ("aaaaaab", 1), ("a" * 40, 40)])
def test_a_thread_that_repeats_one_command_is_marked(home, t, commands, times):
    log = ClaudeLog(home).prompt(t)
    for number, command in enumerate(commands):
        log.reply(t + number, tool="Bash", given={"command": f"run-{command}"}).result(t + number, output="x" * 9000)
    assert threads(home, "--redact")["s1"]["repeats"] == (times if times >= 5 else None)
    monitor = home.monitor()
    assert agents.times_repeated(monitor, agents.find_session(monitor, "s1")) == times


def test_reading_on_in_a_file_and_waiting_for_children_are_no_loops(home, t):
    claude, codex = ClaudeLog(home).prompt(t), CodexLog(home, t).prompt(t)
    for number in range(9):
        claude.reply(t + number, tool="Read", given={"file_path": "a.py", "offset": number}).result(t + number)
        codex.call(t + number, "wait_agent").result(t + number)
    assert [each["repeats"] for each in threads(home).values()] == [None, None]


def test_an_order_shows_before_and_after_it_takes_effect(home, t):
    calling(home, t)
    assert home.run("hold", "s1").code == 0
    assert facts(threads(home)["s1"], "pending_order", "state") == ("hold", "tool")
    assert "Will be held at its next tool call" in home.run("agents").out
    hook, ledger = start_process(home), Ledger(home.host)
    ledger.note(Intervention(InterventionKind.HELD, t + SECOND, "claude", "s1", "s1", pid=hook.pid))
    for home.now in (t + 10 * MINUTE, t + 5 * HOUR):
        assert facts(threads(home)["s1"], "attention", "state", "pending_order") == ("held", "input_wait", None)
    assert counts(home) == (0, 1) and "Held on your order" in home.run("agents").out
    ledger.note(Intervention(InterventionKind.STOPPED, t + SECOND, "claude", "s1", "s1"))
    assert threads(home, "--all")["s1"]["intervention"]["message"] == "Stopped on your order"


@posix
@pytest.mark.parametrize("answer", ["result", "process"])
def test_codexs_prompt_lasts_until_the_log_or_the_command_moves(home, answer):
    t = home.now = wall_clock()
    command = f"read line; : {os.getpid()}"
    log = CodexLog(home, t - 9).prompt(t - 9).call(t - 5, arguments=json.dumps({"cmd": command}))
    Ledger(home.host).note_permission_prompt(log.id, t - 3)
    log.count(t - 1, input=10)
    assert facts(threads(home)[log.id], "attention", "asks") == ("permission", command)
    if answer == "result":
        log.result(t).call(t, call="c2")
    else:
        home.enter_context(subprocess.Popen(["sh", "-c", command], stdin=subprocess.PIPE))
    assert counts(home) == (1, 0)


@posix
def test_codex_is_dead_only_if_its_lock_is_there_and_free(home, t):
    import fcntl

    log = CodexLog(home, t).prompt(t).call(t + SECOND)

    def state():
        (session,) = home.json("agents")["sessions"]
        return session["process"], session["threads"][0]["outcome"]

    assert state() == ("unknown", "running")
    with home.write(f".codex/thread-writer-locks/{log.id}.lock", "").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert state() == ("alive", "running")
    assert state() == ("killed", "interrupted")


@posix
def test_watch_prints_each_change_and_ends_cleanly(home):
    t = wall_clock()
    claude = Running(home).say("busy", t, startedAt=t)
    calling(home, t)
    with home.spawn("agents", "--watch", "--json") as watcher:
        try:
            assert json.loads(watcher.stdout.readline())["working"] == 1
            claude.ask(t + SECOND, startedAt=t)
            assert json.loads(watcher.stdout.readline())["needs_you"] == 1
        finally:
            watcher.send_signal(signal.SIGINT)
        assert (watcher.wait(30), watcher.stderr.read()) == (0, b"")


def test_a_wait_is_told_once_after_its_grace_and_not_again_after_a_restart(home, t):
    log, claude = calling(home, t), Running(home).say("busy", t)
    monitor, lookout = scanned(home), WaitWatcher()
    assert lookout.look(monitor).waits == []
    claude.ask(home.now)
    first = lookout.look(monitor)
    assert ([wait.asks for wait in first.waits], first.due) == (["make deploy"], [])
    home.now += GRACE
    due = lookout.look(monitor).due
    assert needs_you_notice(due) == ("shop needs you", "Asks permission: make deploy")
    message = alert_message(due, home.now)
    assert (message.kind, message.service, message.repo, message.session) == ("needs_you", "claude", "/code/shop", "s1")
    for each in (lookout, WaitWatcher()):
        again = each.look(monitor)
        assert (len(again.waits), again.due) == (1, [])
    log.result(home.now).reply(home.now, tool="Bash", given={"command": "git push"}, call="t2")
    claude.ask(home.now)
    home.now += GRACE
    assert [wait.asks for wait in lookout.look(monitor).due] == ["git push"]
    claude.kill()
    assert lookout.look(monitor).waits == []


def test_a_wait_behind_too_much_to_read_asks_for_a_refresh(home, t):
    calling(home, t), Running(home).ask(t + SECOND)
    monitor, lookout = home.monitor(), WaitWatcher()
    assert lookout.look(monitor).refresh_is_due
    assert home.run("refresh", "--logs-only").code == 0
    found = lookout.look(monitor)
    assert (len(found.due), found.refresh_is_due) == (1, False)


def test_several_waits_share_a_notification_and_names_can_be_hidden(home, t):
    home.write(home.host.settings_path, "hide_names = true\n")
    calling(home, t), calling(home, t, session="s2", cwd="/code/blog")
    Running(home).ask(home.now - GRACE), Running(home, "s2").ask(home.now)
    monitor, lookout = scanned(home), WaitWatcher()
    title, text = needs_you_notice(lookout.look(monitor).due)
    assert (title, sorted(text.splitlines())) == ("2 need you", [f"Repo {n} · Asks permission" for n in (1, 2)])
    home.now += GRACE
    assert lookout.look(monitor).due == []


def test_the_setting_silences_the_notification_but_not_the_mark(home, t):
    assert home.run("config", "set", "alerts.needs_you", "false").code == 0
    calling(home, t), Running(home).ask(t + SECOND)
    found = WaitWatcher().look(scanned(home))
    assert (len(found.waits), found.due) == (1, [])


def test_an_answered_question_is_cleared_with_no_other_scan(home, t):
    log = CodexLog(home, t).prompt(t).call(t, "request_user_input", arguments='{"questions": [{"question": "Red?"}]}')
    monitor, lookout = scanned(home), WaitWatcher()
    assert needs_you_notice(lookout.look(monitor).due) == ("shop needs you", "Asks: Red?")
    log.result(home.now)
    assert lookout.look(monitor).waits == []


def test_no_log_is_read_while_nothing_waits(home, t):
    log, claude = calling(home, t), Running(home).say("busy", t)
    monitor, lookout = scanned(home), WaitWatcher()
    lookout.look(monitor)
    log.result(t + 2 * SECOND).reply(t + 3 * SECOND)
    claude.say("idle", t + 3 * SECOND)
    lookout.look(monitor)
    assert monitor.scan().bytes_read > 0
