"""Finds logs, and tells from their name, size and time which have changed."""

import os
import stat
import time
from collections.abc import Container, Iterable, Iterator
from zlib import crc32

from msgspec import Struct

from aiusagebar.model.time import DAY, WEEK
from aiusagebar.tools.base import Tool

_BY_DESCRIPTOR = os.scandir in os.supports_fd  # spares the kernel a walk down the whole path for each file
_STAMP_BITS = 2**40 - 1  # so that a folder's stamps can be added up in SQL
_FRESH_FOLDERS = 200

Found = tuple[int, str, int, int]  # a log's stamp, name, size and time of change in nanoseconds


class Listing(Struct, gc=False):
    """The logs of one folder; or one log that is a root by itself, with an empty name."""

    prefix: str
    logs: list[Found]


class Walk:
    """One look at an account's logs."""

    def __init__(self, tool: Tool, recent_since: int) -> None:
        self._tool, self._recent_ns = tool, recent_since * 1_000_000
        self._seen: set[tuple[int, int]] = set()
        self.folders: dict[str, int] = {}  # each with its time of change in nanoseconds
        self.busy: set[str] = set()  # those with a recent log
        self.unlisted: list[str] = []

    def trees(self, roots: Iterable[str], known: Container[int] = ()) -> Iterator[Listing]:
        """It goes down into no folder whose path's hash is `known`."""
        pending = list(roots)
        while pending:
            path = pending.pop()
            try:
                listing, folders = self._look_at(path)
            except PermissionError:
                self.unlisted.append(path)
            except OSError:
                pass  # gone, or a link that leads nowhere
            else:
                pending += [folder for folder in folders if hash(folder) not in known]
                if listing.logs:
                    yield listing

    def _look_at(self, path: str) -> tuple[Listing, list[str]]:
        if not _BY_DESCRIPTOR:
            return self._visit(path, path)
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        except NotADirectoryError:
            return self._visit(path, path)
        try:
            return self._visit(path, descriptor)
        finally:
            os.close(descriptor)

    def _visit(self, path: str, handle: str | int) -> tuple[Listing, list[str]]:
        status = os.stat(handle)
        if stat.S_ISREG(status.st_mode):
            changed, size = status.st_mtime_ns, status.st_size
            stamp = hash((changed, size, self._tool.reader_version))
            return Listing(path, [(stamp & _STAMP_BITS | 1, "", size, changed)]), []
        if (status.st_dev, status.st_ino) in self._seen and status.st_ino:  # a link has led back here
            return Listing(path, []), []
        self._seen.add((status.st_dev, status.st_ino))
        self.folders[path] = status.st_mtime_ns
        return self._list(path, handle)

    def _list(self, path: str, handle: str | int) -> tuple[Listing, list[str]]:
        with os.scandir(handle) as listing:
            entries = list(listing)
        tool, prefix = self._tool, path + os.sep
        suffixes, reader_version, (ending, companion_ending) = tool.log_suffixes, tool.reader_version, tool.companion
        status_of = os.DirEntry.stat if _BY_DESCRIPTOR else _windows_status
        files, folders = [], []
        companions: dict[str, object] = {}  # by their logs' names
        for entry in entries:
            name = entry.name
            try:
                if name.endswith(suffixes) and entry.is_file():
                    files.append((name, status_of(entry)))
                elif entry.is_dir():
                    folders.append(prefix + name)
                elif (stem := name.removesuffix(companion_ending)) != name:
                    companions[stem + ending] = _time_and_size(prefix + name) if tool.companion_changes else 1
            except OSError:
                continue  # it vanished, or is a loop of links
        logs, newest = [], 0
        for name, status in files:
            changed, size, beside = status.st_mtime_ns, status.st_size, companions.get(name, 0)
            # Unlike that of a text, the hash of numbers is the same in every process.
            stamp = hash((changed, size, crc32(name.encode("utf-8", "surrogatepass")), beside, reader_version))
            logs.append((stamp & _STAMP_BITS | 1, name, size, changed))
            if changed > newest:
                newest = changed
        if newest >= self._recent_ns:
            self.busy.add(path)
        return Listing(prefix, logs), folders


def _windows_status(entry: os.DirEntry[str]) -> os.stat_result:
    """A folder's listing lags behind a file that is still open for writing."""
    status = entry.stat()
    return os.stat(entry.path) if (time.time() - status.st_mtime) * 1000 < WEEK else status


def _time_and_size(path: str) -> tuple[int, int]:
    try:
        status = os.stat(path)
    except OSError:
        return 0, 0
    return status.st_mtime_ns, status.st_size


class Watch:
    """The folders in which new lines or new logs are likely, so that they can be checked often."""

    def __init__(self, roots: list[str], walk: Walk, recent_since: int) -> None:
        self._busy = walk.busy
        fresh = [path for path, changed in walk.folders.items() if changed // 1_000_000 >= recent_since - 2 * DAY]
        # Only the newest: a tree that has just been copied is fresh all over.
        fresh = sorted(fresh, key=walk.folders.__getitem__)[-_FRESH_FOLDERS:]
        top = [path for path in walk.folders if path in roots or path.rpartition(os.sep)[0] in roots]
        self._quiet = {path: walk.folders[path] for path in fresh + top}
        self._known = set(map(hash, walk.folders))
        self._other_roots = [root for root in roots if root not in walk.folders]

    def look(self, walk: Walk) -> Iterator[Listing]:
        stirred = [
            path
            for path, changed in self._quiet.items()
            if path not in self._busy and _time_and_size(path)[0] != changed
        ]
        yield from walk.trees([*self._busy, *self._other_roots, *stirred], self._known)
        self._busy.update(walk.folders)
        self._known.update(map(hash, walk.folders))
