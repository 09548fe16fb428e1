"""Tells from Claude Code's settings whether something other than the subscription pays, and finds that plan's key."""

from collections.abc import Collection, Iterator, Mapping
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.keys import Key
from aiusagebar.model.payers import API, OTHER_PROVIDER, OWN_PROVIDER, UNKNOWN, PayerSign
from aiusagebar.services.claude import LARGEST_CONFIG, Claude
from aiusagebar.services.replies import read_json
from aiusagebar.tools.credentials import Credential, keys_of, plan_at, sign_of

_CLOUDS = tuple(f"CLAUDE_CODE_USE_{name}" for name in ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS"))
_URL, _KEYS = "ANTHROPIC_BASE_URL", ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")
# This resells several makers' models, by whose names the logs' providers go.
_RESOLD = {"opencode-go": ("zai", "kimi", "minimax", OTHER_PROVIDER)}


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


def payer_signs(settings_file: str, config_file: str) -> Iterator[PayerSign]:
    settings, config = read_json(settings_file, _Settings), read_json(config_file, _Config, LARGEST_CONFIG)
    env = _env(settings)
    # Signing in to the Console, which bills by use, also leaves an account.
    signed_in = config.oauth_account is not None and config.oauth_account.billing_type != "prepaid"
    if env.get("ANTHROPIC_API_KEY", "")[-20:] in (config.custom_api_key_responses or _KeyAnswers()).rejected:
        env.pop("ANTHROPIC_API_KEY", None)
    keys: list[str] = [name for name in _KEYS if name in env]
    keys += ["apiKeyHelper"] if settings.api_key_helper else []
    credential = _credential(env, settings_file)
    if cloud := next((name for name in _CLOUDS if env.get(name, "").lower() in ("1", "true", "yes", "on")), None):
        yield PayerSign(API, cloud, settings_file, signed_in)
    elif plan := credential.plan:  # the key may also come from the shell
        yield replace(sign_of(credential, plan, OWN_PROVIDER, _URL), has_plan_sign_in=signed_in)
        yield from (sign_of(credential, plan, each, _URL) for each in _RESOLD.get(plan.service, [plan.service]))
    # Another address with no key of its own is a proxy: the subscription's sign-in passes through it.
    elif keys and not _is_anthropic(env.get(_URL)):
        yield PayerSign(UNKNOWN, _URL, settings_file, signed_in)
    elif keys:
        yield PayerSign(API, keys[0], settings_file, signed_in)
    elif config.primary_api_key:
        yield PayerSign(API, "primaryApiKey", config_file, signed_in)


def signs_in_variables(variables: Mapping[str, str]) -> Iterator[PayerSign]:
    """Another shell may use the subscription, so these speak only for calls that show the plan's own vendor."""
    credential = _credential(variables, "")
    if (plan := credential.plan) and plan.service not in _RESOLD:
        yield sign_of(credential, plan, plan.service, _URL)


def keys(settings_file: str, variables: Mapping[str, str], services: Collection[str]) -> Iterator[Key]:
    """Only the address says whose key it is, so the two must come from the same place."""
    yield from keys_of([_credential(_env(read_json(settings_file, _Settings)), settings_file)], services, "Claude Code")
    in_variables = _credential(variables, "")
    yield from keys_of([in_variables], services, in_variables.provider)


def _env(settings: _Settings) -> dict[str, str]:
    return {name: str(value) for name, value in settings.env.items() if value}


def _credential(env: Mapping[str, str], file: str) -> Credential:
    # Anthropic's own key may have been left beside the new address. It is never another vendor's to see.
    name = next((name for name in _KEYS if env.get(name) and not env[name].strip().startswith("sk-ant-")), "")
    return Credential(name, file, lambda: env[name] if name else "", plan_at(env.get(_URL, "")))


def _is_anthropic(base_url: str | None) -> bool:
    try:
        return base_url is None or urlsplit(base_url).hostname == Claude.api_host
    except ValueError:
        return False
