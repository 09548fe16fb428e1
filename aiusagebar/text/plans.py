"""A plan's review in words."""

import math

from aiusagebar.model.accounts import DEFAULT_ACCOUNT
from aiusagebar.model.plans import LEAST_DAYS, Fit, MissingData, Plan, Review, Verdict
from aiusagebar.model.time import HOUR, Zone
from aiusagebar.text import formats
from aiusagebar.text.language import _
from aiusagebar.text.limits import window_name
from aiusagebar.text.safe import plain


def _dollars(value: float | None) -> str:
    return formats.UNKNOWN if value is None else formats.dollars(value).removesuffix(".00")


def plan_name(review: Review) -> str:
    return plain(review.plan.name) if review.plan else _("Unknown plan")


def verdict(review: Review) -> str:
    other = review.smaller if review.verdict is Verdict.SMALLER else review.larger
    sentence = {
        None: _("No verdict."),
        Verdict.KEEP: _("This plan fits."),
        Verdict.SMALLER: _("{plan} would have been enough."),
        Verdict.LARGER: _("This plan often blocks you. {plan} would at least halve that."),
        Verdict.OUTGROWN: _("This plan often blocks you, and no larger one is known to halve that."),
    }[review.verdict]
    return sentence.format(plan=plain(other.plan.name) if other else "")


def value(review: Review, zone: Zone) -> str:
    """Returns a sentence that sets the period's use against what it cost."""
    usage, price, period = review.usage, review.price_usd, review.period
    if usage is None:
        return _("The logs have no call of this account in this period, so the value of its use is unknown.")
    if price and usage.cost_usd is not None:
        words = _("{days}: {value} of use at list prices, for {price} of the plan's price ({ratio}×).")
        ratio = f"{usage.cost_usd / price:.1f}"
    else:
        words, ratio = _("{days}: {value} of use at list prices."), ""
    days = formats.day_range(period.start, period.end, zone)
    return words.format(days=days, value=formats.cost(usage), price=_dollars(price), ratio=ratio)


def table(review: Review) -> list[list[str]]:
    """Returns the headings, and a row for each plan from the smallest up. It has no rows if nothing is known."""

    def row(name: str, plan: Plan | None, fit: Fit | None) -> list[str]:
        figures = [formats.UNKNOWN] * 3
        if fit:
            hours = f"{fit.blocked / HOUR:.1f}".removesuffix(".0")
            figures = [formats.number(fit.hits), hours, formats.percent(fit.unused_percent)]
        return [name, _dollars(plan.usd if plan else None), *figures]

    if not (review.fit or (review.plan and review.plan.usd is not None)):
        return []
    unused = _("Unused ({window})").format(window=window_name(review.longest)) if review.longest else _("Unused")
    smaller, larger = (
        [row(_("{plan} (replayed)").format(plan=plain(each.plan.name)), each.plan, each.fit)] if each else []
        for each in (review.smaller, review.larger)
    )
    own = row(plan_name(review), review.plan, review.fit)
    return [[_("Plan"), _("A month"), _("Limit hits"), _("Hours blocked"), unused], *smaller, own, *larger]


def unknowns(review: Review) -> list[str]:
    """Says what a verdict would need, and how to give it."""
    account = review.account
    own = "" if account.name == DEFAULT_ACCOUNT or account.keys else f".accounts.{account.name}"
    sentences = {
        MissingData.READINGS: _("Without the vendor's readings, limit hits and unused quota are unknown."),
        MissingData.HISTORY: _("A verdict needs {needed} days of finished windows; this period has {days}."),
        MissingData.PLAN: _("The plan is not one of those known ({plans}). To name it: {name}"),
        MissingData.SIZE: _("This plan's size is unknown, so no other can be compared."),
        MissingData.GAPS: _("Much use fell in windows that were not read. Keep the app running, or connect the tool."),
    }
    details = {
        "needed": LEAST_DAYS,
        "days": math.floor(review.days_seen + 0.5),
        "plans": ", ".join(review.known_plans),
        "name": f"usagectl config set services.{account.vendor.id}{own}.plan NAME",
    }
    return [plain(sentences[lack].format(**details)) for lack in review.lacks]


def _described(plan: Plan) -> str:
    size = f" {plan.size:g}×" if plan.size else ""
    if plan.short_size:
        size += " " + _("({size}× in short windows)").format(size=f"{plan.short_size:g}")
    source = _("as you set it") if plan.is_corrected else _("unconfirmed") if plan.is_unconfirmed else ""
    return plain(f"{plan.name} ={size}" if size else plan.name) + (f" ({source})" if source else "")


def assumed_sizes(review: Review) -> list[str]:
    """Says which sizes the replays rest on, and whether the price is in doubt."""
    plans = [
        each
        for each in (review.smaller and review.smaller.plan, review.plan, review.larger and review.larger.plan)
        if each
    ]
    if len(plans) < 2 and not any(each.is_unconfirmed for each in plans):
        return []
    return [_("Assumed: {plans}.").format(plans=", ".join(map(_described, plans)))]


def assumptions(found: list[Review]) -> list[str]:
    """Returns the assumptions that apply to every account's review."""
    said = [
        _("Dollars are list prices, of use in this machine's history; today's plan is taken to have held throughout.")
    ]
    if any(each.smaller or each.larger for each in found):
        said.append(
            _(
                "A replay has the same work at the same times. Work that a full window refused is taken to go on at "
                "that window's average pace. Hours blocked include nights."
            )
        )
    return said


def no_plans() -> str:
    return _("No account with a plan was found.")
