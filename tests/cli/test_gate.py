"""usagectl gate."""

import json
import signal
import sys
import time

import pytest

from aiusagebar.cli import gate
from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND
from aiusagebar.system.host import wall_clock
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, codex_reply
from tests.support.server import sign_in


@pytest.fixture
def claude(home, server):
    sign_in(home, "claude")

    def answer(five_hour, weekly=10, resets_in=HOUR):
        server.reply("claude", claude_reply(five_hour, home.now + resets_in, weekly, home.now + 2 * DAY))

    return answer


@pytest.fixture
def sleep_moves_the_clock(home, monkeypatch):
    class Clock:
        @staticmethod
        def sleep(seconds):
            home.now += round(seconds * SECOND)

    monkeypatch.setattr(gate, "time", Clock)


@pytest.mark.parametrize(
    ("five_hour", "weekly", "arguments", "code"),
    [(94.9, 10, [], 0), (95, 10, [], 1), (0, 100, [], 1), (50, 10, ["--max", "50"], 1), (99, 10, ["--max", "100%"], 0)],
)
def test_every_account_wide_window_must_be_under_the_most(home, claude, five_hour, weekly, arguments, code):
    claude(five_hour, weekly)
    assert home.run("gate", *arguments).code == code


def test_a_models_window_counts_only_when_named(home, server, claude):
    reply = claude_reply(5, home.now + HOUR)
    server.reply("claude", {**reply, "seven_day_opus": {"utilization": 99, "resets_at": None}})
    assert [home.run("gate", *named).code for named in ([], ["--window", "weekly (opus)"])] == [0, 1]
    mistyped = home.run("gate", "--window", "opsu")
    assert (mistyped.code, "no window named opsu" in mistyped.out) == (3, True)


@pytest.mark.parametrize(("used", "code"), [(10, 3), (99, 1)])
def test_an_old_figure_can_close_the_gate_but_not_open_it(home, server, claude, used, code):
    claude(used)
    home.run("gate")
    home.now += 11 * MINUTE
    server.reply("claude", {}, 500)
    assert home.run("gate").code == code


@pytest.mark.parametrize("baseline", [10, 10**9])
def test_an_estimate_is_never_taken_for_a_vendors_figure(home, baseline):
    ClaudeLog(home).reply(home.now - MINUTE, input=1000)
    for setting in ("baseline_5h", "baseline_week"):
        home.run("config", "set", f"services.claude.{setting}", baseline)
    assert home.run("gate").code == home.run("gate", "--wait").code == 3


def test_any_failure_is_unknown(home, claude):
    claude(5)
    assert home.run("gate", "--account", "nobody").code == 3
    home.write(".aiusagebar/config/settings.toml", "oops")
    assert home.run("gate").code == 3


def test_a_service_without_limits_does_not_hold_up_the_others_but_a_signed_out_one_does(home, claude):
    claude(5)
    sign_in(home, "gemini")  # no consent
    stored = home.write(".codex/auth.json", {"OPENAI_API_KEY": "made-up"})
    assert [home.run("gate", *only).code for only in ([], ["--service", "codex"])] == [0, 3]
    stored.unlink()
    assert [home.run("gate", *only).code for only in ([], ["--service", "claude"])] == [3, 0]


def test_pick_names_the_service_whose_fullest_window_is_emptiest(home, server, claude):
    claude(5, weekly=70)
    sign_in(home, "codex")
    server.reply("codex", codex_reply(40, home.now + HOUR))
    assert home.run("gate", "--pick")[:2] == (0, "codex\n")
    assert home.run("gate", "--pick", "--max", "40")[:2] == (1, "")
    assert home.json("gate", "--pick")["window"]["used_percent"] == 40


def test_wait_sits_out_a_spent_week_and_polls_no_faster_for_it(home, server, claude, sleep_moves_the_clock):
    start, week_ends = home.now, home.now + 22 * MINUTE
    spent, fresh = claude_reply(99, start + MINUTE, 100, week_ends), claude_reply(0, None, 0, week_ends + 7 * DAY)
    idle = {**spent, "five_hour": fresh["five_hour"]}
    server.reply("claude", lambda _: fresh if home.now > week_ends else idle if home.now > start + MINUTE else spent)
    result = home.run("gate", "--wait")
    assert (result.code, result.err.count("Waiting."), home.now) == (0, 1, week_ends + SECOND)
    assert server.count("claude") == 7  # minutes 0, 1, 6, 11, 16, 21 and 22


def test_wait_gives_up_soon_when_nothing_confirms_the_reset(home, server, claude, sleep_moves_the_clock):
    claude(100, resets_in=MINUTE)
    home.run("gate")
    start = home.now
    server.reply("claude", {}, 500)
    assert home.run("gate", "--wait").code == 3
    assert MINUTE < home.now - start <= 7 * MINUTE


def test_wait_and_pick_waits_for_a_full_service_beside_an_unknown_one(home, server, claude, sleep_moves_the_clock):
    reset = home.now + 2 * MINUTE
    server.reply("claude", lambda _: claude_reply(0, None) if home.now > reset else claude_reply(100, reset))
    (home.path / ".codex").mkdir()
    assert home.run("gate", "--wait", "--pick")[:2] == (0, "claude\n")


def test_wait_returns_after_the_reset_on_the_real_clock(home, server):
    sign_in(home, "claude")
    resets = []

    def answer(request):
        resets.append(wall_clock() // SECOND * SECOND + 2 * SECOND)
        return claude_reply(100, resets[0]) if wall_clock() < resets[0] else claude_reply(0, None)

    server.reply("claude", answer)
    with home.spawn("gate", "--wait", "--json") as process:
        out, err = process.communicate(timeout=60)
    assert (process.returncode, json.loads(out)["answer"], server.count("claude")) == (0, "room", 2), err
    assert wall_clock() >= resets[0]


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C needs a console there")
def test_wait_ends_cleanly_on_ctrl_c(home, claude):
    home.now = wall_clock()
    claude(100)
    with home.spawn("gate", "--wait") as process:
        assert process.stderr.readline().startswith(b"Waiting. Claude: 5 hours 100%")
        process.send_signal(signal.SIGINT)
        assert (*process.communicate(timeout=30), process.returncode) == (b"", b"", 130)


def test_fifty_calls_at_once_on_an_empty_store_cause_one_request_per_account(home, server):
    sign_in(home, "claude")
    sign_in(home, "codex")
    server.reply("claude", lambda _: time.sleep(0.5) or claude_reply(5, wall_clock() + HOUR))
    server.reply("codex", codex_reply(7, wall_clock() + HOUR))
    processes = [home.spawn("gate") for _ in range(50)]
    results = {(process.communicate(timeout=120)[1], process.returncode) for process in processes}
    assert (results, server.count("claude"), server.count("codex")) == ({(b"", 0)}, 1, 1)


def test_hiding_names_on_screen_leaves_a_script_the_real_one(home, server):
    sign_in(home, "claude", folder="w")
    server.reply("claude", claude_reply(5, home.now + HOUR))
    home.write(".aiusagebar/config/settings.toml", "hide_names = true\nservices.claude.accounts.work.folder = '~/w'")
    assert home.json("gate", "--pick")["account"] == "work"
    assert home.json("gate", "--pick", "--redact")["account"] != "work"


def test_a_bug_of_ours_is_not_an_answer(home, monkeypatch):
    monkeypatch.setattr(gate, "decide", lambda *_: 1 / 0)
    assert home.run("gate").code == 3


def test_a_window_may_be_named_as_it_is_shown(home, server):
    sign_in(home, "claude")
    server.reply("claude", claude_reply(5, home.now + HOUR, 30, home.now + DAY))
    assert home.run("gate", "--window", "5 hours").code == home.run("gate", "--window", "5-Hours").code == 0
    assert home.json("why", "--window", "week")["used_percent"] == 30
    home.run("config", "set", "services.claude.pin", "Week")
    assert home.json("status")["bar"] == "Claude 30%"


def test_room_is_not_shown_with_a_figure_that_rounds_to_the_most(home, claude):
    claude(94.6)
    assert home.run("gate").out.startswith("There is room. Claude: 5 hours 94.6% ")


def test_json_says_why_the_answer_is_not_known(home):
    ClaudeLog(home).reply(home.now, input=1)
    answer = json.loads(home.run("gate", "--json").out)
    assert (answer["answer"], [problem["code"] for problem in answer["problems"]]) == ("unknown", ["signed_out"])
