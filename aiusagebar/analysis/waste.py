"""Finds avoidable spend: calls that only wait or repeat, and contexts that were paid for twice."""

from collections.abc import Sequence

from msgspec import Struct

from aiusagebar.model.advice import ReplayCall
from aiusagebar.model.usage import ACTS, AFTER_COMPACTION, ASIDE, REPEATS, SEVERAL_TOOLS, WAITS, PricedCall

# Vendors cache in blocks, so a little of any context is always paid for again.
_LEAST_REBUILT = 2048


class Rebuild(Struct, frozen=True):
    at: int
    tokens: int
    idle: int  # since the thread's previous call
    weighted: float  # beyond what reading them from the cache would have cost


def only_waits(call: PricedCall | ReplayCall) -> bool:
    return call.flags & (WAITS | ACTS) == WAITS


def only_repeats(call: PricedCall | ReplayCall) -> bool:
    return call.flags & (REPEATS | SEVERAL_TOOLS) == REPEATS


def rebuilt_tokens(before: PricedCall | ReplayCall, call: PricedCall | ReplayCall) -> int:
    """Returns how many tokens that were cached at the call `before` were paid for again by `call`."""
    if before.model != call.model or call.flags & AFTER_COMPACTION or not (before.cache_read or before.cache_write):
        return 0
    # A vendor that reports no cache writes caches all of a request's input.
    cached = before.cache_read + (before.cache_write or before.input)
    fresh = call.input + call.cache_write
    context_kept = fresh + call.cache_read >= 0.9 * cached
    again = min(fresh, cached - call.cache_read)
    return again if context_kept and again >= max(_LEAST_REBUILT, cached / 2) else 0


def rebuilds(calls: Sequence[PricedCall]) -> dict[int, Rebuild]:
    """Returns the cache rebuilds by their index in `calls`, which must be in time order."""
    found: dict[int, Rebuild] = {}
    last: dict[int, PricedCall] = {}
    for index, call in enumerate(calls):
        if call.flags & ASIDE:
            continue
        before, last[call.thread] = last.get(call.thread), call
        if before and (again := rebuilt_tokens(before, call)):
            extra = again * (call.fresh_weight / (call.input + call.cache_write) - call.read_weight)
            found[index] = Rebuild(call.at, again, call.at - before.at, max(0.0, extra))
    return found
