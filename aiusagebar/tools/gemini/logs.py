"""Reads an Antigravity conversation database, without changing it or its folder.

The field numbers are known from other readers; Google publishes no schema.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote, urlsplit

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from msgspec import Struct

from aiusagebar.model.usage import COPY, Call
from aiusagebar.system.databases import error_code, is_busy, read_only_uri
from aiusagebar.tools.gemini.models import model_name
from aiusagebar.tools.reader import MOST_TOKENS, UNKNOWN_MODEL, FileReader, call_key

_LARGEST_BLOB = 64 << 20


class _Message:
    """A protobuf message of unknown schema."""

    def __init__(self, content: bytes = b"") -> None:
        self._fields: dict[int, list[object]] = {}
        message = Empty.FromString(content)
        for field in UnknownFieldSet(message):  # type: ignore[attr-defined]
            self._fields.setdefault(field.field_number, []).append(field.data)

    def number(self, field: int) -> int:
        value = self._fields.get(field, [0])[-1]
        return value if isinstance(value, int) else 0

    def text(self, field: int) -> str:
        value = self._fields.get(field, [b""])[-1]
        return value.decode(errors="replace") if isinstance(value, bytes) else ""

    def each(self, field: int) -> list["_Message"]:
        return [_Message(value) for value in self._fields.get(field, ()) if isinstance(value, bytes)]

    def child(self, field: int) -> "_Message":
        return (self.each(field) or [_Message()])[-1]


class _UsageRecord(Struct):
    ids: list[str]
    at: int
    model: str
    counts: tuple[int, ...]  # input, cache write, cache read, output


class ConversationReader(FileReader):
    def read(self, path: str, modified_at: int) -> None:
        conversation = Path(path).stem
        try:
            with closing(sqlite3.connect(read_only_uri(path), uri=True, timeout=2)) as database:
                database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LARGEST_BLOB)
                tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
                if tables and not tables & {"steps", "gen_metadata"}:
                    raise sqlite3.DatabaseError
                about = next(self._messages(database, tables, "trajectory_metadata_blob", "data"), _Message())
                records = list(self._usage_records(database, tables, conversation))
                created_at, workspace = self._time(about.child(2)), about.child(1).text(1)
        except (sqlite3.Error, DecodeError, UnicodeDecodeError) as error:
            self.unreadable += 1
            self.needs_retry = is_busy(error) or error_code(error) == sqlite3.SQLITE_CANTOPEN
            return
        update = self.update_for(conversation)
        update.project = unquote(urlsplit(workspace.replace("[", "%5B").replace("]", "%5D")).path)[:4096] or None
        for group in _group_by_id(records):
            keys = sorted({call_key(f"gemini {name}") for record in group for name in record.ids})
            at = min((record.at for record in group if record.at), default=0)
            model = next((each.model for each in group if each.model != UNKNOWN_MODEL), UNKNOWN_MODEL)
            fresh, written, read, output = map(max, zip(*(record.counts for record in group), strict=True))
            # A borrowed time must yield to a duplicate's own, as a copy does to its original.
            when, flags = (at, 0) if at else (created_at or modified_at, COPY)
            update.calls.append(Call(keys[0], when, model, "", fresh, written, 0, read, output, flags))
            update.aliases[keys[0]] = keys
        if update.calls:
            last = max(update.calls, key=lambda call: call.at)
            update.opened_at = min(created_at or last.at, *(call.at for call in update.calls))
            update.last_at, update.model = last.at, last.model
            self.unreadable_at_last_call = self.unreadable

    def _messages(self, database: sqlite3.Connection, tables: set[str], table: str, column: str) -> Iterator[_Message]:
        if table in tables:
            for (blob,) in database.execute(f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL"):
                try:
                    yield _Message(blob)
                except (DecodeError, TypeError):
                    self.unreadable += 1

    def _usage_records(
        self, database: sqlite3.Connection, tables: set[str], conversation: str
    ) -> Iterator[_UsageRecord]:
        for table, column in (("steps", "metadata"), ("gen_metadata", "data")):
            for message in self._messages(database, tables, table, column):
                try:
                    if table == "steps":
                        usages = message.each(9) + [attempt.child(2) for attempt in message.each(28)]
                        at = self._time(message.child(8)) or self._time(message.child(1))
                        model = message.child(24)
                        number, name = model.number(1), model.text(12) or model.text(8)
                    else:
                        chat = message.child(1)
                        usages = chat.each(4) + [attempt.child(2) for attempt in chat.each(17)]
                        at, number, name = self._time(chat.child(9).child(4)), chat.number(3), chat.text(19)
                except DecodeError:
                    self.unreadable += 1
                    continue
                for usage in usages:
                    output = max(usage.number(3), usage.number(9) + usage.number(10))
                    counts = (usage.number(2), usage.number(4), usage.number(5), output)
                    if max(counts) > MOST_TOKENS:
                        self.unreadable += 1
                    elif any(counts):
                        self.records += 1
                        ids = [f"{field} {text}" for field in (11, 12, 7) if (text := usage.text(field))]
                        own = usage.number(1)
                        model_id = model_name(own or number, name if own in (0, number) else "")
                        yield _UsageRecord(ids or [f"{conversation} {counts}"], at, model_id, counts)

    def _time(self, message: _Message) -> int:
        return self.valid_time(message.number(1) * 1000 + message.number(2) // 1_000_000)


def _group_by_id(records: list[_UsageRecord]) -> list[list[_UsageRecord]]:
    """Group those that share any id, directly or through another."""
    by_id: dict[str, list[_UsageRecord]] = {}
    for record in records:
        earlier = {id(group): group for name in record.ids if (group := by_id.get(name))}
        group = [member for members in earlier.values() for member in members] + [record]
        by_id.update((name, group) for member in group for name in member.ids)
    return list({id(group): group for group in by_id.values()}.values())
