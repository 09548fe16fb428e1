"""Whether a window will last."""

from datetime import UTC

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aiusagebar.analysis.forecast import forecast
from aiusagebar.analysis.habit import Habit, Week
from aiusagebar.analysis.meter import Run
from aiusagebar.analysis.shares import CumulativeUsage
from aiusagebar.model.limits import Reading
from aiusagebar.model.time import DAY, HOUR, MINUTE, WEEK
from aiusagebar.model.usage import Slot
from aiusagebar.text.forecast import in_full


def run(*points, length=5 * HOUR, unit=MINUTE):
    return Run(0, length, [Reading(round(at * unit), level, length) for at, level in points])


def test_steady_use_gives_the_straight_line():
    lasting = forecast(run((30, 5), (60, 10)), HOUR)
    end = lasting.at_reset
    assert (lasting.runs_out, end.at, end.percent) == (False, 5 * HOUR, pytest.approx(50))
    assert 10 <= end.low < 50 < end.high
    short = forecast(run((30, 20), (60, 40)), HOUR)
    assert in_full(short, HOUR, UTC).startswith("At this pace it runs out about 02:30, 2 h 30 min early.")
    assert HOUR < short.earliest_at < short.runs_out_at


def test_the_recent_rate_counts_for_more_than_the_average():
    # 0.6 of no use at all, and 0.4 of 40 points in four days, for another three.
    found = forecast(run((2, 40), (4, 40), length=WEEK, unit=DAY), 4 * DAY)
    assert (found.at_reset.percent, found.points_a_day) == (pytest.approx(52), 20)


def test_a_crunch_after_light_weeks_goes_by_its_own_pace():
    light_weeks = Habit(week=Week((5 / 168,) * 168, 1, UTC))
    crunch = forecast(run((1, 20), (2, 40), length=WEEK, unit=DAY), 2 * DAY, light_weeks)
    assert crunch.runs_out_at == pytest.approx(5 * DAY, abs=MINUTE)


def test_a_burst_is_not_averaged_away():
    # Three slow hours, then two points a minute, which fills the window 15 minutes later.
    found = forecast(run((90, 20), (180, 50), (185, 60), (190, 70)), 190 * MINUTE)
    assert found.earliest_at <= 205 * MINUTE <= found.runs_out_at <= 206 * MINUTE


def test_the_logs_carry_the_last_reading_on():
    habit, calls = Habit(tokens_per_point=1000), CumulativeUsage([Slot(61 * MINUTE, 63 * MINUTE, 30_000)])
    assert forecast(run((30, 5), (60, 10)), 64 * MINUTE, habit, calls).path[0].percent == pytest.approx(40)
    assert forecast(run((30, 70), (60, 80)), 64 * MINUTE, habit, calls).path[0].percent < 100


@pytest.mark.parametrize("earlier", [88, 80, 40])
def test_88_percent_with_60_percent_of_the_week_gone_runs_out_first(earlier):
    found = forecast(run((2, earlier), (4.2, 88), length=WEEK, unit=DAY), round(4.2 * DAY))
    assert found.runs_out
    assert found.runs_out_at < WEEK


@pytest.mark.parametrize(
    ("points", "now"),
    [([(60, 30)], 60), ([(59, 30), (60, 31)], 60), ([(2, 3), (12, 9)], 12), ([(30, 5), (60, 10)], 200),
     ([(30, 0), (60, 0)], 60), ([(30, 50), (60, 100)], 60)],
    ids=["one reading", "close together", "just begun", "stale", "unused", "spent"],
)  # fmt: skip
def test_there_is_no_forecast_without_enough_to_go_on(points, now):
    assert forecast(run(*points), now * MINUTE) is None


def test_a_reset_that_is_years_away_gets_no_forecast():
    assert forecast(run((1000, 10), (2000, 20), length=5000 * DAY, unit=DAY), 2000 * DAY) is None


@given(st.lists(st.tuples(st.integers(0, 299), st.integers(0, 100)), min_size=1, max_size=12).map(sorted))
def test_the_verdict_the_time_and_the_line_agree(points):
    now = points[-1][0] * MINUTE
    if found := forecast(run(*points), now):
        assert found.path[0].at <= now < found.at_reset.at == 5 * HOUR
        assert all(found.path[0].percent <= each.low <= each.percent <= each.high <= 100 for each in found.path)
        assert found.runs_out == (found.at_reset.percent == 100)
        times = [at or 5 * HOUR for at in (found.earliest_at, found.runs_out_at, found.latest_at)]
        assert now < times[0] <= times[1] <= times[2] <= 5 * HOUR
