"""Scores the split and the runaway alert against a known truth: python -m tests.benchmarks.simulation

The methods' constants were chosen on seeds below 100. docs/methods.md says which seeds gave its figures.
"""

import argparse
from collections import Counter, defaultdict
from functools import cache
from statistics import mean

from aiusagebar.analysis.meter import Run
from aiusagebar.analysis.runaway import comparison_period, new_or_doubled, runaway
from aiusagebar.analysis.shares import CumulativeUsage, allocate_points, usual_rates
from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK
from aiusagebar.model.time import MINUTE, WEEK
from tests.benchmarks.simulated_use import ELSEWHERE, POLL, START, World, as_slots, as_stored

CLEAR_LEAD = 5


def seen_by(window, count=None):
    return Run(window.start, window.resets_at, as_stored(window.readings[:count]))


def by_session(world, calls, points):
    sums = Counter()
    for call, each in zip(calls, points, strict=True):
        sums[world.sessions[call.thread]] += each
    return sums


def score_split(world, minutes, scores):
    """Scores the split of each window at its last reading, using only what was known by then."""
    spent = {model: CumulativeUsage(slots) for model, slots in as_slots(world.calls, lambda call: call.model).items()}
    runs = []
    for window in world.windows[minutes]:
        runs.append(run := seen_by(window))
        end, since = run.readings[-1].at, run.resets_at - max(2 * WEEK, 4 * minutes * MINUTE)
        shown = sum(call.at <= end for call in window.calls)
        truth, calls = (
            by_session(world, window.calls[:shown], window.points[:shown]),
            world.calls_between(run.start, end),
        )
        elsewhere, tokens = truth.pop(ELSEWHERE, 0), sum(call.weighted for call in calls)
        methods = {
            "ours": allocate_points(
                run, calls, usual_rates([each for each in runs if each.start >= since], spent)
            ).points,
            "plain share": [run.used_percent * call.weighted / tokens for call in calls],
        }
        leaders = truth.most_common(2)
        for method, points in methods.items():
            got = by_session(world, calls, points)
            scores["error per session, points"][method] += [abs(got[each] - truth[each]) for each in truth]
            scores["error of the elsewhere row, points"][method].append(abs(run.used_percent - sum(points) - elsewhere))
            if len(leaders) == 2 and leaders[0][1] - leaders[1][1] >= CLEAR_LEAD:
                scores["right top session, %"][method].append(100 * (max(got, key=got.get) == leaders[0][0]))


def runaway_alerts(world):
    """Returns when each runaway alert was raised and whom it named, repeats included."""
    slots = {
        by: [slot for each in as_slots(world.calls, key).values() for slot in each]
        for by, key in ((False, lambda call: call.thread), (True, lambda call: world.sessions[call.thread]))
    }
    raised = []
    for window in world.windows[FIVE_HOURS]:
        told = []
        for count, reading in enumerate(window.readings, 1):
            run, now, past = seen_by(window, count), reading.at, comparison_period(reading.at)

            def recent(since, now=now):
                return world.calls_between(since, now), world.sessions

            @cache
            def usual(by, past=past):
                return sorted(slot.weighted for slot in slots[by] if past.start <= slot.first_at < past.end)

            if (found := runaway(run, now, POLL, recent, usual)) and (news := new_or_doubled(found, told, run, recent)):
                told.append(news)
                raised.append((now, news.thread))
    return raised


def score_runaways(world, scores):
    named = {thread: at for at, thread in reversed(runaway_alerts(world))}
    for child, began in world.runaways.items():
        # One that meets a full window is refused, and takes too little to be a runaway.
        if sum(call.thread == child for call in world.calls_between(began, began + 2 * POLL)) >= 100:
            scores["named within two polls, %"]["ours"].append(100 * (named.get(child, world.end) <= began + 2 * POLL))
            scores["named within four polls, %"]["ours"].append(100 * (named.get(child, world.end) <= began + 4 * POLL))
            scores["named at all, %"]["ours"].append(100 * (child in named))


def score_false_alarms(world, scores):
    weeks = Counter((at - START) // WEEK for at, _ in runaway_alerts(world))
    counts = [weeks[week] for week in range((world.end - START) // WEEK)]
    scores["alerts a week in ordinary work"]["ours"] += counts
    scores["weeks with more than one, %"]["ours"] += [100 * (count > 1) for count in counts]


def simulate(seeds, weeks=4):
    """Returns the scores by part, measure and method."""
    parts = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for seed in seeds:
        world, alone = World(seed, weeks), World(seed, weeks, elsewhere=0)
        for minutes, name in ((FIVE_HOURS, "5 hours"), (ONE_WEEK, "week")):
            score_split(world, minutes, parts[f"Split, {name}"])
        score_split(alone, FIVE_HOURS, parts["Split, 5 hours, no other computer"])
        score_false_alarms(world, parts["Runaway"])
        score_runaways(World(seed, weeks, runaways=weeks - 1), parts["Runaway"])
        score_runaways(World(seed, weeks, runaways=weeks - 1, pace=(0.75, 1.5)), parts["Runaway, half as fast"])
    return parts


def print_scores(parts):
    for part, measures in parts.items():
        print(part)
        for measure, methods in measures.items():
            figures = "  ".join(f"{method} {mean(values):.2f} of {len(values)}" for method, values in methods.items())
            print(f"  {measure:<38} {figures}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=7000)
    parser.add_argument("--seeds", type=int, default=40)
    options = parser.parse_args()
    print_scores(simulate(range(options.first_seed, options.first_seed + options.seeds)))


if __name__ == "__main__":
    main()
