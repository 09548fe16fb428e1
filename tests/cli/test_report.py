"""Days, zones and what a report says of its gaps."""

import csv
from datetime import date, timedelta
from zoneinfo import ZoneInfo

import pytest

from aiusagebar.model.time import HOUR, MINUTE, days_period
from aiusagebar.monitor import usage
from tests.support.figures import scope_of, totals
from tests.support.home import at
from tests.support.logs import ClaudeLog, CodexLog


def days(home, *arguments):
    return {row["key"]: row["output"] for row in home.json("report", *arguments)["rows"]}


def test_a_day_in_seoul_ends_at_its_own_midnight(home):
    home.zone = ZoneInfo("Asia/Seoul")
    midnight = at("2026-12-01T00:00:00+09:00")
    ClaudeLog(home).reply(midnight - 1, output=1).reply(midnight, output=20)
    assert days(home) == {"2026-11-30": 1, "2026-12-01": 20}
    assert days(home, "--since", "2026-12-01") == {"2026-12-01": 20}
    assert days(home, "--until", "2026-11-30") == {"2026-11-30": 1}
    assert days(home, "--by", "month") == {"2026-11": 1, "2026-12": 20}
    assert days(home, "--by", "week") == {"2026-11-30": 21}


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("day", {"2026-09-02": 20, "2026-11-03": 300}),
        ("week", {"2026-08-31": 20, "2026-11-02": 300}),
        ("month", {"2026-09": 20, "2026-11": 300}),
        ("model", {"m": 320}),
    ],
)
def test_rows_hold_only_the_periods_days_and_none_is_empty(home, by, expected):
    log = ClaudeLog(home, model="m")
    for day, output in (("09-01", 1), ("09-02", 20), ("11-03", 300), ("11-04", 4000)):
        log.reply(at(f"2026-{day}T12:00"), output=output)
    assert days(home, "--by", by, "--since", "2026-09-02", "--until", "2026-11-03") == expected


def test_a_zone_that_is_off_by_45_minutes_has_exact_days(home):
    home.zone = ZoneInfo("Asia/Kathmandu")
    midnight = at("2026-12-20T00:00:00+05:45")
    ClaudeLog(home).reply(midnight - 1, output=1).reply(midnight, output=20)
    assert days(home) == {"2026-12-19": 1, "2026-12-20": 20}


@pytest.mark.parametrize(("day", "hours"), [(date(2026, 9, 6), 23), (date(2026, 4, 4), 25)])
def test_santiagos_short_and_long_days_hold_all_their_hours(home, day, hours):
    home.zone, before, after = ZoneInfo("America/Santiago"), day - timedelta(1), day + timedelta(1)
    log, start = ClaudeLog(home), at(f"{before}T00:00:00{'-04:00' if hours == 23 else '-03:00'}")
    for hour in range(24 + hours + 24):
        log.reply(start + hour * HOUR, output=1)
    assert days(home, "--all") == {str(before): 24, str(day): hours, str(after): 24}
    assert days(home, "--since", day, "--until", day) == {str(day): hours}
    monitor, year = home.monitor(), days_period(date(2026, 1, 1), date(2026, 12, 31), home.zone)
    bars = usage.daily(monitor, scope_of(monitor, period=year))
    assert [bar.date for bar in bars] == [date(2026, 1, 1) + timedelta(step) for step in range(365)]
    assert sum(bar.usage.output for bar in bars) == 48 + hours


def test_just_after_midnight_every_view_agrees_on_today(home):
    home.zone, home.now = ZoneInfo("Asia/Tokyo"), at("2026-12-25T01:27:00+09:00")
    ClaudeLog(home, "late").reply(at("2026-12-24T23:00:00+09:00"), output=1)
    ClaudeLog(home, "early").reply(at("2026-12-25T01:00:00+09:00"), output=20)
    assert days(home, "--days", 1) == {"2026-12-25": 20}
    assert days(home, "--days", 1, "--by", "session") == {"early": 20}
    for command in ("history", "agents"):
        assert [each["id"] for each in home.json(command, "--days", 1)["sessions"]] == ["early"]


def test_a_change_of_zone_moves_the_day_and_never_the_total(home):
    ClaudeLog(home).reply(at("2026-12-20T23:30:00"), output=7)
    for zone, day in (("Asia/Seoul", "2026-12-21"), ("America/Los_Angeles", "2026-12-20")):
        home.zone = ZoneInfo(zone)
        assert home.run("reset").code == 0
        assert days(home, "--all") == {day: 7}


def test_cost_and_weighted_tokens_follow_the_users_own_prices(home):
    hourly = {"cache_creation": {"ephemeral_1h_input_tokens": 1000}}
    ClaudeLog(home, model="own").reply(home.now, input=1000, write=3000, read=10_000, output=100, usage=hourly)
    assert (totals(home)["cost_usd"], totals(home)["unpriced_calls"]) == (None, 1)
    assert home.run("config", "set", "prices.own.input", "2").code == 0
    dollars = (1000 * 2 + 2000 * 2.5 + 1000 * 4 + 10_000 * 0.2 + 100 * 10) / 1e6
    assert (totals(home)["cost_usd"], totals(home)["weighted"]) == pytest.approx((dollars, dollars * 200_000))


@pytest.mark.parametrize("broken", [b'{"type": "assistant", "mess', b"\xff\xfe\x00", b"[1, 2]", b"[" * 100_000])
@pytest.mark.parametrize("service", ["claude", "codex"])
def test_a_broken_line_is_counted_shows_in_debug_and_stops_nothing(home, service, broken):
    log = ClaudeLog(home) if service == "claude" else CodexLog(home, home.now).prompt(home.now)
    reply = log.reply if service == "claude" else log.count
    reply(home.now, output=1)
    home.write(log.name, broken + b"\n", append=True)
    reply(home.now, output=20)
    report = home.json("report")
    assert (report["totals"]["output"], report["unreadable_lines"]) == (21, 1)
    assert "1 log line could not be read" in home.run("report").err
    (found,) = home.json("debug")["services"]
    assert found["faults"] == [{"path": str(log.path), "unreadable_lines": 1, "problem": None}]
    assert f"path={log.path}  unreadable_lines=1" in home.run("debug").out


@pytest.mark.parametrize(
    ("service", "old", "new"),
    [
        ("claude", b'"usage"', b'"spent"'),
        ("claude", b"_tokens", b"Tokens"),
        ("claude", b'"assistant"', b'"model"'),
        ("claude", b'"type"', b'"kind"'),
        ("codex", b'"token_count"', b'"tokens"'),
        ("codex", b"_tokens", b"Tokens"),
        ("codex", b'"payload"', b'"body"'),
    ],
)
def test_a_format_that_can_no_longer_be_read_shows_a_mark_and_not_zero(home, service, old, new):
    log = ClaudeLog(home) if service == "claude" else CodexLog(home, home.now - HOUR)
    for minute in range(6):
        moment = home.now - HOUR + minute * MINUTE
        (log.prompt(moment).reply if service == "claude" else log.prompt(moment).finish)(moment, output=5)
    log.path.write_bytes(log.path.read_bytes().replace(old, new))
    status = home.json("status", "--offline")
    assert status["bar"] == f"{service.title()} !"
    assert (status["services"][0]["problem"]["code"], status["services"][0]["windows"]) == ("logs_changed", [])
    result = home.run("report")
    assert "not understood" in result.err and "No calls" not in result.out


@pytest.mark.parametrize("command", [("report", "--by", "project"), ("report", "--by", "session"), ("history",)])
def test_projects_of_the_same_name_are_told_apart(home, command):
    for number, folder in enumerate(("/x/a/src/ui", "/x/b/src/ui", "/x/lib/ui", "/x/shop")):
        ClaudeLog(home, f"s{number}", cwd=folder).prompt(home.now - HOUR).reply(home.now - HOUR + MINUTE, output=1)
    assert {"a/src/ui", "b/src/ui", "lib/ui", "shop"} <= set(home.run(*command).out.split())


@pytest.mark.parametrize("by", ["day", "session", "block"])
def test_csv_says_all_that_json_does_of_a_cost_that_is_incomplete(home, by):
    ClaudeLog(home, "a", model="unheard-of").prompt(home.now - HOUR).reply(home.now - HOUR, input=5)
    [written] = csv.DictReader(home.run("report", "--by", by, "--csv").out.splitlines())
    [row] = home.json("report", "--by", by)["rows"]
    assert written == {key: "" if value is None else str(value) for key, value in row.items()}
    assert (written["unpriced_calls"], written["cost_usd"]) == ("1", "")
