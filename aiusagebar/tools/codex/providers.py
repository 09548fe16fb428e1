"""Tells who served a call of Codex."""

from aiusagebar.model.payers import OTHER_PROVIDER, OWN_PROVIDER
from aiusagebar.services.replies import short_name
from aiusagebar.tools.model_names import maker_of


def provider_named(logged: str | None) -> str:
    """Returns the provider for the name that a rollout gives it."""
    return OWN_PROVIDER if logged is None or logged == "openai" else short_name(logged)


def provider_of_model(model: str) -> str:
    """Returns the provider that a model's name shows. Only a clearly foreign name shows one."""
    return OWN_PROVIDER if maker_of(model) in ("openai", None) else OTHER_PROVIDER
