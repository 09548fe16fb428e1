"""The rules that make contexts smaller: `startup_context`, `large_results` and `long_context`."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from aiusagebar.analysis.advice.finding import Finding, fresh_and_cached
from aiusagebar.analysis.grouping import group_by
from aiusagebar.model.advice import Chain, Rule, ThreadStart
from aiusagebar.model.usage import SEVERAL_TOOLS

# All sizes are in tokens.
LARGE_RESULT, KEPT_RESULT = 10_000, 5000
COMPACT_AT = 150_000
_SUMMARY = 5000  # what a compaction writes
_KEPT_BY_COMPACTION = 20_000  # the summary and the files that are read again, on top of the thread's start
_LARGEST_START = 50_000  # the rest of a larger one is conversation, which a compaction sums up too

_LEAST_CASES = 3  # sessions of a repo, or large results of a tool
_STILL_LEAN = 1.5  # times the tool's usual start
_HEAVY = 2  # times a lean start


def startup_context(
    tool: str, chains: Sequence[Chain], starts: Sequence[ThreadStart], usual_start: int
) -> Iterator[Finding]:
    """Yields a finding for each repo whose sessions start with a much larger context than the others.

    `starts` are those of all the tool's threads in the period, since a filter may leave out the lean repos.
    """
    by_repo = group_by((each for each in starts if not (each.is_child or each.is_fork)), lambda each: each.repo)
    typical = {repo: median(each.context for each in own) for repo, own in by_repo.items()}
    lean_repos = {repo for repo, size in typical.items() if size <= _STILL_LEAN * usual_start}
    lean = round(median(typical[repo] for repo in lean_repos)) if lean_repos else usual_start
    children = [each.context for each in starts if each.is_child and each.repo in lean_repos and not each.is_fork]
    lean_child = round(median(children)) if children else lean
    for repo, own in group_by(chains, lambda chain: chain.start.repo).items():
        if not repo or repo in lean_repos or len(by_repo.get(repo, ())) < _LEAST_CASES or typical[repo] < _HEAVY * lean:
            continue
        finding = Finding(Rule.STARTUP_CONTEXT, tool, repo, lean_start=lean)
        for chain in own:
            # What one session has beyond its repo's usual start is its prompt, not its set-up.
            excess = min(
                round(typical[repo]) - lean, chain.start.context - (lean_child if chain.start.is_child else lean)
            )
            for call in chain.calls if excess > 0 else ():
                finding.cut(chain, call, *fresh_and_cached(call, excess))
        finding.count = len(finding.by_session)
        finding.tokens = round(typical[repo]) * finding.count
        yield finding


def large_results(tool: str, chains: Sequence[Chain]) -> Iterator[Finding]:
    """Returns a finding for each kind of tool call whose large results are paid for again in later calls."""
    findings: dict[str, Finding] = {}
    for chain in chains:
        carried: dict[str, int] = {}
        for before, call in pairwise(chain.calls):
            if call.restarts:
                carried = {}
                continue
            name, new = before.used_tool, 0
            if call.added > LARGE_RESULT and name and not (before.flags & SEVERAL_TOOLS or before.dropped):
                new = call.added - KEPT_RESULT
                findings.setdefault(name, Finding(Rule.LARGE_RESULTS, tool, name)).note(call, call.added)
                carried.setdefault(name, 0)
            for each, old in carried.items():
                findings[each].cut(chain, call, *fresh_and_cached(call, old, new * (each == name)))
            if new:
                carried[name] += new
    return (finding for finding in findings.values() if finding.count >= _LEAST_CASES)


def long_context(tool: str, chains: Sequence[Chain]) -> Iterator[Finding]:
    """Yields what compacting at COMPACT_AT tokens would have saved, less the cost of compacting."""
    finding = Finding(Rule.LONG_CONTEXT, tool)
    for chain in chains:
        after_compaction = min(chain.calls[0].context, _LARGEST_START) + _KEPT_BY_COMPACTION
        removed = 0
        for call in chain.calls:
            removed *= not call.restarts
            if call.dropped or (not removed and call.context <= COMPACT_AT):
                continue
            if call.context > COMPACT_AT:
                finding.note(call, call.context)
            fresh, read = fresh_and_cached(call, removed)
            finding.cut(chain, call, fresh, read)
            if call.context - removed > COMPACT_AT:
                # The call's input now pays for the summary, and the call itself starts from a new cache.
                finding.save(chain, call, -_SUMMARY * call.output_price - after_compaction * call.fresh_price)
                removed = call.context - after_compaction
    yield finding
