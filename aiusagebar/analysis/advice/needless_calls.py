"""The rules that drop whole calls: `repeats` and `waiting`."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from aiusagebar.analysis.advice.finding import Finding
from aiusagebar.analysis.waste import only_repeats, only_waits
from aiusagebar.model.advice import Chain, ReplayCall, Rule

_LEAST_IN_A_ROW = 3  # needless calls; fewer are a retry or a second look
_BUDGET_MARGIN = 1.25
_LEAST_TO_SET_A_BUDGET = 5  # threads without a loop


def _runs(chain: Chain, test: Callable[[ReplayCall], bool]) -> Iterator[list[ReplayCall]]:
    return (list(run) for passes, run in groupby(chain.calls, test) if passes)


def repeats(tool: str, chains: Sequence[Chain]) -> Iterator[Finding]:
    finding, in_children = Finding(Rule.REPEATS, tool), 0.0
    looping: set[int] = set()
    for index, chain in enumerate(chains):
        before = finding.usd
        # A loop may wait between its runs.
        for run in _runs(chain, lambda call: only_repeats(call) or only_waits(call)):
            if len(again := [call for call in run if only_repeats(call)]) >= _LEAST_IN_A_ROW:
                looping.add(index)
                for call in again:
                    finding.drop(chain, call)
        in_children += (finding.usd - before) * chain.start.is_child
    if looping:
        finding.in_children = in_children > finding.usd / 2
        finding.budget_usd = _budget(chains, looping, finding.in_children)
        yield finding


def _budget(chains: Sequence[Chain], looping: set[int], for_children: bool) -> int:
    """Returns an amount for each child or session that would have stopped a loop and nothing else, or 0."""
    costs: dict[int, float] = {}
    with_loop = set()
    for index, chain in enumerate(chains):
        if chain.start.is_child or not for_children:
            unit = index if for_children else chain.start.session
            costs[unit] = costs.get(unit, 0) + sum(call.cost for call in chain.calls)
            if index in looping:
                with_loop.add(unit)
    others = [cost for unit, cost in costs.items() if unit not in with_loop]
    if len(others) < _LEAST_TO_SET_A_BUDGET:
        return 0
    amount = math.ceil(max(others) * _BUDGET_MARGIN)
    return amount if any(costs[unit] > amount for unit in with_loop) else 0


def waiting(tool: str, chains: Sequence[Chain]) -> Iterator[Finding]:
    finding = Finding(Rule.WAITING, tool)
    for chain in chains:
        for run in _runs(chain, only_waits):
            # A parent needs one wait, and is woken by each child that ends meanwhile.
            needed = 1 + sum(run[0].at < end <= run[-1].at for end in chain.child_ends)
            if len(run) - needed >= _LEAST_IN_A_ROW:
                for call in run[needed:]:
                    finding.drop(chain, call)
                    finding.short_cache |= call.counts and call.has_short_cache
    yield finding
