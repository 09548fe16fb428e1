"""Turns the usage in OpenCode's messages into calls."""

from collections.abc import Mapping

from aiusagebar.model.payers import OTHER_PROVIDER
from aiusagebar.model.usage import Call
from aiusagebar.services.replies import short_name
from aiusagebar.tools.model_names import maker_of
from aiusagebar.tools.opencode.records import Message, Row, Tokens
from aiusagebar.tools.reader import UNKNOWN_MODEL, call_key

THROUGH_CLAUDE_CODE = "claude-agent"  # a provider for which OpenCode runs that program
# These take a key or a sign-in, and only the cost that is logged tells which: a subscription's calls have none.
NO_COST = {"openai": "openai-no-cost", "anthropic": "anthropic-no-cost"}
# The endings that OpenCode gives a maker's model for a price tier. Elsewhere, "-fast" is part of a model's name.
_TIERS: dict[str | None, dict[str, str]] = {
    "openai": {"fast": "priority", "flex": "flex", "ultrafast": "ultrafast"},
    "anthropic": {"fast": "fast"},
}


def model_and_speed(message: Message, aliases: Mapping[str, str]) -> tuple[str, str]:
    model = message.model_id or message.model.id or UNKNOWN_MODEL
    if message.provider == THROUGH_CLAUDE_CODE:
        return aliases.get(model, model), ""
    base, _, ending = model.rpartition("-")
    speed = _TIERS.get(maker_of(base), {}).get(ending)
    return (base, speed) if speed else (model, "")


def as_call(row: Row, message: Message, tokens: Tokens, at: int, aliases: Mapping[str, str]) -> Call:
    counts = (tokens.input, tokens.cache.write, 0, tokens.cache.read, tokens.output)
    call = Call(call_key(f"opencode {row.id}"), at, *model_and_speed(message, aliases), *counts)
    # Up to release 1.3 the output includes the reasoning, and only the total shows which way a row counts.
    if row.is_release_2 or (tokens.total or 0) > call.total:
        call.output += tokens.reasoning
    call.provider = short_name(message.provider or "") or OTHER_PROVIDER
    if message.cost == 0:
        call.provider = NO_COST.get(call.provider, call.provider)
    return call
