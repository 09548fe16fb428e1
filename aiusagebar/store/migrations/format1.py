"""Format 1, as it was released. Never change it."""

from zlib import crc32

import msgspec

from aiusagebar.store.sql import DamageError, Db

SCHEMA = """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
    CREATE TABLE accounts (
        id INTEGER PRIMARY KEY, service TEXT NOT NULL, folder BLOB NOT NULL, UNIQUE (service, folder)
    );

    -- `folder` is a hash of the service, the account and the folder's path.
    CREATE TABLE logs (
        number INTEGER PRIMARY KEY, folder INT NOT NULL, path BLOB NOT NULL, account INT NOT NULL,
        stamp INT, modified_at INT, edition INT, offset INT, fingerprint INT, carry BLOB,
        records INT, unreadable INT, unreadable_since_call INT, problem TEXT
    );
    CREATE INDEX logs_by_folder ON logs (folder, account, stamp);
    CREATE INDEX logs_by_age ON logs (account, modified_at);
    CREATE INDEX logs_with_faults ON logs (account) WHERE unreadable > 0 OR problem != '';

    CREATE TABLE threads (
        number INTEGER PRIMARY KEY, service TEXT NOT NULL, id TEXT NOT NULL, account INT NOT NULL,
        parent INT, parent_rank INT NOT NULL DEFAULT 0, parent_link TEXT,
        folder TEXT, title TEXT, title_rank INT NOT NULL DEFAULT 0, model TEXT, effort TEXT,
        interactive INT NOT NULL DEFAULT 0, maybe_warm_up INT NOT NULL DEFAULT 0, log INT,
        opened_at INT NOT NULL DEFAULT 0, asked_at INT NOT NULL DEFAULT 0, last_at INT NOT NULL DEFAULT 0,
        copied_until INT NOT NULL DEFAULT 0,
        UNIQUE (id, service)
    );
    CREATE INDEX threads_by_parent ON threads (parent) WHERE parent IS NOT NULL;
    CREATE INDEX threads_by_link ON threads (parent_link) WHERE parent_link IS NOT NULL;
    CREATE TABLE links (link TEXT PRIMARY KEY, thread INT NOT NULL) WITHOUT ROWID;
    -- Little-endian 64-bit integers, as model/events.py packs them.
    CREATE TABLE timelines (thread INTEGER PRIMARY KEY, events BLOB NOT NULL);

    -- `calls` is a big-endian CRC-32, then MessagePack: a list of calls, each a list of the fields in StoredCall.
    CREATE TABLE bundles (
        number INTEGER PRIMARY KEY, thread INT NOT NULL, account INT NOT NULL, edition INT NOT NULL,
        slot INT NOT NULL, calls BLOB NOT NULL
    );
    CREATE INDEX bundles_by_thread ON bundles (thread, slot);
    CREATE TABLE call_keys (key INTEGER PRIMARY KEY, bundle INT NOT NULL);
    -- Only for calls that more than one thread's log holds.
    CREATE TABLE claims (
        key INT NOT NULL, thread INT NOT NULL, account INT NOT NULL, at INT NOT NULL, total INT NOT NULL,
        is_copy INT NOT NULL, position INT NOT NULL, lost INT NOT NULL DEFAULT 0,
        PRIMARY KEY (key, thread)
    ) WITHOUT ROWID;
    CREATE INDEX claims_by_thread ON claims (thread, lost, position);
    CREATE TABLE aliases (alias INTEGER PRIMARY KEY, key INT NOT NULL);
    CREATE INDEX aliases_by_key ON aliases (key);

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

    -- The rest is derived, and can be made again from the above.
    CREATE TABLE rates (
        model TEXT, speed TEXT, input REAL, cache_write REAL, cache_write_1h REAL, cache_read REAL, output REAL,
        priced INT, approximate INT, since INT, until INT, above INT, up_to INT,
        PRIMARY KEY (model, speed, since, above)
    ) WITHOUT ROWID;
    -- A thread's calls in one slot have a part for each account and rate.
    CREATE TABLE usage (
        slot INT, thread INT, part INT, account INT NOT NULL, session INT NOT NULL, model TEXT NOT NULL,
        first_at INT NOT NULL, last_at INT NOT NULL,
        calls INT, input INT, cache_write INT, cache_read INT, output INT,
        weighted REAL, priced_weighted REAL, unpriced_calls INT, approximate_calls INT,
        PRIMARY KEY (slot, thread, part)
    ) WITHOUT ROWID;
    CREATE INDEX usage_by_thread ON usage (thread, session);
    -- The same, of all threads together: its size follows the time that has passed, not how many agents ran.
    CREATE TABLE model_usage (
        slot INT, account INT, model TEXT, first_at INT NOT NULL, last_at INT NOT NULL,
        calls INT, input INT, cache_write INT, cache_read INT, output INT,
        weighted REAL, priced_weighted REAL, unpriced_calls INT, approximate_calls INT,
        PRIMARY KEY (slot, account, model)
    ) WITHOUT ROWID;
    CREATE TABLE sessions (
        root INTEGER PRIMARY KEY, account INT NOT NULL, start INT NOT NULL, last_at INT NOT NULL, folder TEXT,
        history_row BLOB NOT NULL
    );
    CREATE INDEX sessions_by_time ON sessions (last_at);
    CREATE TABLE summaries (root INTEGER PRIMARY KEY, session BLOB NOT NULL);
"""
HISTORY_TABLES = (
    "meta", "accounts", "logs", "threads", "links", "timelines", "bundles", "claims", "aliases",
    "sign_ins", "readings", "windows", "listings", "polls", "alerts",
)  # fmt: skip
OWN_TABLE = "bundles"  # no other format has it

# key, at, model, speed, input, cache_write, cache_write_1h, cache_read, output, flags, position
StoredCall = tuple[int, int, str, str, int, int, int, int, int, int, int]
_CHECKSUM_BYTES = 4


def unpack_bundle(packed: object) -> list[StoredCall]:
    if isinstance(packed, bytes) and crc32(packed[_CHECKSUM_BYTES:]) == int.from_bytes(packed[:_CHECKSUM_BYTES]):
        try:
            return msgspec.msgpack.decode(packed[_CHECKSUM_BYTES:], type=list[StoredCall])
        except ValueError:
            pass
    raise DamageError


def drop_unreadable(db: Db) -> None:
    """Removes the rescued bundles that fail their checksum."""
    broken = []
    for number, packed in db.execute("SELECT number, calls FROM bundles"):
        try:
            unpack_bundle(packed)
        except DamageError:
            broken.append((number,))
    db.executemany("DELETE FROM bundles WHERE number = ?", broken)
