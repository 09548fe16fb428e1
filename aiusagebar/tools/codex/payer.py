"""Tells from Codex's stored sign-in whether an API key pays, and from its config which providers are other plans."""

from collections.abc import Iterator
from functools import partial

import msgspec
from msgspec import Raw, Struct, field

from aiusagebar.model.payers import API, PayerSign
from aiusagebar.services.replies import UNDECODABLE, read_json
from aiusagebar.services.tokens import read_key_file
from aiusagebar.system.host import Host
from aiusagebar.tools.codex.providers import provider_named
from aiusagebar.tools.credentials import Credential, plan_at, sign_of


class _SignIn(Struct):
    auth_mode: str | None = None
    key: str | None = field(default=None, name="OPENAI_API_KEY")
    tokens: dict[str, Raw] | None = None


class _Provider(Struct):
    base_url: str = ""
    env_key: str = ""
    experimental_bearer_token: str = ""


class _Config(Struct):
    model_providers: dict[str, _Provider] = {}


def payer_signs(sign_in_file: str, config_file: str, host: Host) -> Iterator[PayerSign]:
    stored = read_json(sign_in_file, _SignIn)
    if stored.auth_mode.lower() == "apikey" if stored.auth_mode else bool(stored.key) and not stored.tokens:
        yield PayerSign(API, "OPENAI_API_KEY", sign_in_file, has_plan_sign_in=bool(stored.tokens))
    for each in credentials(config_file, host):
        if each.plan and (provider := provider_named(each.provider)):
            yield sign_of(each, each.plan, provider, "config.toml")


def credentials(config_file: str, host: Host) -> list[Credential]:
    if b"model_providers" not in (content := read_key_file(config_file)):
        return []
    import tomllib  # late: every `status` comes here, and few configs have providers

    try:
        providers = msgspec.convert(tomllib.loads(content.decode()), _Config).model_providers
    except UNDECODABLE:
        return []
    return [
        Credential(name, config_file, partial(_key, own, host), plan_at(own.base_url))
        for name, own in providers.items()
    ]


def _key(provider: _Provider, host: Host) -> str:
    return host.environ.get(provider.env_key, "") if provider.env_key else provider.experimental_bearer_token
