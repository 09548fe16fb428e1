"""Queries OpenCode's database, without changing it or holding up a writer.

The database also holds sign-ins. Only the tables of sessions, and one list of models, are read here.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from msgspec import Raw, Struct

from aiusagebar.services.replies import try_decode
from aiusagebar.system.databases import read_only_uri, wal_of
from aiusagebar.system.files import stamp_of
from aiusagebar.tools.opencode.records import Message, Row, Session, Times, parts_from
from aiusagebar.tools.reader import call_key, decode_record

# Each table of sessions, with that of their messages. An upgrade copies the first pair into the second.
_STORES = {"session": "message", "session_v2": "session_message"}
_ALIASES_KEY = f"plugin:{'opencode.provider.claude-agent'.encode('utf-16-be').hex()}:models"
_LONGEST_NAME = 4096


class ChangedError(Exception):
    """OpenCode wrote to a database that was being read without locks, so what was read may be wrong."""


class _Alias(Struct, rename="camel"):
    id: str
    resolved_model: str | None = None


class _Aliases(Struct):
    models: list[_Alias]


def _is_name(column: str) -> str:
    return f"typeof({column}) = 'text' AND length({column}) BETWEEN 1 AND {_LONGEST_NAME}"


@contextmanager
def opened(path: str) -> Iterator["Database"]:
    with connected(path) as connection:
        yield Database(connection)


@contextmanager
def connected(path: str) -> Iterator[sqlite3.Connection]:
    stamp, is_in_use = stamp_of(path), os.path.exists(wal_of(path))
    address = read_only_uri(path, is_in_use)
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=0.5, isolation_level=None)) as connection:
            connection.text_factory = lambda text: text.decode(errors="replace")
            yield connection
    finally:
        if not is_in_use and stamp_of(path) != stamp:
            raise ChangedError


class Database:
    """Each query is its own short transaction, as a long one would keep OpenCode from emptying its WAL."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        self._stores = {sessions: messages for sessions, messages in _STORES.items() if sessions in self._tables}
        self._has_counter = "event_sequence" in self._tables
        if self._tables and not self._stores:
            raise sqlite3.DatabaseError

    def overall_mark(self) -> int:
        """Returns a number that changes whenever one of the sessions' marks does. It is much quicker to get."""
        columns = dict.fromkeys(self._stores, "time_updated") | ({"event_sequence": "seq"} if self._has_counter else {})
        sums = [f"SELECT count(*), total({column} % 1000000007) FROM {table}" for table, column in columns.items()]
        return call_key(str([self._db.execute(query).fetchall() for query in sums]))

    def session_marks(self) -> dict[str, int]:
        """Returns a number for each session that changes when the session does.

        Before release 1.19 it changes only with a prompt, as there is no counter of changes.
        """
        facts: dict[str, str] = {}
        counter = "(SELECT seq FROM event_sequence WHERE aggregate_id = own.id)" if self._has_counter else "0"
        for table in self._stores:
            query = f"SELECT id, printf(' %d %d', time_updated, {counter}) FROM {table} AS own WHERE {_is_name('id')}"
            for session, fact in self._db.execute(query).fetchall():
                facts[session] = facts.get(session, session) + fact
        return {session: call_key(fact) for session, fact in facts.items()}

    def last_rows(self) -> dict[str, int]:
        """Returns the number of the last row in each table of messages."""
        query = "SELECT coalesce(max(rowid), 0) FROM {}"
        return {table: self._db.execute(query.format(table)).fetchall()[0][0] for table in self._stores.values()}

    def sessions_with_rows_after(self, last_rows: dict[str, int]) -> set[str]:
        query = f"SELECT session_id FROM {{}} WHERE rowid > ? AND {_is_name('session_id')}"
        tables = last_rows.keys() & self._stores.values()
        return {name for table in tables for (name,) in self._db.execute(query.format(table), (last_rows[table],))}

    def session(self, session: str) -> Session | None:
        """Returns a session from the table in which it was last changed; None if it has just been deleted."""
        texts = [f"substr(CAST({name} AS TEXT), 1, {_LONGEST_NAME})" for name in ("parent_id", "directory", "title")]
        columns = f"""CAST(time_updated AS INT), CAST(time_created AS INT), CAST(coalesce(permission, '') AS BLOB),
            {", ".join(texts)}"""
        found = [
            row
            for table in self._stores
            for row in self._db.execute(f"SELECT {columns} FROM {table} WHERE id = ?", (session,)).fetchall()
        ]
        if not found:
            return None
        _, created_at, permission, parent, directory, title = max(found, key=lambda row: row[0] or 0)
        return Session(session, Times(created_at), parent, directory, title, Raw(permission))

    def message_list(self, session: str) -> list[tuple[int, str, str]]:
        """Returns the time, id and table of each of a session's messages, oldest first."""
        found: dict[str, tuple[int, str, str]] = {}
        for table in self._stores.values():  # release 1's row comes first, as its copy has lost some counts
            query = f"SELECT CAST(time_created AS INT), CAST(id AS TEXT) FROM {table} WHERE session_id = ?"
            for at, message in self._db.execute(query, (session,)).fetchall():
                found.setdefault(message, (at or 0, message or "", table))
        return sorted(found.values())

    def rows(self, listed: list[tuple[int, str, str]]) -> Iterator[Row]:
        for created_at, message_id, table in listed:
            is_release_2 = table == "session_message"
            query = f"""SELECT CAST(data AS BLOB), CAST(time_updated AS INT), {"type" if is_release_2 else "NULL"}
                FROM {table} WHERE id = ?"""
            for content, updated_at, role in self._db.execute(query, (message_id,)).fetchall():
                row = Row(
                    message_id, decode_record(content or b"", Message), [], created_at, updated_at or 0, is_release_2
                )
                if row.message and is_release_2:
                    row.message.role = str(role)
                    row.parts = parts_from(try_decode(row.message.content, list[Raw]) or [])
                elif row.message:
                    query = "SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? AND data NOT NULL ORDER BY id"
                    row.parts = parts_from(part for (part,) in self._db.execute(query, (message_id,)))
                yield row

    def model_aliases(self) -> dict[str, str]:
        """Returns the models for which names such as "sonnet" stand at present."""
        query = "SELECT CAST(value AS BLOB) FROM kv WHERE key = ? AND value NOT NULL"
        found = self._db.execute(query, (_ALIASES_KEY,)).fetchall() if "kv" in self._tables else []
        aliases = try_decode(found[0][0], _Aliases) if found else None
        return {each.id: each.resolved_model for each in aliases.models if each.resolved_model} if aliases else {}
