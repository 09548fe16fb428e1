"""What a tool offers the vendor-blind code. Its methods import their modules late, as the status line needs none."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from msgspec import Struct

from aiusagebar.model.accounts import Vendor
from aiusagebar.model.keys import Key
from aiusagebar.model.live import LiveSession, Presence
from aiusagebar.model.logs import Activity
from aiusagebar.model.payers import API, OWN_PROVIDER, UNKNOWN, PayerSign
from aiusagebar.model.sources import Source
from aiusagebar.system.host import Host

if TYPE_CHECKING:
    from aiusagebar.model.control import HookCall
    from aiusagebar.model.demo import ToolDemo
    from aiusagebar.tools.reader import Reader
    from aiusagebar.tools.remedies import Remedies
    from aiusagebar.tools.wiring import Wiring


class PricedAs(Struct, frozen=True):
    """How a logged model is priced."""

    name: str  # to look up in the price list
    approximate: bool = False  # the name is only that of a similar model
    factor: float = 1  # on every kind of token


class Tool(ABC):
    vendor: Vendor
    # Each of its folders holds a sign-in to the service with the same id, and so is an account of that service.
    # Without one, a folder is only a source of logs, and only if `is_installed`.
    has_usual_service = False
    default_folder: tuple[str, ...]  # under the home folder
    # Besides its logs, files that show a folder to be the tool's own and not that of an add-on with a similar name.
    own_files: tuple[str, ...] = ()
    folder_variable: str | None = None
    below_variable: tuple[str, ...] = ()  # its folder under the one that the variable names, if it is not that one
    other_variables: tuple[str, ...] = ()  # these also say where its files are
    bash_variable: str | None = None  # on Windows, names the shell in which it runs a status line
    # How a command can tell that this tool runs it.
    caller_variable: str | None = None
    pid_variable: str | None = None
    process_names: tuple[str, ...] = ()

    log_suffixes: tuple[str, ...]
    # A file beside a log that is read with it: what the log's name ends in, and what replaces that.
    companion = ("", "")
    companion_changes = False
    # Raise it when the reader is fixed: logs that still exist are read again, and the rest is kept.
    reader_version = 1
    # Where in a repository the tool makes worktrees. This names the repository even after they are deleted.
    worktree_folder: str | None = None

    program = ""  # its command
    resume_arguments: tuple[str, ...] = ()  # these come before a session's id

    logs_limits = False  # each call that the plan pays for is logged with the plan's limit windows
    has_hooks = False
    can_stop = False  # a hook can end a thread's turn
    has_keys_in_settings = False  # in a file that `payer_signs` reads even when no sign-in may be read
    billed_providers: frozenset[str] = frozenset()  # those that always bill by use
    price_provider: str  # its vendor's name in the price list
    search_fee = 0.0  # dollars for each web search
    # For a model with no price: a word in its name, and its weight beside a model of $5 a million input tokens.
    family_weights: ClassVar[Mapping[str, float]] = {}

    @abstractmethod
    def log_roots(self, source: Source, host: Host) -> list[str]:
        """Returns the folders to walk, and single logs."""

    @abstractmethod
    def reader(self, path: str, saved_state: bytes, now: int) -> "Reader": ...

    def is_installed(self, folder: str, host: Host) -> bool:
        """Tells whether the tool has been used with this folder. Every command asks, so it takes a stat or two."""
        return os.path.isdir(folder)

    def keys(self, folder: str, services: Collection[str], host: Host) -> Iterable[Key]:
        """Finds the keys that it keeps for these services, each with its region. It decodes no other secret.

        It never raises, and never runs a command that a file names.
        """
        return ()

    def config_folders(self, candidates: Iterable[str], host: Host) -> dict[str, str]:
        """Picks the tool's config folders from these paths, and returns a name for the account in each.

        A folder counts if its name has the default folder's as a word, and it holds the tool's logs or `own_files`.
        """
        top, *below = self.default_folder
        own_word, found = top.lstrip("."), {}
        for path in candidates:
            words = re.findall(r"\d+|[^\W\d_]+", os.path.basename(path).lower())
            if own_word not in words:
                continue
            folder = os.path.join(path, *below)
            logs = self.log_roots(Source(self.vendor, "", folder, folder), host)
            if any(map(os.path.exists, [*logs, *(os.path.join(folder, name) for name in self.own_files)])):
                found[folder] = "-".join(word for word in words if word != own_word)
        return found

    def changes_with(self, log: str) -> str:
        """Returns a path outside a log's folder whose changes count as the log's, if there is one."""
        return ""

    def look_up_activity(self, log: str, thread: str) -> Activity | None:
        """Returns what a thread did last, if that is not to be had from the last lines of its log."""
        return None

    def id_in_log(self, thread: str, log: str) -> str:
        """Returns the id that marks a thread's lines in its log, as `activity` is given it."""
        return thread

    def activity(self, lines: list[bytes], thread: str, before: Activity) -> Activity:
        """Returns what a thread did last, given further lines of its log."""
        return before

    def state_files(self, source: Source) -> list[str]:
        """Returns the files in which its running sessions say what they are doing."""
        return []

    def read_state_file(self, path: str, host: Host) -> LiveSession | None:
        return None

    def presence(self, source: Source, session: str, log: str) -> Presence:
        """Tells what is certain of the process of a session that has no state file."""
        return Presence.UNKNOWN

    def logs_of(self, call: "HookCall", whole_session: bool) -> list[str]:
        """Returns the log of the thread that has called the hook, or as many of its session's as can be found fast."""
        return [call.transcript]

    def provider_of_model(self, model: str) -> str:
        """Tells who served a call of which only the model's name is known."""
        return OWN_PROVIDER

    def payer_of(self, provider: str) -> int | str:
        """Tells who pays for a provider's calls where no setting says: a service's id, API or UNKNOWN."""
        return API if provider in self.billed_providers else UNKNOWN

    def payer_files(self, source: Source, host: Host, may_read_sign_in: bool) -> list[str]:
        """Returns the files that `payer_signs` reads. It is asked again only when one of them changes."""
        return []

    def payer_signs(self, source: Source, host: Host) -> Iterable[PayerSign]:
        """Tells from its settings who pays for each provider at present. Raises OSError to be asked again."""
        return ()

    def payer_signs_in_variables(self, source: Source, host: Host) -> Iterable[PayerSign]:
        """Tells the same from our own environment. Every scan asks, so it reads no file."""
        return ()

    def priced_as(self, model: str, region: str) -> PricedAs:
        return PricedAs(model)

    def wiring(self) -> "Wiring":
        """Returns the status line and hooks that it is given when it is connected."""
        from aiusagebar.tools.wiring import Wiring

        return Wiring()

    def remedies(self) -> "Remedies":
        """Returns the settings and commands that advice can name."""
        from aiusagebar.tools.remedies import Remedies

        return Remedies()

    def demo(self) -> "ToolDemo | None":
        """Returns its part in the demo, if it has one."""
        return None
