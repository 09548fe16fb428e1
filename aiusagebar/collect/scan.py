"""Finds what is new in the logs and brings it into the store."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing

from msgspec import Struct

from aiusagebar.collect.changes import Changes, Job
from aiusagebar.collect.prices import prices_edition
from aiusagebar.collect.walk import Walk, Watch
from aiusagebar.model.accounts import Account
from aiusagebar.model.time import HOUR
from aiusagebar.services.registry import SERVICES
from aiusagebar.settings.schema import Price
from aiusagebar.store import logs
from aiusagebar.store.database import Store, get_meta
from aiusagebar.system.host import Host

# More than this is left to a child process by the app.
SMALL = 4 << 20
_FEW = 200
_RECENT = 2 * HOUR

Progress = Callable[[int, int], None]  # bytes done, and in all


class Scanned(Struct):
    bytes_read: int = 0
    logs_read: int = 0
    workers: int = 0
    put_off: bool = False  # too much for a small scan
    busy: bool = False  # another process is scanning
    unlisted: list[str] = []


class Scanner:
    def __init__(self, store: Store, host: Host) -> None:
        self._store, self._host = store, host
        self._watches: dict[tuple[int, tuple[str, ...]], Watch] = {}

    def roots(self, account: Account) -> list[str]:
        service = SERVICES[account.vendor.id]
        return [*service.log_roots(account, self._host), *account.log_folders]

    def scan(
        self,
        accounts: Sequence[Account],
        prices: Mapping[str, Price],
        *,
        wait: bool = True,
        small: bool = False,
        only_recent: bool = False,
        progress: Progress | None = None,
    ) -> Scanned:
        """A `small` scan does nothing heavy; it also keeps what `only_recent` needs in order to look at less."""
        result, store = Scanned(), self._store
        with store.lock("scan", wait) as held:
            if not held:
                return Scanned(busy=True)
            edition = prices_edition(prices)
            if get_meta(store.db, "prices") != edition:
                if small:
                    return Scanned(put_off=True)
                from aiusagebar.collect.commit import reprice

                reprice(store, edition, prices)
            jobs = self._find(accounts, result, small, only_recent)
            if small and (len(jobs) > _FEW or sum(job.unread for job in jobs) > SMALL):
                result.put_off = True
            elif jobs:
                jobs.sort(key=lambda job: -job.modified_at)
                self._read(jobs, accounts, prices, result, small, progress)
        return result

    def _find(self, accounts: Sequence[Account], result: Scanned, watching: bool, only_recent: bool) -> list[Job]:
        since, changes = self._host.now() - _RECENT, Changes(self._store.db)
        places = {(account.id, tuple(self.roots(account))): account for account in accounts}
        everywhere = not (only_recent and places.keys() <= self._watches.keys())
        if everywhere:
            if watching:
                self._watches.clear()
            changes.expect_every_folder()
        for key, account in places.items():
            walk = Walk(SERVICES[account.vendor.id], since)
            for listing in walk.trees(key[1]) if everywhere else self._watches[key].look(walk):
                changes.compare(account, listing)
            if everywhere and watching:
                self._watches[key] = Watch(list(key[1]), walk, since)
            result.unlisted += walk.unlisted
        if gone := changes.gone([account.id for account in accounts]):
            with self._store.writing() as db:
                logs.forget(db, gone)
        return changes.jobs

    def _read(
        self,
        jobs: list[Job],
        accounts: Sequence[Account],
        prices: Mapping[str, Price],
        result: Scanned,
        small: bool,
        progress: Progress | None,
    ) -> None:
        from aiusagebar.collect.commit import commit, look_up, unrated
        from aiusagebar.collect.workers import read_logs

        services = {account.id: account.vendor.id for account in accounts}
        read: set[int] = set()
        total = sum(job.unread for job in jobs)
        if total > SMALL:
            logs.prepare_for_bulk(self._store.db)
        if progress and total > SMALL:
            progress(0, total)
        rounds, result.workers = read_logs(jobs, self._host.now())
        with closing(rounds):
            for batches in rounds:
                with self._store.writing() as db:
                    for pieces in batches:
                        missing = unrated(db, pieces, services)
                        if missing and small:  # the price list is too heavy to load into the app
                            result.put_off = True
                            return
                        commit(db, pieces, services, look_up(missing, prices))
                        read.update([piece.log.number for piece in pieces])
                        result.bytes_read += sum([piece.bytes_read for piece in pieces])
                        result.logs_read = len(read)
                if progress and total > SMALL:
                    progress(min(result.bytes_read, total), total)
