"""Puts a backup in the store's place. It writes through SQLite, so processes that have the store open are safe."""

import sqlite3

from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import iso
from aiusagebar.store import backups, migrations
from aiusagebar.store.sql import Db, columns_of, transaction
from aiusagebar.system.files import open_regular


def checked_copy(backup: str) -> Db:
    """Returns the backup in memory, if it is a whole history of a format that we know."""
    try:
        open_regular(backup).close()
    except OSError as error:
        raise ProblemError(Code.BAD_BACKUP, error.strerror or "", backup) from None
    try:
        copy = backups.in_memory(backup)
        backups.check(copy)
    except sqlite3.DatabaseError as error:
        raise ProblemError(Code.BAD_BACKUP, str(error) or "it is damaged", backup) from None
    version = migrations.version_of(copy)
    if version > migrations.VERSION and columns_of(copy, "readings"):
        raise ProblemError(Code.STORE_NEWER, path=backup)
    tables = migrations.FORMATS[version].HISTORY_TABLES if version in migrations.FORMATS else ()
    if not tables or not all(columns_of(copy, table) for table in tables):
        raise ProblemError(Code.BAD_BACKUP, "it is some other database", backup)
    return copy


def put_in_place(db: Db, store: str, restored: Db, now: int) -> str:
    """Overwrites the store in one transaction, and returns the file in which what it held is kept."""
    kept = backups.folder_of(store) / f"replaced-{str(iso(now)).replace(':', '')}.sqlite"
    while kept.exists():
        kept = kept.with_stem(f"{kept.stem}+")
    backups.write_copy(db, kept)
    with transaction(restored):
        _keep_waits(db, restored)
        restored.execute("UPDATE account_state SET cache_stamp = NULL")
    backups.retire(store)
    restored.backup(db)
    return str(kept)


def _keep_waits(db: Db, restored: Db) -> None:
    """Carries the present state of polling over, since a 429's wait still binds."""
    present = db.execute("SELECT service, folder, state FROM polls JOIN accounts ON id = account").fetchall()
    for service, folder, state in present:
        restored.execute("INSERT OR IGNORE INTO accounts (service, folder) VALUES (?, ?)", (service, folder))
        restored.execute(
            "REPLACE INTO polls (account, state) SELECT id, ? FROM accounts WHERE service = ? AND folder = ?",
            (state, service, folder),
        )
