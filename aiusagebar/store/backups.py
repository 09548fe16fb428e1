"""Checked copies of the store: one a day, and one before each migration."""

import os
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from aiusagebar.store.backup_paths import DAILY, backups_folder, daily_path
from aiusagebar.store.sql import DamageError, Db, closed_on_error, columns_of
from aiusagebar.system.databases import read_only_uri
from aiusagebar.system.files import create_private

_DAYS_KEPT = 2
_DRAFT = ".aiusagebar.partial"
_STUB_BYTES = 3  # what is left of a side file that SQLite had no room to make


def check(db: Db) -> None:
    """Raises DamageError if SQLite finds the database damaged."""
    if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise DamageError


def write_copy(db: Db, target: Path, clean: Callable[[Db], None] | None = None) -> None:
    """Copies a store into one file, which appears whole and checked or not at all."""
    _remove_abandoned_drafts(target.parent)
    draft = target.with_name(f"{target.name}.{os.getpid()}{_DRAFT}")  # others may be writing the same target
    draft.unlink(missing_ok=True)
    create_private(str(draft))
    try:
        with closing(sqlite3.connect(draft)) as copy:
            copy.execute("PRAGMA journal_mode = OFF")
            db.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            check(copy)
            if clean:
                clean(copy)
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _remove_abandoned_drafts(folder: Path) -> None:
    """Removes the unfinished copies of processes that were killed."""
    for draft in folder.glob(f"*{_DRAFT}"):
        import psutil

        pid = draft.name.removesuffix(_DRAFT).rpartition(".")[2]
        with suppress(OSError, ValueError, OverflowError):
            if not psutil.pid_exists(int(pid)):
                draft.unlink()


def open_to_read(store: str) -> Db:
    """Opens a store or a backup in a way that needs no right to write, and no space."""
    # Only `immutable` works without making SQLite's side files, but it does not see a write-ahead log.
    sides = (Path(f"{store}-wal"), Path(f"{store}-shm"))
    has_log = any(side.exists() and side.stat().st_size > _STUB_BYTES for side in sides)
    return sqlite3.connect(read_only_uri(store, has_log), uri=True)


def in_memory(store: str) -> Db:
    """Returns a copy of a store, or an empty database if there is none."""
    copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    if os.path.exists(store):
        with closed_on_error(copy), closing(open_to_read(store)) as db:
            db.backup(copy)
    return copy


def may_replace(path: str) -> bool:
    """Returns whether a file is empty or is an earlier backup."""
    if not os.path.isfile(path):
        return False
    with suppress(sqlite3.Error), closing(sqlite3.connect(read_only_uri(path, False), uri=True)) as db:
        return not os.path.getsize(path) or all(columns_of(db, table) for table in ("readings", "timelines"))
    return False


def before_migration(store: str, version: int) -> None:
    """Backs up the store in its old format. The caller holds the write lock, so nothing changes meanwhile."""
    from aiusagebar.store.migrations.secrets import clean_copy

    with closing(sqlite3.connect(store)) as db:
        write_copy(db, Path(backups_folder(store), f"format-{version}.sqlite"), clean_copy if version == 1 else None)


def back_up_daily(db: Db, store: str, now: int) -> None:
    """Makes today's backup unless it exists, the store is still empty or the disk is nearly full."""
    target = Path(daily_path(store, now))
    if target.exists() or not db.execute("SELECT 1 FROM threads UNION ALL SELECT 1 FROM readings").fetchone():
        return
    if shutil.disk_usage(os.path.dirname(store)).free > 3 * os.path.getsize(store):
        write_copy(db, target)
        for old in daily_backups(store)[_DAYS_KEPT:]:
            old.unlink()


def daily_backups(store: str) -> list[Path]:
    """Returns the daily backups, the newest first."""
    return sorted(Path(backups_folder(store)).glob(DAILY), key=os.path.getmtime, reverse=True)


def retire(store: str) -> None:
    """Renames the daily backups of a store that is gone, so that no rescue uses them: row numbers would differ."""
    for backup in list(Path(backups_folder(store)).glob(DAILY)):
        with suppress(OSError):  # another process may be doing the same
            backup.replace(backup.with_name(f"former-{backup.name}"))


def erase(store: str) -> None:
    """Removes every copy of the history: the backups, and the damaged stores that were set aside."""
    with suppress(FileNotFoundError):
        shutil.rmtree(backups_folder(store))
    for damaged in Path(store).parent.glob(f"{Path(store).name}.damaged-*"):
        damaged.unlink()
