"""Unpacks a compressed log, within limits: a small file can hold any amount of work."""

import sys
from typing import BinaryIO

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MOST_BYTES = 2 << 30
MOST_LINES = 1_000_000
BROKEN = (zstd.ZstdError, EOFError)  # EOFError means that the file is cut short


class TooLargeError(Exception):
    """The log unpacks to more than MOST_BYTES or MOST_LINES."""


class Unpacked:
    """A stream of a compressed log's bytes."""

    def __init__(self, file: BinaryIO) -> None:
        self._stream, self._bytes, self._lines = zstd.ZstdFile(file), 0, 0

    def read(self, size: int) -> bytes:
        chunk = self._stream.read1(size)  # unlike read, it loses nothing that comes before a break
        self._bytes += len(chunk)
        self._lines += chunk.count(b"\n")
        if self._bytes > MOST_BYTES or self._lines > MOST_LINES:
            raise TooLargeError
        return chunk
