"""Whose limits these are."""

import os
import re

from msgspec import Struct, field

from aiusagebar.model.keys import KeyPlace
from aiusagebar.model.problems import Problem

DEFAULT_ACCOUNT = "default"
ELSEWHERE = "elsewhere:"  # begins what is stored for the folder of another machine's source or account


def without_cloud_account(model: str) -> str:
    """Returns a model's resource name without the number of the cloud's account that it may hold."""
    return re.sub(r":\d{12}:", ":…:", model)


class Vendor(Struct, frozen=True):
    """How a service or a tool is named and drawn."""

    id: str
    name: str
    initial: str
    product: str
    command: str
    company: str
    colour: str
    needs_consent: bool = False
    has_estimate: bool = True
    omits_calls: bool = False  # a tool's logs leave some out, so its totals are a lower bound


class Account(Struct, frozen=True):
    """One sign-in to a service, known by the config folder that holds it, or else by its key."""

    vendor: Vendor
    name: str
    folder: str  # resolved: the account's identity. For one that is only a key, a word that is no path
    folder_as_set: str | None  # what the CLI's own variable would hold; None for its built-in default
    live: bool = True
    baseline_5h: int = 0
    baseline_week: int = 0
    id: int = 0  # the store's
    keys: tuple[KeyPlace, ...] = ()  # where other programs keep it, once the user has let us poll with those

    @property
    def has_folder(self) -> bool:
        return os.path.isabs(self.folder)

    @property
    def is_elsewhere(self) -> bool:
        """Whether only other machines are signed in to it."""
        return self.folder.startswith(ELSEWHERE)

    @property
    def title(self) -> str:
        return self.vendor.name if self.name == DEFAULT_ACCOUNT else f"{self.vendor.name}·{self.name}"


class PollState(Struct, omit_defaults=True):
    """All that one poll leaves for the next, in whichever process that runs."""

    attempted_at: int = 0
    relayed_at: int = 0  # when another machine last heard all that a poll would tell
    retry_at: int = 0  # sooner than the interval: after a passing fault, or at a reset
    blocked_until: int = 0  # a 429's wait, which nothing clears
    keychain_until: int = 0
    rate_limits: int = 0  # in a row
    failures: int = 0  # in a row
    problem: Problem | None = None
    sign_in_stamp: int = 0
    token_expires_at: int | None = None
    plan: str | None = None
    plan_asked_at: int = 0
    balance: float | None = None  # prepaid US dollars
    balance_at: int = 0
    ran_low_at: int = 0  # when the balance last fell below the user's mark
    memo: str | None = field(default=None, name="project")  # whatever the service needs for its next request
