"""Builds the advice view: each costly habit with its evidence, its saving, its trend and its remedy."""

from collections.abc import Sequence
from functools import cache
from zlib import crc32

from msgspec import Struct

from aiusagebar.analysis.advice.finding import Finding
from aiusagebar.analysis.advice.prices import CheaperModelLookup
from aiusagebar.analysis.advice.replay import LEAST_USD, find_habits, trend
from aiusagebar.collect.points import point_size
from aiusagebar.model.accounts import Account
from aiusagebar.model.advice import AdviceStep, Chain, Rule, Trend
from aiusagebar.model.query import Query
from aiusagebar.model.threads import Heading
from aiusagebar.model.time import DAY, day_of, last_days
from aiusagebar.model.usage import ACTS, WEIGHT_DOLLARS, Rate, Usage
from aiusagebar.monitor.core import Monitor
from aiusagebar.monitor.filters import Scope
from aiusagebar.monitor.names import Names, shown_account
from aiusagebar.store import chains, pricing, sessions, usage
from aiusagebar.text import advice as words
from aiusagebar.text import formats
from aiusagebar.text.language import _, ngettext
from aiusagebar.text.limits import window_name
from aiusagebar.text.safe import plain
from aiusagebar.tools.registry import TOOLS

_MOST_SESSIONS = 10
_FEW_DAYS = 7
_COMPARABLE = 0.1  # the smaller of two periods must have cost this much of the larger
_MANY_CALLS = 0.1  # of all


class Example(Struct, frozen=True):
    """A session in which the habit shows."""

    number: int
    heading: Heading
    saving_usd: float


class Points(Struct, frozen=True):
    """A saving in the shortest window of the account that paid for most of it."""

    value: float
    account: Account
    window: str  # its label
    words: str


class Advice(Struct, frozen=True, kw_only=True):
    id: str  # the same in every period, and free of names
    rule: Rule
    tool: str
    product: str
    subject: str
    title: str
    saving_usd: float
    points: Points | None
    share: float  # of the period's cost
    share_before: float | None  # None if the period before has too little to compare
    trend: Trend | None
    evidence: str
    count: int
    session_count: int
    examples: list[Example]  # the costliest first
    steps: list[AdviceStep]
    is_dismissed: bool


class FixedHabit(Struct, frozen=True):
    """A habit that was worth advice in the previous period, and no longer is."""

    id: str
    rule: Rule
    title: str
    product: str
    share: float
    share_before: float


class AdviceView(Struct, frozen=True):
    usage: Usage | None  # None if there were no calls
    advice: list[Advice] = []  # the largest saving first
    dismissed: list[Advice] = []
    mended: list[FixedHabit] = []
    caveats: list[str] = []

    @property
    def saving_usd(self) -> float:
        return sum(each.saving_usd for each in self.advice)

    @property
    def cost_usd(self) -> float | None:
        return self.usage.cost_usd if self.usage else None


class _Replayed(Struct, frozen=True):
    cost_usd: float
    findings: dict[str, Finding]  # by id
    chains: list[Chain]

    def share(self, key: str) -> float:
        return self.findings[key].usd / self.cost_usd if key in self.findings else 0


def advice_view(monitor: Monitor, scope: Scope) -> AdviceView:
    with monitor.store.reading() as db:
        total, cheaper = usage.total(db, scope.query), _cheaper_models(monitor)
        if total is None or not total.cost_usd:
            return AdviceView(total)
        now = _replay(monitor, scope.query, total.cost_usd, cheaper)
        before = _replay_before(monitor, scope, total.cost_usd, cheaper)
        worthwhile = [each for each in now.findings.values() if each.is_worthwhile]
        points = _points(monitor, worthwhile, scope.names)
        found = [_advice(monitor, scope.names, each, points.get(_id_of(each)), now, before) for each in worthwhile]
        shown = [each for each in found if not each.is_dismissed]
        caveats = _caveats(monitor, scope, total, now.chains, shown)
    mended = _fixed_habits(monitor, scope.names, now, before) if before else []
    return AdviceView(total, shown, [each for each in found if each.is_dismissed], mended, caveats)


def set_dismissed(monitor: Monitor, key: str, dismissed: bool) -> None:
    """Dismisses or restores advice. `key` is the id of one item, or a rule's name for all of its kind."""
    if dismissed and _is_dismissed(monitor, key):
        return
    others = [each for each in monitor.settings.dismissed_advice if not (_covers(key, each) or _covers(each, key))]
    monitor.change_settings({("dismissed_advice",): [*others, key] if dismissed else others or None})


def _covers(key: str, other: str) -> bool:
    return f"{other}:".startswith(f"{key}:")


def _is_dismissed(monitor: Monitor, key: str) -> bool:
    return any(_covers(each, key) for each in monitor.settings.dismissed_advice)


def _id_of(finding: Finding) -> str:
    checksum = crc32(finding.subject.encode(errors="replace")) & 0xFFFFFF
    return f"{finding.rule}:{finding.tool}" + (f":{checksum:06x}" if finding.subject else "")


def _replay(monitor: Monitor, query: Query, cost_usd: float, cheaper: CheaperModelLookup) -> _Replayed:
    db = monitor.store.db
    starts = chains.thread_starts(db, Query(period=query.period))
    own = [each for each in chains.chains(db, query, starts) if each.start.tool in TOOLS]
    found = find_habits(own, starts.values(), cost_usd, lambda tool: TOOLS[tool].remedies().usual_start, cheaper)
    return _Replayed(cost_usd, {_id_of(each): each for each in found}, own)


def _replay_before(monitor: Monitor, scope: Scope, cost_usd: float, cheaper: CheaperModelLookup) -> _Replayed | None:
    """Replays the previous period, with as many days as have passed of this one. None if they cannot be compared."""
    period, zone = scope.query.period, monitor.host.zone
    end = min(period.end, last_days(1, monitor.host.now(), zone).end)
    if not 0 < end - period.start < period.start - DAY:
        return None
    first, last = day_of(period.start, zone), day_of(end - 1, zone)
    query = scope.within(last_days((last - first).days + 1, period.start - 1, zone)).query
    total = usage.total(monitor.store.db, query)
    cost = total and total.cost_usd
    if not cost or min(cost, cost_usd) < max(LEAST_USD, _COMPARABLE * max(cost, cost_usd)):
        return None
    return _replay(monitor, query, cost, cheaper)


def _cheaper_models(monitor: Monitor) -> CheaperModelLookup:
    @cache
    def rates_of(model: str, tool: str) -> list[Rate]:
        if stored := pricing.rates_of(monitor.store.db, model):
            return stored
        from aiusagebar.collect.price_list import price_list  # slow to load, so only for a model that was never used
        from aiusagebar.collect.prices import look_up_rates

        return look_up_rates({(model, "", ""): tool}, price_list(monitor.host, monitor.settings))[model, "", ""]

    @cache
    def cheaper(model: str) -> tuple[str, Sequence[Rate]] | None:
        for name, tool in TOOLS.items():  # the tool of the model's maker knows its cheaper models
            if other := tool.remedies().cheaper_model(model):
                return other, [rate for rate in rates_of(other, name) if rate.priced]
        return None

    return cheaper


def _points(monitor: Monitor, findings: Sequence[Finding], names: Names) -> dict[str, Points]:
    found: dict[str, Points] = {}
    for account in monitor.accounts() if findings else ():
        own = [each for each in findings if max(each.by_payer, key=each.by_payer.__getitem__) == account.id]
        if own and (size := point_size(monitor.store.db, account.id, monitor.host.now())):
            window, weighted = size
            shown = shown_account(account, names.hide)
            for each in own:
                value = each.by_payer[account.id] * 1e6 / WEIGHT_DOLLARS / weighted
                line = words.points_line(value, f"{plain(shown.title)} · {window_name(window)}")
                found[_id_of(each)] = Points(value, shown, window.label, line)
    return found


def _subject(finding: Finding, names: Names) -> str:
    if finding.rule is Rule.STARTUP_CONTEXT:
        return str(names.key("repo", finding.subject))
    if finding.rule is Rule.LARGE_RESULTS and names.hide:  # a tool's name can be that of the user's own server
        return _("one tool")
    return finding.subject or finding.tool


def _title(finding: Finding, names: Names) -> str:
    subject = _subject(finding, names)
    return words.title(finding.rule, formats.folder_name(subject) if finding.rule is Rule.STARTUP_CONTEXT else subject)


def _advice(
    monitor: Monitor, names: Names, finding: Finding, points: Points | None, now: _Replayed, before: _Replayed | None
) -> Advice:
    key, tool, subject = _id_of(finding), TOOLS[finding.tool], _subject(finding, names)
    saving = sorted((each for each in finding.by_session.items() if each[1] > 0), key=lambda each: -each[1])
    headings = sessions.headings(monitor.store.db, [number for number, _usd in saving[:_MOST_SESSIONS]])
    return Advice(
        id=key,
        rule=finding.rule,
        tool=finding.tool,
        product=tool.vendor.product,
        subject=subject,
        title=_title(finding, names),
        saving_usd=finding.usd,
        points=points,
        share=now.share(key),
        share_before=before.share(key) if before else None,
        trend=trend(now.share(key), before.share(key)) if before else None,
        evidence=words.evidence(finding, [names.key("model", model) for model, _count in finding.models.most_common()]),
        count=finding.count,
        session_count=len(saving),
        examples=[
            Example(number, names.heading(headings[number], number, is_root=True), usd)
            for number, usd in saving[:_MOST_SESSIONS]
        ],
        steps=words.action(finding, tool, subject),
        is_dismissed=_is_dismissed(monitor, key),
    )


def _fixed_habits(monitor: Monitor, names: Names, now: _Replayed, before: _Replayed) -> list[FixedHabit]:
    # A habit is not fixed just because its tool or repo is no longer used.
    in_use = {(chain.start.tool, repo) for chain in now.chains for repo in ("", chain.start.repo)}
    return [
        FixedHabit(
            key, each.rule, _title(each, names), TOOLS[each.tool].vendor.product, now.share(key), before.share(key)
        )
        for key, each in before.findings.items()
        if each.is_worthwhile
        and not (key in now.findings and now.findings[key].is_worthwhile)
        and trend(now.share(key), before.share(key)) is Trend.BETTER
        and (each.tool, each.subject if each.rule is Rule.STARTUP_CONTEXT else "") in in_use
        and not _is_dismissed(monitor, key)
    ]


def _caveats(monitor: Monitor, scope: Scope, total: Usage, own: Sequence[Chain], shown: Sequence[Advice]) -> list[str]:
    """Returns notes on the limits of this advice."""
    notes, zone = [], monitor.host.zone
    if any(each.points for each in shown):
        notes.append(_("A point is 1% of a limit."))
    if any(each.points is None for each in shown):
        notes.append(
            _("A saving has points only where a plan paid, and its readings have shown what a point is worth.")
        )
    if span := usage.extent(monitor.store.db, scope.query):
        days = (day_of(span.end - 1, zone) - day_of(span.start, zone)).days + 1
        if days < _FEW_DAYS:
            few = ngettext(
                "This covers only {count} day of use, too little to tell a habit from chance.",
                "This covers only {count} days of use, too little to tell a habit from chance.",
                days,
            )
            notes.append(few.format(count=days))
    if any(each.trend is None for each in shown):
        notes.append(_("There is no trend, as this period or the one before has too little use."))
    if total.unpriced_calls:
        notes.append(_("Calls that have no price are left out; add one in the settings."))
    unnamed = sum(not call.used_tool for chain in own for call in chain.calls if call.counts and call.flags & ACTS)
    if unnamed > _MANY_CALLS * total.calls:
        notes.append(_("Some calls have no record of their tool, so repeats and large results may be missed."))
    return notes
