"""Sources, each known by its machine, tool and folder."""

import os

from msgspec import Struct

from aiusagebar.model.sources import THIS_MACHINE
from aiusagebar.store.sql import Db

OWN = f"IN (SELECT id FROM sources WHERE machine = {THIS_MACHINE})"  # tests whether a source is this machine's


class StoredSource(Struct, frozen=True):
    id: int
    machine: int
    machine_name: str | None  # None for this one
    tool: str
    folder: str


def source_id(db: Db, tool: str, folder: str) -> int:
    """Returns the id of a folder on this machine."""
    find = "SELECT id FROM sources WHERE machine = ? AND tool = ? AND folder = ?"
    key = (THIS_MACHINE, tool, os.fsencode(folder))
    if db.execute(find, key).fetchone() is None:
        db.execute("INSERT OR IGNORE INTO sources (machine, tool, folder) VALUES (?, ?, ?)", key)
    return int(db.execute(find, key).fetchone()[0])


def tools_and_folders(db: Db) -> dict[int, tuple[str, str]]:
    rows = db.execute("SELECT id, tool, folder FROM sources")
    return {number: (tool, os.fsdecode(folder)) for number, tool, folder in rows}


def with_history(db: Db, except_for: frozenset[int]) -> list[StoredSource]:
    """Returns the sources, except these, that have sessions or calls. A session that moved can leave calls behind."""
    everyone = db.execute(
        "SELECT sources.id, machine, name, tool, folder FROM sources LEFT JOIN machines ON machines.id = machine"
    ).fetchall()
    used = "SELECT 1 FROM sessions WHERE source = :id UNION ALL SELECT 1 FROM usage WHERE source = :id"
    return [
        StoredSource(number, machine, name, tool, os.fsdecode(folder))
        for number, machine, name, tool, folder in everyone
        if number not in except_for and db.execute(used, {"id": number}).fetchone()
    ]


def shared_tools(db: Db) -> set[str]:
    """Returns the tools that have had more than one source."""
    return {tool for (tool,) in db.execute("SELECT tool FROM sources GROUP BY tool HAVING count(*) > 1")}


def of_other_machines(db: Db) -> dict[int, tuple[str, str]]:
    """Returns the sources that are not on this machine, each with its machine's identity and name."""
    query = "SELECT sources.id, identity, name FROM sources JOIN machines ON machines.id = machine WHERE machine != ?"
    return {number: (identity, name) for number, identity, name in db.execute(query, (THIS_MACHINE,))}


def named_elsewhere(db: Db) -> list[tuple[int, str, str]]:
    """Returns the id, tool and name of each source of another machine."""
    rows = db.execute("SELECT id, tool, folder FROM sources WHERE machine != ?", (THIS_MACHINE,))
    return [(number, tool, folder.rpartition(b"/")[2].decode(errors="replace")) for number, tool, folder in rows]
