"""Times what the forecasts add to `status`: tests/isolated python -m tests.benchmarks.forecast_speed CORPUS

CORPUS is a home made by make_corpus.py. Its Claude account gets a reading every five minutes, for ever longer.
"""

import argparse
import time
from contextlib import closing

from msgspec.structs import replace

from aiusagebar.model.limits import FIVE_HOURS, ONE_WEEK, LimitReport, Window
from aiusagebar.model.time import MINUTE, WEEK, last_days
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.limits import statuses
from aiusagebar.monitor.plans import reviews
from aiusagebar.store.reports import save_second_hand
from aiusagebar.system.host import wall_clock
from tests.benchmarks.measuring import scratch_home


def report(at, now):
    """Returns the limits at a time, for two windows that rise evenly to 90% and are half over at `now`."""
    windows = []
    for minutes in (FIVE_HOURS, ONE_WEEK):
        length = minutes * MINUTE
        gone = (at - now + length // 2) % length
        windows.append(Window(minutes, 90 * gone // length, at - gone + length))
    return LimitReport(at, at, tuple(windows))


def cpu_ms(work):
    times = []
    for _ in range(9):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * min(times)


def measure(monitor, weeks):
    now, accounts = monitor.host.now(), monitor.accounts("claude")
    with monitor.store.writing() as db:
        save_second_hand(
            db, accounts[0].id, [report(at, now) for at in range(now - weeks * WEEK, now, 5 * MINUTE)], now
        )
    assert [gauge.forecast.knows_week for gauge in statuses(monitor, accounts)[0].gauges] == [True, True]
    added = cpu_ms(lambda: statuses(monitor, accounts)) - cpu_ms(lambda: statuses(monitor, accounts, forecasts=False))
    plan = cpu_ms(lambda: reviews(monitor, accounts, last_days(30, now, monitor.host.zone), hide=False))
    print(f"{weeks} weeks of readings: two forecasts take {added:.0f} ms of CPU, and the plan's review {plan:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    with scratch_home(parser.parse_args().corpus) as home:
        now = wall_clock()
        with closing(Monitor(replace(home.host, now=lambda: now))) as monitor:
            monitor.scan()
            for weeks in (6, 52):
                measure(monitor, weeks)


if __name__ == "__main__":
    main()
