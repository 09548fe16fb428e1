"""Other machines, with their sources and projects."""

import re
from typing import TypeVar

import msgspec

from aiusagebar import __version__
from aiusagebar.model.accounts import DEFAULT_ACCOUNT, ELSEWHERE
from aiusagebar.model.export import Machine, ProjectRecord, ThreadRecord
from aiusagebar.model.logs import GUESSED
from aiusagebar.model.paths import folder_identity, normal_folder
from aiusagebar.model.time import DAY, LATEST
from aiusagebar.store.projects import Due
from aiusagebar.store.sql import DamageError, Db

T = TypeVar("T")


def others(db: Db) -> dict[int, Machine]:
    """Returns the other machines by their ids in the store.

    A cursor is dropped if another release skipped records before it, so that they are fetched again.
    """
    query = """SELECT id, identity, name, iif(coalesce(skipped_by, ?1) = ?1, cursor, NULL) FROM machines
        WHERE identity IS NOT NULL ORDER BY id"""
    return {number: Machine(*rest) for number, *rest in db.execute(query, (__version__,))}


def number_of(db: Db, identity: str) -> int | None:
    return next((number for number, each in others(db).items() if each.id == identity), None)


def note_machine(db: Db, identity: str, name: str, revision: int, now: int) -> int:
    """Adds or updates a machine, and returns its id in the store. An older export does not undo a rename."""
    if (number := number_of(db, identity)) is None:
        insert = "INSERT INTO machines (identity, name, revision) VALUES (?, ?, ?) RETURNING id"
        return int(db.execute(insert, (identity, name, revision)).fetchone()[0])
    rename = f"""UPDATE machines SET name = ?2, revision = ?3
        WHERE id = ?1 AND {_is_newer("?3", now)} AND (name != ?2 OR revision != ?3)"""
    db.execute(rename, (number, name, revision))
    return number


def revision_of(db: Db, machine: int) -> int:
    """Returns the revision of the newest export imported from a machine."""
    return db.execute("SELECT revision FROM machines WHERE id = ?", (machine,)).fetchone()[0] or 0


def has_later_title(db: Db, record: ThreadRecord, is_late: bool) -> bool:
    """Tells whether a record's title would undo a rename. Unless its export `is_late`, it wins a tie."""
    query = "SELECT 1 FROM threads WHERE tool = ? AND id = ? AND title_rank = ? AND last_at + ? > ?"
    values = (record.tool, record.id, record.title_rank, is_late, record.last_at)
    return record.title_rank > GUESSED and db.execute(query, values).fetchone() is not None


def _is_newer(revision: str, now: int) -> str:
    """Returns an SQL test that `revision` may replace the stored one. One stored by a wrong clock always yields."""
    return f"({revision} >= revision OR revision > {now + DAY:d})"


def save_cursor(db: Db, machine: int, cursor: str, has_skipped: bool, is_whole: bool) -> None:
    skipped_by = "?3" if has_skipped or is_whole else "coalesce(?3, skipped_by)"
    db.execute(
        f"""UPDATE machines SET cursor = ?2, skipped_by = {skipped_by}
            WHERE id = ?1 AND (cursor IS NOT ?2 OR skipped_by IS NOT {skipped_by})""",
        (machine, cursor, __version__ if has_skipped else None),
    )


def save_fact(db: Db, machine: int, kind: str, name: str, value: object, revision: int, now: int) -> bool:
    """Saves a record from a machine. Returns False, and saves nothing, if a newer export has given that record."""
    key = (machine, kind, name)
    stale = f"SELECT 1 FROM machine_facts WHERE (machine, kind, name) = (?1, ?2, ?3) AND NOT {_is_newer('?4', now)}"
    if db.execute(stale, (*key, revision)).fetchone():
        return False
    save = "REPLACE INTO machine_facts (machine, kind, name, revision, value) VALUES (?, ?, ?, ?, ?)"
    db.execute(save, (*key, revision, msgspec.json.encode(value)))
    return True


def facts(db: Db, kind: str, shape: type[T]) -> list[tuple[int, T]]:
    """Returns the saved records of one kind, each with its machine."""
    rows = db.execute("SELECT machine, value FROM machine_facts WHERE kind = ? ORDER BY machine, name", (kind,))
    try:
        return [(machine, msgspec.json.decode(value, type=shape)) for machine, value in rows]
    except (ValueError, TypeError):
        raise DamageError from None


def stand_in_folder(key: str, name: str) -> bytes:
    """Returns the placeholder that is stored as the folder of another machine's source or account."""
    return (ELSEWHERE + key + "/" + re.sub(r"[/\\\x00]", "_", name)).encode()


def source_id(db: Db, machine: int, tool: str, key: str, name: str | None = None) -> int:
    """Returns the id of another machine's source. A name replaces the one that it had."""
    find = "SELECT id, folder FROM sources WHERE machine = ?1 AND tool = ?2 AND substr(folder, 1, length(?3)) = ?3"
    folder = stand_in_folder(key, name or DEFAULT_ACCOUNT)
    if (row := db.execute(find, (machine, tool, stand_in_folder(key, ""))).fetchone()) is None:
        insert = "INSERT INTO sources (machine, tool, folder) VALUES (?, ?, ?) RETURNING id, folder"
        row = db.execute(insert, (machine, tool, folder)).fetchone()
    if name and row[1] != folder:
        db.execute("UPDATE sources SET folder = ? WHERE id = ?", (folder, row[0]))
    return int(row[0])


def save_project(db: Db, machine: int, project: ProjectRecord) -> None:
    db.execute("INSERT OR IGNORE INTO repos (key) VALUES (?)", (project.repo,))
    identity = folder_identity(project.folder)
    (number,) = db.execute(
        """INSERT INTO projects (machine, identity, folder, repo, checkout, found_by, until, due)
           VALUES (?, ?, ?, (SELECT id FROM repos WHERE key = ?), ?, ?, ?, ?) ON CONFLICT DO UPDATE
           SET repo = excluded.repo, checkout = excluded.checkout, found_by = excluded.found_by, due = excluded.due
           RETURNING id""",
        (
            *(machine, identity, normal_folder(project.folder), project.repo, project.checkout, project.found_by),
            *(project.until, Due.YES if project.until == LATEST else Due.NO),
        ),
    ).fetchone()
    later = "SELECT id FROM projects WHERE machine = ? AND identity = ? AND until > ?"
    if project.until < LATEST:
        move = f"UPDATE sessions SET project = ? WHERE start < ? AND project IN ({later})"
        db.execute(move, (number, project.until, machine, identity, project.until))
