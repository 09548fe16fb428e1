"""The rules that pay less for the same tokens: `cache_rebuild` and `child_model`."""

import re
from collections.abc import Callable, Iterator, Sequence

from aiusagebar.analysis.advice.finding import Finding
from aiusagebar.model.advice import Chain, ReplayCall, Rule
from aiusagebar.model.time import HOUR, MINUTE
from aiusagebar.model.usage import Rate

ROUTINE_CALLS = 50  # a child that needs more had a task of some size
# These agent types need a strong model, or cannot be given another.
_NOT_ROUTINE = re.compile("review|plan|architect|guardian|compact|fork", re.IGNORECASE)
_SHORTEST_CACHE = 5 * MINUTE
_CLEARLY_CHEAPER = 0.75  # of the price

# Given a model, returns a cheaper one of the same maker, with its rates.
CheaperModelLookup = Callable[[str], tuple[str, Sequence[Rate]] | None]


def cache_rebuild(tool: str, chains: Sequence[Chain]) -> Iterator[Finding]:
    """Yields the cost of the caches that expired during pauses, and what a one-hour cache would have saved."""
    finding = Finding(Rule.CACHE_REBUILD, tool)
    by_longer_cache = {False: 0.0, True: 0.0}  # for parents, and for children
    for chain in chains:
        for call in chain.calls:
            kept = 0
            if call.rebuilt and call.idle >= _SHORTEST_CACHE:
                finding.note(call, call.rebuilt)
                finding.cut(chain, call, call.rebuilt, -call.rebuilt)
                kept = call.rebuilt if call.idle < HOUR else 0
            if call.counts and call.has_short_cache:
                gain = kept * (call.fresh_price - call.read_price)
                by_longer_cache[chain.start.is_child] += gain - (call.fresh - kept) * (
                    call.hour_price - call.fresh_price
                )
    finding.in_children = by_longer_cache[True] > by_longer_cache[False]
    finding.longer_cache_usd = by_longer_cache[finding.in_children]
    yield finding


def child_model(tool: str, chains: Sequence[Chain], cheaper: CheaperModelLookup) -> Iterator[Finding]:
    """Returns what routine children would have saved on a cheaper model."""
    findings: dict[str, Finding] = {}
    for chain in chains:
        calls = [call for call in chain.calls if not call.dropped] if chain.start.is_child else []
        if len(calls) > ROUTINE_CALLS or _NOT_ROUTINE.search(chain.start.agent_type):
            continue
        seen = False
        for call in calls:
            if not call.counts or (other := cheaper(call.model)) is None:
                continue
            model, rates = other
            if (cost := _cost_at(call, rates)) < _CLEARLY_CHEAPER * call.cost:
                if model not in findings:
                    findings[model] = Finding(Rule.CHILD_MODEL, tool, model, cheaper_model=model)
                findings[model].save(chain, call, call.cost - cost)
                if not seen:
                    findings[model].note(call, 0)
                    findings[model].models[call.model] += 1
                    findings[model].child_types.add(chain.start.agent_type)
                    seen = True
    return iter(findings.values())


def _cost_at(call: ReplayCall, rates: Sequence[Rate]) -> float:
    for rate in rates:
        if rate.since <= call.at < rate.until and rate.above < call.context <= rate.up_to:
            written = (call.cache_write - call.cache_write_1h) * rate.cache_write
            logged = call.input * rate.input + written + call.cache_write_1h * rate.cache_write_1h
            fresh = logged * call.fresh / (call.input + call.cache_write or 1)
            return (fresh + call.read * rate.cache_read + call.output * rate.output) / 1e6
    return call.cost
