"""The keys and sign-ins that OpenCode keeps, and who pays for each of its providers."""

import os
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from aiusagebar.model.keys import CHINA, GLOBAL
from aiusagebar.model.payers import API, UNKNOWN, PayerSign
from aiusagebar.system.host import Host
from aiusagebar.tools.credentials import AuthEntry, Credential, Plan, auth_entries, plan_at, sign_of, text_of
from aiusagebar.tools.opencode.calls import NO_COST, THROUGH_CLAUDE_CODE
from aiusagebar.tools.opencode.config import providers_in_config
from aiusagebar.tools.opencode.sign_ins import SavedCredential, read_secret, saved_credentials

_CHATGPT, _COPILOT = Plan("codex", GLOBAL), Plan("copilot", GLOBAL)
_PLANS = {
    "zai-coding-plan": Plan("zai", GLOBAL),
    "zhipuai-coding-plan": Plan("zai", CHINA),
    "kimi-code-plan-global": Plan("kimi", GLOBAL),
    "kimi-code-plan-cn": Plan("kimi", CHINA),
    "kimi-for-coding": Plan("kimi", CHINA),
    "minimax-coding-plan": Plan("minimax", GLOBAL),
    "minimax-cn-coding-plan": Plan("minimax", CHINA),
    "openrouter": Plan("openrouter", GLOBAL),
    "opencode-go": Plan("opencode-go", GLOBAL),
}
_SERVICES = {provider: plan.service for provider, plan in _PLANS.items()} | {
    NO_COST["openai"]: "codex",
    THROUGH_CLAUDE_CODE: "claude",
    "github-copilot": "copilot",
    "github-copilot-enterprise": "copilot",
}


def service_of(provider: str) -> str | None:
    return _SERVICES.get(provider)


def credentials(files: list[str], host: Host) -> list[Credential]:
    """Returns one for each provider. Raises OSError if the database cannot be read at present."""
    auth_file, database, _, *configs = files
    found = {provider: _from_file(provider, entry, auth_file) for provider, entry in auth_entries(auth_file).items()}
    configured = providers_in_config(configs, host)
    for provider, own in (configured or {}).items():
        if provider not in found or (own.read_key and not found[provider].is_sign_in):
            found[provider] = Credential(provider, own.file, own.read_key or str, _PLANS.get(provider))
    found |= {saved.provider: _from_database(saved, database) for saved in saved_credentials(database)}
    for provider, each in found.items():
        if each.is_sign_in:
            continue
        if configured is None:  # it may send this key elsewhere
            found[provider] = replace(each, plan=None)
        elif provider in configured and configured[provider].base_url is not None:
            found[provider] = replace(each, plan=plan_at(configured[provider].base_url or ""))
    return list(found.values())


def _from_file(provider: str, entry: AuthEntry, file: str) -> Credential:
    if entry.type != "oauth":
        return Credential(provider, file, partial(text_of, entry.key), _PLANS.get(provider))
    plan, account = _plan_of_sign_in(provider, entry.account, entry.enterprise), entry.account or ""
    if plan == _COPILOT:  # older releases keep a short-lived token for the models in `access`
        return Credential(provider, file, partial(text_of, entry.refresh), plan, True)
    return Credential(provider, file, partial(text_of, entry.access), plan, True, account, entry.expires_at)


def _from_database(saved: SavedCredential, database: str) -> Credential:
    provider, is_sign_in = saved.provider, saved.type == "oauth"
    plan = _plan_of_sign_in(provider, saved.account, saved.enterprise) if is_sign_in else _PLANS.get(provider)
    field = "refresh" if plan == _COPILOT else "access" if is_sign_in else "key"
    account, expires_at = (saved.account or "", saved.expires_at) if plan == _CHATGPT else ("", None)
    secret = partial(read_secret, database, saved.id, field)
    return Credential(provider, database, secret, plan, is_sign_in, account, expires_at, saved.updated_at)


def _plan_of_sign_in(provider: str, account: str | None, enterprise: str | None) -> Plan | None:
    """A sign-in with no account's id is for another API, and an enterprise's is for another host."""
    if provider == "openai" and account:
        return _CHATGPT
    return _COPILOT if provider == "github-copilot" and not enterprise else None


def payer_signs(files: list[str], host: Host) -> Iterator[PayerSign]:
    found = {each.provider: each for each in credentials(files, host)}
    for provider, each in found.items():
        detail, logged = os.path.basename(each.file), NO_COST.get(provider, provider) if each.is_sign_in else provider
        if each.plan:
            yield sign_of(each, each.plan, logged, detail)
        elif provider == "anthropic" and each.is_sign_in:
            yield PayerSign("claude", detail, each.file, provider=logged)
    # A model with no known price also costs nothing. Earlier calls may still have been those of a sign-in.
    if (openai := found.get("openai")) is None:
        yield PayerSign(UNKNOWN, "auth.json", files[0], True, NO_COST["openai"])
    elif not openai.is_sign_in and not openai.plan:
        detail = os.path.basename(openai.file)
        yield PayerSign(API, detail, openai.file, True, NO_COST["openai"], saved_at=openai.saved_at)
