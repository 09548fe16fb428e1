"""Alerts, from polls of a real server. Each look opens the store anew, so each is also a restart."""

from contextlib import closing

import pytest

from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND
from aiusagebar.monitor.alerts import raise_alerts, recent_alerts
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.limits import statuses
from aiusagebar.monitor.names import Names
from aiusagebar.text.limits import alert_line
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, poll
from tests.support.server import sign_in

FREE = "Claude is free to work again."


def passed(threshold):
    return f"Claude has passed {threshold}% of its limit (5 hours)."


def look(home, hide=False, recent=False):
    with closing(Monitor(home.host)) as monitor:
        accounts, names = monitor.accounts(), Names(monitor, hide)
        found = (
            recent_alerts(monitor, statuses(monitor, accounts), names)
            if recent
            else raise_alerts(monitor, statuses(monitor, accounts), names)
        )
    return [alert_line(each.alert, each.account, each.name, home.now, home.zone) for each in found]


@pytest.fixture
def play(home, server):
    """Poll every five minutes; gives each alert with the index of the reading that raised it."""
    sign_in(home, "claude")
    home.run("config", "set", "alerts.running_out", "false")
    in_two_hours = home.now + 2 * HOUR

    def run(*levels, reset=in_two_hours, weekly=None, week_reset=None):
        raised = []
        for index, level in enumerate(levels):
            poll(home, server, claude_reply(level, reset, weekly, week_reset))
            raised += [(index, line) for line in look(home)]
        return raised

    return run


def test_each_threshold_is_told_once_a_window(home, play):
    assert play(77, 79, 81, 81, 86, 93, 96, 97) == [(2, passed(80)), (6, passed(95))]
    assert (look(home), look(home, recent=True)) == ([], [passed(95)])
    home.now += 2 * HOUR
    assert look(home, recent=True) == []
    assert play(78, 80, reset=home.now + 4 * HOUR) == [(1, passed(80))]


def test_a_reset_time_that_strays_is_the_same_window(home, play):
    reset = home.now + HOUR
    assert play(79, 80, reset=reset) == [(1, passed(80))]
    assert play(80, 81, reset=reset + MINUTE) + play(82, reset=reset - 30 * SECOND) == []


@pytest.mark.parametrize(
    "levels", [(80, 0, 80), (100, 0, 100), (96, 96), (20, 100, 20, 21), (72, 81, 72, 73), (10, 60, 100, 61)], ids=str
)
def test_an_odd_reading_or_a_first_look_raises_nothing(home, play, levels):
    assert play(*levels) == []


def test_a_leap_is_told_once_a_second_reading_bears_it_out(play):
    assert play(40, 97, 97) == [(2, passed(95))]


def test_thresholds_are_the_users_and_can_be_switched_off(home, play):
    home.run("config", "set", "alerts.thresholds", "50,60")
    assert play(49, 50) == [(1, passed(50))]
    home.run("config", "set", "alerts.threshold", "off")
    assert play(55, 60, 61) == []


def test_free_again_comes_at_the_reset_and_only_after_being_blocked(home, play):
    assert play(99, 100, reset=home.now + 12 * MINUTE) == []
    home.now += 2 * MINUTE
    assert (look(home), look(home)) == ([FREE], [])
    assert play(98, 99, reset=home.now + 12 * MINUTE) + play(0, 0, reset=None) == []


def test_free_again_comes_after_a_leap_to_the_limit_that_nothing_followed(home, play):
    play(85, 100, reset=home.now + 12 * MINUTE)
    home.now += 2 * MINUTE
    assert look(home) == [FREE]


def test_a_five_hour_reset_under_a_spent_week_frees_nobody(home, play):
    week = {"week_reset": home.now + 27 * MINUTE}
    assert play(100, 100, reset=home.now + 12 * MINUTE, weekly=100, **week) == []
    assert play(0, reset=None, weekly=100, **week) + play(0, reset=None, weekly=0, **week) == []  # an odd reading
    assert play(0, reset=None, weekly=100, **week) == []
    assert play(0, 0, reset=None, weekly=0) == [(0, FREE)]


def test_two_windows_that_reset_together_free_the_user_once(home, play):
    reset = home.now + 12 * MINUTE
    assert play(100, 100, reset=reset, weekly=100, week_reset=reset) == []
    assert play(0, 0, reset=None, weekly=0) == [(0, FREE)]


@pytest.mark.parametrize("resets_in", [2 * HOUR, 5 * HOUR, None])
def test_an_early_reset_is_accepted_once_confirmed(home, play, resets_in):
    reset = resets_in and home.now + resets_in
    assert play(100, 100) == []
    assert play(0, 1, 2, reset=reset) == [(1, FREE)]
    home.now += 100 * MINUTE
    assert look(home) == []


def test_a_start_long_after_the_reset_tells_nothing(home, play):
    play(100, 100)
    home.now += 3 * HOUR
    assert play(0, 0, reset=None) == []


def test_a_switch_of_account_is_no_reset_and_no_crossing(home, play):
    play(100, 100)
    sign_in(home, "claude", account="second")
    assert play(5, 6, 7) == []
    sign_in(home, "claude", account="the third")
    assert play(90, 91) == []


def test_an_estimate_raises_nothing(home):
    home.run("config", "set", "services.claude.baseline_5h", "1000")
    for _ in range(11):
        home.now += MINUTE
        ClaudeLog(home).reply(home.now, input=100)
        bar = home.json("status")["bar"]
        assert look(home) == []
    assert bar == "Claude ~100%"


def test_running_out_is_told_once_with_its_time(home, play):
    home.run("config", "set", "alerts.running_out", "true")
    # One point a minute since the window opened at 18:30 reaches 100 at 20:10.
    raised = play(35, 40, 45, 50, 55, 60, reset=home.now + 270 * MINUTE)
    assert raised == [(3, "At this pace Claude reaches its limit (5 hours) at about 20:10.")]


@pytest.fixture
def runaway(home, play):
    """Three days of ordinary work, then a child that uses nine tenths of ten points in five minutes."""
    parent = ClaudeLog(home)
    for quarter in range(8, 288, 2):
        parent.reply(home.now - quarter * 15 * MINUTE, input=10_000)
    assert play(10, 11) == []
    parent.reply(home.now + MINUTE, input=5000)
    ClaudeLog(home, agent="a1", description="Loop forever").reply(home.now + 2 * MINUTE, input=45_000)


def test_a_runaway_child_is_named_once(home, play, runaway):
    assert play(21, 22) == [(0, "“Loop forever” took about 9 points of Claude in 5 min.")]
    assert "Loop" not in look(home, hide=True, recent=True)[0]


def test_the_runaway_alert_has_its_own_switch(home, play, runaway):
    home.run("config", "set", "alerts.runaway", "false")
    assert play(21) == []


def test_a_leap_that_the_logs_do_not_bear_out_names_nobody(home, play):
    log = ClaudeLog(home)
    for quarter in range(8, 288, 2):
        log.reply(home.now - quarter * 15 * MINUTE, input=10_000)
    play(10, 11, weekly=1, week_reset=home.now + DAY)
    log.reply(home.now + MINUTE, input=3000)
    assert play(40, 60) == []


def test_free_again_is_not_shown_beside_a_week_that_has_filled_since(home, server):
    sign_in(home, "claude")
    first, week = home.now + 20 * MINUTE, home.now + 3 * DAY
    for used, resets_at in ((92, first), (100, first), (100, first), (1, first + 5 * HOUR), (2, first + 5 * HOUR)):
        poll(home, server, claude_reply(used, resets_at, 97, week))
        look(home)
    assert "free to work again" in str(look(home, recent=True))
    poll(home, server, claude_reply(9, first + 5 * HOUR, 100, week))
    assert "free to work again" not in str(look(home, recent=True))


def test_one_call_is_no_runaway_even_with_no_history_to_compare(home, play):
    ClaudeLog(home).reply(home.now + 4 * MINUTE, input=3000)
    assert [line for _, line in play(42, 100) if "took" in line] == []


def test_a_spending_cap_tells_each_threshold_once_a_month(home, server):
    sign_in(home, "claude")
    raised = []
    for used in (77, 79, 81, 81, 0, 81, 93, 96, 96, 2, 3, 78, 79, 80, 81):  # with one odd 0, and then a new month
        extra = {"is_enabled": True, "monthly_limit": 100, "used_credits": used}
        poll(home, server, {"five_hour": None, "seven_day": None, "extra_usage": extra})
        raised += [(used, line) for line in look(home)]
    told = "Claude has passed {}% of its limit (Spend).".format
    assert raised == [(81, told(80)), (96, told(95)), (80, told(80))]
    assert look(home, recent=True) == [told(80)]
