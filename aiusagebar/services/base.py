"""What a service offers the vendor-blind code. Its methods import their modules late: start time counts.

A `Service` has an account in each folder of the tool with the same id. A `KeyService` has an account for each key that
is found for it, and none until the user turns it on.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from msgspec import Struct, field

from aiusagebar.model.accounts import Account, PollState, Vendor
from aiusagebar.model.keys import GLOBAL, Key, KeyPlace, api_key
from aiusagebar.model.limits import LimitReport, Window
from aiusagebar.model.outages import StatusPage
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.system.host import Host

if TYPE_CHECKING:
    from aiusagebar.model.demo import ServiceDemo


class SignIn(Struct, frozen=True):
    token: str
    expires_at: int | None = None
    plan: str | None = None
    id: str | None = None  # the vendor's account id
    fault: Code | None = None  # why a request with it would fail
    url: str | None = None  # where to ask with it, if the tool's own settings decide that
    headers: Mapping[str, str] = {}  # what requests with it must carry, besides the token
    region: str = GLOBAL

    def __repr__(self) -> str:
        return "SignIn(…)"


class SignInContext(Struct, frozen=True):
    """The circumstances in which a sign-in is read."""

    state: PollState = field(default_factory=PollState)
    may_prompt: bool = False  # the user asked for this poll, so the secret store may show a dialog


class Request(Struct, frozen=True):
    host: str
    path: str
    headers: Mapping[str, str] = {}
    body: object = None  # JSON, for a POST


class PollContext(Struct, frozen=True):
    """What a service has to work with during one poll."""

    sign_in: SignIn
    send: Callable[[Request], bytes]  # adds the token; raises ProblemError unless the answer is JSON with a 200
    state: PollState
    now: int
    client_version: str = ""


class Service(ABC):
    vendor: Vendor
    default_client_version = ""
    api_host: str
    is_subscription = True  # otherwise its calls' payer is `api` until the user turns it on
    certificate_variables: tuple[str, ...] = ()  # where the vendor's tool finds extra certificate authorities
    folder_variables: tuple[str, ...] = ()  # those that `own_keys` follows; they are kept for a start at login
    status_page: StatusPage | None = None

    @abstractmethod
    def sign_in_file(self, account: Account, host: Host) -> str:
        """Watched, so that a renewed token is used at once."""

    @abstractmethod
    def read_sign_in(self, account: Account, host: Host, context: SignInContext) -> SignIn:
        """Returns the sign-in that the vendor's own tool would use, or raises ProblemError."""

    @abstractmethod
    def fetch(self, poll: PollContext) -> LimitReport: ...

    def poll_host(self, account: Account) -> str:
        """Returns the server that this account's polls go to. Raises ProblemError if its settings name a bad one."""
        return self.api_host

    def signed_in_as(self, account: Account, host: Host) -> str | None:
        """Returns the `SignIn.id` of the account's folder if a file tells it, to match other tools' sign-ins with."""
        return None

    def own_keys(self, host: Host) -> Iterable[Key]:
        """Finds the sign-ins that the vendor's own programs keep, the best first. Tools find theirs with `Tool.keys`.

        This runs before the user has agreed to anything. It never raises, runs nothing and asks no secret store, and
        where the program is not installed it costs a stat or two. Leave `secret` out, and read it in `sign_in_with`,
        if getting it takes more. Leave `identity` out of a token that is renewed.
        """
        return ()

    def keys_in_variables(self, host: Host) -> Iterable[Key]:
        return ()

    def accepts(self, key: Key) -> bool:
        """Tells whether a key that was found may be one of this plan's."""
        return True

    def sign_in_with(self, key: Key, host: Host, context: SignInContext) -> SignIn:
        """Returns the sign-in for a key that was found, or raises ProblemError. It is called only to poll."""
        from aiusagebar.services.tokens import header_safe

        return SignIn(header_safe(key.secret), key.expires_at, id=key.identity or None, region=key.place.region)

    def authorization(self, sign_in: SignIn) -> Mapping[str, str]:
        """Returns the headers that carry the token."""
        return {"Authorization": f"Bearer {sign_in.token}"}

    def reason_for_refusal(self, body: bytes) -> Code:
        """Returns the problem that the body of a 402 or 403 stands for."""
        return Code.FORBIDDEN

    def cache_file(self, account: Account, host: Host) -> str | None:
        """Where the vendor's CLI keeps a reply of its own."""
        return None

    def read_cache(self, content: bytes) -> tuple[str | None, LimitReport | None]:
        """Who is signed in, and the cached reply."""
        return None, None

    def read_status_line(self, content: bytes, now: int) -> LimitReport | None:
        return None

    def counts_against(self, window: Window, model: str) -> bool:
        return window.scope.lower().replace(" ", "-") in model.lower()

    def demo(self) -> "ServiceDemo | None":
        """Returns its part in the demo, if it has one."""
        return None


class KeyService(Service):
    """A service whose keys are found: in the tools' files, in its vendor's own programs, and in variables.

    Set `vendor`, with `has_estimate=False`, and `api_host`, and write `fetch`, which asks `self.host_for(sign_in)`.
    """

    other_hosts: ClassVar[Mapping[str, str]] = {}  # by region, besides the global `api_host`
    variables: ClassVar[Mapping[str, str]] = {}  # each with the region of its key
    # The addresses at which a tool is pointed to use the plan, as "host" or "host/path", each with its region.
    base_urls: ClassVar[Mapping[str, str]] = {}
    billed_prefix: str | None = None  # begins the vendor's keys that are billed by use, and have no windows

    @property
    def hosts(self) -> dict[str, str]:
        return {GLOBAL: self.api_host, **self.other_hosts}

    def host_for(self, sign_in: SignIn) -> str:
        """Returns the only server to which this key may go."""
        return self.hosts[sign_in.region]

    def poll_host(self, account: Account) -> str:
        return self.hosts[account.keys[0].region] if account.keys else self.api_host

    def keys_in_variables(self, host: Host) -> Iterable[Key]:
        for name, region in self.variables.items():
            if secret := host.environ.get(name, "").strip():
                yield api_key(KeyPlace(self.vendor.id, region, name), secret)

    def accepts(self, key: Key) -> bool:
        return key.place.region in self.hosts and not (self.billed_prefix and key.secret.startswith(self.billed_prefix))

    def sign_in_file(self, account: Account, host: Host) -> str:
        return ""

    def read_sign_in(self, account: Account, host: Host, context: SignInContext) -> SignIn:
        raise ProblemError(Code.SIGNED_OUT)  # it has no folder: see `sign_in_with`
