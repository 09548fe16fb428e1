"""Finds what is new in the logs and brings it into the store."""

from collections.abc import Callable, Sequence
from contextlib import closing

from msgspec import Struct

from aiusagebar.collect.changes import Changes, Job
from aiusagebar.collect.payer_signs import PayerChecks
from aiusagebar.collect.price_list import PriceList, price_list
from aiusagebar.collect.prices import look_up_rates
from aiusagebar.collect.walk import Walk, Watch
from aiusagebar.model.accounts import Account
from aiusagebar.model.problems import Code, Problem
from aiusagebar.model.sources import Source
from aiusagebar.model.time import HOUR
from aiusagebar.settings.schema import Settings
from aiusagebar.store import logs, pricing, projects
from aiusagebar.store.database import SCAN_PATIENCE_SECONDS, Store
from aiusagebar.store.sql import get_meta
from aiusagebar.system.host import Host
from aiusagebar.tools.registry import TOOLS

# The app leaves a larger scan to a child process.
SMALL_SCAN_BYTES = 4 << 20
_SMALL_SCAN_LOGS = 200
_LISTINGS_PER_PROGRESS_NOTE = 500
_RECENT = 2 * HOUR

Progress = Callable[[int, int], None]  # takes the bytes read and the total


class Scanned(Struct):
    bytes_read: int = 0
    logs_read: int = 0
    workers: int = 0
    put_off: bool = False  # too much for a small scan
    busy: bool = False  # another process is scanning
    stuck: Problem | None = None  # why waiting for that process failed
    unlisted: list[str] = []  # folders that we have no permission to read


class Scanner:
    def __init__(self, store: Store, host: Host) -> None:
        self._store, self._host = store, host
        self._watches: dict[tuple[int, tuple[str, ...]], Watch] = {}

    def roots(self, source: Source) -> list[str]:
        tool = TOOLS[source.tool.id]
        return [*tool.log_roots(source, self._host), *source.log_folders]

    def scan(
        self,
        sources: Sequence[Source],
        pairs: Sequence[tuple[Account, Source]],
        settings: Settings,
        *,
        wait: bool = True,
        small: bool = False,
        reprices: bool = True,
        only_recent: bool = False,
        progress: Progress | None = None,
    ) -> Scanned:
        """Reads what is new in the logs of these sources. `pairs` has those that have a usual account.

        A `small` scan puts off heavy work, and remembers the active folders, which are all that a later scan with
        `only_recent` checks. With `reprices` off, sums that new prices have outdated are left to a later scan.
        """
        result, store = Scanned(), self._store
        with store.lock("scan", wait and SCAN_PATIENCE_SECONDS) as held:
            if not held:
                stuck = Problem(Code.SCAN_STUCK, str(store.holder("scan"))) if store.has_stalled("scan") else None
                # The first release holds the same lock, and leaves no note of its progress.
                return Scanned(busy=True, stuck=stuck or (Problem(Code.STORE_BUSY) if wait else None))
            store.back_up_daily(self._host.now())
            prices = price_list(self._host, settings)
            is_empty = get_meta(store.db, "prices") is None
            if get_meta(store.db, "prices") != prices.version and (reprices or is_empty):
                if small:
                    return Scanned(put_off=True)
                from aiusagebar.collect.derive import reprice

                reprice(store, prices)
            checks = PayerChecks(store, self._host, settings, sources, pairs)
            checks.before_logs()
            jobs = self._find(sources, result, small, only_recent)
            if small and (len(jobs) > _SMALL_SCAN_LOGS or sum(job.unread for job in jobs) > SMALL_SCAN_BYTES):
                result.put_off = True
            elif jobs:
                jobs.sort(key=lambda job: -job.modified_at)
                self._read(jobs, sources, prices, result, small, progress)
            if not result.put_off:
                self._finish(checks, settings)
            if pricing.has_outdated(store.db) and not result.put_off:
                result.put_off = small or not reprices
                if not result.put_off:
                    from aiusagebar.collect.derive import update_outdated

                    update_outdated(store)
        return result

    def _finish(self, checks: PayerChecks, settings: Settings) -> None:
        """Brings payers and repos up to date. What the logs say of them has to be in the store first."""
        store = self._store
        checks.after_logs()
        if projects.any_due(store.db, settings.look_in_protected_folders):
            from aiusagebar.collect.repos import look_up_repos

            look_up_repos(store, self._host, settings.look_in_protected_folders)

    def _find(self, sources: Sequence[Source], result: Scanned, watching: bool, only_recent: bool) -> list[Job]:
        since, changes = self._host.now() - _RECENT, Changes(self._store.db)
        places = {(source.id, tuple(self.roots(source))): source for source in sources}
        everywhere = not (only_recent and places.keys() <= self._watches.keys())
        if everywhere:
            if watching:
                self._watches.clear()
            changes.expect_every_directory()
        for key, source in places.items():
            tool = TOOLS[source.tool.id]
            walk = Walk(tool, since)
            for count, listing in enumerate(walk.trees(key[1]) if everywhere else self._watches[key].look(walk), 1):
                changes.compare(source, listing, tool.reader_version)
                if count % _LISTINGS_PER_PROGRESS_NOTE == 0:
                    self._store.note_progress("scan")
            if everywhere and watching:
                self._watches[key] = Watch(list(key[1]), walk, since)
            result.unlisted += walk.unlisted
        gone = changes.gone([source.id for source in sources])
        if gone or (everywhere and changes.jobs):  # tallies only save time, so they are no reason to write
            with self._store.writing() as db:
                if gone:
                    logs.forget(db, gone)
                logs.save_tallies(db, changes.new_tallies)
        return changes.jobs

    def _read(
        self,
        jobs: list[Job],
        sources: Sequence[Source],
        prices: PriceList,
        result: Scanned,
        small: bool,
        progress: Progress | None,
    ) -> None:
        from aiusagebar.collect.commit import commit, missing_rates
        from aiusagebar.collect.workers import read_logs

        tools = {source.id: source.tool.id for source in sources}
        read: set[int] = set()
        total = sum(job.unread for job in jobs)
        if total > SMALL_SCAN_BYTES:
            logs.prepare_for_bulk(self._store.db)
        if progress and total > SMALL_SCAN_BYTES:
            progress(0, total)
        rounds, result.workers = read_logs(jobs, self._host.now())
        with closing(rounds):
            for batches in rounds:
                with self._store.writing() as db:
                    for updates in batches:
                        missing = missing_rates(db, updates, tools)
                        if missing and small:  # the price list is too heavy to load into the app
                            result.put_off = True
                            return
                        commit(db, updates, tools, look_up_rates(missing, prices), self._host.now())
                        read.update([update.log.number for update in updates])
                        result.bytes_read += sum([update.bytes_read for update in updates])
                        result.logs_read = len(read)
                self._store.note_progress("scan")
                if progress and total > SMALL_SCAN_BYTES:
                    progress(min(result.bytes_read, total), total)
