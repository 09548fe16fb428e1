"""Tells from a model's name whose model it is, and what its maker calls it."""

import re
from functools import lru_cache

from aiusagebar.tools.base import PricedAs

# The families that each maker sells; "open" stands for all those that no tool's own vendor serves.
_FAMILIES = {
    "anthropic": r"claude|opus|sonnet|haiku|fable",
    "open": r"gpt-oss|glm|kimi|moonshot|minimax|qwen|qwq|deepseek|llama|codellama|gemma|grok|mimo|nemotron|granite|phi"
    r"|mistral|mixtral|devstral|codestral|magistral|doubao|hunyuan|longcat|ernie",
    "openai": r"gpt|codex|o[134]",
    "google": r"gemini",
}
_PATTERNS = {maker: re.compile(rf"(?<![a-z0-9])(?:{names})(?![a-z])", re.I) for maker, names in _FAMILIES.items()}
_OPENAI_ELSEWHERE = re.compile(r"(?:^|[./])(?:openai|azure)[./](gpt-(?!oss)[\w.-]+)$")
# The ending is Bedrock's version or Vertex's date. Any other, such as ":free", has a price of its own.
_CLAUDE = re.compile(r"(?:^|[./])(claude-[a-z0-9.-]+?)(?:-v\d+(?::\w+)*)?(?:@\w+|:thinking|:beta)?$")
_RELEASE_FIRST = re.compile(r"^claude-([4-9](?:-\d)?)-([a-z]+)")  # up to release 3, that is the right order


@lru_cache(maxsize=256)
def maker_of(model: str) -> str | None:
    """Returns "anthropic", "openai", "google" or "open", or None if the name shows no known family."""
    found = [(match.start(), maker) for maker, pattern in _PATTERNS.items() if (match := pattern.search(model))]
    return min(found, key=lambda each: each[0])[1] if found else None


def listed_name(model: str) -> str:
    """Returns the maker's own name for a model, without what a cloud or a gateway has added or respelt."""
    model = model.partition("[")[0]  # claude-opus-5-5[1m]
    if found := _OPENAI_ELSEWHERE.search(model):
        return found[1]
    if not (found := _CLAUDE.search(model.lower())):
        return model
    name = found[1].replace(".", "-")
    return _RELEASE_FIRST.sub(r"claude-\2-\1", name)


def priced_by_maker(model: str) -> PricedAs:
    """Prices a model at its maker's rate, which is approximate if a gateway has put "maker/" before its name."""
    name = listed_name(model)
    if ":" in name or "/" not in name:  # a gateway's tier, such as ":free", has a price of its own
        return PricedAs(name)
    return PricedAs(name.rpartition("/")[2], approximate=True)
