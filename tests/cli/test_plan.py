"""`usagectl plan`, for a user whose weeks are worked out by hand."""

import pytest

from aiusagebar.analysis.meter import Run
from aiusagebar.analysis.plans import covered, demand, replay
from aiusagebar.analysis.shares import CumulativeUsage
from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK, LimitReport, Reading, Window
from aiusagebar.model.plans import Fit, Plan
from aiusagebar.model.time import DAY, HOUR, MINUTE, WEEK, Period
from aiusagebar.model.usage import Slot
from aiusagebar.services.plans import PLANS
from aiusagebar.services.registry import SERVICES
from aiusagebar.store.reports import save_second_hand
from tests.support.logs import ClaudeLog
from tests.support.office import CALL_USD, MONDAY, work


def review(home, *arguments):
    [found] = home.json("plan", "--service", "claude", *arguments)["plans"]
    return found


def fit(found):
    return found["limit_hits"], found["hours_blocked"], found["unused_percent"]


@pytest.fixture
def three_weeks(home):
    """Three whole weeks, seen from the next Monday's first hour."""
    home.now = MONDAY + HOUR
    return lambda points, **options: work(home, points, **options) and review(home)


def test_a_plan_that_is_half_used_fits(home, three_weeks):
    found = three_weeks(1.25)
    assert (found["plan"], found["verdict"], found["lacks"], fit(found)) == ("Max 5x", "keep", [], (0, 0, 50))
    assert found["list_value_usd"] == 120 * CALL_USD
    assert found["price_usd"] == pytest.approx(100 * (21 + 1 / 24) / 30, abs=0.01)
    # A fifth of the size is gone with the 16th call, read on Tuesday at 17:00, which leaves 127 hours.
    assert (found["smaller"]["plan"], fit(found["smaller"])) == ("Pro", (3, 3 * 127, 0))
    assert (found["larger"]["plan"], fit(found["larger"])) == ("Max 20x", (0, 0, 75))
    assert "This plan fits." in home.run("plan").out


def test_light_use_would_fit_the_smaller_plan(three_weeks):
    found = three_weeks(0.25)
    assert (found["verdict"], fit(found), fit(found["smaller"])) == ("smaller", (0, 0, 90), (0, 0, 50))


def test_a_week_that_is_full_on_thursday_calls_for_the_larger_plan(three_weeks):
    # Full with the 32nd call, read 89 hours into the week; at that pace the week wanted 168/89 of the plan.
    found = three_weeks(3.125)
    assert (found["verdict"], fit(found)) == ("larger", (3, 3 * 79, 0))
    assert fit(found["larger"]) == (0, 0, round(100 - 50 * 168 / 89, 1))


def test_the_largest_plan_can_be_outgrown(three_weeks):
    found = three_weeks(3.125, plan="Max 20x")
    assert (found["verdict"], found["larger"]) == ("outgrown", None)


def test_the_user_can_name_a_plan_and_correct_a_price_and_a_size(home, three_weeks):
    found = three_weeks(1.25, plan="Galactic")
    assert (found["verdict"], found["lacks"], found["price_usd"]) == (None, ["unknown_plan"], None)
    assert (fit(found), found["smaller"], found["list_value_usd"]) == ((0, 0, 50), None, 60)
    assert "usagectl config set services.claude.plan NAME" in home.run("plan").out
    for key, value in (("plan", "max 5X"), ('plans."Max 5x".usd', "90"), ("plans.pro.size", "3")):
        assert home.run("config", "set", f"services.claude.{key}", value).code == 0
    found = review(home)
    assert (found["plan"], found["usd_a_month"], found["verdict"]) == ("Max 5x", 90, "smaller")
    assert "Pro = 3× (as you set it)" in found["assumptions"][0]
    assert home.run("config", "set", "services.claude.plans.pro.size", "0").code == 1


def test_one_day_of_history_gives_figures_but_no_verdict(home):
    home.now = MONDAY + DAY
    work(home, 1.25, past_weeks=0)
    found = review(home)
    assert (found["verdict"], found["lacks"], fit(found)) == (None, ["short_history"], (0, 0, None))
    assert (found["list_value_usd"], found["price_usd"]) == (8 * CALL_USD, pytest.approx(100 / 30, abs=0.01))


def test_without_readings_only_the_value_is_known(home):
    ClaudeLog(home).reply(home.now - HOUR, input=100_000)
    found = review(home)
    assert (found["lacks"], fit(found)) == (["no_readings", "unknown_plan"], (None, None, None))
    assert found["list_value_usd"] == CALL_USD
    assert "limit hits and unused quota are unknown" in home.run("plan").out


def test_a_period_before_the_history_has_nothing(home, three_weeks):
    three_weeks(3.125)
    found = review(home, "--month", "2026-03")
    assert (found["verdict"], fit(found), found["list_value_usd"]) == (None, (None, None, None), None)


def test_a_week_whose_end_was_not_seen_is_not_taken_for_unused():
    run = Run(0, WEEK, [Reading(DAY, 10, WEEK)])
    early, late = Slot(HOUR, HOUR, 1), Slot(3 * DAY, 3 * DAY, 1)
    seen = [demand(run, Period(), CumulativeUsage(slots), True).is_seen for slots in ([early], [early, late], [])]
    assert seen == [True, False, False]


def test_short_windows_that_were_never_read_withhold_the_verdict(home, three_weeks):
    three_weeks(0.25)
    home.now += MINUTE
    short = Window(FIVE_HOURS, 1, home.now + HOUR)
    monitor = home.monitor()
    with monitor.store.writing() as db:
        report = LimitReport(home.now, home.now, (short, Window(ONE_WEEK, 0, MONDAY + WEEK)))
        save_second_hand(db, monitor.accounts("claude")[0].id, [report], home.now)
    found = review(home)
    assert (found["verdict"], found["lacks"]) == (None, ["gaps_in_readings"])


def test_short_windows_are_replayed_by_their_own_size():
    # Full after one hour of five, so four times the size is full after four.
    wanted = demand(Run(0, 5 * HOUR, [Reading(HOUR, 100, 5 * HOUR)]), Period(), CumulativeUsage([]), False)
    assert replay([wanted], Period(), Plan("a", size=5), Plan("b", size=10, short_size=20)).fit == Fit(1, HOUR, None)


def test_time_that_two_windows_block_counts_once():
    assert covered([Period(0, 10), Period(5, 12), Period(6, 7), Period(20, 40)], Period(2, 30)) == 20


@pytest.mark.parametrize("service", PLANS)
def test_a_larger_plan_costs_more_and_no_name_is_used_twice(service):
    assert service in SERVICES
    prices = [each.usd for each in sorted((each for each in PLANS[service] if each.size), key=lambda each: each.size)]
    names = [name.lower() for each in PLANS[service] for name in (each.name, *each.aliases)]
    assert prices == sorted(prices)
    assert len(names) == len(set(names))
