"""Accounts, each known by its service and folder, and the single values that are kept for each."""

import os
from typing import Any, Literal

from aiusagebar.model.accounts import ELSEWHERE
from aiusagebar.store.sql import Db, columns_of

StateColumn = Literal["cache_stamp", "status_lines", "peak_5h", "peak_week", "tokens_per_point"]


def account_id(db: Db, service: str, folder: str) -> int:
    """Returns an account's id, and creates the account if it is new."""
    find, key = "SELECT id FROM accounts WHERE service = ? AND folder = ?", (service, os.fsencode(folder))
    if db.execute(find, key).fetchone() is None:
        db.execute("INSERT OR IGNORE INTO accounts (service, folder) VALUES (?, ?)", key)
    return int(db.execute(find, key).fetchone()[0])


def known_account(db: Db, service: str, folder: str) -> int | None:
    """Returns an account's id, or None if it is not stored."""
    row = db.execute("SELECT id FROM accounts WHERE service = ? AND folder = ?", (service, os.fsencode(folder)))
    return next((int(number) for (number,) in row.fetchall()), None)


def first_folder(db: Db, service: str) -> str | None:
    """Returns the folder of this machine in which the service was first looked for."""
    rows = db.execute("SELECT folder FROM accounts WHERE service = ? ORDER BY id", (service,)).fetchall()
    return next((os.fsdecode(folder) for (folder,) in rows if os.path.isabs(folder)), None)


def paying_accounts(db: Db) -> list[tuple[int, str, str]]:
    """Returns the id, service and folder of each account that a payer rule names."""
    rows = db.execute("SELECT id, service, folder FROM accounts WHERE id IN (SELECT payer FROM payers)")
    return [(number, service, os.fsdecode(folder)) for number, service, folder in rows]


def known_only_elsewhere(db: Db) -> list[tuple[int, str, str]]:
    """Returns the id, service and stand-in folder of each account that only other machines use."""
    query = f"SELECT id, service, folder FROM accounts WHERE CAST(folder AS TEXT) GLOB '{ELSEWHERE}*' ORDER BY id"
    return [(number, service, os.fsdecode(folder)) for number, service, folder in db.execute(query)]


def tables_by_account(db: Db) -> list[str]:
    """Returns the tables whose rows belong to an account."""
    tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    return [table for (table,) in tables if "account" in columns_of(db, table)]


def get_state(db: Db, account: int, column: StateColumn) -> Any:
    row = db.execute(f"SELECT {column} FROM account_state WHERE account = ?", (account,)).fetchone()
    return row[0] if row else None


def set_state(db: Db, account: int, column: StateColumn, value: object) -> None:
    insert = f"INSERT INTO account_state (account, {column}) VALUES (?, ?)"
    db.execute(f"{insert} ON CONFLICT DO UPDATE SET {column} = excluded.{column}", (account, value))
