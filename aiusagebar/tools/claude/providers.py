"""Tells who served a call of Claude Code, from the response's ids and the model's name."""

import re
from functools import lru_cache

from aiusagebar.model.payers import OTHER_PROVIDER, OWN_PROVIDER
from aiusagebar.tools.model_names import maker_of
from aiusagebar.tools.reader import UNKNOWN_MODEL

# Each group is named after its provider.
_BY_ID = re.compile(
    r"(?P<bedrock>msg_bdrk_)|(?P<vertex>(?:msg|req)_vrtx_)|(?P<openrouter>gen-\d{10}-)|(?P<zai>msg_20\d{12}[0-9a-f]{16}$)"
)
_BY_MODEL = re.compile(
    r"(?P<bedrock>.*anthropic\.claude-|arn:aws[\w-]*:bedrock:)|(?P<vertex>.*claude-[\w.-]+@)"
    r"|(?P<openrouter>[\w.-]+/[^/]+$)|(?P<zai>glm-)|(?P<kimi>kimi-|k3(?:$|[-\[]))|(?P<minimax>minimax-)",
    re.I,
)
_ANTHROPIC_ID = "msg_01"


@lru_cache(maxsize=256)
def provider_of_model(model: str) -> str:
    """Returns the provider that a model's name shows. Only a clearly foreign name shows one."""
    if found := _BY_MODEL.match(model):
        return found.lastgroup or OTHER_PROVIDER
    return OWN_PROVIDER if maker_of(model) in ("anthropic", None) else OTHER_PROVIDER


def provider_of(message_id: str | None, request_id: str | None, model: str) -> str:
    """Returns the provider that a response shows, by its ids first."""
    if message_id and message_id.startswith(_ANTHROPIC_ID):
        return "vertex" if request_id and request_id.startswith("req_vrtx_") else provider_of_model(model)
    if found := _BY_ID.match(message_id or "") or _BY_ID.match(request_id or ""):
        return found.lastgroup or OTHER_PROVIDER
    if provider := provider_of_model(model):
        return provider
    # A gateway may make up ids, and Anthropic may make up names. Both at once show someone else's model.
    has_odd_id = message_id is not None and not message_id.startswith("msg_")
    return OTHER_PROVIDER if has_odd_id and model != UNKNOWN_MODEL and maker_of(model) is None else OWN_PROVIDER
