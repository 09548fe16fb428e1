"""Writes and reads an export's lines. Each has a checksum that also covers all the lines before it."""

import codecs
import zlib
from collections.abc import Iterator
from typing import IO, get_args

import msgspec
from msgspec import Struct

from aiusagebar.model import export
from aiusagebar.model.export import AnyRecord, End, Header
from aiusagebar.model.problems import Code, ProblemError

_LINE_START = b'{"crc":"'
_BODY_OFFSET = len(b'{"crc":"01234567",')
_KINDS = {each.__struct_config__.tag for each in get_args(AnyRecord)}
_MOST_LINES_BEFORE = 200  # a shell's start-up files can print a greeting
_CHARACTERS_KEPT = 1000  # of a string that is too long; each takes at most six bytes


class _Envelope(Struct):
    """The fields that the lines of every export version have."""

    kind: str
    version: int = 0


class LineWriter:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._crc = stream, 0

    def write(self, record: AnyRecord) -> None:
        line = msgspec.json.encode(record)
        if _has_too_long_text(line):  # or one odd log would have every export refused
            line = msgspec.json.encode(_shortened(msgspec.json.decode(line)))
        body = line[1:]
        self._crc = zlib.crc32(body, self._crc)
        self._stream.write(b'%s%08x",%s\n' % (_LINE_START, self._crc, body))


class LineReader:
    """Parses an export up to its end record. Raises ProblemError at a line that is missing, damaged or too long."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._crc, self._decoder = stream, 0, msgspec.json.Decoder(AnyRecord)
        self.lines = self.bytes = self.unknown = 0

    def header(self) -> Header:
        """Returns the header, and skips any text before it."""
        for _ in range(_MOST_LINES_BEFORE):
            line = self._next_line().removeprefix(codecs.BOM_UTF8)
            if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise ProblemError(Code.EXPORT_NOT_UTF8)
            envelope = _envelope(line)
            if envelope and envelope.kind == "header" and envelope.version > export.VERSION:
                raise ProblemError(Code.EXPORT_NEWER)
            if line.startswith(_LINE_START):
                if isinstance(header := self._record(line), Header) and header.version == export.VERSION:
                    return header
                raise ProblemError(Code.EXPORT_DAMAGED, str(self.lines))
            if not line:
                break
        raise ProblemError(Code.NOT_AN_EXPORT)

    def records(self) -> Iterator[AnyRecord]:
        """Yields the records after the header, including the end record."""
        record = None
        while not isinstance(record, End):
            record = self._record(self._next_line())
            if isinstance(record, Header):
                raise ProblemError(Code.EXPORT_DAMAGED, str(self.lines))
            if record:
                yield record

    def _next_line(self) -> bytes:
        try:
            line = self._stream.readline(export.LONGEST_LINE + 1)
        except OSError:  # such as a connection that broke
            line = b""
        self.lines, self.bytes = self.lines + 1, self.bytes + len(line)
        if len(line) > export.LONGEST_LINE or self.bytes > export.LARGEST_EXPORT:
            raise ProblemError(Code.EXPORT_TOO_LARGE, str(self.lines))
        return line

    def _record(self, line: bytes) -> AnyRecord | None:
        """Checks and parses a line. Returns None for a kind of record that a later release has added."""
        self._crc = zlib.crc32(line[_BODY_OFFSET:].rstrip(b"\r\n"), self._crc)
        if line[:_BODY_OFFSET] != b'%s%08x",' % (_LINE_START, self._crc):
            raise ProblemError(Code.EXPORT_DAMAGED if line.endswith(b"\n") else Code.EXPORT_CUT_SHORT, str(self.lines))
        if _has_too_long_text(line):
            raise ProblemError(Code.EXPORT_TOO_LARGE, str(self.lines))
        try:
            record: AnyRecord = self._decoder.decode(line)
        except (ValueError, RecursionError):
            if (envelope := _envelope(line)) is None or envelope.kind in _KINDS:
                raise ProblemError(Code.EXPORT_DAMAGED, str(self.lines)) from None
            self.unknown += 1
            return None
        return record


def _has_too_long_text(line: bytes) -> bool:
    if len(line) <= export.LONGEST_TEXT:
        return False
    strings = line.replace(b"\\\\", b"__").replace(b'\\"', b"__").split(b'"')[1::2]
    return max(map(len, strings), default=0) > export.LONGEST_TEXT


def _shortened(value: object) -> object:
    """Returns decoded JSON with each string that is too long cut short."""
    if isinstance(value, dict):
        return {_shortened(key): _shortened(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_shortened(each) for each in value]
    if isinstance(value, str) and _has_too_long_text(msgspec.json.encode(value)):
        return value[:_CHARACTERS_KEPT]
    return value


def _envelope(line: bytes) -> _Envelope | None:
    try:
        return msgspec.json.decode(line, type=_Envelope)
    except (ValueError, RecursionError):
        return None
