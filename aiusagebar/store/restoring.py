"""Puts a backup in the store's place. It writes through SQLite, so processes that have the store open are safe."""

import sqlite3
from contextlib import closing
from pathlib import Path

from aiusagebar.model.payers import Evidence
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import iso
from aiusagebar.store import backups, migrations
from aiusagebar.store.backup_paths import backups_folder
from aiusagebar.store.readings import last_reading_at
from aiusagebar.store.sql import Db, closed_on_error, columns_of, transaction
from aiusagebar.system.files import open_regular

_STATE_OF_LIMITS = ("windows", "listings", "refusals", "doubts")


def checked_copy(backup: str) -> Db:
    """Returns the backup in memory, if it is a whole history of a format that we know."""
    try:
        open_regular(backup).close()
    except OSError as error:
        raise ProblemError(Code.BAD_BACKUP, error.strerror or "", backup) from None
    try:
        with closing(backups.open_to_read(backup)) as db:
            _refuse_foreign(db, backup)  # first, as it could be of any size
        with closed_on_error(backups.in_memory(backup)) as copy:
            backups.check(copy)
    except sqlite3.DatabaseError as error:
        raise ProblemError(Code.BAD_BACKUP, str(error) or "it is damaged", backup) from None
    return copy


def _refuse_foreign(db: Db, backup: str) -> None:
    """Raises ProblemError unless the tables are those of a format that we know."""
    version = migrations.version_of(db)
    if version > migrations.VERSION and columns_of(db, "readings"):
        raise ProblemError(Code.STORE_NEWER, path=backup)
    tables = migrations.FORMATS[version].HISTORY_TABLES if version in migrations.FORMATS else ()
    if not tables or not all(columns_of(db, table) for table in tables):
        raise ProblemError(Code.BAD_BACKUP, "it is some other database", backup)


def put_in_place(db: Db, store: str, restored: Db, now: int) -> str:
    """Overwrites the store in one transaction, and returns the file in which what it held is kept."""
    kept = Path(backups_folder(store), f"replaced-{str(iso(now)).replace(':', '')}.sqlite")
    while kept.exists():
        kept = kept.with_stem(f"{kept.stem}+")
    backups.write_copy(db, kept)
    with transaction(restored):
        _keep_present_limits(db, restored)
        restored.execute("UPDATE account_state SET cache_stamp = NULL")
    backups.retire(store)
    restored.backup(db)
    return str(kept)


def lost_corrections(db: Db, replaced: str) -> int:
    """Counts the user's payer corrections that the replaced store had and the restored one lacks."""
    # By folders, since two stores can number their sources and accounts differently.
    find = """SELECT sources.folder, provider, since, until, coalesce(accounts.folder, payer) FROM payers
        JOIN sources ON sources.id = source LEFT JOIN accounts ON accounts.id = payer WHERE evidence = ?"""
    with closing(sqlite3.connect(replaced)) as before:
        return len(set(before.execute(find, (Evidence.USER,))) - set(db.execute(find, (Evidence.USER,))))


def _keep_present_limits(db: Db, restored: Db) -> None:
    """Copies newer limits and poll states into the backup, so that a full account stays full and a 429 holds."""
    for present, service, folder in db.execute("SELECT id, service, folder FROM accounts").fetchall():
        restored.execute("INSERT OR IGNORE INTO accounts (service, folder) VALUES (?, ?)", (service, folder))
        find = "SELECT id FROM accounts WHERE service = ? AND folder = ?"
        (account,) = restored.execute(find, (service, folder)).fetchone()
        is_newer = last_reading_at(db, present) >= last_reading_at(restored, account)
        for table in _STATE_OF_LIMITS if is_newer else ():
            restored.execute(f"DELETE FROM {table} WHERE account = ?", (account,))
        for table in ("polls", *(("sign_ins", "plans", "window_names", *_STATE_OF_LIMITS) if is_newer else ())):
            columns = [name for name in columns_of(db, table) if name != "account"]
            rows = db.execute(f"SELECT ?, {', '.join(columns)} FROM {table} WHERE account = ?", (account, present))
            marks = ", ".join("?" * len(columns))
            restored.executemany(f"REPLACE INTO {table} (account, {', '.join(columns)}) VALUES (?, {marks})", rows)
