"""Applies the rules one after another, each to the calls as the ones before have left them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise

from aiusagebar.analysis.advice import context, needless_calls, prices
from aiusagebar.analysis.advice.finding import Finding
from aiusagebar.analysis.grouping import group_by
from aiusagebar.analysis.waste import rebuilt_tokens
from aiusagebar.model.advice import Chain, Rule, ThreadStart, Trend
from aiusagebar.model.usage import AFTER_COMPACTION

LEAST_USD, LEAST_SHARE = 2, 0.03
# An occasional pause or costly child is normal, so a few such cases must cost more to count as a habit.
_OCCASIONAL, _FEW_CASES, _LEAST_SHARE_OF_FEW = (Rule.CACHE_REBUILD, Rule.CHILD_MODEL), 10, 0.1
_KEPT_CONTEXT = 0.7  # a context that shrinks to less has been compacted or cleared, even if the log does not say so
_CLEAR_CHANGE = 0.2


def find_habits(
    chains: Sequence[Chain],
    starts: Collection[ThreadStart],
    cost_usd: float,
    usual_start: Callable[[str], int],
    cheaper: prices.CheaperModelLookup,
) -> list[Finding]:
    """Returns all findings, the largest first, and changes the chains. The worthwhile ones share no token."""
    found = []
    for tool, own in group_by(chains, lambda chain: chain.start.tool).items():
        for chain in own:
            _compare_neighbours(chain)
        own_starts = [each for each in starts if each.tool == tool]
        for findings in _rules(tool, own, own_starts, usual_start(tool), cheaper):
            for finding in [each for each in findings if each.usd > 0]:
                finding.is_worthwhile = _is_worthwhile(finding, cost_usd)
                if finding.is_worthwhile:
                    finding.apply()
                found.append(finding)
    return sorted(found, key=lambda finding: -finding.usd)


def _is_worthwhile(finding: Finding, cost_usd: float) -> bool:
    is_occasional = finding.rule in _OCCASIONAL and finding.count < _FEW_CASES
    return finding.usd >= max(LEAST_USD, (_LEAST_SHARE_OF_FEW if is_occasional else LEAST_SHARE) * cost_usd)


def _rules(
    tool: str,
    chains: Sequence[Chain],
    starts: Sequence[ThreadStart],
    usual_start: int,
    cheaper: prices.CheaperModelLookup,
) -> Iterator[Iterator[Finding]]:
    yield needless_calls.repeats(tool, chains)
    yield needless_calls.waiting(tool, chains)
    yield context.startup_context(tool, chains, starts, usual_start)
    yield context.large_results(tool, chains)
    yield context.long_context(tool, chains)
    yield prices.cache_rebuild(tool, chains)
    yield prices.child_model(tool, chains, cheaper)


def _compare_neighbours(chain: Chain) -> None:
    """Sets the fields of each call that depend on the call before it."""
    for before, call in pairwise(chain.calls):
        old, size = before.fresh + before.read, call.fresh + call.read
        call.idle, call.added = call.at - before.at, size - old - before.output
        call.restarts = bool(call.flags & AFTER_COMPACTION) or size < _KEPT_CONTEXT * old
        call.is_cold = call.read < min(old, size) / 2 or call.restarts
        if call.is_cold:
            call.rebuilt = rebuilt_tokens(before, call)


def trend(share: float, share_before: float) -> Trend:
    """Compares a habit's shares of two periods' costs, as the amount of work differs between them."""
    if not share_before:
        return Trend.NEW
    if abs(share - share_before) <= _CLEAR_CHANGE * max(share, share_before):
        return Trend.SAME
    return Trend.BETTER if share < share_before else Trend.WORSE
