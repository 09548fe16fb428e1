"""Scores the forecast on simulated weeks, beside the method of version 1.0.0: python -m tests.benchmarks.forecasts

The constants were chosen on seeds below 100. docs/methods.md says which seeds gave its figures.
"""

import argparse
from collections import defaultdict
from datetime import UTC
from functools import cache

from aiusagebar.analysis.forecast import forecast
from aiusagebar.analysis.habit import learn, learning_span
from aiusagebar.analysis.meter import Run, level_at, smoothed_readings
from aiusagebar.analysis.shares import CumulativeUsage
from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK
from aiusagebar.model.time import DAY, HOUR, MINUTE, SLOT, WEEK, Period
from tests.benchmarks.simulated_use import POLL, START, as_slots, as_stored
from tests.benchmarks.simulated_weeks import VariedWorld
from tests.benchmarks.simulation import print_scores

MOMENTS = 20


def first_method(run):
    """Returns the percentage at the reset and when it runs out, from 0.6 of the recent rate and 0.4 of the mean."""
    length, readings = run.resets_at - run.start, smoothed_readings(run)
    last, lookback = readings[-1], DAY if length > 2 * DAY else 25 * MINUTE
    if last.at - readings[1].at < lookback // 3 or last.at - readings[0].at < lookback * 3 // 4:
        return None
    since = max(readings[0].at, last.at - lookback)
    recent = (last.used_percent - level_at(readings, since)) / (last.at - since)
    rate = 0.6 * recent + 0.4 * last.used_percent / (last.at - readings[0].at)
    at_reset = last.used_percent + rate * (run.resets_at - last.at)
    return min(100, at_reset), last.at + (100 - last.used_percent) / rate if at_reset > 100 else None


def habits(world, minutes):
    """Returns a function that gives what would have been learnt by a time."""
    stored = [Run(each.start, each.resets_at, as_stored(each.readings)) for each in world.windows[minutes]]
    spent = CumulativeUsage(as_slots(world.calls)[None])

    @cache
    def learnt(now):
        period = Period(max(START, now - learning_span(minutes)), now)
        runs = [
            Run(run.start, run.resets_at, past)
            for run in stored
            if run.start >= period.start and (past := [each for each in run.readings if each.at <= now])
        ]
        return learn(runs, spent, period, UTC)

    return lambda now: learnt(now // DAY * DAY)  # once a day is quicker, and differs little


def moments(world, minutes):
    """Yields each finished window with the two methods' forecasts at even moments, half way between two polls."""
    habit_at = habits(world, minutes)
    for window in world.windows[minutes]:
        step, found = len(window.readings) // MOMENTS, []
        for count in range(step, len(window.readings), step) if window.resets_at <= world.end else ():
            run = Run(window.start, window.resets_at, as_stored(window.readings[:count]))
            now = run.readings[-1].at + POLL // 2
            logged = CumulativeUsage(as_slots(world.calls_between(now - 2 * SLOT, now)).get(None, []))
            if (ours := forecast(run, now, habit_at(now), logged)) and (first := first_method(run)):
                found.append((now, ours, first))
        yield window, found


def score_forecast(world, minutes, scores, first_week_scores):
    for window, found in moments(world, minutes):
        into = first_week_scores if window.start < START + WEEK else scores
        ran_out, warned = window.level >= 100, {"ours": False, "1.0.0": False}
        for now, ours, (first_percent, first_at) in found:
            end = ours.at_reset
            into["range holds, %"]["ours"].append(100 * (round(end.low) <= round(window.level) <= round(end.high)))
            methods = {
                "ours": (end.percent, ours.runs_out_at, ours.runs_out),
                "1.0.0": (first_percent, first_at, first_at is not None),
            }
            for method, (percent, at, warns) in methods.items():
                into["error at the reset, points"][method].append(abs(percent - window.level))
                warned[method] |= warns
                if warns:
                    into["warnings that come true, %"][method].append(100 * ran_out)
                if ran_out:
                    into["warned when it did run out, %"][method].append(100 * warns)
                    if 0 < (full_at := window.calls[-1].at) - now <= HOUR // 2:
                        late = min(at or window.resets_at, full_at + HOUR) - full_at
                        into["error in the last half hour, minutes"][method].append(abs(late) / MINUTE)
        for method, was_warned in warned.items() if found else ():
            if was_warned:
                into["warned windows that ran out, %"][method].append(100 * ran_out)
            if ran_out:
                into["full windows ever warned of, %"][method].append(100 * was_warned)


def simulate(seeds, weeks=8):
    """Returns the scores by part, measure and method. Short windows are many, so a fifth of the seeds will do."""
    parts = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for index, seed in enumerate(seeds):
        world = VariedWorld(seed, weeks)
        for minutes, name in ((ONE_WEEK, "Week"), (FIVE_HOURS, "5 hours"))[: 1 if index % 5 else 2]:
            score_forecast(world, minutes, parts[name], parts[f"{name}, in a user's first week"])
    return parts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=52000)
    parser.add_argument("--seeds", type=int, default=100)
    options = parser.parse_args()
    print_scores(simulate(range(options.first_seed, options.first_seed + options.seeds)))


if __name__ == "__main__":
    main()
