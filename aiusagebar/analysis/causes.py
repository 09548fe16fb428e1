"""Finds the main reason why a repo, session or thread used much of a window."""

from collections.abc import Iterable
from enum import Enum, auto

from msgspec import Struct

from aiusagebar.analysis.waste import Rebuild, only_repeats, only_waits
from aiusagebar.model.usage import PricedCall

_LEAST_POINTS, _LEAST_SHARE = 2, 0.1  # of a part that is worth explaining
_MAIN_SHARE = 1 / 3  # of a part's points
_LARGE_CONTEXT = 100_000  # tokens
_COSTLY = 1.5  # times the price of the window's other calls
_MANY_CALLS = 30


class Cause(Enum):
    REPEATS = auto()
    WAITING = auto()
    REBUILDS = auto()
    CONTEXT = auto()
    MODEL = auto()
    CALLS = auto()
    NONE = auto()  # nothing stands out


class Tally(Struct, gc=False):
    calls: int = 0
    tokens: int = 0  # of context
    points: float = 0
    price: float = 0  # the sum of the calls' weights for a cached token

    def add(self, calls: int, tokens: int, points: float, price: float) -> None:
        self.calls += calls
        self.tokens += tokens
        self.points += points
        self.price += price


def total(tallies: Iterable[Tally]) -> Tally:
    whole = Tally()
    for each in tallies:
        whole.add(each.calls, each.tokens, each.points, each.price)
    return whole


class CallBreakdown(Struct):
    """The calls of a repo, session or thread, summed by model and by kind of waste."""

    by_model: dict[str, Tally] = {}
    by_waste: dict[Cause, Tally] = {}

    def add_call(self, call: PricedCall, points: float, rebuild: Rebuild | None) -> None:
        context = call.input + call.cache_write + call.cache_read
        self.by_model.setdefault(call.model, Tally()).add(1, context, points, call.read_weight)
        if only_waits(call) or only_repeats(call):
            cause = Cause.WAITING if only_waits(call) else Cause.REPEATS
            self.by_waste.setdefault(cause, Tally()).add(1, context, points, 0)
        elif rebuild:
            share = rebuild.weighted / call.weighted
            self.by_waste.setdefault(Cause.REBUILDS, Tally()).add(1, rebuild.tokens, points * share, 0)

    def add(self, other: "CallBreakdown") -> None:
        for model, tally in other.by_model.items():
            self.by_model[model] = total([self.by_model.get(model, Tally()), tally])
        for cause, tally in other.by_waste.items():
            self.by_waste[cause] = total([self.by_waste.get(cause, Tally()), tally])

    @property
    def whole(self) -> Tally:
        return total(self.by_model.values())

    @property
    def main_model(self) -> str:
        return max(self.by_model, key=lambda model: self.by_model[model].points)


def main_cause(part: CallBreakdown, window: CallBreakdown, used_percent: float) -> Cause | None:
    """Returns the main cause, or None if the part is too small to need one. Waste comes first: it can be avoided."""
    whole = part.whole
    if whole.points < max(_LEAST_POINTS, _LEAST_SHARE * used_percent):
        return None
    waste = max(part.by_waste, key=lambda cause: part.by_waste[cause].points, default=None)
    if waste and part.by_waste[waste].points >= _MAIN_SHARE * whole.points:
        return waste
    if whole.tokens >= _LARGE_CONTEXT * whole.calls:
        return Cause.CONTEXT
    own, all_calls = part.by_model[part.main_model], window.whole
    others = all_calls.calls - whole.calls
    if others and own.price / own.calls >= _COSTLY * (all_calls.price - whole.price) / others > 0:
        return Cause.MODEL
    return Cause.CALLS if whole.calls >= _MANY_CALLS else Cause.NONE
