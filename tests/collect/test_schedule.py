"""When vendors are asked. Each command opens the store anew, so each is also a restart."""

from email.utils import formatdate

import pytest

from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND, iso
from tests.support.home import at
from tests.support.replies import claude_reply, codex_reply, entry, gemini_reply, poll
from tests.support.server import sign_in

ASKERS = (["status"], ["refresh"], ["refresh", "--due"], ["gate"], ["why"], ["reset"], ["reset", "--erase", "--yes"])


@pytest.fixture
def claude(home, server):
    sign_in(home, "claude")
    poll(home, server, claude_reply(16, home.now + 4 * HOUR, 30, home.now + 3 * DAY), after=0)


def requests_after(home, server, wait, *command):
    before = len(server.seen)
    home.now += wait
    home.run(*(command or ("refresh", "--due")))
    return len(server.seen) - before


def test_only_refresh_asks_within_the_interval(home, server, claude):
    for command in ("status", "gate", "why", "report", "debug", "calibrate"):
        assert requests_after(home, server, 0, command) == 0
    assert requests_after(home, server, 5 * MINUTE - 1) == 0
    assert requests_after(home, server, 1, "status", "--offline") == 0
    assert requests_after(home, server, 0) == 1
    assert requests_after(home, server, 0, "refresh") == 1


def test_a_new_interval_applies_at_once(home, server, claude):
    home.run("config", "set", "poll_minutes", "20")
    assert requests_after(home, server, 19 * MINUTE) == 0
    assert requests_after(home, server, MINUTE) == 1


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("990", 990),
        (formatdate(at("2026-12-25T19:20:00") / 1000, usegmt=True), 1200),
        ("0", 300),
        (None, 300),
        ("soon", 300),
        ("1e30", 86_400),
    ],
)
def test_a_429s_wait_binds_every_command(home, server, claude, header, seconds):
    server.reply("claude", {}, 429, {"Retry-After": header} if header else {})
    found = entry(home, "claude", "refresh")
    assert (found["headline_percent"], found["problem"]["code"]) == (16, "rate_limited")
    home.now += seconds * SECOND - 1
    assert "Refresh waits" in home.run("refresh").out
    sign_in(home, "claude", expires=4_100_000_000)
    assert [requests_after(home, server, 0, *command) for command in ASKERS] == [0] * len(ASKERS)
    assert requests_after(home, server, 1) == 1


def test_repeated_429s_wait_longer_until_one_answer_is_good(home, server, claude):
    server.reply("claude", {}, 429)
    home.run("refresh")
    for minutes in (5, 10, 20, 40, 60, 60):
        assert requests_after(home, server, minutes * MINUTE - 1, "refresh") == 0
        assert requests_after(home, server, 1) == 1
    poll(home, server, claude_reply(17, home.now + 4 * HOUR), after=HOUR)
    assert requests_after(home, server, 0, "refresh") == 1


def test_after_sleep_one_failure_is_retried_soon_and_not_reported(home, server, claude):
    home.now += 8 * HOUR
    home.environ["AIUSAGEBAR_API_URL"] = "http://127.0.0.1:9"
    found = entry(home, "claude", "refresh", "--due")
    assert (found["problem"], found["observed_at"]) == (None, "2026-12-25T19:00:00Z")
    assert [(window["tier"], window["used_percent"]) for window in found["windows"]] == [
        ("observed", 0),
        ("observed", 30),
    ]
    home.now += 15 * SECOND
    assert entry(home, "claude", "refresh", "--due")["problem"]["code"] == "network"
    home.environ["AIUSAGEBAR_API_URL"] = server.url
    assert requests_after(home, server, MINUTE) == 1


def test_a_command_with_no_later_retry_reports_the_network_at_once(home, server, claude):
    home.now += 8 * HOUR
    home.environ["AIUSAGEBAR_API_URL"] = "http://127.0.0.1:9"
    assert entry(home)["problem"]["code"] == "network"


def test_a_clock_that_steps_back_neither_stops_polls_nor_freezes_the_figure(home, server, claude):
    home.now -= DAY
    server.reply("claude", claude_reply(3, home.now + HOUR))
    assert entry(home)["headline_percent"] == 3


def test_a_429_under_a_clock_that_was_a_month_ahead_does_not_stop_polls(home, server, claude):
    server.reply("claude", {}, 429)
    assert requests_after(home, server, 30 * DAY) == 1
    server.reply("claude", {}, 500)
    assert [requests_after(home, server, wait) for wait in (-30 * DAY, HOUR)] == [1, 1]


def test_the_reset_of_one_models_window_is_asked_about_too(home, server):
    sign_in(home, "claude")
    opus = {"utilization": 100, "resets_at": iso(home.now + MINUTE)}
    poll(home, server, {**claude_reply(1, home.now + HOUR), "seven_day_opus": opus}, after=0)
    assert requests_after(home, server, MINUTE + SECOND) == 1


def test_a_reset_is_asked_about_at_once_and_again_if_the_vendor_is_late(home, server):
    sign_in(home, "claude")
    poll(home, server, claude_reply(100, home.now + MINUTE), after=0)
    assert requests_after(home, server, MINUTE - 1) == 0
    assert requests_after(home, server, 2 * SECOND) == 1
    assert [requests_after(home, server, MINUTE) for _ in range(5)] == [1, 1, 0, 0, 0]


def test_a_renewed_token_is_used_at_the_next_tick(home, server):
    sign_in(home, "claude", expires=home.now // 1000 - 60)
    server.reply("claude", claude_reply(16, home.now + HOUR))
    assert entry(home)["problem"]["code"] == "expired"
    sign_in(home, "claude", expires=40_000_000_000)
    found = entry(home, "claude", "refresh", "--due")
    assert (found["tier"], found["problem"]) == ("live", None)


def test_geminis_plan_is_asked_once_and_again_an_hour_after_a_failure(home, server):
    sign_in(home, "gemini")
    home.run("config", "set", "services.gemini.live", "true")
    server.reply("gemini-plan", {}, 500)
    reply = gemini_reply(4, home.now + 5 * HOUR)
    assert poll(home, server, reply, 0, "gemini")["headline_percent"] == 4
    server.reply("gemini-plan", {"paidTier": {"name": "Ultra"}, "cloudaicompanionProject": "p-1"})
    plans = [poll(home, server, reply, wait, "gemini")["plan"] for wait in (59 * MINUTE, MINUTE, 2 * HOUR)]
    assert (plans, server.count("gemini-plan")) == ([None, "Ultra", "Ultra"], 2)
    assert server.seen[-1].body == b'{"project":"p-1"}'


def test_a_switch_during_a_429s_wait_hides_the_old_figures_without_a_request(home, server):
    sign_in(home, "codex", account="a")
    poll(home, server, codex_reply(100, home.now + HOUR), 0, "codex")
    server.reply("codex", {}, 429)
    home.run("refresh")
    sign_in(home, "codex", account="another")
    found = entry(home, "codex")
    assert (found["windows"], found["plan"], found["problem"]["code"]) == ([], None, "rate_limited")
    assert server.count("codex") == 2
