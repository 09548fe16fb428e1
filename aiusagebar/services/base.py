"""What a service offers the vendor-blind code. Its methods import their modules late: start time counts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from msgspec import Struct, field

from aiusagebar.model.accounts import Account, PollState, Vendor
from aiusagebar.model.limits import LimitReport, Window
from aiusagebar.model.problems import Code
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

    def __repr__(self) -> str:
        return "SignIn(…)"


class Lookup(Struct, frozen=True):
    """The circumstances in which a sign-in is read."""

    state: PollState = field(default_factory=PollState)
    may_prompt: bool = False  # the user asked for this poll, so the secret store may show a dialog


class Request(Struct, frozen=True):
    host: str
    path: str
    headers: Mapping[str, str] = {}
    body: object = None  # JSON, for a POST


class Exchange(Struct, frozen=True):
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
    certificate_variables: tuple[str, ...] = ()  # where the vendor's tool finds extra certificate authorities

    @abstractmethod
    def sign_in_file(self, account: Account, host: Host) -> str:
        """Watched, so that a renewed token is used at once."""

    @abstractmethod
    def read_sign_in(self, account: Account, host: Host, lookup: Lookup) -> SignIn:
        """Returns the sign-in that the vendor's own tool would use, or raises ProblemError."""

    @abstractmethod
    def fetch(self, exchange: Exchange) -> LimitReport: ...

    def poll_host(self, account: Account) -> str:
        """Returns the server that this account's polls go to. Raises ProblemError if its settings name a bad one."""
        return self.api_host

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
