"""Working folders, and the repo to which each belongs."""

from collections.abc import Collection
from enum import IntEnum

from msgspec import Struct

from aiusagebar.model.paths import folder_identity, normal_folder
from aiusagebar.model.time import LATEST
from aiusagebar.store.sql import IN_LIST, Db, as_list


class FoundBy(IntEnum):
    """The evidence for a project's repo. Weaker evidence never replaces stronger."""

    NOTHING = 0
    PATH = 1  # it looks like a worktree's path, or a folder above it is known
    LOG = 2
    GIT = 3


class Due(IntEnum):
    """Whether a project is to be looked up."""

    NO = 0
    YES = 1
    WHEN_ALLOWED = 2  # it lies in a folder that the system protects


class Project(Struct):
    id: int
    machine: int
    folder: str
    repo: str | None
    checkout: str | None  # its repository's main checkout
    found_by: int
    due: int


def note_used(db: Db, source: int, folder: str, start: int) -> tuple[int, str]:
    """Returns a project's id and stored path, and marks it for a new lookup, as its remote may have changed."""
    former = db.execute(
        f"""SELECT id, folder FROM projects WHERE machine = (SELECT machine FROM sources WHERE id = ?) AND identity = ?
            AND until > ? AND until < {LATEST} ORDER BY until LIMIT 1""",
        (source, folder_identity(folder), start),
    ).fetchone()
    present = f"""INSERT INTO projects (machine, identity, folder)
        VALUES (coalesce((SELECT machine FROM sources WHERE id = ?), 0), ?, ?)
        ON CONFLICT DO UPDATE SET due = {Due.YES} RETURNING id, folder"""
    number, spelling = (
        former or db.execute(present, (source, folder_identity(folder), normal_folder(folder))).fetchone()
    )
    return number, spelling


def any_due(db: Db, protected_too: bool) -> bool:
    most = Due.WHEN_ALLOWED if protected_too else Due.YES
    return db.execute("SELECT 1 FROM projects WHERE due BETWEEN ? AND ?", (Due.YES, most)).fetchone() is not None


def all_projects(db: Db) -> list[Project]:
    """Returns each folder's present project, without the rows for repos that it held before."""
    query = f"""SELECT projects.id, machine, folder, key, checkout, found_by, due
        FROM projects LEFT JOIN repos ON repos.id = repo WHERE until = {LATEST} ORDER BY projects.id"""
    return [Project(*row) for row in db.execute(query)]


def logged_remotes(db: Db, projects: Collection[int]) -> dict[int, str]:
    """Returns, for those of these projects that have one, the remote that their newest session's log names."""
    query = f"""SELECT sessions.project, remote FROM sessions JOIN threads ON number = root
        WHERE sessions.project {IN_LIST} AND remote IS NOT NULL ORDER BY start"""
    return dict(db.execute(query, (as_list(projects),)))


def keep_past(db: Db, project: int, until: int) -> None:
    """Moves the sessions that began before `until` to a copy of the project, so that they keep its present repo."""
    copy = f"""INSERT OR IGNORE INTO projects (machine, identity, folder, repo, found_by, due, until)
        SELECT machine, identity, folder, repo, found_by, {Due.NO}, :until FROM projects
        WHERE id = :id AND EXISTS (SELECT 1 FROM sessions WHERE project = :id AND start < :until) RETURNING id"""
    for (former,) in db.execute(copy, {"id": project, "until": until}).fetchall():
        db.execute("UPDATE sessions SET project = ? WHERE project = ? AND start < ?", (former, project, until))


def save(db: Db, project: Project) -> None:
    db.execute("INSERT OR IGNORE INTO repos (key) VALUES (?)", (project.repo,))
    db.execute(
        """UPDATE projects SET repo = (SELECT id FROM repos WHERE key = ?), checkout = ?, found_by = ?, due = ?
           WHERE id = ?""",
        (project.repo, project.checkout, project.found_by, project.due, project.id),
    )
