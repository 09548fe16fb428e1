"""Tells how a model that Claude Code logs is priced."""

import re

from aiusagebar.tools.base import PricedAs
from aiusagebar.tools.model_names import listed_name

US_ONLY = "us"  # the one region that changes the price of Anthropic's own service
_REGIONAL_FACTOR = 1.1
_REGIONAL_BEDROCK = re.compile(r"(?<!global\.)anthropic\.claude-")
_RELEASE = re.compile(r"claude-[a-z]+-(\d{1,2})(?:-(\d{1,2})(?!\d))?")
_FIRST_WITH_REGIONAL_PRICE = (4, 5)


def priced_as(model: str, region: str) -> PricedAs:
    name = listed_name(model)
    costs_more = region == US_ONLY
    if _REGIONAL_BEDROCK.search(model) and (release := _RELEASE.match(name)):
        costs_more |= (int(release[1]), int(release[2] or 0)) >= _FIRST_WITH_REGIONAL_PRICE
    return PricedAs(name, factor=_REGIONAL_FACTOR if costs_more else 1)
