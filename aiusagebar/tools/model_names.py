"""Tells from a model's name whose model it is."""

import re
from functools import lru_cache

# The families that each maker sells; "open" stands for all those that no tool's own vendor serves.
_FAMILIES = {
    "anthropic": r"claude|opus|sonnet|haiku|fable",
    "open": r"gpt-oss|glm|kimi|moonshot|minimax|qwen|qwq|deepseek|llama|codellama|gemma|grok|mimo|nemotron|granite|phi"
    r"|mistral|mixtral|devstral|codestral|magistral|doubao|hunyuan|longcat|ernie",
    "openai": r"gpt|codex|o[134]",
    "google": r"gemini",
}
_PATTERNS = {maker: re.compile(rf"(?<![a-z0-9])(?:{names})(?![a-z])", re.I) for maker, names in _FAMILIES.items()}


@lru_cache(maxsize=256)
def maker_of(model: str) -> str | None:
    """Returns "anthropic", "openai", "google" or "open", or None if the name shows no known family."""
    found = [(match.start(), maker) for maker, pattern in _PATTERNS.items() if (match := pattern.search(model))]
    return min(found, key=lambda each: each[0])[1] if found else None
