"""The forecast of a user whose week is known."""

import pytest

from aiusagebar.model.time import DAY, HOUR, MINUTE
from aiusagebar.monitor.alerts import raise_alerts
from aiusagebar.monitor.limits import statuses
from aiusagebar.monitor.names import Names
from tests.support.home import at
from tests.support.office import MONDAY, work
from tests.support.replies import entry

WEDNESDAY_NOON, FRIDAY_EVENING = MONDAY + 2 * DAY + 12 * HOUR, MONDAY + 4 * DAY + 17 * HOUR


def ahead(home):
    return entry(home)["windows"][0]["forecast"]


def alerts(home):
    monitor = home.monitor()
    raised = raise_alerts(monitor, statuses(monitor, monitor.accounts()), Names(monitor, hide=False))
    return [each.line(home.host) for each in raised if each.alert.kind != "threshold"]


@pytest.mark.parametrize(("past_weeks", "runs_out"), [(3, False), (0, True)])
def test_80_percent_on_friday_evening_lasts_once_the_weekend_is_known_to_be_idle(home, past_weeks, runs_out):
    home.now = FRIDAY_EVENING
    work(home, 2, past_weeks)
    found = ahead(home)
    assert (bool(found["runs_out_at"]), found["knows_week"]) == (runs_out, not runs_out)
    assert found["percent_at_reset"] == pytest.approx(100 if runs_out else 80, abs=1)
    assert len(alerts(home)) == runs_out


def test_a_week_that_runs_out_gives_a_range_and_a_daily_allowance(home):
    home.now = WEDNESDAY_NOON
    work(home, 2.75)
    found = ahead(home)
    # The 37th call fills it, on Friday at 13:30. So far 19 calls have left 47.75 points for four and a half days.
    filled = at("2026-12-25T13:30:00")
    assert at(found["runs_out_at"]) == pytest.approx(filled, abs=HOUR)
    assert at(found["earliest_at"]) < filled
    assert found["percent_a_day"] == 10.61
    assert found["chance_of_running_out"] > 0.5
    assert "Going by your usual week, it runs out about Fri 1" in home.run("status").out
    [line] = alerts(home)
    assert "Up to 10% a day makes it last." in line
    assert alerts(home) == []


def test_calls_since_the_last_reading_count(home):
    home.now = WEDNESDAY_NOON
    log = work(home, 2)
    assert ahead(home)["runs_out_at"] is None
    log.reply(home.now + MINUTE, input=2_000_000)  # 40 points
    home.now += 20 * MINUTE
    assert entry(home)["windows"][0]["used_percent"] == 38
    assert ahead(home)["runs_out_at"]


def test_quota_that_is_about_to_go_unused_is_told_near_the_reset_and_as_an_alert_only_if_asked(home):
    home.now = FRIDAY_EVENING + DAY
    work(home, 1)
    assert ahead(home)["unused_percent"] == pytest.approx(60, abs=0.5)
    assert "About 60% is likely to go unused." in home.run("status").out
    assert alerts(home) == []
    home.run("config", "set", "alerts.unused", "true")
    assert alerts(home) == ["About 60% of Claude's limit (Week) is likely to go unused by Mon 00:00."]
    assert alerts(home) == []
