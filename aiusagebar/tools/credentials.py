"""What the tools that can use many providers have in common: a key or a sign-in for each, and an address."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from aiusagebar.model.keys import Key, KeyPlace, api_key
from aiusagebar.model.payers import API, OTHER_PROVIDER, UNKNOWN, PayerSign
from aiusagebar.model.time import SECOND
from aiusagebar.services.base import KeyService
from aiusagebar.services.registry import SERVICES
from aiusagebar.services.replies import try_decode
from aiusagebar.services.tokens import expiry, read_key_file

_STRING = rb'("(?:\\.|[^"\\])*+"?)'
_COMMENT = re.compile(_STRING + rb"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(_STRING + rb"|,(?=\s*+[]}])", re.DOTALL)
# Subscriptions that are no service here, and servers that run on the user's own machine.
_NOT_BILLED = re.compile(r"(coding|code|token|step)-plan|^google-ai-ultra$|ollama|lm-?studio|llama[.-]?cpp|vllm|local")


class Plan(NamedTuple):
    service: str
    region: str


class Credential(Struct, frozen=True):
    """What a tool has for one provider. Its secret stays undecoded until `read_secret` is called."""

    provider: str
    file: str
    read_secret: Callable[[], str]  # returns nothing if the secret cannot be had without running a command
    plan: Plan | None = None
    is_sign_in: bool = False
    account: str = ""  # the vendor's id for it, which is no secret
    expires_at: int | None = None
    saved_at: int | None = None  # if the file's own time does not tell


class AuthEntry(Struct):
    """One provider's entry in an `auth.json`."""

    type: str = ""
    key: Raw = Raw()
    access: Raw = Raw()
    refresh: Raw = Raw()
    expires: float | None = None  # in milliseconds
    account: str | None = field(default=None, name="accountId")
    enterprise: str | None = field(default=None, name="enterpriseUrl")

    @property
    def expires_at(self) -> int | None:
        return expiry((self.expires or 0) / SECOND)


def auth_entries(file: str) -> dict[str, AuthEntry]:
    entries = try_decode(read_key_file(file), dict[str, Raw]) or {}
    return {provider: entry for provider, raw in entries.items() if (entry := try_decode(raw, AuthEntry))}


def text_of(raw: Raw) -> str:
    return try_decode(raw, str) or ""


def without_comments(content: bytes) -> bytes:
    """Turns JSON with comments and trailing commas into plain JSON."""
    return _LAST_COMMA.sub(rb"\1", _COMMENT.sub(rb"\1", content))


def plan_at(base_url: str) -> Plan | None:
    """Returns the plan that is served at an address. Only the whole host counts, and only over HTTPS."""
    try:
        url = urlsplit(base_url.strip())
    except ValueError:
        return None
    address = f"{url.netloc.lower().removesuffix(':443')}{url.path}/" if url.scheme == "https" else ""
    for name, service in SERVICES.items():
        for known, region in service.base_urls.items() if isinstance(service, KeyService) else ():
            if address.startswith(f"{known}/"):
                return Plan(name, region)
    return None


def payer_by_name(provider: str) -> int:
    """Returns who pays for a provider that is none of the services: as a rule, a key that is billed by use."""
    return UNKNOWN if provider == OTHER_PROVIDER or _NOT_BILLED.search(provider.lower()) else API


def keys_of(credentials: Iterable[Credential], services: Collection[str], holder: str) -> Iterator[Key]:
    for each in credentials:
        if each.plan and each.plan.service in services and (secret := each.read_secret().strip()):
            place = KeyPlace(*each.plan, holder, each.file, each.provider)
            yield Key(place, secret, each.account, each.expires_at) if each.is_sign_in else api_key(place, secret)


def sign_of(credential: Credential, plan: Plan, provider: str, detail: str) -> PayerSign:
    """Returns the sign that the credential's plan pays for a provider's calls, unless its key is billed by use."""
    service = SERVICES[plan.service]
    prefix = service.billed_prefix if isinstance(service, KeyService) else None
    if prefix and credential.read_secret().strip().startswith(prefix):
        return PayerSign(API, detail, credential.file, provider=provider)
    sign = PayerSign(plan.service, detail, credential.file, provider=provider)
    return replace(sign, entry=credential.provider, identity=credential.account)
