"""Compares the logs that a walk finds with those that the store knows."""

import os
from collections.abc import Collection
from itertools import count

from msgspec import Struct

from aiusagebar.collect.walk import Listing
from aiusagebar.model.hashes import blake2b
from aiusagebar.model.logs import Log, LogState
from aiusagebar.model.problems import Code
from aiusagebar.model.sources import Source
from aiusagebar.store import logs
from aiusagebar.store.sql import Db
from aiusagebar.system.files import open_regular


class Job(Struct, array_like=True, gc=False):
    """A log that has to be read."""

    log: Log
    tool: str
    stamp: int
    size: int
    modified_at: int
    before: LogState | None

    @property
    def unread(self) -> int:
        offset = self.before.offset if self.before else 0
        return self.size - offset if offset <= self.size else self.size


class Changes:
    """Collects the jobs of one scan. It numbers new logs, so the scan must hold the lock."""

    def __init__(self, db: Db) -> None:
        self._db, self._numbers = db, count(logs.next_number(db))
        self._sums: dict[int, int] | None = None
        self._met: dict[int, int] = {}
        self._gone: list[int] = []
        self.jobs: list[Job] = []

    def expect_every_directory(self) -> None:
        """Prepares for a full walk, after which any stored directory that was not compared counts as gone."""
        self._sums = logs.directory_sums(self._db)

    def compare(self, source: Source, listing: Listing) -> None:
        """Adds a job for each log in the listing that is new or has changed."""
        tool = source.tool.id
        place = int.from_bytes(blake2b(os.fsencode(tool + listing.prefix), digest_size=8).digest(), signed=True)
        if place in self._met:  # two sources can name the same directory
            return
        directory = self._met[place] = place ^ source.id  # so that a change of source has it read again
        known_sum = logs.directory_sum(self._db, directory) if self._sums is None else self._sums.get(directory)
        if known_sum == sum(found.stamp for found in listing.logs):
            return
        known = {} if known_sum is None else logs.in_directory(self._db, directory)
        for found in listing.logs:
            path = os.fsencode(listing.prefix + found.name)
            number, known_stamp = known.pop(path, (0, 0))
            if found.stamp == known_stamp:
                continue
            before = logs.state_of(self._db, number) if number else None
            if before is None or before.problem != Code.LOG_UNREADABLE or _opens(path):
                log = Log(number or next(self._numbers), directory, path, source.id)
                self.jobs.append(Job(log, tool, found.stamp, found.size, found.modified_ns // 1_000_000, before))
        self._gone += [number for number, _ in known.values()]

    def gone(self, sources: Collection[int]) -> list[int]:
        """Returns the numbers of the stored logs that no longer exist."""
        missed = self._sums.keys() - self._met.values() if self._sums else ()
        return self._gone + (logs.in_directories(self._db, missed, sources) if missed else [])


def _opens(path: bytes) -> bool:
    """Tells whether a log can be opened now. Fixing its permissions does not change its stamp."""
    try:
        open_regular(os.fsdecode(path)).close()
    except OSError:
        return False
    return True
