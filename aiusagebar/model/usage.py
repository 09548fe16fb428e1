"""Calls, their tokens and their prices."""

from collections.abc import Iterable

from msgspec import Struct

# A weighted token is one input token at this many dollars a million.
WEIGHT_DOLLARS = 5.0

# Call.flags
WAITS = 1  # it waited for, slept on or listed children
ACTS = 2  # it used some other tool
ASIDE = 4  # an advisor's or a compaction's request, outside the thread's own chain of context
AFTER_COMPACTION = 8
COPY = 16  # the log says that the record is a copy
FINAL = 32  # these counts replace those of the response's earlier lines, even larger ones
UNSURE_KEY = 64  # the key comes from an id that a gateway may have given to other threads' calls too
REPEATS = 128  # it ran the command of the two calls before it, which had given the same result
SEVERAL_TOOLS = 256  # it made more than one tool call
STAND_IN = 512  # its counts are a share of a total, and it gives way to a true record made at the same moment


class Call(Struct, array_like=True, gc=False):
    """One log's record of one model request. Each field is a column of the store."""

    key: int
    at: int
    model: str
    speed: str  # the price tier; empty for the standard one
    input: int
    cache_write: int
    cache_write_1h: int  # a part of cache_write
    cache_read: int
    output: int
    flags: int = 0
    position: int = 0  # the thread's last event up to this call
    provider: str = ""  # who served it, as far as the log shows; empty for the tool's own vendor
    region: str = ""  # where it had to be served, if that changes the price
    branch: str = ""  # in git
    searches: int = 0  # on the web, which have a fee of their own
    used_tool: str = ""  # the name of the tool that it called; of several, the last in the alphabet

    @property
    def all_input(self) -> int:
        return self.input + self.cache_write + self.cache_read

    @property
    def total(self) -> int:
        return self.input + self.cache_write + self.cache_read + self.output

    def outranks(self, other: "Call") -> bool:
        """Tells whether these counts are truer than those in another record of the same call."""
        return (self.flags & FINAL, self.total) > (other.flags & FINAL, other.total)


class PricedCall(Struct, frozen=True, gc=False):
    at: int
    thread: int
    model: str
    weighted: float
    flags: int = 0
    input: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0
    fresh_weight: float = 0  # the part of `weighted` that paid for input and cache writes
    read_weight: float = 0  # of one cached token


class Usage(Struct, frozen=True, array_like=True, gc=False):
    calls: int = 0
    input: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0
    weighted: float = 0.0
    priced_weighted: float = 0.0
    unpriced_calls: int = 0
    approximate_calls: int = 0

    @property
    def all_input(self) -> int:
        return self.input + self.cache_write + self.cache_read

    @property
    def tokens(self) -> int:
        return self.all_input + self.output

    @property
    def cached_share(self) -> float | None:
        return self.cache_read / self.all_input if self.all_input else None

    @property
    def cost_usd(self) -> float | None:
        """Of the calls that have a price; None if there are calls and none has."""
        if self.calls and self.unpriced_calls == self.calls:
            return None
        return self.priced_weighted * WEIGHT_DOLLARS / 1e6


def total_of(usages: Iterable[Usage]) -> Usage:
    # Spelt out: this runs for every thread in History, and is several times faster than summing tuples.
    calls = fresh = written = read = output = unpriced = approximate = 0
    weighted = priced_weighted = 0.0
    for each in usages:
        calls += each.calls
        fresh += each.input
        written += each.cache_write
        read += each.cache_read
        output += each.output
        weighted += each.weighted
        priced_weighted += each.priced_weighted
        unpriced += each.unpriced_calls
        approximate += each.approximate_calls
    return Usage(calls, fresh, written, read, output, weighted, priced_weighted, unpriced, approximate)


class Slot(Struct, frozen=True, gc=False):
    """A payer's use in one quarter of an hour."""

    first_at: int
    last_at: int
    weighted: float


PriceKey = tuple[str, str, str]  # a call's model, speed and region


class Rate(Struct, frozen=True):
    """Dollars per million tokens, for calls made in [since, until) whose whole input is in (above, up_to]."""

    input: float
    cache_write: float
    cache_write_1h: float
    cache_read: float
    output: float
    priced: bool = True  # False for a mere weight
    approximate: bool = False
    since: int = 0
    until: int = 2**62
    above: int = -1
    up_to: int = 2**62
    search: float = 0  # dollars for each web search
