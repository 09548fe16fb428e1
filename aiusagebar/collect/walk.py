"""Finds logs, each with its size and time."""

import os
import stat
from collections.abc import Container, Iterable, Iterator
from operator import itemgetter

from msgspec import Struct

from aiusagebar.model.time import DAY
from aiusagebar.system.databases import wal_of
from aiusagebar.tools.base import Tool

_FRESH_FOLDERS = 200

# A log's name, size and modification time in nanoseconds, and the state of its companion file, if any.
# It is a plain tuple, since every command makes one for each log.
Found = tuple[str, int, int, object]
_modified_ns = itemgetter(2)


class Listing(Struct, gc=False):
    """The logs of one folder. A log that is a root by itself has its path as the prefix, and an empty name."""

    prefix: str
    logs: list[Found]


class Walk:
    """One pass over a source's folders."""

    def __init__(self, tool: Tool, recent_since: int) -> None:
        self._tool, self._recent_ns = tool, recent_since * 1_000_000
        self._seen: set[tuple[int, int]] = set()
        self.folders: dict[str, int] = {}  # each with its modification time in nanoseconds
        self.busy: set[str] = set()  # the folders that have a recent log
        self.unlisted: list[str] = []  # the folders that we may not read

    def trees(self, roots: Iterable[str], known: Container[str] = ()) -> Iterator[Listing]:
        """Yields the logs in and under these roots, but does not go down into a `known` folder."""
        pending = list(roots)
        while pending:
            path = pending.pop()
            try:
                listing, folders = self._visit(path)
            except PermissionError:
                self.unlisted.append(path)
            except OSError:
                pass  # gone, or a link that leads nowhere
            else:
                pending += [folder for folder in folders if folder not in known]
                if listing.logs:
                    yield listing

    def _visit(self, path: str) -> tuple[Listing, list[str]]:
        """Returns the logs at this path, and the folders in it."""
        status = os.stat(path)
        if stat.S_ISREG(status.st_mode):
            ending, companion_ending = self._tool.companion
            is_accompanied = self._tool.companion_changes and path.endswith(ending)
            beside = path.removesuffix(ending) + companion_ending
            companion = _time_and_size(wal_of(path) if beside == f"{path}-wal" else beside) if is_accompanied else None
            return Listing(path, [("", status.st_size, status.st_mtime_ns, companion)]), []
        if (status.st_dev, status.st_ino) in self._seen and status.st_ino:  # a link has led back here
            return Listing(path, []), []
        self._seen.add((status.st_dev, status.st_ino))
        self.folders[path] = status.st_mtime_ns
        return self._list(path)

    def _list(self, path: str) -> tuple[Listing, list[str]]:
        with os.scandir(path) as listing:
            entries = list(listing)
        tool, prefix = self._tool, path + os.sep
        suffixes, changes_with = tool.log_suffixes, tool.changes_with
        ending, companion_ending = tool.companion
        files, folders = [], []
        companions: dict[str, object] = {}  # by their logs' names
        for entry in entries:
            name = entry.name
            try:
                if name.endswith(suffixes) and entry.is_file():
                    # Not entry.stat(): on Windows that lags behind a file that is still open for writing.
                    files.append((name, os.stat(entry.path)))
                    if elsewhere := changes_with(entry.path):
                        companions[name] = _time_and_size(elsewhere)
                elif entry.is_dir():
                    folders.append(prefix + name)
                elif (stem := name.removesuffix(companion_ending)) != name:
                    companions[stem + ending] = _time_and_size(prefix + name) if tool.companion_changes else True
            except OSError:
                if not os.access(path, os.X_OK):  # the folder may be listed, but not entered
                    raise
                continue  # it vanished, or is a loop of links
        logs = [(name, status.st_size, status.st_mtime_ns, companions.get(name)) for name, status in files]
        if logs and max(map(_modified_ns, logs)) >= self._recent_ns:
            self.busy.add(path)
        return Listing(prefix, logs), folders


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
        self._known = set(walk.folders)
        self._other_roots = [root for root in roots if root not in walk.folders]

    def look(self, walk: Walk) -> Iterator[Listing]:
        """Yields the logs of the busy folders, and of the quiet ones that have changed."""
        modified = [
            path
            for path, changed in self._quiet.items()
            if path not in self._busy and _time_and_size(path)[0] != changed
        ]
        yield from walk.trees([*self._busy, *self._other_roots, *modified], self._known)
        self._busy.update(walk.folders)
        self._known.update(walk.folders)
