"""The habits that advice is about, and the calls on which their savings are worked out."""

from enum import StrEnum

from msgspec import Struct


class Rule(StrEnum):
    """In the order in which they are applied: the more specific cause gets a token that two could save."""

    REPEATS = "repeats"
    WAITING = "waiting"
    STARTUP_CONTEXT = "startup_context"
    LARGE_RESULTS = "large_results"
    LONG_CONTEXT = "long_context"
    CACHE_REBUILD = "cache_rebuild"
    CHILD_MODEL = "child_model"


# A rule, then a tool, then a checksum of the subject. A shorter id covers all that begin with it.
ADVICE_ID = rf"^({'|'.join(Rule)})(:[\w-]+(:[0-9a-f]{{6}})?)?\Z"


class ReplayCall(Struct, gc=False):
    """A call as it was logged, and as it would be after the advice so far. Prices are in dollars a token."""

    at: int
    model: str
    payer: int
    flags: int
    used_tool: str
    input: int
    cache_write: int
    cache_write_1h: int
    cache_read: int
    counts: bool  # it has a price, is in the period and passes the filters; the others only shape the context
    fresh_price: float
    read_price: float
    output_price: float
    hour_price: float  # of writing to a cache that lasts an hour
    # The replay changes these.
    output: int
    fresh: int  # input and cache writes
    read: int
    rebuilt: int = 0  # the part of `fresh` that had been cached before
    dropped: bool = False
    # These compare it with its thread's call before.
    idle: int = 0
    added: int = 0  # tokens of context, beyond that call's own output
    is_cold: bool = True  # most of the old context was not read from the cache
    restarts: bool = True  # the old context is gone, as after a compaction

    @property
    def context(self) -> int:
        return self.fresh + self.read

    @property
    def has_short_cache(self) -> bool:
        """Tells whether it wrote to a cache of five minutes, which costs clearly less than one of an hour."""
        return self.cache_write > 0 and self.hour_price > 1.5 * self.fresh_price

    @property
    def cost(self) -> float:
        return self.fresh * self.fresh_price + self.read * self.read_price + self.output * self.output_price


class ThreadStart(Struct, frozen=True, gc=False):
    """Where a thread belongs, and how much context its first call had."""

    session: int
    is_child: bool
    tool: str
    repo: str | None
    agent_type: str
    context: int
    is_fork: bool  # it began with another thread's conversation


class Chain(Struct, frozen=True):
    """One thread's calls, from its first, in order."""

    start: ThreadStart
    calls: list[ReplayCall]
    child_ends: list[int]  # when each of its children was last seen


class Trend(StrEnum):
    """How a habit's share of the cost compares with that in the period before."""

    BETTER = "better"
    SAME = "same"
    WORSE = "worse"
    NEW = "new"


class AdviceStep(Struct, frozen=True):
    """One thing to do: a sentence, and the exact text to paste or run, if there is one."""

    words: str
    snippet: str = ""
