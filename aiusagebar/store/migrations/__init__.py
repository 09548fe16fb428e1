"""The store's formats, a module each. A released one is never edited: a change of tables needs a new one."""

from aiusagebar.store.migrations import format1, format2
from aiusagebar.store.sql import Db, run_script

FORMATS = {1: format1, 2: format2}
VERSION = max(FORMATS)
CURRENT = format2


def version_of(db: Db) -> int:
    """Returns 0 for a store that has no tables yet."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def create(db: Db, version: int = VERSION) -> None:
    run_script(db, FORMATS[version].SCHEMA)
    db.execute(f"PRAGMA user_version = {version:d}")


def upgrade(db: Db) -> None:
    """Brings a store to the current format, within the caller's transaction."""
    for version in range(version_of(db) + 1, VERSION + 1):
        FORMATS[version].upgrade(db)
        db.execute(f"PRAGMA user_version = {version:d}")
