"""Reviews whether each account is on the right plan."""

from collections.abc import Sequence

from msgspec.structs import replace

from aiusagebar.analysis import plans as rules
from aiusagebar.analysis.meter import runs
from aiusagebar.analysis.shares import CumulativeUsage
from aiusagebar.model.accounts import DEFAULT_ACCOUNT, Account
from aiusagebar.model.limits import Status, Window
from aiusagebar.model.plans import DAYS_A_MONTH, LEAST_DAYS, Fit, MissingData, Plan, Review
from aiusagebar.model.query import fold
from aiusagebar.model.time import DAY, MINUTE, Period, day_of, day_start
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.limits import statuses
from aiusagebar.monitor.names import shown_account
from aiusagebar.monitor.selection import Selection, period_of
from aiusagebar.services.plans import PLANS
from aiusagebar.settings.schema import ServiceSettings
from aiusagebar.store import readings, usage
from aiusagebar.store.limit_hits import limit_hits


def reviews(monitor: Monitor, accounts: Sequence[Account], period: Period, hide: bool) -> list[Review]:
    """Returns a review for each account whose service sells plans."""
    with monitor.store.reading():
        found = [
            _review(monitor, status, period)
            for status in statuses(monitor, accounts, forecasts=False)
            if status.account.vendor.id in PLANS
        ]
    return [replace(each, account=shown_account(each.account, hide)) for each in found]


def reviews_for(monitor: Monitor, selection: Selection) -> list[Review]:
    """Returns every account's review for the window's dates. A limit cannot be narrowed by the other filters."""
    period = period_of(selection.dates, monitor.host) or Period()
    return reviews(monitor, monitor.accounts(), period, monitor.settings.hide_names)


def _named(name: str, plans: Sequence[Plan]) -> Plan | None:
    return next((each for each in plans if fold(name.strip()) in map(fold, (each.name, *each.aliases))), None)


def _corrected(listed: Sequence[Plan], settings: ServiceSettings) -> list[Plan]:
    """Returns the service's plans with the user's prices and sizes, and with the user's own plans."""
    plans = {each.name: each for each in listed}
    for name, given in settings.plans.items():
        plan = _named(name, list(plans.values())) or Plan(name)
        if given.usd is not None:
            plan = replace(plan, usd=given.usd, is_corrected=True)
        if given.size is not None:
            plan = replace(plan, size=given.size, short_size=None, is_corrected=True)
        plans[plan.name] = plan
    return list(plans.values())


def _plan_of(status: Status, settings: ServiceSettings, plans: Sequence[Plan]) -> Plan | None:
    own = settings if status.account.name == DEFAULT_ACCOUNT else settings.accounts.get(status.account.name, settings)
    name = own.plan or status.plan
    return (_named(name, plans) or Plan(name)) if name else None


def _with_history(monitor: Monitor, account: Account, asked: Period) -> Period:
    """Cuts a period to the time from the day of the account's first call or reading until now."""
    db, now, zone = monitor.store.db, monitor.host.now(), monitor.host.zone
    calls = usage.extent(db, usage.paid_by(account.id, Period()))
    first = min(now, calls.start if calls else now, readings.first_reading_at(db, account.id, 0) or now)
    end = min(asked.end, now)
    return Period(min(end, max(asked.start, day_start(day_of(first, zone), zone))), end)


def _demands(
    monitor: Monitor, account: Account, windows: Sequence[Window], period: Period
) -> tuple[list[rules.Demand], bool]:
    """Returns the windows' demands, and whether the readings have gaps. `windows` has the longest last."""
    if not windows:
        return [], False
    db, since = monitor.store.db, period.start - (windows[-1].minutes or 0) * MINUTE
    spent = CumulativeUsage(usage.slots(db, usage.paid_by(account.id, Period(since))))
    demands = [
        rules.demand(run, period, spent, window is windows[-1])
        for window in windows
        for run in runs(readings.series(db, account.id, window.label, since), window.minutes or 0)
        if run.resets_at > period.start and run.readings[0].at <= period.end
    ]
    return demands, rules.has_gaps(demands, spent, period)


def _fit(monitor: Monitor, status: Status, demands: Sequence[rules.Demand], period: Period) -> Fit:
    labels = {gauge.label for gauge in status.blocking if gauge.window.minutes}
    hits = [hit for hit in limit_hits(monitor.store.db, status.account.id) if hit.label in labels]
    blocks = [Period(hit.at, hit.until or hit.last_seen_at) for hit in hits if not hit.has_overage]
    count = sum(period.start <= hit.at <= period.end for hit in hits)
    return Fit(count, rules.covered(blocks, period), rules.unused_percent(demands))


def _review(monitor: Monitor, status: Status, asked: Period) -> Review:
    account = status.account
    settings = monitor.settings.service(account.vendor.id)
    plans = _corrected(PLANS[account.vendor.id], settings)
    plan, period = _plan_of(status, settings, plans), _with_history(monitor, account, asked)
    windows = sorted((each.window for each in status.blocking if each.window.minutes), key=lambda w: w.minutes or 0)
    demands, has_gaps = _demands(monitor, account, windows, period)
    days, fit = rules.days_seen(demands), _fit(monitor, status, demands, period) if demands else None
    smaller, larger = (
        rules.replay(demands, period, plan, other) if plan and other else None
        for other in (rules.neighbours(plan, plans) if plan and fit else (None, None))
    )
    lacks = [] if days >= LEAST_DAYS - 0.5 else [MissingData.HISTORY if fit else MissingData.READINGS]
    if has_gaps:
        lacks.append(MissingData.GAPS)
    if not (plan and plan.size):
        lacks.append(MissingData.SIZE if plan in plans else MissingData.PLAN)
    months = (period.end - period.start) / DAY / DAYS_A_MONTH
    return Review(
        account=account,
        period=period,
        plan=plan,
        price_usd=plan.usd * months if plan and plan.usd is not None else None,
        usage=usage.total(monitor.store.db, usage.paid_by(account.id, asked)),
        longest=windows[-1] if windows else None,
        days_seen=days,
        fit=fit,
        smaller=smaller,
        larger=larger,
        verdict=rules.verdict(fit, smaller, larger, min(days, months * DAYS_A_MONTH)) if fit and not lacks else None,
        lacks=tuple(lacks),
        known_plans=tuple(each.name for each in plans),
    )
