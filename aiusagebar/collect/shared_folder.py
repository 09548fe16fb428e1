"""Reads and writes a folder that a sync service shares between machines. Each writes only in its own subfolder.

A subfolder has parts, which are compressed exports that never change, and an index that lists them in order. The
service may deliver files in any order, in halves or twice, so only listed parts whose checksums match are read.
"""

import gzip
import os
import re
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Annotated, cast

import msgspec
from msgspec import Meta, Struct

from aiusagebar.model.hashes import blake2b
from aiusagebar.model.live_report import LiveReport
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.system.files import create_private, open_regular, read_small, replace_text, write_failure

VERSION = 1
_SUBFOLDER = re.compile(r"machine-[0-9a-f]{16}")
_INDEX, _DRAFT = "index.json", ".draft.tmp"
_OUR_FILES = re.compile(r"[0-9a-f]{32}.*\.gz|index.+|\.draft.*")  # with the copies that a conflict leaves
_LARGEST_INDEX, _MOST_PARTS = 4 << 20, 64


class Part(Struct, frozen=True):
    checksum: Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]  # also its file's name
    size: int
    until: str  # the cursor at its end, from which the next part goes on


class Index(Struct, frozen=True):
    version: int
    has_titles: bool
    parts: Annotated[list[Part], Meta(max_length=_MOST_PARTS)]
    live: LiveReport


class _Versioned(Struct):
    version: int


def create(folder: str) -> None:
    """Makes the folder if it is missing, but not its parents: their absence means a mistake in its name."""
    try:
        if not os.path.isdir(folder):
            os.mkdir(folder, 0o700)
    except (OSError, ValueError):
        raise ProblemError(Code.SHARED_FOLDER_MISSING, path=folder) from None


def subfolder_of(folder: str, identity: str) -> str:
    return os.path.join(folder, f"machine-{blake2b(identity.encode(), digest_size=8).hexdigest()}")


def subfolders(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if _SUBFOLDER.fullmatch(name)]
    except OSError:
        raise ProblemError(Code.SHARED_FOLDER_MISSING, path=folder) from None


def read_index(subfolder: str) -> Index | None:
    """Returns a subfolder's index, or None if it is missing or incomplete."""
    try:
        text = read_small(os.path.join(subfolder, _INDEX), _LARGEST_INDEX)
        if msgspec.json.decode(text, type=_Versioned).version > VERSION:
            raise ProblemError(Code.SHARED_FOLDER_NEWER, path=subfolder)
        return msgspec.json.decode(text, type=Index)
    except (OSError, ValueError, RecursionError):
        return None


def _path(subfolder: str, checksum: str) -> str:
    return os.path.join(subfolder, f"{checksum}.jsonl.gz")


def _checksum(file: IO[bytes]) -> str:
    digest = blake2b(digest_size=16)
    while block := file.read(1 << 20):
        digest.update(block)
    return digest.hexdigest()


def has_arrived(subfolder: str, part: Part) -> bool:
    try:
        with open_regular(_path(subfolder, part.checksum), part.size) as file:
            return _checksum(file) == part.checksum
    except OSError:
        return False


@contextmanager
def open_part(subfolder: str, part: Part) -> Iterator[IO[bytes]]:
    """Yields the export in a part."""
    path = _path(subfolder, part.checksum)
    try:
        with open_regular(path, part.size) as file, gzip.GzipFile(fileobj=file) as stream:
            yield cast("IO[bytes]", stream)
    except (OSError, EOFError, zlib.error):
        raise ProblemError(Code.SHARED_FILE_UNREADABLE, path=path) from None


def intact_parts(subfolder: str, parts: Sequence[Part]) -> list[Part]:
    """Returns our own parts, up to the first that is gone or cut short."""
    found = []
    with suppress(OSError):
        for part in parts:
            if os.path.getsize(_path(subfolder, part.checksum)) != part.size:
                break
            found.append(part)
    return found


def parts_to_keep(parts: Sequence[Part]) -> list[Part]:
    """Returns the parts to keep. The first that is no larger than all later ones together is replaced, with those.

    Sizes then halve along the list. So parts are few, take about twice a whole export at most, and are rarely
    rewritten when large.
    """
    for index, part in enumerate(parts):
        if part.size <= sum(later.size for later in parts[index + 1 :]):
            return list(parts[:index])
    return list(parts)


def packing(file: IO[bytes]) -> IO[bytes]:
    """Returns a stream that compresses into a file."""
    return cast("IO[bytes]", gzip.GzipFile("", "wb", 6, file, mtime=0))


def add_part(subfolder: str, packed: IO[bytes], until: str) -> Part:
    """Copies in a compressed export, which ends at the cursor `until`."""
    draft = os.path.join(subfolder, _DRAFT)
    packed.seek(0)
    part = Part(_checksum(packed), packed.tell(), until)
    packed.seek(0)
    try:
        with suppress(FileExistsError):
            os.mkdir(subfolder, 0o700)  # not its parents: they may be a disk that is not mounted
        create_private(draft)
        with open(draft, "wb") as file:
            shutil.copyfileobj(packed, file)
        os.replace(draft, _path(subfolder, part.checksum))
    except OSError as error:
        with suppress(OSError):
            os.unlink(draft)
        raise write_failure(error, subfolder) from None
    return part


def write_index(subfolder: str, index: Index) -> None:
    """Writes the index, and removes the parts that it no longer lists."""
    replace_text(os.path.join(subfolder, _INDEX), msgspec.json.encode(index).decode())
    _remove_ours(subfolder, {_INDEX, *(_path("", part.checksum) for part in index.parts)})


def withdraw(subfolder: str) -> None:
    """Removes this machine's files from the shared folder."""
    _remove_ours(subfolder, set())
    with suppress(OSError):
        os.rmdir(subfolder)


def _remove_ours(subfolder: str, except_for: set[str]) -> None:
    with suppress(OSError):
        for name in os.listdir(subfolder):
            if name not in except_for and _OUR_FILES.fullmatch(name):
                os.unlink(os.path.join(subfolder, name))
