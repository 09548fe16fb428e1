"""Prices calls, one by one or by the bundle."""

from collections.abc import Iterable, Iterator, Mapping

from aiusagebar.model.bundles import Bundle, bundle_of, unpacked
from aiusagebar.model.usage import WEIGHT_DOLLARS, Call, PricedCall, Rate, SlotUsage, Usage

Rates = Mapping[tuple[str, str], list[Rate]]  # by model and speed; they change only between slots


def price_bundles(bundles: Iterable[Bundle], rates: Rates) -> Iterator[SlotUsage]:
    """One sum for each bundle and rate: a long context changes the price of the whole request."""
    for bundle in bundles:
        for rate in rates[bundle.model, bundle.speed]:
            if not (rate.since <= bundle.first_at < rate.until and bundle.largest_input > rate.above):
                continue
            if rate.above < 0 and bundle.largest_input <= rate.up_to:
                yield _sum(bundle, rate)
            elif within := [call for call in unpacked(bundle.packed) if _applies(rate, call)]:
                yield _sum(bundle_of(within), rate)


def price_calls(calls: Iterable[tuple[int, Call]], rates: Rates) -> list[PricedCall]:
    """Of threads and their calls, in order of time."""
    return [
        PricedCall(
            call.at, thread, call.model, _dollars(call, rate) / WEIGHT_DOLLARS, call.flags,
            call.input, call.cache_write, call.cache_read, call.output,
            _fresh_dollars(call, rate) / WEIGHT_DOLLARS, rate.cache_read / WEIGHT_DOLLARS,
        )
        for thread, call in sorted(calls, key=_in_order)
        for rate in rates.get((call.model, call.speed), ())
        if _applies(rate, call)
    ]  # fmt: skip


def _in_order(each: tuple[int, Call]) -> tuple[int, ...]:
    """Of a thread's calls in one millisecond, the later has the later event, or else the longer context."""
    thread, call = each
    return call.at, thread, call.position, call.all_input, call.key


def _applies(rate: Rate, call: Call) -> bool:
    return rate.since <= call.at < rate.until and rate.above < call.all_input <= rate.up_to


def _fresh_dollars(tokens: Call | Bundle, rate: Rate) -> float:
    """In millionths, for input and cache writes."""
    briefly = tokens.cache_write - tokens.cache_write_1h
    return tokens.input * rate.input + briefly * rate.cache_write + tokens.cache_write_1h * rate.cache_write_1h


def _dollars(tokens: Call | Bundle, rate: Rate) -> float:
    """In millionths."""
    return _fresh_dollars(tokens, rate) + tokens.cache_read * rate.cache_read + tokens.output * rate.output


def _sum(bundle: Bundle, rate: Rate) -> SlotUsage:
    count, weighted = bundle.calls, _dollars(bundle, rate) / WEIGHT_DOLLARS
    usage = Usage(
        count, bundle.input, bundle.cache_write, bundle.cache_read, bundle.output,
        weighted, weighted if rate.priced else 0.0, 0 if rate.priced else count, count if rate.approximate else 0,
    )  # fmt: skip
    return SlotUsage(bundle.model, bundle.first_at, bundle.last_at, usage)
