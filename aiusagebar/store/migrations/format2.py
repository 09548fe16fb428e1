"""Format 2, in which calls are plain rows, and the way to it from format 1. Its tables are frozen."""

from aiusagebar.model.sources import THIS_MACHINE
from aiusagebar.model.time import LATEST
from aiusagebar.store.migrations import format1
from aiusagebar.store.sql import Db, columns_of, run_script

# What format 1 lacks and the limits need. `borrow_tables` makes these as temporary tables.
_ACCOUNT_TABLES = f"""
    -- `skipped_by` is the release that did not know some of what came before the cursor.
    CREATE TABLE machines (
        id INTEGER PRIMARY KEY, name TEXT, identity TEXT UNIQUE, revision INT, cursor TEXT, skipped_by TEXT
    );
    -- This machine's name is a setting, and is not stored.
    INSERT INTO machines (id) VALUES ({THIS_MACHINE});
    CREATE TABLE sources (
        id INTEGER PRIMARY KEY, machine INT NOT NULL, tool TEXT NOT NULL, folder BLOB NOT NULL,
        UNIQUE (machine, tool, folder)
    );
    CREATE TABLE account_state (
        account INTEGER PRIMARY KEY, cache_stamp INT, status_lines TEXT, peak_5h INT, peak_week INT,
        tokens_per_point REAL
    );
    CREATE TABLE plans (account INT, sign_in TEXT, plan TEXT NOT NULL, PRIMARY KEY (account, sign_in)) WITHOUT ROWID;
    -- The windows that are not named by their length.
    CREATE TABLE window_names (
        account INT, label TEXT, name TEXT NOT NULL, by_calendar INT NOT NULL, has_overage INT NOT NULL,
        PRIMARY KEY (account, label)
    ) WITHOUT ROWID;
    -- The readings that other machines have added or lengthened.
    CREATE TABLE imported_readings (
        account INT, sign_in TEXT, label TEXT, first_at INT, used_percent REAL, last_at INT NOT NULL, own_until INT,
        PRIMARY KEY (account, sign_in, label, first_at, used_percent)
    ) WITHOUT ROWID;
    CREATE TABLE status_pages (service TEXT PRIMARY KEY, state TEXT NOT NULL) WITHOUT ROWID;
    -- The last poll's reply said that no use is allowed.
    CREATE TABLE refusals (
        account INT, sign_in TEXT, reason TEXT NOT NULL, at INT NOT NULL, PRIMARY KEY (account, sign_in)
    ) WITHOUT ROWID;
    -- Windows whose figure may not be the vendor's latest, because some clock was wrong.
    CREATE TABLE doubts (
        account INT, sign_in TEXT, label TEXT, doubt TEXT NOT NULL, PRIMARY KEY (account, sign_in, label)
    ) WITHOUT ROWID;
"""

SCHEMA = f"""
    CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
    CREATE TABLE accounts (
        id INTEGER PRIMARY KEY, service TEXT NOT NULL, folder BLOB NOT NULL, UNIQUE (service, folder)
    );
    {_ACCOUNT_TABLES}
    -- `directory` is a hash of the source and of the directory's path.
    CREATE TABLE logs (
        number INTEGER PRIMARY KEY, directory INT NOT NULL, path BLOB NOT NULL, source INT NOT NULL,
        stamp INT, modified_at INT, reader_version INT, offset INT, fingerprint INT, reader_state BLOB,
        records INT, unreadable INT, unreadable_since_call INT, problem TEXT
    );
    CREATE INDEX logs_by_directory ON logs (directory, source, stamp);
    CREATE INDEX logs_by_age ON logs (source, modified_at);
    CREATE INDEX logs_with_faults ON logs (source) WHERE unreadable > 0 OR problem != '';

    CREATE TABLE threads (
        number INTEGER PRIMARY KEY, tool TEXT NOT NULL, id TEXT NOT NULL, source INT NOT NULL,
        parent INT, parent_rank INT NOT NULL DEFAULT 0, parent_link TEXT,
        project TEXT, remote TEXT, title TEXT, title_rank INT NOT NULL DEFAULT 0, agent_type TEXT,
        model TEXT, effort TEXT, interactive INT NOT NULL DEFAULT 0, maybe_warm_up INT NOT NULL DEFAULT 0, log INT,
        opened_at INT NOT NULL DEFAULT 0, asked_at INT NOT NULL DEFAULT 0, last_at INT NOT NULL DEFAULT 0,
        copied_until INT NOT NULL DEFAULT 0,
        UNIQUE (id, tool)
    );
    CREATE INDEX threads_by_parent ON threads (parent) WHERE parent IS NOT NULL;
    CREATE INDEX threads_by_link ON threads (parent_link) WHERE parent_link IS NOT NULL;
    CREATE TABLE links (link TEXT, thread INT, at INT DEFAULT 0, PRIMARY KEY (link, thread, at)) WITHOUT ROWID;
    -- Little-endian 64-bit integers, as model/events.py packs them.
    CREATE TABLE timelines (thread INTEGER PRIMARY KEY, events BLOB NOT NULL);

    -- `provider` is null for a call of format 1, until it has been told from the model's name.
    CREATE TABLE calls (
        thread INT, at INT, key INT, source INT NOT NULL, reader_version INT NOT NULL,
        model TEXT NOT NULL, speed TEXT NOT NULL, input INT NOT NULL, cache_write INT NOT NULL,
        cache_write_1h INT NOT NULL, cache_read INT NOT NULL, output INT NOT NULL,
        flags INT NOT NULL, position INT NOT NULL, provider TEXT,
        region TEXT NOT NULL DEFAULT '', branch TEXT NOT NULL DEFAULT '', searches INT NOT NULL DEFAULT 0,
        used_tool TEXT NOT NULL DEFAULT '',
        PRIMARY KEY (thread, at, key)
    ) WITHOUT ROWID;
    CREATE UNIQUE INDEX calls_by_key ON calls (key);
    -- Only for calls that more than one thread's log holds.
    CREATE TABLE claims (
        key INT NOT NULL, thread INT NOT NULL, source INT NOT NULL, reader_version INT NOT NULL, at INT NOT NULL,
        total INT NOT NULL, is_copy INT NOT NULL, position INT NOT NULL, lost INT NOT NULL DEFAULT 0,
        PRIMARY KEY (key, thread)
    ) WITHOUT ROWID;
    CREATE INDEX claims_by_thread ON claims (thread, lost, position);
    CREATE TABLE aliases (alias INTEGER PRIMARY KEY, key INT NOT NULL);
    CREATE INDEX aliases_by_key ON aliases (key);

    -- The rules of model/payers.py. Of those that cover a call, the highest `rank` wins, and then the newest.
    CREATE TABLE payers (
        id INTEGER PRIMARY KEY AUTOINCREMENT, source INT NOT NULL, provider TEXT NOT NULL, payer INT NOT NULL,
        evidence TEXT NOT NULL, rank INT NOT NULL, detail TEXT NOT NULL, since INT NOT NULL, until INT NOT NULL,
        service TEXT NOT NULL DEFAULT '', identity TEXT NOT NULL DEFAULT ''
    );
    CREATE INDEX payers_by_source ON payers (source, provider, rank);
    -- When the files that say who pays were last looked at, and their stamp then.
    CREATE TABLE payer_checks (source INTEGER PRIMARY KEY, stamp INT NOT NULL, at INT NOT NULL);

    CREATE TABLE repos (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE);
    -- Working folders and their repos. This is history, since a deleted worktree cannot be looked up again.
    -- A folder that has held several repositories has a row for each, for the sessions that began before `until`.
    CREATE TABLE projects (
        id INTEGER PRIMARY KEY, machine INT NOT NULL, identity TEXT NOT NULL, folder TEXT NOT NULL,
        repo INT, checkout TEXT, found_by INT NOT NULL DEFAULT 0, due INT NOT NULL DEFAULT 1,
        until INT NOT NULL DEFAULT {LATEST}, UNIQUE (machine, identity, until)
    );

    CREATE TABLE sign_ins (account INT, since INT, sign_in TEXT NOT NULL, PRIMARY KEY (account, since)) WITHOUT ROWID;
    CREATE TABLE readings (
        account INT, sign_in TEXT, label TEXT, first_at INT, used_percent REAL, last_at INT NOT NULL, resets_at INT,
        PRIMARY KEY (account, sign_in, label, first_at, used_percent)
    ) WITHOUT ROWID;
    CREATE TABLE windows (
        account INT, sign_in TEXT, label TEXT, at INT NOT NULL,
        minutes INT, used_percent REAL NOT NULL, resets_at INT, scope TEXT NOT NULL, account_wide INT NOT NULL,
        scope_order INT NOT NULL,
        PRIMARY KEY (account, sign_in, label)
    ) WITHOUT ROWID;
    -- When a vendor last listed all the windows of a scope.
    CREATE TABLE listings (
        account INT, sign_in TEXT, scope TEXT, at INT NOT NULL, PRIMARY KEY (account, sign_in, scope)
    ) WITHOUT ROWID;
    CREATE TABLE polls (account INTEGER PRIMARY KEY, state TEXT NOT NULL);
    CREATE TABLE alerts (account INT, sign_in TEXT, key TEXT, resets_at INT, at INT NOT NULL, alert TEXT NOT NULL);
    CREATE UNIQUE INDEX alerts_by_window ON alerts (account, sign_in, key, resets_at);
    CREATE INDEX alerts_by_time ON alerts (at);

    -- What another machine last said of its sources, projects and accounts.
    CREATE TABLE machine_facts (
        machine INT, kind TEXT, name TEXT, revision INT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (kind, machine, name)
    ) WITHOUT ROWID;
    -- Only for threads and calls that more than one machine holds: see store/sharing.py.
    CREATE TABLE thread_versions (
        thread INT NOT NULL, machine INT NOT NULL, source INT NOT NULL, record BLOB NOT NULL, UNIQUE (thread, machine)
    );
    CREATE TABLE copies (thread INT, key INT, source INT, PRIMARY KEY (thread, key, source)) WITHOUT ROWID;
    CREATE INDEX copies_by_key ON copies (key);
    -- What has changed since each export: see store/cursors.py.
    CREATE TABLE marks (revision INTEGER PRIMARY KEY, token TEXT NOT NULL);
    CREATE TABLE thread_changes (
        thread INT, since INT, revision INT NOT NULL, PRIMARY KEY (thread, since)
    ) WITHOUT ROWID;
    CREATE INDEX thread_changes_by_revision ON thread_changes (revision);
    CREATE TABLE part_changes (part TEXT PRIMARY KEY, digest INT NOT NULL, revision INT NOT NULL) WITHOUT ROWID;

    -- The rest is derived, and can be made again from the above.
    CREATE TABLE rates (
        model TEXT, speed TEXT, region TEXT, input REAL, cache_write REAL, cache_write_1h REAL, cache_read REAL,
        output REAL, priced INT, approximate INT, since INT, until INT, above INT, up_to INT, search REAL,
        PRIMARY KEY (model, speed, region, since, above)
    ) WITHOUT ROWID;
    -- What the stamps of a directory's logs add up to, while its listing has this digest.
    CREATE TABLE tallies (directory INTEGER PRIMARY KEY, digest INT NOT NULL, stamps INT NOT NULL);
    -- Threads whose sums are to be made again, from a time on.
    CREATE TABLE outdated (thread INTEGER PRIMARY KEY, since INT NOT NULL);
    -- Sums of a thread's calls in one quarter of an hour, in a part for each rule of who paid, model and branch.
    CREATE TABLE usage (
        slot INT, thread INT, part INT, session INT NOT NULL, source INT NOT NULL, rule INT NOT NULL,
        payer INT NOT NULL, model TEXT NOT NULL, branch TEXT NOT NULL, first_at INT NOT NULL, last_at INT NOT NULL,
        calls INT, input INT, cache_write INT, cache_read INT, output INT,
        weighted REAL, priced_weighted REAL, unpriced_calls INT, approximate_calls INT,
        PRIMARY KEY (slot, thread, part)
    ) WITHOUT ROWID;
    CREATE INDEX usage_by_thread ON usage (thread, session);
    CREATE TABLE sessions (
        root INTEGER PRIMARY KEY, source INT NOT NULL, start INT NOT NULL, last_at INT NOT NULL, project INT,
        history_row BLOB NOT NULL
    );
    CREATE INDEX sessions_by_time ON sessions (last_at);
    CREATE TABLE summaries (root INTEGER PRIMARY KEY, search_text TEXT NOT NULL, session BLOB NOT NULL);
"""
_UNCHANGED_TABLES = (
    "meta", "accounts", "links", "timelines", "aliases",
    "sign_ins", "readings", "windows", "listings", "polls", "alerts",
)  # fmt: skip
HISTORY_TABLES = (
    *_UNCHANGED_TABLES, "machines", "sources", "account_state", "plans", "refusals", "doubts",
    "window_names", "status_pages", "logs", "threads", "calls", "claims",
    "machine_facts", "thread_versions", "copies", "imported_readings", "marks", "thread_changes", "part_changes",
    "payers", "payer_checks", "repos", "projects",
)  # fmt: skip
DERIVED_TABLES = ("rates", "tallies", "outdated", "usage", "sessions", "summaries")
OWN_TABLE = "calls"  # no earlier format has it

# Account N of format 1 becomes account N and source N, and its values in `meta` get columns.
_FILL_ACCOUNT_TABLES = f"""
    INSERT INTO sources (id, machine, tool, folder) SELECT id, {THIS_MACHINE}, service, folder FROM accounts;
    INSERT INTO account_state (account, cache_stamp, status_lines, peak_5h, peak_week) SELECT id,
        (SELECT value FROM meta WHERE key = 'cache ' || id),
        (SELECT value FROM meta WHERE key = 'heard ' || id),
        (SELECT value FROM meta WHERE key = 'peak ' || id || ' baseline_5h'),
        (SELECT value FROM meta WHERE key = 'peak ' || id || ' baseline_week')
        FROM accounts;
    INSERT OR IGNORE INTO plans (account, sign_in, plan) SELECT id, substr(key, length('plan ' || id || ' ') + 1), value
        FROM accounts JOIN meta ON key GLOB 'plan ' || id || ' *';
"""
# For each table whose columns have new names: each new name, with the old.
_RENAMED = {
    "logs": {"directory": "folder", "source": "account", "reader_version": "edition", "reader_state": "carry"},
    "threads": {"tool": "service", "source": "account", "project": "folder"},
    "claims": {"source": "account"},
}


def upgrade(db: Db) -> None:
    """Turns format 1 into format 2, within the caller's transaction. The derived tables are left empty."""
    from aiusagebar.store.migrations.secrets import clean_titles

    db.execute("PRAGMA secure_delete = ON")  # so that no secret lingers in the pages of the old tables
    clean_titles(db)
    made_by_us = "SELECT type, name FROM sqlite_master WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite_%' ORDER BY type"
    for kind, name in db.execute(made_by_us).fetchall():
        if kind == "table" and name in format1.HISTORY_TABLES:
            db.execute(f"ALTER TABLE {name} RENAME TO old_{name}")
        else:
            db.execute(f'DROP {kind} "{name}"')
    run_script(db, SCHEMA)
    db.execute("ALTER TABLE old_claims ADD COLUMN reader_version INT NOT NULL DEFAULT 1")
    for table in (*_UNCHANGED_TABLES, *_RENAMED):
        _copy_table(db, table)
    _copy_calls(db)
    run_script(db, _FILL_ACCOUNT_TABLES)
    db.execute("DELETE FROM meta WHERE key NOT IN ('cleared_at', 'set_aside')")
    for table in format1.HISTORY_TABLES:
        db.execute(f"DROP TABLE old_{table}")


def _copy_table(db: Db, table: str) -> None:
    old_columns, renamed = columns_of(db, f"old_{table}"), _RENAMED.get(table, {})
    columns = {new: old for new in columns_of(db, table) if (old := renamed.get(new, new)) in old_columns}
    db.execute(f"INSERT INTO {table} ({', '.join(columns)}) SELECT {', '.join(columns.values())} FROM old_{table}")


def _copy_calls(db: Db) -> None:
    bundles = db.execute("SELECT thread, account, edition, calls FROM old_bundles ORDER BY thread, slot")
    db.executemany(
        f"""INSERT OR IGNORE INTO calls (thread, source, reader_version, key, at, model, speed, input, cache_write,
            cache_write_1h, cache_read, output, flags, position) VALUES ({", ".join("?" * 14)})""",
        ((*owner, *call) for *owner, packed in bundles for call in format1.unpack_bundle(packed)),
    )


def borrow_tables(db: Db) -> None:
    """Lets one connection show and record limits in a store of format 1, which stays in that format."""
    run_script(db, _ACCOUNT_TABLES.replace("CREATE TABLE", "CREATE TEMP TABLE") + _FILL_ACCOUNT_TABLES)
    db.execute("CREATE TEMP VIEW usage AS SELECT *, account AS source, account AS payer FROM main.usage")
    db.execute("CREATE TEMP VIEW logs AS SELECT *, account AS source FROM main.logs")


def drop_unreadable(db: Db) -> None:
    """Removes the rescued calls whose values have the wrong type."""
    counts = ("thread", "at", "source", "input", "cache_write", "cache_write_1h", "cache_read", "output", "searches")
    wrong = " OR ".join(f"typeof({name}) != 'integer'" for name in counts)
    db.execute(f"DELETE FROM calls WHERE {wrong} OR typeof(model) != 'text'")
