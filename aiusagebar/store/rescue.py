"""Replaces a damaged store with a new one that has all that could be read of it. The damaged file is kept.

The new store is finished under another name first, so a rescue that is cut short has changed nothing.
"""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from aiusagebar.model.sources import THIS_MACHINE
from aiusagebar.model.usage import COPY
from aiusagebar.store import backups, migrations
from aiusagebar.store.accounts import tables_by_account
from aiusagebar.store.salvage import salvage
from aiusagebar.store.sql import Db, get_meta, run_script, set_meta, transaction
from aiusagebar.system.databases import sqlite_uri
from aiusagebar.system.files import create_private

_SIDE_FILES = ("-wal", "-shm")
_LOST = "NOT IN (SELECT number FROM threads)"
_OF_LOST_ACCOUNTS = "account NOT IN (SELECT id FROM accounts)"
_REPAIR_REFERENCES = f"""
    -- Delete a lost thread's events: if its log still exists, its time would count twice.
    DELETE FROM timelines WHERE thread {_LOST} OR typeof(events) != 'blob' OR length(events) % 8;
    DELETE FROM claims WHERE thread {_LOST};
    DELETE FROM links WHERE thread {_LOST};
    UPDATE threads SET parent = NULL, parent_rank = 0 WHERE parent {_LOST};

    -- Every log is read again. Its row is kept, so that a copy in another source is not taken for a move.
    DELETE FROM logs WHERE source NOT IN (SELECT id FROM sources) OR typeof(directory) != 'integer'
        OR typeof(path) != 'blob' OR number >= 1 << 32;
    UPDATE logs SET stamp = 0, modified_at = 0, reader_version = 0, offset = 0, fingerprint = 0, reader_state = x'',
        records = 0, unreadable = 0, unreadable_since_call = 0, problem = '';
    UPDATE threads SET log = NULL WHERE log NOT IN (SELECT number FROM logs);

    -- Recreate missing sources and threads, so that their calls stay and their numbers are not used again.
    INSERT OR IGNORE INTO sources (id, machine, tool, folder)
        SELECT DISTINCT source, {THIS_MACHINE}, tool, CAST('lost-' || source AS BLOB) FROM threads;
    -- A lost thread's calls are marked as copies, so that a log that still exists takes them back.
    UPDATE calls SET flags = flags | {COPY}, position = 0 WHERE thread {_LOST};
    INSERT INTO threads (number, tool, id, source)
        SELECT thread, coalesce(tool, ''), 'lost-' || thread, source
        FROM calls LEFT JOIN sources ON sources.id = source WHERE thread {_LOST} GROUP BY thread;

    -- What was lost must be exchanged with other machines again.
    INSERT OR IGNORE INTO machines (id, identity, name)
        SELECT DISTINCT machine, 'lost-' || machine, 'lost-' || machine FROM sources WHERE machine != {THIS_MACHINE};
    UPDATE machines SET cursor = NULL;
    DELETE FROM marks;
    DELETE FROM machine_facts;
    DELETE FROM thread_versions WHERE thread {_LOST} OR NOT json_valid(CAST(record AS TEXT));
    DELETE FROM copies WHERE thread {_LOST};

    DELETE FROM payers WHERE source NOT IN (SELECT id FROM sources)
        OR payer > 0 AND payer NOT IN (SELECT id FROM accounts);
    DELETE FROM payer_checks;
    UPDATE projects SET repo = NULL, found_by = 0, due = 1 WHERE repo NOT IN (SELECT id FROM repos);
    UPDATE account_state SET cache_stamp = NULL;
"""


def prepare(store: str, rebuild: Callable[[Db], None]) -> None:
    """Builds the store's replacement beside it. `finish` puts it in place."""
    draft = f"{store}.rescuing"
    Path(draft).unlink(missing_ok=True)
    create_private(draft)
    try:
        with closing(sqlite3.connect(draft, isolation_level=None)) as db:
            db.execute("PRAGMA journal_mode = MEMORY")
            with transaction(db):
                salvage(store, db, backups.daily_backups(store))
                migrations.upgrade(db)
                _repair_references(db)
                rebuild(db)
                set_meta(db, "set_aside", f"{store}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.stat(store).st_ino}")
            db.execute("PRAGMA journal_mode = WAL")
        os.replace(draft, f"{store}.rescued")
    finally:
        Path(draft).unlink(missing_ok=True)


def _repair_references(db: Db) -> None:
    run_script(db, _REPAIR_REFERENCES)
    for table in tables_by_account(db):  # a new account could reuse a lost one's id, and inherit its rows
        db.execute(f"DELETE FROM {table} WHERE {_OF_LOST_ACCOUNTS}")


def finish(store: str) -> str | None:
    """Puts a prepared replacement in place, and returns where the damaged store is kept; None if there is none."""
    _undo_format_1_rescue(store)
    if not os.path.exists(rescued := f"{store}.rescued"):
        return None
    with closing(sqlite3.connect(sqlite_uri(Path(rescued), "immutable=1"), uri=True)) as db:
        kept = str(get_meta(db, "set_aside"))
    for suffix in (*_SIDE_FILES, ""):
        with suppress(FileNotFoundError):
            if os.path.exists(kept + suffix):  # this step was done before, and the file has been made anew since
                os.unlink(store + suffix)
            else:
                os.rename(store + suffix, kept + suffix)
    os.replace(rescued, store)
    return kept


def _undo_format_1_rescue(store: str) -> None:
    """Puts back a damaged store that the first release set aside and did not finish rescuing."""
    note = Path(f"{store}.to-rescue")
    if not note.exists():
        return
    kept, was_rescued = store + os.fsdecode(note.read_bytes()), False
    with suppress(sqlite3.Error), closing(sqlite3.connect(sqlite_uri(Path(store), "mode=rw"), uri=True)) as db:
        was_rescued = get_meta(db, "set_aside") == kept
    if os.path.exists(kept) and not was_rescued:
        for suffix in (*_SIDE_FILES, ""):
            with suppress(FileNotFoundError):
                os.replace(kept + suffix, store + suffix)
    note.unlink()
