"""Holds the store and the settings, and collects."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from aiusagebar.collect.schedule import Urge
from aiusagebar.model.accounts import Account, Vendor
from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.model.time import DAY, MINUTE
from aiusagebar.monitor.accounts import configured
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings.file import SettingsFile
from aiusagebar.settings.schema import KeyPath, ServiceSettings, Settings
from aiusagebar.store import logs, readings
from aiusagebar.store.accounts import account_id, past_accounts
from aiusagebar.store.database import Store, erase_history
from aiusagebar.store.polls import forget_polls
from aiusagebar.system.files import stamp_of
from aiusagebar.system.host import Host

if TYPE_CHECKING:
    from aiusagebar.collect.scan import Progress, Scanned, Scanner

__all__ = ["VENDORS", "Monitor", "Scanned", "Urge"]

T = TypeVar("T")
VENDORS: dict[str, Vendor] = {name: service.vendor for name, service in SERVICES.items()}


class Monitor:
    """For one thread at a time. Run all work through `attempt`."""

    def __init__(self, host: Host, wait_seconds: float = 60) -> None:
        self.host = host
        self.store = Store(host.store_path, wait_seconds)
        self._file = SettingsFile(host.settings_path, tuple(SERVICES))
        self._stamp: int | None = None
        self._scanner: Scanner | None = None
        # Until the file has been understood, nothing is polled and no name is shown: it may say so.
        self.settings = Settings(hide_names=True, services={name: ServiceSettings(live=False) for name in SERVICES})
        self.settings_problem: Problem | None = None
        self.unlisted_folders: list[str] = []
        self.reload_settings()

    def close(self) -> None:
        self.store.close()

    def attempt(self, work: Callable[[], T]) -> T:
        return self.store.attempt(work)

    def take_notice(self) -> Problem | None:
        """Something that happened along the way, to be told once."""
        notice, self.store.set_aside = self.store.set_aside, None
        return notice

    def changes(self) -> object:
        """Differs whenever the store or the settings do."""
        return self.store.changes(), self._stamp

    @property
    def interval(self) -> int:
        return self.settings.poll_minutes * MINUTE

    def reload_settings(self) -> None:
        """After a mistake in the file, the last good settings stay in force."""
        if (stamp := stamp_of(self._file.path)) == self._stamp and self.settings_problem is None:
            return
        self._stamp = stamp
        try:
            self.settings, self.settings_problem = self._file.load(), None
        except ProblemError as error:
            self.settings_problem = error.problem

    def change_settings(self, changes: Mapping[KeyPath, object]) -> None:
        with self.store.lock("settings"):  # or one of two changes made at once would be lost
            self._file.change(changes)
        self._stamp = None
        self.reload_settings()

    def all_accounts(self) -> list[Account]:
        """Those of the services that are on, whether or not their folders exist."""
        return [
            replace(account, id=account_id(self.store.db, name, account.folder))
            for name, service in SERVICES.items()
            if self.settings.service(name).enabled
            for account in configured(service, self.settings.service(name), self.host)
        ]

    def accounts(self, service: str | None = None, name: str | None = None, past: bool = False) -> list[Account]:
        """Those in use. With `past`, also those of which only history is left."""
        everyone = self.all_accounts()
        if past:
            known = {account.id for account in everyone}
            everyone += [
                Account(VENDORS[vendor], os.path.basename(folder), folder, folder, live=False, id=number)
                for number, vendor, folder in past_accounts(self.store.db)
                if number not in known and vendor in VENDORS and self.settings.service(vendor).enabled
            ]
        chosen = [each for each in everyone if service in (None, each.vendor.id) and name in (None, each.name)]
        if name is not None and not chosen:
            raise ProblemError(Code.NO_SUCH_ACCOUNT, name)
        return chosen if past else [account for account in chosen if self._in_use(account)]

    def _in_use(self, account: Account) -> bool:
        if account.folder_as_set or os.path.isdir(account.folder) or account.log_folders:
            return True
        roots = SERVICES[account.vendor.id].log_roots(account, self.host)
        windows, _ = readings.current_windows(self.store.db, account.id)
        return any(map(os.path.exists, roots)) or any(at > self.host.now() - DAY for _, at in windows)

    def scan(
        self, *, wait: bool = True, small: bool = False, only_recent: bool = False, progress: "Progress | None" = None
    ) -> "Scanned":
        from aiusagebar.collect.scan import Scanner
        from aiusagebar.monitor.baselines import auto_calibrate

        self._scanner = self._scanner or Scanner(self.store, self.host)
        accounts = self.all_accounts()
        result = self._scanner.scan(
            accounts, self.settings.prices, wait=wait, small=small, only_recent=only_recent, progress=progress
        )
        if not (only_recent or result.busy):
            self.unlisted_folders = result.unlisted
            if self.settings_problem is None:  # even with no news: a peak counts only once it is over
                auto_calibrate(self, accounts)
        return result

    def read_cached_replies(self) -> None:
        from aiusagebar.collect.poll import read_cached_reply

        for account in self.all_accounts():
            read_cached_reply(self.store, self.host, account)

    def poll_is_due(self, urge: Urge) -> bool:
        from aiusagebar.collect.poll import account_is_due

        return any(account_is_due(self.store, self.host, self.settings, each, urge) for each in self.accounts())

    def refresh(
        self, accounts: Sequence[Account], urge: Urge | None, *, wait: bool = True, progress: "Progress | None" = None
    ) -> "Scanned":
        """Scan and, unless `urge` is None, poll these accounts meanwhile."""
        from aiusagebar.collect.poll import Polls

        self.read_cached_replies()
        polls = Polls(self.store, self.host, self.settings, accounts, urge) if urge else None
        try:
            scanned = self.scan(wait=wait, progress=progress)
        except Exception:  # damage too: an answer must be in the store before that is set aside
            if polls:
                polls.finish()
            raise
        if polls:
            polls.finish()
        return scanned

    def read_logs_again(self) -> None:
        """At the next scan."""
        with self.store.lock("scan"):
            logs.read_again(self.store.db)

    def reset(self, erase: bool) -> None:
        with self.store.lock("scan"):
            if erase:
                erase_history(self.store)
            with self.store.writing() as db:
                logs.read_again(db)
                readings.clear_current(db, self.host.now())
                forget_polls(db)
