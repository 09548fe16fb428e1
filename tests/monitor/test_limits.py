"""Tiers, the estimate, token-free sources and baselines. An Opus 5 input token weighs 1."""

import os

import pytest

from aiusagebar.model.time import DAY, HOUR, MINUTE, iso
from tests.support.home import at
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, codex_reply, entry, gemini_reply, poll
from tests.support.server import sign_in


def offline(home, *keys, service="claude"):
    return [tuple(window[key] for key in keys) for window in entry(home, service, "status", "--offline")["windows"]]


def bar(home):
    return home.json("status", "--offline")["bar"]


def baselines(home):
    table = home.json("config")["settings"]["services"]["claude"]
    return table["baseline_5h"], table["baseline_week"]


def cache(home, reply, fetched_at, of="account-a", signed_in="account-a"):
    cached = {"fetchedAtMs": fetched_at, "accountUuid": of, "utilization": reply}
    home.write(".claude.json", {"oauthAccount": {"accountUuid": signed_in}, "cachedUsageUtilization": cached})


def test_a_figure_steps_down_from_live_to_observed_to_zero_to_the_estimate(home, server):
    sign_in(home, "claude")
    home.run("config", "set", "services.claude.baseline_5h", "1000")
    poll(home, server, claude_reply(40, at("2026-12-25T20:30"), 30, home.now + DAY), after=0)
    log, seen = ClaudeLog(home), []
    steps = ("19:10:00", None), ("19:10:01", None), ("20:00", 900), ("20:30", None), ("20:45", 250)
    for moment, tokens in steps:
        home.now = at(f"2026-12-25T{moment}")
        if tokens:
            log.reply(home.now, input=tokens)
        seen.append(offline(home, "tier", "used_percent", "at_least")[0])
    assert seen == [
        ("live", 40, False),
        ("observed", 40, False),
        ("observed", 40, True),
        ("observed", 0, False),
        ("estimate", 25, False),
    ]
    assert offline(home, "tier", "resets_at") == [
        ("estimate", "2026-12-26T01:30:00Z"),  # no earlier than the vendor's last reset allows
        ("observed", "2026-12-26T19:00:00Z"),
    ]
    assert "at least 30%" in home.run("status", "--offline").out
    assert bar(home) == "Claude ~25%"


@pytest.mark.parametrize(("minutes", "live_for"), [(1, 10), (30, 60)])
def test_live_lasts_two_intervals_or_ten_minutes(home, server, minutes, live_for):
    sign_in(home, "claude")
    home.run("config", "set", "poll_minutes", minutes)
    poll(home, server, claude_reply(40, home.now + 4 * HOUR))
    home.now += live_for * MINUTE
    assert offline(home, "tier") == [("live",)]
    home.now += 1
    assert offline(home, "tier") == [("observed",)]


def test_an_idle_window_gives_way_to_the_estimate_at_the_first_call(home, server):
    sign_in(home, "claude")
    poll(home, server, claude_reply(0, None))
    home.now += HOUR
    assert offline(home, "tier", "used_percent") == [("observed", 0)]
    ClaudeLog(home).reply(home.now, input=700)
    assert offline(home, "tier", "used_percent", "weighted") == [("estimate", None, 700)]
    assert bar(home) == "Claude –"


def test_an_inferred_reset_is_marked_approximate_and_the_vendors_wins(home, server):
    ClaudeLog(home).reply(at("2026-12-25T17:30"), input=100)
    assert "resets in about 3 h 0 min" in home.run("status").out
    sign_in(home, "claude")
    poll(home, server, claude_reply(3, at("2026-12-25T22:30")), after=0)
    assert "resets in 3 h 30 min" in home.run("status").out


def test_the_estimate_covers_the_open_block_and_the_last_seven_days(home):
    log = ClaudeLog(home)
    for moment, tokens in (
        ("18T18:00", 5000),
        ("19T09:00", 400),
        ("25T10:50", 200),
        ("25T15:10", 30),
        ("25T18:00", 20),
    ):
        log.reply(at(f"2026-12-{moment}"), input=tokens)
    home.run("config", "set", "services.claude.baseline_5h", "200")
    home.run("config", "set", "services.claude.baseline_week", "500")
    assert offline(home, "weighted", "used_percent", "resets_at") == [
        (50, 25, "2026-12-25T20:00:00Z"),
        (650, 100, None),
    ]
    assert bar(home) == "Claude ~25%"  # a full estimate does not block


def test_a_window_that_the_vendor_has_dropped_goes(home, server):
    sign_in(home, "codex")
    poll(home, server, codex_reply(38, home.now + HOUR), service="codex")
    found = poll(home, server, codex_reply(12, home.now + DAY, 604_800), service="codex")
    assert [(window["label"], window["used_percent"]) for window in found["windows"]] == [("Weekly", 12)]


def test_the_bars_forms(home, server):
    sign_in(home, "claude")
    poll(home, server, claude_reply(15, home.now + HOUR, 99.6, home.now + DAY))
    seen = [bar(home)]
    for key, value in (("services.claude.pin", "weekly"), ("bar.show", "left"), ("bar.compact", "true")):
        home.run("config", "set", key, value)
        seen.append(bar(home))
    assert seen == ["Claude 15%", "Claude 99%", "Claude 1% left", "C1"]


def test_a_spent_week_is_the_headline_whatever_is_pinned(home, server):
    sign_in(home, "claude")
    home.run("config", "set", "services.claude.pin", "5h")
    assert poll(home, server, claude_reply(0, None, 100, home.now + DAY))["headline_percent"] == 100


def test_claude_codes_cached_reply_counts_from_when_it_was_fetched_and_the_newest_wins(home, server):
    sign_in(home, "claude")
    reset = home.now + 3 * HOUR
    cache(home, claude_reply(21, reset), home.now - HOUR)
    assert offline(home, "tier", "used_percent", "observed_at") == [("observed", 21, iso(home.now - HOUR))]
    poll(home, server, claude_reply(30, reset))
    cache(home, claude_reply(25.5, reset), home.now - MINUTE)
    assert bar(home) == "Claude 30%"
    home.now += 2 * MINUTE
    cache(home, claude_reply(33, reset), home.now - MINUTE)
    assert offline(home, "tier", "used_percent") == [("live", 33)]


def test_a_cached_reply_of_another_sign_in_does_not_show(home):
    sign_in(home, "claude")
    cache(home, claude_reply(100, home.now + HOUR), home.now - MINUTE, "someone else")
    assert bar(home) == "Claude –"


def test_codexs_logs_give_figures_with_no_token(home):
    home.run("config", "set", "services.codex.live", "false")
    moment, reset = home.now - 2 * MINUTE, home.now + HOUR
    limits = {"primary": {"used_percent": 38.0, "window_minutes": 300, "resets_at": reset // 1000}}
    lines = [
        ("session_meta", {"id": "t1"}),
        ("event_msg", {"type": "token_count", "info": None, "rate_limits": limits}),
    ]
    records = [{"timestamp": iso(moment), "type": kind, "payload": payload} for kind, payload in lines]
    home.write(".codex/sessions/2026/12/25/rollout-t1.jsonl", records)
    assert offline(home, "tier", "used_percent", "observed_at", service="codex") == [("live", 38, iso(moment))]


@pytest.mark.parametrize(("service", "reply"), [("claude", claude_reply), ("codex", codex_reply)])
def test_after_a_switch_the_old_sign_ins_figures_do_not_show(home, server, service, reply):
    sign_in(home, service, account="a")
    poll(home, server, reply(100, home.now + HOUR), service=service)
    home.now += MINUTE
    sign_in(home, service, account="another")
    server.reply(service, {}, 500)
    assert entry(home, service)["windows"] == []
    assert poll(home, server, reply(5, home.now + HOUR), service=service)["headline_percent"] == 5


def test_reset_hides_the_last_figures_and_keeps_past_readings(home, server):
    sign_in(home, "gemini")
    home.run("config", "set", "services.gemini.live", "true")
    reset = home.now + HOUR
    poll(home, server, gemini_reply(60, reset), service="gemini")
    home.now += MINUTE
    assert home.run("reset").code == 0
    assert bar(home) == "Gemini –"
    poll(home, server, gemini_reply(61, reset), service="gemini")
    kept = home.monitor().store.db.execute("SELECT used_percent FROM readings ORDER BY first_at").fetchall()
    assert kept == [(60,), (61,)]


def test_calibrate_takes_the_peak_finished_block_and_the_peak_week_before_today(home):
    log = ClaudeLog(home)
    calls = {"11-20T10:00": 9000, "12-01T10:20": 300, "12-01T14:59": 400, "12-01T15:00": 50, "12-07T23:00": 100}
    for moment, tokens in {**calls, "12-08T09:00": 600, "12-25T18:00": 8000}.items():
        log.reply(at(f"2026-{moment}"), input=tokens)
    [found] = home.json("calibrate")["baselines"]
    assert (found["block_start"], found["week_end"]) == ("2026-12-01T10:00:00Z", "2026-12-08T00:00:00Z")
    assert baselines(home) == (700, 850)
    home.run("calibrate", "--days", "60")
    assert baselines(home) == (9000, 9000)


def test_the_first_scan_calibrates_only_with_a_week_of_logs(home):
    ClaudeLog(home).reply(home.now - 6 * DAY, input=500)
    home.run("status")
    assert baselines(home) == (0, 0)
    ClaudeLog(home).reply(home.now - 8 * DAY, input=300)
    home.run("status")
    assert baselines(home) == (500, 800)


@pytest.mark.parametrize(("case", "baseline"), [("on", 900), ("off", 500), ("live", 500)])
def test_a_new_peak_raises_the_baseline_once_its_block_has_finished(home, server, case, baseline):
    ClaudeLog(home).reply(home.now - 8 * DAY, input=500).reply(home.now - MINUTE, input=900)
    home.run("config", "set", "auto_calibrate", case != "off")
    home.run("status")
    assert baselines(home)[0] == 500
    home.now += 5 * HOUR
    if case == "live":
        sign_in(home, "claude")
        cache(home, claude_reply(1, home.now + 5 * HOUR), home.now)
    home.run("status", "--offline")
    assert baselines(home)[0] == baseline


def test_a_baseline_that_the_user_cleared_stays_clear_after_an_idle_month(home):
    log = ClaudeLog(home).reply(home.now - 8 * DAY, input=500)
    home.run("status")
    home.run("config", "set", "services.claude.baseline_5h", 0)
    for days in (31, 1):
        home.now += days * DAY
        log.reply(home.now, input=70)
        home.run("status")
    assert baselines(home)[0] == 0


def test_a_baseline_that_the_user_lowered_stays_until_there_is_a_new_peak(home):
    log = ClaudeLog(home).reply(home.now - 8 * DAY, input=500)
    home.run("status")
    home.run("config", "set", "services.claude.baseline_5h", "100")
    log.reply(home.now - DAY, input=300)
    home.run("status")
    assert baselines(home)[0] == 100


def test_an_estimate_that_misses_a_log_is_marked(home):
    home.run("config", "set", "services.claude.baseline_5h", 1_000_000)
    ClaudeLog(home).reply(home.now - HOUR, input=100_000)
    assert home.json("status")["bar"] == "Claude ~10%"
    locked = ClaudeLog(home, "locked").reply(home.now - HOUR, input=800_000).path
    locked.chmod(0)
    if os.access(locked, os.R_OK):
        pytest.skip("permissions do not bind this user")
    assert home.json("status")["bar"] == "Claude ~10%!"
    assert "locked.jsonl could not be read" in entry(home)["problems"][-1]["message"]
