"""Sharing a window's points among calls."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from aiusagebar.analysis.meter import Run, runs
from aiusagebar.analysis.shares import CumulativeUsage, TokensPerPoint, allocate_points, usual_rates
from aiusagebar.analysis.split import Split, into_repos, thread_parts
from aiusagebar.model.limits import FIVE_HOURS, Reading
from aiusagebar.model.threads import Heading
from aiusagebar.model.time import HOUR, MINUTE, SECOND
from aiusagebar.model.usage import WAITS, PricedCall, Slot
from aiusagebar.text import insight
from aiusagebar.text.formats import percent

RESET = 5 * HOUR


def meter(*levels, every=10):
    return Run(0, RESET, [Reading(step * every * MINUTE, level, RESET) for step, level in enumerate(levels, 1)])


def shares(run, *calls, rates=None):
    """Calls as minute and weight; gives each one's points, then those used elsewhere."""
    found = allocate_points(run, [PricedCall(round(at * MINUTE), 1, "m", weight) for at, weight in calls], rates)
    return pytest.approx([*found.points, found.elsewhere])


def test_a_single_reading_is_shared_by_weighted_tokens():
    assert shares(meter(40), (1, 300), (2, 100)) == [30, 10, 0]


def test_each_rise_goes_to_the_calls_since_the_last_and_one_with_none_is_elsewhere():
    assert shares(meter(10, 10, 16, 23), (5, 1), (15, 200), (25, 100)) == [10, 4, 2, 7]


def test_calls_before_the_window_and_after_the_last_reading_take_nothing():
    assert shares(meter(10), (-1, 50), (5, 1), (11, 50)) == [0, 10, 0, 0]


def test_a_rise_that_lags_its_call_is_not_elsewhere():
    assert shares(meter(5, 12), (1, 100), (9.5, 100)).expected[-1] == pytest.approx(0)


def test_80_0_80_is_no_rise():
    assert shares(meter(80, 0, 80), (5, 1), (25, 100)) == [80, 0, 0]


def test_a_confirmed_early_reset_starts_again():
    assert shares(meter(80, 0, 1, 4), (5, 100), (25, 1), (35, 1)) == [0, 1, 3, 0]


def test_a_rise_far_beyond_its_calls_is_elsewhere_once_the_usual_rate_is_known():
    run, calls = meter(5, 30), [(5, 500), (15, 400)]
    assert shares(run, *calls) == [5, 25, 0]
    assert shares(run, *calls, rates=TokensPerPoint(100)) == [5, 4, 21]


def test_each_models_rate_is_learned_from_the_meter():
    spent = {
        model: CumulativeUsage([Slot((10 * step + 4) * MINUTE, (10 * step + 5) * MINUTE, tokens) for step in steps])
        for model, tokens, steps in (("cheap", 1300, range(0, 12, 2)), ("dear", 700, range(1, 12, 2)))
    }
    run = meter(*range(8, 97, 8))
    assert usual_rates([run], spent).by_model == pytest.approx({"cheap": 1300 / 8, "dear": 700 / 8})
    assert usual_rates([meter(8, 16, 24, 32)], spent) is None


moments = st.integers(-HOUR // SECOND, 11 * HOUR // SECOND).map(lambda seconds: seconds * SECOND)
resets = st.sampled_from([RESET, RESET + MINUTE, 7 * HOUR, 10 * HOUR, None])
levels = st.one_of(st.integers(0, 100), st.floats(0, 100).map(lambda level: round(level, 2)))
readings = st.lists(st.builds(Reading, moments, levels, resets), min_size=1, max_size=25)
weights = st.one_of(st.just(0), st.integers(1, 10**7))
calls = st.lists(
    st.builds(PricedCall, moments, st.integers(1, 6), st.just("m"), weights, st.sampled_from([0, WAITS])), max_size=30
)


@settings(max_examples=200)
@given(readings, calls, st.one_of(st.none(), st.builds(TokensPerPoint, st.floats(1, 10**7))))
@example([Reading(HOUR, 0, RESET), Reading(2 * HOUR, 2, RESET), Reading(3 * HOUR, 0, RESET)], [], None)
def test_points_are_never_negative_and_add_up_to_the_reading(readings, calls, rates):
    """Whatever the readings do: reset early, fall, leave gaps or repeat an instant."""
    sessions = {1: 1, 2: 1, 3: 1, 4: 4, 5: 5, 6: 5}
    headings = {thread: Heading(str(thread), repo=f"/code/{root % 2}") for thread, root in sessions.items()}
    for run in runs(readings, FIVE_HOURS):
        parts, elsewhere = thread_parts(run, sorted(calls, key=lambda call: call.at), rates)
        points = [*(part.points for part in parts.values()), elsewhere]
        assert min(points) >= 0
        assert sum(points) == pytest.approx(run.used_percent, abs=1e-9)
        assert all(0 <= part.waiting_points <= part.points + 1e-9 for part in parts.values())
        lines = [*insight.lines(Split(run.used_percent, elsewhere, into_repos(parts, sessions, headings), True, 3))]
        for kind in ("repo", "session"):
            shown = sum(int(line.shown.replace("<1", "0")) for line in lines if line.kind in (kind, "elsewhere"))
            assert f"{shown}%" == percent(run.used_percent)
