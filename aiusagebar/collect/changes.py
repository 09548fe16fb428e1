"""Compares the logs that a walk finds with those that the store knows."""

import os
from collections.abc import Collection
from hashlib import blake2b
from itertools import count
from operator import itemgetter

from msgspec import Struct

from aiusagebar.collect.walk import Listing
from aiusagebar.model.accounts import Account
from aiusagebar.model.logs import Log, LogState
from aiusagebar.model.problems import Code
from aiusagebar.store import logs
from aiusagebar.store.database import Db
from aiusagebar.system.files import open_regular

_STAMP = itemgetter(0)


class Job(Struct, array_like=True, gc=False):
    """A log that has to be read."""

    log: Log
    service: str
    stamp: int
    size: int
    modified_at: int
    before: LogState | None

    @property
    def unread(self) -> int:
        offset = self.before.offset if self.before else 0
        return self.size - offset if offset <= self.size else self.size


class Changes:
    """For one scan, which holds the lock: it hands out the new logs' numbers."""

    def __init__(self, db: Db) -> None:
        self._db, self._numbers = db, count(logs.next_number(db))
        self._sums: dict[int, int] | None = None
        self._met: dict[int, int] = {}
        self._gone: list[int] = []
        self.jobs: list[Job] = []

    def expect_every_folder(self) -> None:
        """From here on, a folder that is not met is gone."""
        self._sums = logs.folder_sums(self._db)

    def compare(self, account: Account, listing: Listing) -> None:
        service = account.vendor.id
        place = int.from_bytes(blake2b(os.fsencode(service + listing.prefix), digest_size=8).digest(), signed=True)
        if place in self._met:  # two accounts can name the same folder
            return
        folder = self._met[place] = place ^ account.id  # given to another account, it is read anew
        known_sum = logs.folder_sum(self._db, folder) if self._sums is None else self._sums.get(folder)
        if known_sum == sum(map(_STAMP, listing.logs)):
            return
        known = {} if known_sum is None else logs.in_folder(self._db, folder)
        for stamp, name, size, changed in listing.logs:
            path = os.fsencode(listing.prefix + name)
            number, known_stamp = known.pop(path, (0, 0))
            if stamp == known_stamp:
                continue
            before = logs.state_of(self._db, number) if number else None
            if before is None or before.problem != Code.LOG_UNREADABLE or _opens(path):
                log = Log(number or next(self._numbers), folder, path, account.id)
                self.jobs.append(Job(log, service, stamp, size, changed // 1_000_000, before))
        self._gone += [number for number, _ in known.values()]

    def gone(self, accounts: Collection[int]) -> list[int]:
        missed = self._sums.keys() - self._met.values() if self._sums else ()
        return self._gone + (logs.in_folders(self._db, missed, accounts) if missed else [])


def _opens(path: bytes) -> bool:
    """Tried at each scan: mending permissions changes neither size nor time."""
    try:
        open_regular(os.fsdecode(path)).close()
    except OSError:
        return False
    return True
