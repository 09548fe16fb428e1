"""Explains where a window's percentage went."""

from collections.abc import Sequence

from msgspec import Struct

from aiusagebar.analysis.meter import Run, run_ending, runs
from aiusagebar.analysis.shares import CumulativeUsage, usual_rates
from aiusagebar.analysis.split import Split, into_repos, thread_parts
from aiusagebar.model.accounts import Account
from aiusagebar.model.limits import Gauge, LimitHit, Status, Window
from aiusagebar.model.time import DAY, EARLIEST, MINUTE, WEEK, Period
from aiusagebar.model.usage import PricedCall
from aiusagebar.monitor import remotes
from aiusagebar.monitor.core import PAIRED, Monitor
from aiusagebar.monitor.limits import models_of
from aiusagebar.monitor.names import Names
from aiusagebar.store import pricing, readings, sessions, usage
from aiusagebar.store.limit_hits import limit_hits
from aiusagebar.store.sql import Db

_LEAST_POINTS = 5  # below this, a window's tokens per point is mostly rounding


class WindowView(Struct, frozen=True):
    run: Run
    split: Split
    unheard: list[tuple[str, int | None]] = []  # machines whose part may be missing, and when each was last seen
    hits: list[LimitHit] = []  # the periods in which it was full


def window_to_explain(
    statuses: Sequence[Status], label: str = "", prefer_binding: bool = False
) -> tuple[Status, Gauge] | None:
    """Picks the fullest of the windows with this label, or else of the accounts' headlines. Official ones win.

    With `prefer_binding`, an account's binding window is used instead of its headline.
    """
    candidates = [
        (status, gauge)
        for status in statuses
        for gauge in status.gauges
        if (
            gauge.label.lower() == label.lower()
            if label
            else gauge is ((prefer_binding and status.binding) or status.headline or status.gauges[0])
        )
    ]
    return max(candidates, key=_fullness, default=None)


def fullest_first(monitor: Monitor, statuses: Sequence[Status], label: str = "") -> list[tuple[Status, Gauge]]:
    """Returns each account's most pressing window, or the one with this label, if it has readings to explain.

    A plan that is used only in an editor or another program whose logs we lack has nothing to tell, so it comes last.
    """

    def order(pair: tuple[Status, Gauge]) -> tuple[bool, tuple[bool, float]]:
        (status, gauge), now = pair, monitor.host.now()
        recent = usage.paid_by(status.account.id, Period(now - (gauge.window.minutes or 0) * MINUTE))
        has_logs = status.account.vendor.id in PAIRED or bool(usage.last_call_at(monitor.store.db, recent))
        return has_logs, _fullness(pair)

    chosen = [pair for status in statuses if (pair := window_to_explain([status], label, prefer_binding=True))]
    with_readings = [pair for pair in chosen if latest_runs(monitor, pair[0].account, pair[1].window, 1)]
    return sorted(with_readings, key=order, reverse=True)


def _fullness(pair: tuple[Status, Gauge]) -> tuple[bool, float]:
    return pair[1].is_official, pair[1].used_percent or 0


def runs_of(monitor: Monitor, account: Account, window: Window, since: int = 0) -> list[Run]:
    if window.minutes is None:
        return []
    return runs(readings.series(monitor.store.db, account.id, window.label, since), window.minutes)


def listed_runs(monitor: Monitor, account: Account, window: Window, since: int = 0) -> list[Run]:
    """Returns the runs to choose from, the current one last. Empty ones, which idle windows make, are left out."""
    found = sorted(runs_of(monitor, account, window, since), key=lambda run: run.readings[-1].at)
    return [run for run in found if run is found[-1] or any(each.used_percent for each in run.readings)]


def latest_runs(monitor: Monitor, account: Account, window: Window, count: int) -> list[Run]:
    """Returns the last `count` of the listed runs, or all if there are fewer. It reads no further back than it must."""
    length = (window.minutes or 0) * MINUTE
    reach = (count + 1) * length
    while reach and (since := monitor.host.now() - reach) > EARLIEST:
        # A run that ended sooner than this may have begun before the readings that were fetched.
        whole = [run for run in listed_runs(monitor, account, window, since) if run.readings[-1].at > since + length]
        if len(whole) >= count:
            return whole[-count:]
        reach *= 4
    return listed_runs(monitor, account, window)[-count:]


def priced_calls(db: Db, account: int, period: Period) -> tuple[list[PricedCall], dict[int, int]]:
    """Returns the period's calls in order, with each thread's last call before it, and each thread's session root."""
    roots = usage.busy_threads(db, usage.paid_by(account, period))
    return pricing.priced_calls(db, roots, account, period), roots


def calls_against(
    monitor: Monitor, account: Account, window: Window, period: Period
) -> tuple[list[PricedCall], dict[int, int]]:
    """Returns `priced_calls`, keeping only the calls that count against this window."""
    with monitor.store.reading() as db:
        calls, roots = priced_calls(db, account.id, period)
    models = models_of(monitor, account, window)
    return (calls if models is None else [call for call in calls if call.model in models]), roots


def _spent(monitor: Monitor, account: Account, window: Window, period: Period) -> CumulativeUsage:
    return CumulativeUsage(
        usage.slots(monitor.store.db, usage.paid_by(account.id, period, models_of(monitor, account, window)))
    )


def window_view(monitor: Monitor, account: Account, window: Window, resets_at: int, names: Names) -> WindowView | None:
    """Splits the window that resets at `resets_at`. Returns None if it has no readings."""
    length = (window.minutes or 0) * MINUTE
    since = resets_at - max(2 * WEEK, 4 * length)
    with monitor.store.reading() as db:
        known = [each for each in runs_of(monitor, account, window, since - length) if since <= each.start < resets_at]
        if (run := run_ending(known, resets_at)) is None:
            return None
        end = run.readings[-1].at + 1
        counted = usage.paid_by(account.id, Period(since, end), models_of(monitor, account, window))
        rate = usual_rates(
            known, {model: CumulativeUsage(slots) for model, slots in usage.slots_by_model(db, counted).items()}
        )
        calls, roots = calls_against(monitor, account, window, Period(run.start, end))
        parts, elsewhere = thread_parts(run, calls, rate)
        for part in parts.values():
            part.breakdown.by_model = {
                names.key("model", model): each for model, each in part.breakdown.by_model.items()
            }
        hits = [hit for hit in limit_hits(db, account.id) if hit.label == window.label and run.start <= hit.at < end]
        numbers = {*parts, *(roots[thread] for thread in parts)}
        headings = {
            number: names.heading(heading, number, is_root=roots.get(number, number) == number)
            for number, heading in sessions.headings(db, numbers).items()
        }
    repos, is_for_any_program = into_repos(parts, roots, headings), account.vendor.id not in PAIRED
    split = Split(run.used_percent, elsewhere, repos, rate is not None, len(run.readings), is_for_any_program)
    unheard = [(names.key("machine", each.name), each.seen_at) for each in remotes.unheard(monitor, run.resets_at)]
    return WindowView(run, split, unheard, hits)


def tokens_per_point(
    monitor: Monitor, account: Account, window: Window, found: Sequence[Run]
) -> list[tuple[Run, float]]:
    if not found:
        return []
    spent = _spent(monitor, account, window, Period(found[0].start - DAY))
    rates = []
    for run in found:
        # Once a window is full, further use moves nothing.
        last = next((reading for reading in run.readings if reading.used_percent >= 100), run.readings[-1])
        if last.used_percent >= _LEAST_POINTS and (tokens := spent.between(run.start, last.at)) > 0:
            rates.append((run, tokens / last.used_percent))
    return rates
