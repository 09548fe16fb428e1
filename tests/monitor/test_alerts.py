"""Alerts, from polls of a real server. Each look opens the store anew, so each is also a restart."""

import json
import re
from contextlib import closing

import pytest

from aiusagebar.model.time import DAY, HOUR, MINUTE, SECOND
from aiusagebar.monitor.alerts import raise_alerts, recent_alerts
from aiusagebar.monitor.control import Target
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.limits import statuses
from aiusagebar.monitor.names import Names
from aiusagebar.monitor.shown_alerts import as_message
from tests.support.home import RECORDED
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, codex_reply, poll
from tests.support.server import sign_in

FREE = "Claude is free to work again."


def passed(threshold):
    return f"Claude has passed {threshold}% of its limit (5 hours)."


def shown(home, hide=False, recent=False):
    with closing(Monitor(home.host)) as monitor:
        accounts, names = monitor.accounts(), Names(monitor, hide)
        return (recent_alerts if recent else raise_alerts)(monitor, statuses(monitor, accounts), names)


def look(home, hide=False, recent=False):
    return [each.line(home.host) for each in shown(home, hide, recent)]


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
    [(index, line)] = raised
    told = re.fullmatch(r"At this pace Claude .* \(5 hours\) at about 20:10. Likely between (.*) and (.*)\.", line)
    assert index == 3
    assert "19:20" < told[1] < "20:10" < told[2]


@pytest.fixture
def runaway(home, play):
    """Three days of ordinary work, then a child that uses nine tenths of ten points in five minutes."""
    parent = ClaudeLog(home)
    for quarter in range(8, 288, 2):
        parent.reply(home.now - quarter * 15 * MINUTE, input=10_000)
    assert play(10, 11) == []
    parent.reply(home.now + MINUTE, input=5000)
    ClaudeLog(home, agent="a1", description="Loop forever").reply(home.now + 2 * MINUTE, input=45_000)


def took(points, minutes, calls):
    cause = f"Calls: {calls} · context: 45K tokens"
    return f"“Loop forever” in shop took about {points} points of Claude in {minutes} min. {cause}"


def loop(home, play, *levels, agent="a1"):
    """Returns the alerts while a child makes one more call before each reading."""
    raised = []
    for level in levels:
        ClaudeLog(home, agent=agent, description="Loop forever").reply(home.now + MINUTE, input=45_000)
        raised += [(level, line) for _, line in play(level)]
    return raised


def test_a_runaway_child_is_named_with_its_repo_and_cause_and_can_be_held(home, play, runaway):
    assert play(21, 22) == [(0, took(9, 5, 1))]
    [alert], [hidden] = shown(home, recent=True), shown(home, hide=True, recent=True)
    assert alert.hold_target == hidden.hold_target == Target("claude", "a1", "s1")
    message = as_message(alert, home.host)
    assert (message.kind, message.repo, message.session, message.thread) == ("runaway", "/code/shop", "s1", "a1")
    assert not any(word in str(as_message(hidden, home.host)) for word in ("Loop", "shop"))


def test_a_repeated_command_is_counted_but_not_stored(home, play, runaway):
    log = ClaudeLog(home, agent="a1", description="Loop forever")
    for index in range(6):
        at, call = home.now + 3 * MINUTE + index * SECOND, f"c{index}"
        log.reply(at, tool="Bash", given={"command": "make flaky"}, call=call, read=90_000).result(at, call)
    [(_, line)] = play(21)
    assert line.endswith("Calls: 7 · context: 90K tokens · one command 6 times in a row")
    with closing(Monitor(home.host)) as monitor:
        assert "flaky" not in "".join(monitor.store.db.iterdump())


def test_a_runaway_is_told_again_at_each_doubling(home, play, runaway):
    play(21)
    # Its share of the rise from 11: 90/95 of 20 points is 18.9, and 225/230 of 50 is the first beyond twice that.
    assert loop(home, play, 31, 39, 47, 61, 70) == [(31, took(19, 10, 2)), (61, took(49, 25, 5))]


def test_a_second_child_of_the_session_is_a_new_runaway(home, play, runaway):
    play(21)
    assert loop(home, play, 29, agent="a2") == [(29, took(8, 5, 1))]


def test_a_runaway_that_the_release_stored_is_listed_and_comes_again_only_when_doubled(home, play, runaway):
    play(21)
    with closing(Monitor(home.host)) as monitor:
        [(text,)] = monitor.store.db.execute("SELECT alert FROM alerts")
        released = {
            key: json.loads(text)[key] for key in ["kind", "at", "account", "window", "points", "thread", "minutes"]
        }
        monitor.store.db.execute("UPDATE alerts SET alert = ?", (json.dumps(released),))
    assert (look(home), look(home, recent=True)) == ([], [took(9, 5, 1).partition(" Calls")[0]])
    assert loop(home, play, 27, 35) == [(35, took(23, 15, 3))]


@pytest.mark.parametrize(("tokens", "named"), [([900] * 6, True), ([100] * 5 + [4900], False)])
def test_a_slow_runaway_is_named_in_time_but_not_a_thread_with_a_few_dear_calls(home, play, tokens, named):
    """Both go at 1.62 times the usual 10,000 tokens a quarter-hour."""
    log = ClaudeLog(home)
    for quarter in range(8, 288, 2):
        log.reply(home.now - quarter * 15 * MINUTE, input=10_000)
    raised = play(10, 10)
    for level in (12, 14, 16, 18):
        for index, count in enumerate(tokens):
            log.reply(home.now + MINUTE + index * SECOND, input=count)
        raised += play(level)
    assert ["8 points of Claude in 20 min" in line for _, line in raised] == [True] * named


def test_an_alert_about_a_limit_names_its_top_session(home, play):
    play(70, 70)
    for session, folder, tokens in (("small", "/code/blog", 1000), ("large", "/code/shop", 3000)):
        ClaudeLog(home, session, cwd=folder).prompt(home.now, f"A {session} job").reply(home.now + MINUTE, input=tokens)
    assert play(82, 82) == [(1, f"{passed(80)} Top session: “A large job” in shop, about 9 points.")]
    [alert] = shown(home, recent=True)
    assert (alert.session_id, alert.hold_target) == ("large", None)


@pytest.mark.parametrize("ending", ["cleared", "window spent", "other sign-in", "switched off"])
def test_free_again_comes_once_each_time_a_refusal_ends(home, server, ending):
    def after(reply):
        poll(home, server, reply, service="codex")
        return look(home)

    sign_in(home, "codex")
    refused = json.loads((RECORDED / "endpoints/codex/credits-depleted.json").read_bytes())
    free = ["Codex is free to work again."]
    for _ in range(2):
        assert after(refused) + after(refused) == []
        if ending == "window spent":
            spent = codex_reply(100, home.now + 12 * MINUTE)
            assert after(spent) + after(spent) == []
        elif ending == "other sign-in":
            sign_in(home, "codex", account=f"other {home.now}")
            free = []
        elif ending == "switched off":
            home.run("config", "set", "alerts.free_again", "off")
            free = []
        with_room = codex_reply(1, home.now + HOUR)
        assert (after(with_room), after(with_room), look(home, recent=True)) == (free, [], free)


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
