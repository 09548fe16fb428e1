"""Holds the store and the settings, and runs scans and polls."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from aiusagebar.collect.schedule import PollReason
from aiusagebar.model.accounts import Account
from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.model.sources import Source
from aiusagebar.model.time import MINUTE
from aiusagebar.monitor import accounts_elsewhere
from aiusagebar.monitor.accounts import Pair, configured, settings_key, sources_of
from aiusagebar.monitor.key_accounts import has_recent_reading, stored_account, with_keys
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings.file import SettingsFile
from aiusagebar.settings.schema import KeyPath, ServiceSettings, Settings
from aiusagebar.store import logs, readings, sources
from aiusagebar.store.accounts import account_id, paying_accounts
from aiusagebar.store.database import Store
from aiusagebar.store.polls import forget_polls
from aiusagebar.store.sql import Db
from aiusagebar.system.files import stamp_of
from aiusagebar.system.host import Host
from aiusagebar.tools.registry import TOOLS
from aiusagebar.tools.vendors import PAIRED, VENDORS

if TYPE_CHECKING:
    from aiusagebar.collect.scan import Progress, Scanned, Scanner

__all__ = ["PAIRED", "VENDORS", "Monitor", "PollReason", "Scanned"]

T = TypeVar("T")


class Monitor:
    """The store and the settings, with the actions that update them.

    Use it from one thread at a time, and run all work through `attempt`.
    """

    def __init__(self, host: Host, wait_seconds: float = 10, may_migrate: bool = True) -> None:
        self.host = host
        self.store = Store(host.store_path, self._rebuild if may_migrate else None, wait_seconds)
        self._file = SettingsFile(host.settings_path, tuple(VENDORS))
        self._stamp: int | None = None
        self._scanner: Scanner | None = None
        # Until the file has been parsed, nothing is polled and no name is shown, since it may forbid both.
        self.settings = Settings(hide_names=True, services={name: ServiceSettings(live=False) for name in VENDORS})
        self.settings_problem: Problem | None = None
        self.unlisted_folders: list[str] = []
        self.scan_problem: Problem | None = None  # why the last scan left the history incomplete or unsaved
        self.reload_settings()

    def _rebuild(self, db: Db) -> None:
        from aiusagebar.collect.derive import rebuild
        from aiusagebar.collect.price_list import price_list

        rebuild(db, price_list(self.host, self.settings))

    def close(self) -> None:
        self.store.close()

    def attempt(self, work: Callable[[], T]) -> T:
        return self.store.attempt(work)

    def go_on_without_saving(self, problem: Problem) -> None:
        """Works on a copy of the store in memory. Nothing is polled then, as no deadline could be kept."""
        self.store.use_snapshot()
        self.scan_problem = problem

    def take_notice(self) -> Problem | None:
        """Returns, only once, the notice that a damaged store was set aside."""
        notice, self.store.set_aside = self.store.set_aside, None
        return notice

    def changes(self) -> object:
        """Returns a value that changes whenever the store or the settings do."""
        return self.store.changes(), self._stamp

    @property
    def interval(self) -> int:
        return self.settings.poll_minutes * MINUTE

    def reload_settings(self) -> None:
        """Reloads the settings file if it has changed. After a mistake in it, the last good settings are kept."""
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

    def configured(self) -> list[Pair]:
        """Returns the folders that are both an account and a source, whether or not they exist."""
        db, machine = self.store.db, self.machine_name
        return [
            (
                replace(account, id=account_id(db, name, account.folder)),
                replace(source, id=sources.source_id(db, name, source.folder), machine=machine),
            )
            for name, tool in TOOLS.items()
            if tool.has_usual_service and self.settings.service(name).enabled
            for account, source in configured(tool, self.settings.service(name), self.host)
        ]

    @property
    def machine_name(self) -> str:
        return self.settings.machine_name or self.host.name

    def all_accounts(self) -> list[Account]:
        """Returns the accounts in tools' folders, even absent ones, and those of keys that may be polled."""
        return self._accounts_of(self.configured())

    def _accounts_of(self, pairs: list[Pair]) -> list[Account]:
        usual = [account for account, _ in pairs]
        return with_keys(self.store.db, self.host, self.settings, usual, lambda: self._sources_of(pairs))

    def local_sources(self) -> list[Source]:
        """Returns the folders of this machine whose logs are read."""
        return self._sources_of(self.configured())

    def _sources_of(self, pairs: list[Pair]) -> list[Source]:
        return [source for _, source in pairs] + [
            replace(source, id=sources.source_id(self.store.db, name, source.folder), machine=self.machine_name)
            for name, tool in TOOLS.items()
            if not tool.has_usual_service and self.settings.service(name).enabled
            for source in sources_of(tool, self.settings.service(name), self.host)
        ]

    def accounts(
        self, service: str | None = None, name: str | None = None, past: bool = False, elsewhere: bool = False
    ) -> list[Account]:
        """Returns the accounts in use here, and with `elsewhere` also those that only other machines use.

        With `past`, returns all, also those of which only history is left.
        """
        pairs = self.configured()
        everyone = self._accounts_of(pairs)
        if elsewhere:
            everyone += accounts_elsewhere.recently_read(self.store.db, self.settings, self.host.now())
        if past:
            known = {account.id for account in everyone}
            everyone += [
                stored_account(number, vendor, folder)
                for number, vendor, folder in paying_accounts(self.store.db)
                if number not in known and vendor in SERVICES and self.settings.service(vendor).enabled
            ]
        chosen = [each for each in everyone if service in (None, each.vendor.id) and name in (None, each.name)]
        if name is not None and not chosen:
            raise ProblemError(Code.NO_SUCH_ACCOUNT, name)
        own_sources = {account.id: source for account, source in pairs}
        return chosen if past else [each for each in chosen if self._in_use(each, own_sources.get(each.id))]

    def _in_use(self, account: Account, source: Source | None) -> bool:
        if source is None or account.keys or source.folder_as_set or os.path.isdir(source.folder) or source.log_folders:
            return True
        roots = TOOLS[source.tool.id].log_roots(source, self.host)
        return any(map(os.path.exists, roots)) or has_recent_reading(
            self.store.db, self.host, account.vendor.id, account.folder
        )

    def sources(self, past: bool = False) -> list[Source]:
        """Returns the sources whose logs are read. With `past`, also those of which only history is left."""
        found = self.local_sources()
        read = frozenset(source.id for source in found)
        for each in self.store.remembered(sources.with_history, read) if past else ():
            if each.tool in TOOLS and self.settings.service(each.tool).enabled:
                name, machine = os.path.basename(each.folder), each.machine_name or self.machine_name
                found.append(Source(TOOLS[each.tool].vendor, name, each.folder, each.folder, (), machine, each.id))
        return found

    def scan(
        self,
        *,
        wait: bool = True,
        small: bool = False,
        reprices: bool = True,
        only_recent: bool = False,
        progress: "Progress | None" = None,
    ) -> "Scanned":
        from aiusagebar.collect.calibration import auto_calibrate
        from aiusagebar.collect.scan import Scanned, Scanner

        if self.store.is_snapshot and self.scan_problem and self.scan_problem.code is Code.STORE_BUSY:
            return Scanned(busy=True)  # the user has already waited long enough for the store
        self._scanner = self._scanner or Scanner(self.store, self.host)
        pairs = self.configured()
        result = self._scanner.scan(
            self._sources_of(pairs),
            pairs,
            self.settings,
            wait=wait,
            small=small,
            reprices=reprices,
            only_recent=only_recent,
            progress=progress,
        )
        if not self.store.is_snapshot:
            self.scan_problem = result.stuck
        if not (only_recent or result.busy):
            self.unlisted_folders = result.unlisted
            # This runs even if no log has changed, since a peak counts only once its period is over.
            if self.settings_problem is None and not (self.store.is_snapshot or result.put_off):
                auto_calibrate(self.store, self.host, self.settings, [each for each, _ in pairs], self.set_baselines)
                self.save_tokens_per_point()
        return result

    def save_tokens_per_point(self) -> None:
        """Saves each account's tokens per point if a budget is in points. The hook has no time to compute it."""
        if not os.path.exists(self.host.budgets_path):
            return
        from aiusagebar.collect.points import save_tokens_per_point
        from aiusagebar.settings import budgets

        with suppress(ProblemError):  # the hook and the doctor tell of a mistake in the budgets
            if any(budget.points for budget in budgets.load(self.host.budgets_path).values()):
                for account in self.all_accounts():
                    save_tokens_per_point(self.store.db, account.id, self.host.now())

    def set_baselines(self, baselines: Mapping[tuple[Account, str], int]) -> None:
        self.change_settings({settings_key(account, name): value for (account, name), value in baselines.items()})

    def read_cached_replies(self) -> None:
        from aiusagebar.collect.local_limits import correct_clock_step, read_cached_reply

        correct_clock_step(self.store, self.host)
        for account in self.all_accounts():
            read_cached_reply(self.store, self.host, account)

    def poll_is_due(self, poll_reason: PollReason) -> bool:
        from aiusagebar.collect.outages import due_pages
        from aiusagebar.collect.poll import account_is_due

        accounts = self.accounts()
        if due_pages(self.store.db, self.settings, accounts, self.host.now()):
            return True
        return any(account_is_due(self.store, self.host, self.settings, each, poll_reason) for each in accounts)

    def refresh(
        self,
        accounts: Sequence[Account],
        poll_reason: PollReason | None,
        *,
        wait: bool = True,
        reprices: bool = True,
        outages: bool = True,
        progress: "Progress | None" = None,
    ) -> "Scanned":
        """Scans and, unless `poll_reason` is None, meanwhile polls these accounts and checks for their outages."""
        with self._polling(accounts, poll_reason, outages):
            return self.scan(wait=wait, reprices=reprices, progress=progress)

    def poll(self, accounts: Sequence[Account], poll_reason: PollReason) -> None:
        """Polls these accounts and checks for their outages, without a scan."""
        with self._polling(accounts, poll_reason, outages=True):
            pass

    @contextmanager
    def _polling(self, accounts: Sequence[Account], poll_reason: PollReason | None, outages: bool) -> Iterator[None]:
        """Runs the polls and outage checks in the background during the `with` block, and then saves their results."""
        from aiusagebar.collect.outages import OutageChecks
        from aiusagebar.collect.poll import Polls

        self.read_cached_replies()
        under_way: list[Polls | OutageChecks] = []
        try:
            if poll_reason and not self.store.is_snapshot:
                under_way.append(Polls(self.store, self.host, self.settings, accounts, poll_reason))
                under_way.append(OutageChecks(self.store, self.host, self.settings, accounts if outages else ()))
            yield
        except Exception:  # also for a damaged store: save the replies before it is set aside
            for each in under_way:
                each.finish()
            raise
        for each in under_way:
            each.finish()

    def folder_problems(self, source: Source) -> list[Problem]:
        """Returns the folders that the settings name for a source and that do not exist."""
        is_named = source.name in self.settings.service(source.tool.id).accounts
        folders = [*([source.folder] if is_named else []), *source.log_folders]
        return [Problem(Code.FOLDER_MISSING, path=each) for each in folders if not os.path.lexists(each)]

    def read_logs_again(self) -> None:
        """Makes the next scan read every log from its start."""
        with self.store.exclusive():
            logs.read_again(self.store.db)

    def reset(self, erase: bool) -> None:
        with self.store.exclusive():
            if erase:
                self.store.erase_history()
            with self.store.writing() as db:
                logs.read_again(db)
                readings.clear_current(db, self.host.now())
                forget_polls(db)
