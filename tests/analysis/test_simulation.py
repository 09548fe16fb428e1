"""A short run of the benchmark's simulation, so that a change for the worse fails here."""

from statistics import mean

from tests.benchmarks import forecasts
from tests.benchmarks.simulation import simulate


def test_the_methods_meet_their_targets_and_beat_their_baselines():
    parts = simulate([500, 501], weeks=2)
    split, runaway = parts["Split, 5 hours"], parts["Runaway"]
    errors = split["error per session, points"]
    assert mean(errors["ours"]) < min(2, mean(errors["plain share"]) / 2)
    assert mean(split["right top session, %"]["ours"]) >= 95
    assert mean(runaway["named within two polls, %"]["ours"]) == 100
    assert mean(parts["Runaway, half as fast"]["named at all, %"]["ours"]) >= 80
    assert max(runaway["alerts a week in ordinary work"]["ours"]) <= 1


def test_the_forecast_beats_the_method_that_knew_nothing_of_the_week():
    parts = forecasts.simulate([500, 501, 502, 503], weeks=4)
    for name in ("Week", "5 hours"):
        errors = parts[name]["error at the reset, points"]
        assert mean(errors["ours"]) < 0.9 * mean(errors["1.0.0"])
        assert 60 < mean(parts[name]["range holds, %"]["ours"]) < 95
