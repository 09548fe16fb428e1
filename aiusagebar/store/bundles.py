"""Where calls are kept: packed in bundles, and found by their keys."""

from collections.abc import Callable, Collection

from aiusagebar.model.bundles import Bundle, bundle_of, unpacked
from aiusagebar.model.time import SLOT, Period
from aiusagebar.model.usage import Call
from aiusagebar.store.database import IN_LIST, DamageError, Db, as_list

# To find or change one call, its whole bundle is unpacked.
_MOST_CALLS = 64

Owner = tuple[int, int, int]  # thread, account, and the reader's edition


def calls_of(packed: bytes) -> list[Call]:
    try:
        return unpacked(packed)
    except (ValueError, TypeError):
        raise DamageError from None


def add(db: Db, owner: Owner, bundle: Bundle) -> list[Call]:
    """Keeps what is all new. Returns the calls that it has left out, of which some are known or given twice."""
    if bundle.calls > _MOST_CALLS:
        calls = unpacked(bundle.packed)
        parts = (bundle_of(calls[first : first + _MOST_CALLS]) for first in range(0, len(calls), _MOST_CALLS))
        return [call for part in parts for call in add(db, owner, part)]
    row = (*owner, bundle.first_at // SLOT, bundle.packed)
    given = (db.execute("INSERT INTO bundles VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid, bundle.keys)
    if db.execute("INSERT OR IGNORE INTO call_keys SELECT value, ? FROM json_each(?)", given).rowcount == bundle.calls:
        return []
    db.execute(f"DELETE FROM call_keys WHERE +bundle = ? AND key {IN_LIST}", given)
    db.execute("DELETE FROM bundles WHERE number = ?", given[:1])
    return unpacked(bundle.packed)


def find(db: Db, key: int) -> tuple[Owner, Call] | None:
    query = "SELECT thread, account, edition, calls FROM call_keys LEFT JOIN bundles ON number = bundle WHERE key = ?"
    if (row := db.execute(query, (key,)).fetchone()) is None:
        return None
    for call in calls_of(row[3]):
        if call.key == key:
            return row[:3], call
    raise DamageError


def put(db: Db, owner: Owner, call: Call) -> None:
    """In place of any with its key."""
    remove(db, call.key)
    add(db, owner, bundle_of([call]))


def remove(db: Db, key: int) -> None:
    query = "SELECT number, calls FROM call_keys JOIN bundles ON number = bundle WHERE key = ?"
    if row := db.execute(query, (key,)).fetchone():
        _remove_from(db, row[0], row[1], lambda call: call.key == key)


def remove_older_editions(db: Db, owner: Owner, period: Period) -> bool:
    """Whether there may have been any."""
    query = """SELECT number, calls FROM bundles
        WHERE thread = ? AND account = ? AND edition < ? AND slot BETWEEN ? AND ?"""
    rows = db.execute(query, (*owner, period.start // SLOT, period.end // SLOT)).fetchall()
    for number, packed in rows:
        _remove_from(db, number, packed, lambda call: period.start <= call.at < period.end)
    return bool(rows)


def _remove_from(db: Db, number: int, packed: bytes, unwanted: Callable[[Call], bool]) -> None:
    calls = calls_of(packed)
    db.execute(f"DELETE FROM call_keys WHERE key {IN_LIST}", (as_list([call.key for call in calls if unwanted(call)]),))
    if kept := [call for call in calls if not unwanted(call)]:
        db.execute("UPDATE bundles SET calls = ? WHERE number = ?", (bundle_of(kept).packed, number))
    else:
        db.execute("DELETE FROM bundles WHERE number = ?", (number,))


def from_slot_on(db: Db, thread: int, at: int) -> dict[int, list[Call]]:
    """By account."""
    found: dict[int, list[Call]] = {}
    query = "SELECT account, slot, calls FROM bundles WHERE thread = ? AND slot >= ?"
    for account, slot, packed in db.execute(query, (thread, at // SLOT)):
        calls = calls_of(packed)
        if calls[0].at // SLOT != slot:
            raise DamageError
        found.setdefault(account, []).extend(calls)
    return found


def calls_in(db: Db, threads: Collection[int], account: int, period: Period) -> list[tuple[int, Call]]:
    """Each thread's calls in the period, and its last one before it."""
    rows = db.execute(
        """SELECT thread, calls FROM json_each(?1) CROSS JOIN bundles ON thread = value AND account = ?2
           WHERE slot <= ?4 AND slot >= coalesce(
               (SELECT max(slot) FROM bundles WHERE thread = value AND account = ?2 AND slot < ?3), 0)""",
        (as_list(list(threads)), account, period.start // SLOT, period.end // SLOT),
    )
    calls = [(thread, call) for thread, packed in rows for call in calls_of(packed) if call.at < period.end]
    before = dict(sorted((each for each in calls if each[1].at < period.start), key=lambda each: each[1].at))
    return [*before.items(), *(each for each in calls if each[1].at >= period.start)]


def called_models(db: Db) -> dict[tuple[str, str], str]:
    """Models and speeds, each with its service."""
    rows = db.execute("SELECT calls, coalesce(service, '') FROM bundles LEFT JOIN accounts ON accounts.id = account")
    return {(call.model, call.speed): service for packed, service in rows for call in calls_of(packed)[:1]}
