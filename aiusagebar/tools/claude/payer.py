"""Tells from Claude Code's settings whether something other than the subscription pays. No key is kept."""

from urllib.parse import urlsplit

from msgspec import Struct

from aiusagebar.model.payers import API, UNKNOWN, PayerSign
from aiusagebar.services.claude import LARGEST_CONFIG, Claude
from aiusagebar.services.replies import read_json

_CLOUDS = tuple(f"CLAUDE_CODE_USE_{name}" for name in ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS"))


class _Settings(Struct, rename="camel"):
    env: dict[str, str | int | bool | None] = {}
    api_key_helper: str | None = None


class _KeyAnswers(Struct):
    rejected: list[str] = []  # the last 20 characters of each key that the user told Claude Code not to use


class _Account(Struct, rename="camel"):
    billing_type: str | None = None


class _Config(Struct, rename="camel"):
    oauth_account: _Account | None = None
    primary_api_key: str | None = None
    custom_api_key_responses: _KeyAnswers | None = None


def payer_sign(settings_file: str, config_file: str) -> PayerSign | None:
    settings, config = read_json(settings_file, _Settings), read_json(config_file, _Config, LARGEST_CONFIG)
    env = {name: str(value) for name, value in settings.env.items() if value}
    # Signing in to the Console, which bills by use, also leaves an account.
    signed_in = config.oauth_account is not None and config.oauth_account.billing_type != "prepaid"
    if cloud := next((name for name in _CLOUDS if env.get(name, "").lower() in ("1", "true", "yes", "on")), None):
        return PayerSign(API, cloud, settings_file, signed_in)
    if env.get("ANTHROPIC_API_KEY", "")[-20:] in (config.custom_api_key_responses or _KeyAnswers()).rejected:
        env.pop("ANTHROPIC_API_KEY", None)
    keys: list[str] = [name for name in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY") if name in env]
    keys += ["apiKeyHelper"] if settings.api_key_helper else []
    # Another address with no key of its own is a proxy: the subscription's sign-in passes through it.
    if keys and not _is_anthropic(env.get("ANTHROPIC_BASE_URL")):
        return PayerSign(UNKNOWN, "ANTHROPIC_BASE_URL", settings_file, signed_in)
    if keys:
        return PayerSign(API, keys[0], settings_file, signed_in)
    return PayerSign(API, "primaryApiKey", config_file, signed_in) if config.primary_api_key else None


def _is_anthropic(base_url: str | None) -> bool:
    try:
        return base_url is None or urlsplit(base_url).hostname == Claude.api_host
    except ValueError:
        return False
