"""Everything that one view of the app shows, gathered in one go."""

from collections.abc import Sequence
from datetime import date

from msgspec import Struct

from aiusagebar.analysis.history import History, Options
from aiusagebar.analysis.meter import Run
from aiusagebar.analysis.split import Split
from aiusagebar.model.accounts import Account
from aiusagebar.model.limits import Status, Window
from aiusagebar.model.time import WEEK, days_period, last_days
from aiusagebar.model.usage import Usage, total_of
from aiusagebar.monitor import agents, insight, usage
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.filters import Filters, Scope, resolve
from aiusagebar.monitor.overview import names_in_force

_GLANCE_DAYS = 14
_PAST_WINDOWS = 40


class Glance(Struct, frozen=True):
    """What the popover adds to the overview."""

    days: list[usage.Day]
    models: list[usage.Row]
    splits: dict[int, Split]  # of each account's headline window
    working: int
    needing: int
    gaps: usage.Gaps


class LimitPage(Struct, frozen=True):
    runs: list[Run]
    view: insight.WindowView | None
    tokens_per_point: list[tuple[Run, float]]


class UsagePage(Struct, frozen=True):
    days: list[usage.Day]
    day: date | None  # to which all that follows is narrowed
    total: Usage
    models: list[usage.Row]
    projects: list[usage.Row]
    sessions: list[usage.Row]
    gaps: usage.Gaps


def glance(monitor: Monitor, statuses: Sequence[Status]) -> Glance:
    scope = _scope(monitor, _GLANCE_DAYS)
    days, names = usage.daily(monitor, scope), scope.names
    splits = {}
    for status in statuses:
        gauge = status.headline
        if not (gauge and gauge.is_official and gauge.resets_at and gauge.used_percent):
            continue
        if view := insight.window_view(monitor, status.account, gauge.window, gauge.resets_at, names):
            splits[status.account.id] = view.split
    now = agents.now_view(monitor, scope)
    return Glance(days, usage.by_model(days), splits, now.working, len(now.attention), usage.gaps(monitor, scope))


def limit_page(monitor: Monitor, account: Account, window: Window, resets_at: int | None) -> LimitPage:
    """Of the window that resets then, or of the latest."""
    since = monitor.host.now() - max(5 * WEEK, _PAST_WINDOWS * (window.minutes or 0) * 60_000)
    runs = insight.listed_runs(monitor, account, window, since)[-_PAST_WINDOWS:]
    if not runs:
        return LimitPage([], None, [])
    view = insight.window_view(monitor, account, window, resets_at or runs[-1].resets_at, names_in_force(monitor))
    return LimitPage(runs, view, insight.tokens_per_point(monitor, account, window, runs))


def usage_page(monitor: Monitor, length: int | None, day: date | None) -> UsagePage:
    scope = _scope(monitor, length)
    with monitor.store.reading():
        days = usage.daily(monitor, scope)
        chosen = [each for each in days if each.date == day]
        if chosen:
            scope = scope.within(days_period(chosen[0].date, chosen[0].date, monitor.host.zone))
        models = usage.by_model(chosen or days)
        sessions = usage.report(monitor, scope, ["session"])
        gaps = usage.gaps(monitor, scope)
    total = total_of(row.usage for row in models)
    projects = usage.merged(usage.Row((row.project,), row.usage, row.tool) for row in sessions)
    return UsagePage(days, day if chosen else None, total, models, projects, sessions, gaps)


def agents_page(monitor: Monitor, root: int | None, tails: agents.Tails) -> agents.Agents:
    """One session, or all the recent ones."""
    if root is None:
        return agents.now_view(monitor, _scope(monitor, 1), tails)
    return agents.session_view(monitor, root, names_in_force(monitor), tails)


def report_page(monitor: Monitor, tool: str, thread: int, thread_id: str) -> str | None:
    return agents.closing_message(monitor, tool, thread, thread_id, names_in_force(monitor))


def history_page(monitor: Monitor, length: int | None, options: Options) -> History:
    return agents.history(monitor, _scope(monitor, length), options)


def _scope(monitor: Monitor, length: int | None) -> Scope:
    scope, host = resolve(monitor, Filters(), names_in_force(monitor)), monitor.host
    return scope.within(usage.all_time(monitor, scope) if length is None else last_days(length, host.now(), host.zone))
