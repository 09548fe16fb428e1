"""Reads what is new in one log, in updates of bounded size."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO
from zlib import crc32

from msgspec import Raw
from msgspec.structs import replace

from aiusagebar.collect.changes import Job
from aiusagebar.model.logs import LogState, LogUpdate
from aiusagebar.model.problems import Code
from aiusagebar.services.replies import try_decode
from aiusagebar.system.files import open_regular
from aiusagebar.tools.reader import FileReader, LineReader, Reader
from aiusagebar.tools.registry import TOOLS

LONGEST_LINE = 64 << 20
_CHUNK_BYTES = 1 << 19
BYTES_PER_UPDATE = 32 << 20
_FINGERPRINT_BYTES = 256
_BOM = b"\xef\xbb\xbf"


class _LogRead:
    """One read of one log, which resumes at the stored offset if the log has only grown."""

    def __init__(self, job: Job, now: int) -> None:
        self._job, self._tool = job, TOOLS[job.tool]
        self._now = max(now, job.modified_at)  # a log that is newer than the clock shows that the clock is behind
        self._path = os.fsdecode(job.log.path)
        self._base = LogState()
        self._bytes_read = 0

    def updates(self) -> Iterator[LogUpdate]:
        job = self._job
        try:
            with open_regular(self._path) as file:
                reader = self._reader(file)
                reader.unreadable_at_last_call = -self._base.unreadable_since_call
                if isinstance(reader, LineReader):
                    read = self._read_compressed if self._path.endswith(".zst") else self._read_plain
                    yield from read(file, reader)
                    return
            assert isinstance(reader, FileReader)
            yield self._read_whole(reader)
        except FileNotFoundError:
            return
        except OSError:
            before = job.before or LogState(reader_version=self._tool.reader_version)
            if before.problem != Code.LOG_UNREADABLE:
                yield LogUpdate(
                    job.log, replace(before, stamp=0, modified_at=job.modified_at, problem=Code.LOG_UNREADABLE)
                )

    def _reader(self, file: BinaryIO) -> Reader:
        if (before := self._job.before) and self._can_resume(file, before):
            with suppress(ValueError):  # its saved state is damaged
                reader, self._base = self._tool.reader(self._path, before.reader_state, self._now), before
                return reader
        return self._tool.reader(self._path, b"", self._now)

    def _can_resume(self, file: BinaryIO, before: LogState) -> bool:
        if not before.reader_state or not before.offset or before.reader_version != self._tool.reader_version:
            return False
        if self._path.endswith(".zst"):
            return False
        # A FileReader's log has no fingerprint: the reader itself sees whether its state still fits.
        return not before.fingerprint or self._fingerprint(file, before.offset) == before.fingerprint

    def _fingerprint(self, file: BinaryIO, offset: int) -> int:
        """Returns a checksum of the first bytes and of those before the offset, which shows a rewritten log."""
        length = min(offset, _FINGERPRINT_BYTES)
        file.seek(0)
        head = file.read(length)
        file.seek(offset - length)
        tail = file.read(length)
        return crc32(head) << 31 ^ crc32(tail)

    def _read_whole(self, reader: FileReader) -> LogUpdate:
        size, start = self._job.size, self._base.offset
        reader.read(self._path, self._job.modified_at)
        offset, has_more = size - int(size * reader.share_left), reader.share_left > 0
        self._bytes_read = offset - start if start < offset else offset
        return replace(self._update(reader, offset, 0, finished=not has_more), has_more=has_more)

    def _read_plain(self, file: BinaryIO, reader: LineReader[Any]) -> Iterator[LogUpdate]:
        start = self._base.offset
        file.seek(max(0, start - 1))
        # The offset is in the middle of a line only if that line was too long and is being skipped.
        too_long = start > 0 and file.read(1) not in b"\n\r\t }"
        for consumed, finished in self._feed(file.read, reader, start == 0, too_long):
            position = file.tell()
            yield self._update(reader, start + consumed, self._fingerprint(file, start + consumed), finished)
            file.seek(position)

    def _read_compressed(self, file: BinaryIO, reader: LineReader[Any]) -> Iterator[LogUpdate]:
        from aiusagebar.collect.compressed import BROKEN, TooLargeError, Unpacked

        try:
            for _, finished in self._feed(Unpacked(file).read, reader, at_start=True):
                yield self._update(reader, self._job.size if finished else 0, 0, finished)
        except (*BROKEN, TooLargeError) as error:
            reader.unreadable += 1
            update = self._update(reader, 0, 0, finished=True)
            update.state.problem = Code.LOG_TOO_LARGE if isinstance(error, TooLargeError) else ""
            yield update

    def _feed(
        self, read: Callable[[int], bytes], reader: LineReader[Any], at_start: bool, too_long: bool = False
    ) -> Iterator[tuple[int, bool]]:
        """Gives the reader whole lines. After each stretch, yields the bytes consumed and whether the log has ended."""
        consumed = total = reported = 0
        unfinished = bytearray()
        while chunk := read(_CHUNK_BYTES):
            total += len(chunk)
            self._bytes_read += len(chunk)
            if at_start:
                chunk, at_start = chunk.removeprefix(_BOM), False
            end = chunk.rfind(b"\n") + 1
            if end:
                first = chunk.find(b"\n") + 1 if unfinished or too_long else 0
                if unfinished:
                    unfinished += chunk[:first]
                    reader.feed_line(unfinished)
                reader.feed(memoryview(chunk)[first:end])
                unfinished, too_long, consumed = bytearray(), False, total - (len(chunk) - end)
            if not too_long:
                unfinished += chunk[end:]
            if len(unfinished) > LONGEST_LINE:
                reader.skipped_line(bytes(unfinished[:200]))
                unfinished, too_long = bytearray(), True
            if consumed - reported >= BYTES_PER_UPDATE and not too_long:
                reported = consumed
                yield consumed, False
        # A last line with no newline is either still being written, or whole.
        if unfinished[-8:].rstrip().endswith(b"}") and try_decode(unfinished, Raw) is not None:
            reader.feed_line(unfinished)
            consumed = total
        yield (total if too_long else consumed), True

    def _update(self, reader: Reader, offset: int, fingerprint: int, finished: bool) -> LogUpdate:
        job, base = self._job, self._base
        threads, reports = reader.take()
        state = LogState(
            job.stamp if finished and not reader.needs_retry else 0,
            job.modified_at,
            self._tool.reader_version,
            offset,
            fingerprint,
            reader.saved_state(),
            base.records + reader.records,
            base.unreadable + reader.unreadable,
            reader.unreadable - reader.unreadable_at_last_call,
        )
        read, self._bytes_read = self._bytes_read, 0
        return LogUpdate(job.log, state, threads, reports, read, sorted(reader.plan_providers))


def read_log(job: Job, now: int) -> Iterator[LogUpdate]:
    """Yields what is new in a log. Each update's state says where a later read can resume."""
    return _LogRead(job, now).updates()
