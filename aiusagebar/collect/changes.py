"""Compares the logs that a walk finds with those that the store knows."""

import marshal
import os
from collections.abc import Collection
from itertools import count

from msgspec import Struct

from aiusagebar.collect.walk import Found, Listing
from aiusagebar.model.hashes import blake2b
from aiusagebar.model.logs import Log, LogState
from aiusagebar.model.problems import Code
from aiusagebar.model.sources import Source
from aiusagebar.store import logs
from aiusagebar.store.sql import Db
from aiusagebar.system.files import open_regular

_PLAIN_MARSHAL = 2  # later versions write equal values differently, by how the objects are shared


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
        self._tallies: dict[int, logs.Tally] = {}
        self._compared: dict[int, int] = {}
        self._gone: list[int] = []
        self.jobs: list[Job] = []
        self.new_tallies: dict[int, logs.Tally] = {}

    def expect_every_directory(self) -> None:
        """Prepares for a full walk, after which any stored directory that was not compared counts as gone."""
        self._sums, self._tallies = logs.directory_sums(self._db), logs.tallies(self._db)

    def compare(self, source: Source, listing: Listing, reader_version: int) -> None:
        """Adds a job for each log in the listing that is new or has changed."""
        tool = source.tool.id
        place = _digest(os.fsencode(tool + listing.prefix))
        if place in self._compared:  # two sources can name the same directory
            return
        directory = self._compared[place] = place ^ source.id  # a directory that moves to another source is read again
        known_sum = logs.directory_sum(self._db, directory) if self._sums is None else self._sums.get(directory)
        digest = _digest(marshal.dumps((listing.logs, reader_version), _PLAIN_MARSHAL))
        if self._tallies.get(directory) == (digest, known_sum):
            return
        stamps = [_stamp(found, reader_version) for found in listing.logs]
        self.new_tallies[directory] = digest, sum(stamps)
        if known_sum == sum(stamps):
            return
        known = {} if known_sum is None else logs.in_directory(self._db, directory)
        for (name, size, modified_ns, _), stamp in zip(listing.logs, stamps, strict=True):
            path = os.fsencode(listing.prefix + name)
            number, known_stamp = known.pop(path, (0, 0))
            if stamp == known_stamp:
                continue
            before = logs.state_of(self._db, number) if number else None
            if before is None or before.problem != Code.LOG_UNREADABLE or _opens(path):
                log = Log(number or next(self._numbers), directory, path, source.id)
                self.jobs.append(Job(log, tool, stamp, size, modified_ns // 1_000_000, before))
        self._gone += [number for number, _ in known.values()]

    def gone(self, sources: Collection[int]) -> list[int]:
        """Returns the numbers of the stored logs that no longer exist."""
        missed = self._sums.keys() - self._compared.values() if self._sums else ()
        return self._gone + (logs.in_directories(self._db, missed, sources) if missed else [])


def _digest(content: bytes) -> int:
    return int.from_bytes(blake2b(content, digest_size=8).digest(), signed=True)


def _stamp(found: Found, reader_version: int) -> int:
    """Returns a number that changes whenever the log has to be read."""
    name, size, modified_ns, companion = found
    facts = f"{name} {size} {modified_ns} {companion} {reader_version}".encode(errors="surrogatepass")
    # Five bytes, so that SQLite can add up a folder's stamps. The stamp 0 means that a log is not read to its end.
    return int.from_bytes(blake2b(facts, digest_size=5).digest()) + 1


def _opens(path: bytes) -> bool:
    """Tells whether a log can be opened now. Fixing its permissions does not change its stamp."""
    try:
        open_regular(os.fsdecode(path)).close()
    except OSError:
        return False
    return True
