"""The keys and sign-ins that pi keeps, and who pays for each of its providers."""

import os
import re
from collections.abc import Iterator
from functools import partial

from msgspec import Raw, Struct

from aiusagebar.model.keys import CHINA, GLOBAL
from aiusagebar.model.payers import API, UNKNOWN, PayerSign
from aiusagebar.services.replies import try_decode
from aiusagebar.services.tokens import read_key_file
from aiusagebar.system.host import Host
from aiusagebar.tools.credentials import (
    AuthEntry,
    Credential,
    Plan,
    auth_entries,
    plan_at,
    sign_of,
    text_of,
    without_comments,
)

_PLANS = {
    "openai-codex": Plan("codex", GLOBAL),
    "github-copilot": Plan("copilot", GLOBAL),
    "zai": Plan("zai", GLOBAL),
    "zai-coding-cn": Plan("zai", CHINA),
    "kimi-coding": Plan("kimi", CHINA),
    "minimax": Plan("minimax", GLOBAL),
    "minimax-cn": Plan("minimax", CHINA),
    "openrouter": Plan("openrouter", GLOBAL),
    "opencode-go": Plan("opencode-go", GLOBAL),
}
_MAY_SIGN_IN = ("openai", "anthropic", "xai", "meta")  # or use a key; the last two are no service here
_REFERENCE = re.compile(r"\$(?:([$!])|\{([A-Za-z_]\w*)}|([A-Za-z_]\w*))", re.ASCII)
_BARE_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")


class _Provider(Struct, rename="camel"):
    base_url: str | None = None
    api_key: Raw = Raw()


class _Models(Struct):
    providers: dict[str, _Provider] = {}


def service_of(provider: str) -> str | None:
    return _PLANS[provider].service if provider in _PLANS else None


def credentials(folder: str, host: Host) -> Iterator[Credential]:
    auth_file, models_file = os.path.join(folder, "auth.json"), os.path.join(folder, "models.json")
    content, entries = read_key_file(models_file), auth_entries(auth_file)
    models = try_decode(without_comments(content), _Models)
    may_be_redirected = models is None and b"baseUrl" in content
    configured = (models or _Models()).providers
    for provider in {**entries, **configured}:
        entry, own = entries.get(provider), configured.get(provider, _Provider())
        if entry and entry.type == "oauth":
            yield _sign_in(provider, entry, auth_file)
            continue
        plan = plan_at(own.base_url) if own.base_url else None if may_be_redirected else _PLANS.get(provider)
        if plan and plan.service in ("codex", "copilot"):  # these take only sign-ins
            plan = None
        key, file = (entry.key, auth_file) if entry else (own.api_key, models_file)
        yield Credential(provider, file, partial(_resolved, key, host), plan)


def _sign_in(provider: str, entry: AuthEntry, file: str) -> Credential:
    plan = _PLANS.get(provider)
    if provider == "github-copilot":  # its `access` is a short-lived token for the models alone
        return Credential(provider, file, partial(text_of, entry.refresh), None if entry.enterprise else plan, True)
    is_sign_in = provider != "openrouter"  # signing in there only makes a key
    read_secret = partial(text_of, entry.access)
    return Credential(provider, file, read_secret, plan, is_sign_in, entry.account or "", entry.expires_at)


def _resolved(raw: Raw, host: Host) -> str:
    """Fills in variables as pi does. It would run a value that starts with "!"; we never do."""
    value = text_of(raw)
    if value.lstrip().startswith("!"):
        return ""
    if _BARE_VARIABLE.fullmatch(value):  # before release 1, a variable's name needed no "$"
        return host.environ.get(value, "")
    try:
        return _REFERENCE.sub(lambda found: found[1] or host.environ[found[2] or found[3]], value)
    except KeyError:
        return ""


def payer_signs(folder: str, host: Host) -> Iterator[PayerSign]:
    for each in credentials(folder, host):
        provider, detail = each.provider, os.path.basename(each.file)
        if each.plan:
            yield sign_of(each, each.plan, provider, detail)
        elif each.is_sign_in and provider == "openai":
            yield PayerSign("codex", detail, each.file, provider=provider)
        elif each.is_sign_in and provider == "anthropic":  # pi warns that this draws on paid extra usage
            yield PayerSign("claude", detail, each.file, provider=provider, uses_windows=False)
        elif provider in _MAY_SIGN_IN:
            yield PayerSign(UNKNOWN if each.is_sign_in else API, detail, each.file, provider=provider)
