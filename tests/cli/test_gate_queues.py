"""The gate's flags for queues: a threshold for one window, --timeout, --mine and --prefer."""

import json

import pytest

from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND, iso
from aiusagebar.monitor import caller
from tests.cli.test_gate import claude, sleep_moves_the_clock  # noqa: F401
from tests.support.replies import claude_reply, codex_reply
from tests.support.server import sign_in


@pytest.fixture
def answer(claude):  # noqa: F811
    return claude


@pytest.mark.parametrize(
    ("maxima", "code", "most"),
    [
        (["95", "Weekly=70"], 1, 70),
        (["week = 70%", "99"], 1, 70),
        (["Weekly=71"], 0, 71),
        (["Weekly=50", "Weekly=99"], 0, 95),
        (["60", "5h=90", "Weekly=75"], 0, 75),
        (["5 hours=80"], 1, 80),
        (["10", "90"], 0, 90),
        (["90", "10"], 1, 10),
        (["Wekly=99"], 3, 95),
    ],
)
def test_a_window_may_have_its_own_threshold(home, answer, maxima, code, most):
    answer(80, 70)
    result = home.run("gate", "--json", *(f"--max={each}" for each in maxima))
    assert (result.code, json.loads(result.out)["max"]) == (code, most)


def test_a_refusal_states_its_threshold(home, answer):
    answer(80, 72)
    assert "no room. Claude: Week 72% · the threshold is 70.5% · " in home.run("gate", "--max", "Weekly=70.5").out
    assert "threshold" not in home.run("gate").out


def test_a_threshold_brings_in_a_models_window(home, server, answer):
    server.reply("claude", {**claude_reply(5, home.now + HOUR), "seven_day_opus": {"utilization": 60}})
    assert [home.run("gate", "--max", most).code for most in ("50", "Weekly (Opus)=50")] == [0, 1]


def test_weekly_also_means_the_week_of_an_accounts_main_pool(home, answer, monkeypatch):
    answer(5, 10)
    week = {"remaining_fraction": 0.25, "reset_time": iso(home.now + DAY)}
    monkeypatch.setattr("aiusagebar.cli.statusline._read_input", json.dumps({"quota": {"gemini-weekly": week}}).encode)
    home.run("statusline")
    result = home.run("gate", "--max", "Weekly=70", "--json")
    assert (result.code, json.loads(result.out)["service"]) == (1, "gemini")


@pytest.mark.parametrize(
    "arguments",
    ["--max =5", "--max Weekly=", "--max 5h=101", "--timeout soon", "--timeout nan", "--prefer expiring",
     "--mine --account work"],
)  # fmt: skip
def test_a_mistake_is_no_answer(home, arguments):
    assert home.run("gate", *arguments.split()).code == 2


@pytest.mark.usefixtures("sleep_moves_the_clock")
@pytest.mark.parametrize(
    ("arguments", "code", "waited"),
    [("--wait --timeout 45", 1, 45 * SECOND), ("--timeout 2m", 1, 2 * MINUTE), ("--wait --timeout 0", 1, 0),
     ("--wait --timeout 1h", 0, 3 * MINUTE + SECOND)],
)  # fmt: skip
def test_a_timeout_ends_a_wait_with_the_answer_of_that_moment(home, server, arguments, code, waited):
    sign_in(home, "claude")
    start, reset = home.now, home.now + 3 * MINUTE
    server.reply("claude", lambda _: claude_reply(0, None) if home.now > reset else claude_reply(75, reset))
    result = home.run("gate", "--max", "5h=70", *arguments.split())
    assert (result.code, home.now - start, "time to wait is up" in result.err) == (code, waited, code == 1)


@pytest.mark.parametrize(
    ("five_hours", "week", "picked"),
    [
        ((50, 4 * HOUR), (60, 6 * HOUR), "claude"),  # the week is about to reset
        ((50, 10 * MINUTE), (30, 4 * DAY), "claude"),  # the five hours are
        ((50, 30 * MINUTE), (90, 5 * DAY), "codex"),  # but the week is scarce
        ((50, 4 * HOUR), (60, 5 * DAY), "codex"),
        ((96, MINUTE), (30, HOUR), "codex"),  # no room
    ],
)
def test_prefer_expiring_spends_first_what_a_reset_would_take_away(home, server, five_hours, week, picked):
    for service in ("claude", "codex"):
        sign_in(home, service)
    server.reply("claude", claude_reply(five_hours[0], home.now + five_hours[1], week[0], home.now + week[1]))
    server.reply("codex", codex_reply(20, home.now + 4 * HOUR))
    assert home.run("gate", "--pick").out == "codex\n"
    assert home.run("gate", "--pick", "--prefer", "expiring").out == f"{picked}\n"


@pytest.mark.parametrize(
    ("variables", "ancestors", "flags", "found"),
    [
        ({"CLAUDECODE": "1"}, [], [], ("claude", "default")),
        ({"CLAUDECODE": "1", "CLAUDE_CONFIG_DIR": "~/w"}, [], [], ("claude", "work")),
        ({"CODEX_THREAD_ID": "a"}, [], [], ("codex", "default")),
        ({"CLAUDECODE": "1", "CLAUDE_PID": "7"}, [(9, "sh"), (8, "codex"), (7, "2.1")], [], ("codex", "default")),
        ({"CODEX_THREAD_ID": "a", "CLAUDE_PID": "8"}, [(8, "2.1"), (7, "codex")], [], ("claude", "default")),
        ({"CLAUDE_CONFIG_DIR": "~/w"}, [], ["--service", "claude"], ("claude", "work")),
        ({"CLAUDECODE": "1", "CODEX_THREAD_ID": "a"}, [], [], None),
        ({}, [(7, "sh")], [], None),
    ],
)
def test_mine_takes_the_calling_tools_account(home, server, answer, monkeypatch, variables, ancestors, flags, found):
    answer(5)
    sign_in(home, "claude", folder="w")
    sign_in(home, "codex")
    server.reply("codex", codex_reply(20, home.now + HOUR))
    home.run("config", "set", "services.claude.accounts.work.folder", "~/w")
    home.environ.update(variables)
    monkeypatch.setattr(caller, "_ancestors", lambda: ancestors)  # a tool may be running this suite
    result = home.run("gate", "--mine", "--json", *flags)
    if found:
        assert (result.code, *map(json.loads(result.out).get, ("service", "account"))) == (0, *found)
    else:
        assert (result.code, "Add --service" in result.err) == (3, True)
