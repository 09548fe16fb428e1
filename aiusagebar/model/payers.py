"""Who paid for a call. A payer is an account's id, or one of the two constants below."""

from enum import StrEnum

from msgspec import Struct

from aiusagebar.model.accounts import Account
from aiusagebar.model.time import LATEST, Period
from aiusagebar.model.usage import Usage

API, UNKNOWN = -1, 0  # billed by use; and not known, or nobody
PAYER_KEYS = {API: "api", UNKNOWN: "unknown"}

OWN_PROVIDER = ""  # the tool's own vendor served the call
OTHER_PROVIDER = "other"  # someone else did, and the log does not say who
# In place of a folder: the account of a service that paid for calls which use none of its plan's windows.
OUTSIDE_PLAN = "outside-plan"


class Evidence(StrEnum):
    """Why a rule exists. Where several rules cover a call, the evidence that is listed last here wins."""

    USUAL = "usual"  # there is no sign of another payer
    PROVIDER = "provider"  # the log shows that another provider served it
    VARIABLES = "variables"  # a scan's own environment would point the tool at that provider's plan
    SETTINGS = "settings"  # the tool's settings or sign-in, as a scan saw them
    PLAN_WINDOWS = "plan_windows"  # the provider's replies carried the plan's limit windows
    USER = "user"


class PayerRule(Struct, frozen=True):
    """Gives the calls of one source and provider, made in [since, until), to a payer."""

    source: int
    provider: str
    payer: int
    evidence: Evidence
    detail: str = ""  # the name of the setting that was seen, never its value
    since: int = 0
    until: int = LATEST
    id: int = 0  # the store's
    # Whom a sign named, so that the rule can follow when that key or sign-in turns out to be another account's.
    service: str = ""
    identity: str = ""


class PayerSign(Struct, frozen=True):
    """What a tool's settings say at present: who pays for its calls through one provider."""

    payer: int | str  # API, UNKNOWN or a service's id
    detail: str
    file: str  # in which it was seen
    has_plan_sign_in: bool = False  # beside it, so that earlier calls may have been the plan's
    provider: str = OWN_PROVIDER
    entry: str | None = None  # that of the key which it tells of, as in `KeyPlace`
    identity: str = ""  # the vendor's id for the account, if the file has it beside the secret
    uses_windows: bool = True
    saved_at: int | None = None  # if the file's own time does not tell


class PayerRow(Struct, frozen=True):
    """One rule, with the calls that it decides."""

    rule: PayerRule
    tool: str
    source_name: str  # as it may be shown, like the next two
    machine: str
    provider: str
    payer: str  # a service's id, "api" or "unknown"
    account: Account | None  # where a service pays
    usage: Usage
    extent: Period | None  # from the first of those calls to the last

    @property
    def since(self) -> int | None:
        return self.rule.since or None

    @property
    def until(self) -> int | None:
        return None if self.rule.until >= LATEST else self.rule.until
