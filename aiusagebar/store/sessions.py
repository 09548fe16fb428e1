"""Each session's summary, as it stands once all its threads have stopped. It is a cache, and can be rebuilt."""

from collections.abc import Collection
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from aiusagebar.model.query import Query
from aiusagebar.model.threads import Heading, Session, SessionRow
from aiusagebar.store.query import PROJECT, REPO, where
from aiusagebar.store.sql import IN_LIST, Db, StaleCacheError, as_list

T = TypeVar("T")


class Summary(Struct):
    session: Session
    row: SessionRow
    project: int | None
    search_text: str


def replace_all(db: Db, members: Collection[int], summaries: Collection[Summary]) -> None:
    """Replaces the summaries of all these threads: one that was a root may have found its parent."""
    encode = msgspec.msgpack.encode
    for table in ("sessions", "summaries"):
        db.execute(f"DELETE FROM {table} WHERE root {IN_LIST}", (as_list(members),))
    db.executemany(
        "INSERT INTO sessions (root, source, start, last_at, project, history_row) VALUES (?, ?, ?, ?, ?, ?)",
        [
            (each.row.number, each.row.source, each.row.start, each.session.last_at, each.project, encode(each.row))
            for each in summaries
        ],
    )
    db.executemany(
        "INSERT INTO summaries (root, search_text, session) VALUES (?, ?, ?)",
        [(each.row.number, each.search_text, encode(each.session)) for each in summaries],
    )


def roots(db: Db, query: Query) -> list[int]:
    condition, values = where(query, "sessions")
    return [root for (root,) in db.execute(f"SELECT root FROM sessions WHERE {condition}", values)]


def summaries(db: Db, numbers: Collection[int]) -> list[Session]:
    return _decoded(db, "SELECT session FROM summaries", numbers, Session)


def history_rows(db: Db, numbers: Collection[int]) -> list[SessionRow]:
    return _decoded(db, "SELECT history_row FROM sessions", numbers, SessionRow)


def _decoded(db: Db, select: str, numbers: Collection[int], kind: type[T]) -> list[T]:
    rows = db.execute(f"{select} WHERE root {IN_LIST}", (as_list(numbers),)).fetchall()
    decode = msgspec.msgpack.Decoder(kind).decode
    try:
        return [decode(blob) for (blob,) in rows]
    except (ValueError, TypeError):
        raise StaleCacheError from None


def headings(db: Db, threads: Collection[int]) -> dict[int, Heading]:
    query = f"""SELECT number, id, title, coalesce({PROJECT}, threads.project), {REPO}, coalesce(start, 0),
            (SELECT name FROM sources JOIN machines ON machines.id = machine WHERE sources.id = threads.source)
        FROM threads LEFT JOIN sessions ON root = number WHERE number {IN_LIST}"""
    return {row[0]: Heading(*row[1:]) for row in db.execute(query, (as_list(threads),))}


def places(db: Db, kind: Literal["project", "repo"]) -> list[str]:
    """Returns the projects or the repos that have sessions, in the order in which they were first met."""
    query = f"""SELECT {PROJECT if kind == "project" else REPO} FROM sessions WHERE project IS NOT NULL
        GROUP BY project ORDER BY min(root)"""
    return list(dict.fromkeys(place for (place,) in db.execute(query)))


def search_texts(db: Db, most: int) -> list[str]:
    """Returns what is searched in the newest sessions."""
    query = "SELECT search_text FROM sessions JOIN summaries USING (root) ORDER BY last_at DESC LIMIT ?"
    return [text for (text,) in db.execute(query, (most,))]
