"""Defines a finding: a costly habit, with the tokens that each call would save without it."""

from collections import Counter

from msgspec import Struct, field

from aiusagebar.model.advice import Chain, ReplayCall, Rule


class Finding(Struct):
    rule: Rule
    tool: str
    subject: str = ""  # a repo, or the name of a tool call; empty if it is about the whole tool
    usd: float = 0
    by_session: dict[int, float] = {}  # dollars
    by_payer: dict[int, float] = {}
    count: int = 0  # of the calls, pauses, results, sessions or children that show the habit
    tokens: int = 0  # the sum of their sizes
    is_worthwhile: bool = False
    # Each of these is for one or two rules.
    lean_start: int = 0
    short_cache: bool = False  # one long wait would outlast the cache
    models: Counter[str] = field(default_factory=Counter)  # children on each
    child_types: set[str] = set()
    cheaper_model: str = ""
    in_children: bool = False  # the longer cache or the budget is for children
    longer_cache_usd: float = 0  # what a cache of an hour would save, after its costlier writes
    budget_usd: int = 0  # more than any thread without a loop has cost, and less than one with
    _cuts: list[tuple[ReplayCall, int, int]] = []
    _drops: list[ReplayCall] = []

    @property
    def key(self) -> tuple[Rule, str, str]:
        return self.rule, self.tool, self.subject

    @property
    def mean_tokens(self) -> float:
        return self.tokens / self.count if self.count else 0

    def note(self, call: ReplayCall, tokens: int) -> None:
        """Counts one case of the habit."""
        if call.counts:
            self.count += 1
            self.tokens += tokens

    def save(self, chain: Chain, call: ReplayCall, usd: float) -> None:
        if call.counts:
            self.usd += usd
            self.by_session[chain.start.session] = self.by_session.get(chain.start.session, 0) + usd
            self.by_payer[call.payer] = self.by_payer.get(call.payer, 0) + usd

    def cut(self, chain: Chain, call: ReplayCall, fresh: int, read: int) -> None:
        """Records that a call would have had this many fewer tokens. A negative number adds tokens."""
        self._cuts.append((call, fresh, read))
        self.save(chain, call, fresh * call.fresh_price + read * call.read_price)

    def drop(self, chain: Chain, call: ReplayCall) -> None:
        self._drops.append(call)
        self.note(call, call.context)
        self.save(chain, call, call.cost)

    def apply(self) -> None:
        """Changes the calls, so that the next rule cannot save the same tokens."""
        for call, fresh, read in self._cuts:
            call.fresh, call.read = max(0, call.fresh - fresh), max(0, call.read - read)
            call.rebuilt = max(0, call.rebuilt - max(0, fresh))
        for call in self._drops:
            call.fresh = call.read = call.output = call.rebuilt = 0
            call.dropped = True


def fresh_and_cached(call: ReplayCall, old: int, new: int = 0) -> tuple[int, int]:
    """Returns how many of `old` + `new` tokens a call paid for in full, and how many it read from the cache.

    `old` tokens were in the context before this call, and `new` ones were added by it.
    """
    fresh = min(call.fresh, new + (old if call.is_cold else max(0, old - call.read)))
    return fresh, min(call.read, old + new - fresh)
