"""Removes the pasted keys and passwords that format 1 let into titles."""

from contextlib import suppress

import msgspec

from aiusagebar.model.secrets import without_secrets
from aiusagebar.store.sql import Db


def clean_titles(db: Db) -> dict[str, str]:
    """Cleans the threads' titles. Returns each title that changed, with what it has become."""
    titles = db.execute("SELECT number, title FROM threads WHERE typeof(title) = 'text'").fetchall()
    changed = [(number, title, clean) for number, title in titles if (clean := without_secrets(title)) != title]
    db.executemany("UPDATE threads SET title = ? WHERE number = ?", [(clean, number) for number, _, clean in changed])
    return {title: clean for _, title, clean in changed}


def clean_copy(db: Db) -> None:
    """Cleans a store that stays in format 1, with its summaries and the unused space in its file."""
    if cleaned := clean_titles(db):
        for table, column in (("sessions", "history_row"), ("summaries", "session")):
            for root, packed in db.execute(f"SELECT root, {column} FROM {table}").fetchall():
                with suppress(ValueError, TypeError):  # a damaged summary is no reason to refuse the history
                    repacked = msgspec.msgpack.encode(_swapped(msgspec.msgpack.decode(packed), cleaned))
                    db.execute(f"UPDATE {table} SET {column} = ? WHERE root = ?", (repacked, root))
    db.commit()
    db.execute("VACUUM")


def _swapped(value: object, cleaned: dict[str, str]) -> object:
    if isinstance(value, list):
        return [_swapped(each, cleaned) for each in value]
    if isinstance(value, dict):
        return {key: _swapped(each, cleaned) for key, each in value.items()}
    return cleaned.get(value, value) if isinstance(value, str) else value
