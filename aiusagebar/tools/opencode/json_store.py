"""Reads the store of releases up to 1.1, which has a file for each session, message and part."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from aiusagebar.system.files import read_small
from aiusagebar.tools.opencode.records import Message, Row, Session, parts_from
from aiusagebar.tools.reader import decode_record

_LARGEST_FILE = 64 << 20


def is_session_file(path: str) -> bool:
    return Path(path).parent.parent.name == "session"


def read_session(path: str) -> Session | None:
    return decode_record(_content(Path(path)), Session)


def read_rows(session_file: str, most: int = 0) -> Iterator[Row]:
    """Yields a session's messages, oldest first: all of them, or the `most` that are newest."""
    storage, rows = Path(session_file).parents[2], []
    for path in _files(storage / "message" / Path(session_file).stem):
        message = decode_record(_content(path), Message)
        rows.append(Row(path.stem, message, created_at=(message and message.time.created) or 0))
    for row in sorted(rows, key=lambda row: row.created_at)[-most:]:
        parts = parts_from(map(_content, _files(storage / "part" / row.id)))
        yield Row(row.id, row.message, parts, row.created_at)


def _files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.json"))


def _content(path: Path) -> bytes:
    with suppress(OSError):
        return read_small(str(path), _LARGEST_FILE)
    return b""
