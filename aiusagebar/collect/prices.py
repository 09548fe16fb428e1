"""Looks up a model's rates: the user's own, the price list's, its family's, or else a weight with no price."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from aiusagebar.collect.price_list import PriceList
from aiusagebar.model.time import day_start
from aiusagebar.model.usage import WEIGHT_DOLLARS, PriceKey, Rate
from aiusagebar.settings.schema import Price
from aiusagebar.tools.base import PricedAs
from aiusagebar.tools.registry import TOOLS

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_PER_TOKEN = ("input", "cache_write", "cache_write_1h", "cache_read", "output")
_NO_LIMIT = 2**62


def look_up_rates(keys: Mapping[PriceKey, str], prices: PriceList) -> dict[PriceKey, list[Rate]]:
    """Returns the rates of each model, speed and region, given the tool that called it."""
    if keys:
        prices.activate()
    return {key: _rates_for(*key, tool_id, prices.own) for key, tool_id in keys.items()}


def _rates_for(model: str, speed: str, region: str, tool_id: str, own: Mapping[str, Price]) -> list[Rate]:
    tool = TOOLS.get(tool_id)
    priced_as, search = (tool.priced_as(model, region), tool.search_fee) if tool else (PricedAs(model), 0)
    if price := own.get(model):  # the user's price for this very id is final
        return [replace(_plain_rate(price), search=search)]
    return [
        replace(rate, search=search, **{kind: getattr(rate, kind) * priced_as.factor for kind in _PER_TOKEN})
        for rate in _base_rates(priced_as, speed, own)
    ]


def _base_rates(priced_as: PricedAs, speed: str, own: Mapping[str, Price]) -> list[Rate]:
    name = priced_as.name
    if price := own.get(name):
        return [_plain_rate(price)]
    if listed := _listed(name):
        return list(_listed_rates(listed, speed, priced_as.approximate))
    if relative := _newest_relative(name):
        return list(_listed_rates(relative, speed, approximate=True))
    weights = (
        each for tool in TOOLS.values() for family, each in tool.family_weights.items() if family in name.lower()
    )
    return [_plain_rate(Price(WEIGHT_DOLLARS * next(weights, 1.0)), priced=False)]


def _plain_rate(price: Price, priced: bool = True) -> Rate:
    written = 1.25 * price.input if price.cache_write is None else price.cache_write
    read = 0.1 * price.input if price.cache_read is None else price.cache_read
    output = 5 * price.input if price.output is None else price.output
    return Rate(price.input, written, written * 2 / 1.25, read, output, priced)


def _listed(model: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    try:
        listed = get_snapshot().find_provider_model(model, None, None, None)[1]
    except LookupError:
        return None
    return listed if listed.get_prices(datetime.now(UTC)).input_mtok is not None else None


def _family(model: str) -> tuple[list[str], list[int]]:
    """Splits a model's name into its family's words and its release's numbers."""
    words = re.findall(r"[a-z]+", model.lower())
    return [word for word in words if word not in ("preview", "latest")], [
        int(n) for n in re.findall(r"(?<!\d)\d{1,3}(?!\d)", model)
    ]


def _newest_relative(model: str) -> "ModelInfo | None":
    """Returns the newest listed model of the same family, if this model is newer still."""
    from genai_prices.data_snapshot import get_snapshot

    family, release = _family(model)
    ours = [tool.price_provider for tool in TOOLS.values()]
    providers = sorted(
        (each for each in get_snapshot().providers if each.id in ours), key=lambda each: ours.index(each.id)
    )
    relatives = [listed for provider in providers for listed in provider.models if _family(listed.id)[0] == family]
    newest = max(relatives, key=lambda listed: _family(listed.id)[1], default=None)
    return newest if newest and release > _family(newest.id)[1] else None


def _listed_rates(listed: "ModelInfo", speed: str, approximate: bool) -> Iterator[Rate]:
    """Yields a rate for each period and context size that the price list prices differently."""
    dated = [*(listed.prices if isinstance(listed.prices, list) else ()), *(listed.price_variants or ())]
    changes = {day_start(day, UTC) for each in dated if (day := getattr(each.constraint, "start_date", None))}
    context = {"speed": speed, "service_tier": speed} if speed else None
    for since, until in pairwise([0, *sorted(changes), _NO_LIMIT]):
        moment = datetime.fromtimestamp(since / 1000, UTC)
        price = listed.get_prices(moment, context)
        no_such_tier = bool(speed) and price == listed.get_prices(moment)
        written = _or_else(price.cache_write_mtok, price.input_mtok)
        kinds = (
            price.input_mtok,
            written,
            _or_else(price.cache_write_1h_mtok, written),
            _or_else(price.cache_read_mtok, price.input_mtok),
            price.output_mtok,
        )
        steps = {tier.start for kind in kinds for tier in getattr(kind, "tiers", ())}
        for above, up_to in pairwise([-1, *sorted(steps), _NO_LIMIT]):
            fresh, write, write_1h, read, output = (_dollars(kind, above + 1) for kind in kinds)
            yield Rate(
                fresh, write, write_1h, read, output, True, approximate or no_such_tier, since, until, above, up_to
            )


def _or_else(price: Any, otherwise: Any) -> Any:
    return otherwise if price is None else price


def _dollars(price: Any, context: int) -> float:
    if hasattr(price, "tiers"):
        price = next((tier.price for tier in reversed(price.tiers) if context > tier.start), price.base)
    return float(price or 0)
