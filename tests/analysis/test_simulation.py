"""A short run of the benchmark's simulation, so that a change for the worse fails here."""

from statistics import mean

from tests.benchmarks.simulation import simulate


def test_the_methods_meet_their_targets_and_beat_their_baselines():
    parts = simulate([500, 501], weeks=2)
    split, runaway = parts["Split, 5 hours"], parts["Runaway"]
    errors, forecasts = split["error per session, points"], parts["Forecast, 5 hours"]["error at the reset, points"]
    assert mean(errors["ours"]) < min(2, mean(errors["plain share"]) / 2)
    assert mean(split["right top session, %"]["ours"]) >= 95
    assert mean(forecasts["ours"]) < mean(forecasts["straight line"])
    assert mean(runaway["named within two polls, %"]["ours"]) == 100
    assert mean(parts["Runaway, half as fast"]["named at all, %"]["ours"]) >= 80
    assert max(runaway["alerts a week in ordinary work"]["ours"]) <= 1
