"""Accounts, each known by its service and folder."""

import os

from aiusagebar.store.database import Db


def account_id(db: Db, service: str, folder: str) -> int:
    find, key = "SELECT id FROM accounts WHERE service = ? AND folder = ?", (service, os.fsencode(folder))
    if db.execute(find, key).fetchone() is None:
        db.execute("INSERT OR IGNORE INTO accounts (service, folder) VALUES (?, ?)", key)
    return int(db.execute(find, key).fetchone()[0])


def past_accounts(db: Db) -> list[tuple[int, str, str]]:
    """Each account that has history: id, service, folder. A session that goes on elsewhere leaves its calls behind."""
    rows = db.execute(
        """SELECT id, service, folder FROM accounts WHERE EXISTS (SELECT 1 FROM sessions WHERE account = id)
           OR EXISTS (SELECT 1 FROM model_usage WHERE account = id)"""
    )
    return [(number, service, os.fsdecode(folder)) for number, service, folder in rows]
