"""The keys and sign-ins in release 2's database. A secret leaves it only when it is asked for, and then alone."""

import os
import sqlite3
from typing import Any

import msgspec
from msgspec import Struct

from aiusagebar.model.time import SECOND
from aiusagebar.services.tokens import expiry
from aiusagebar.tools.opencode.database import ChangedError, connected

# An imported one is neither active nor inactive. The last for each provider is the one in use.
_IN_USE = """SELECT id, integration_id, time_updated, json_extract(value, '$.type'), json_extract(value, '$.expires'),
    json_extract(value, '$.metadata.accountID'),
    coalesce(json_extract(value, '$.enterpriseUrl'), json_extract(value, '$.metadata.enterpriseUrl'))
    FROM credential WHERE active IS NOT 0 AND integration_id IS NOT NULL AND json_valid(value)
    ORDER BY active, time_updated"""


class SavedCredential(Struct, array_like=True):
    id: str
    provider: str
    updated_at: int
    type: str | None
    expires: float | None
    account: str | None
    enterprise: str | None

    @property
    def expires_at(self) -> int | None:
        return expiry((self.expires or 0) / SECOND)


def saved_credentials(database: str) -> list[SavedCredential]:
    """Raises OSError if they cannot be read at present."""
    try:
        return msgspec.convert(_rows(database, _IN_USE), list[SavedCredential])
    except msgspec.ValidationError:
        return []


def read_secret(database: str, credential: str, field: str) -> str:
    try:
        rows = _rows(database, "SELECT json_extract(value, ?) FROM credential WHERE id = ?", f"$.{field}", credential)
    except OSError:
        return ""
    return next((secret for (secret,) in rows if isinstance(secret, str)), "")


def _rows(database: str, query: str, *values: str) -> list[Any]:
    if not os.path.isfile(database):
        return []
    try:
        with connected(database) as connection:
            return connection.execute(query, values).fetchall()
    except ChangedError:
        raise OSError from None
    except UnicodeDecodeError:  # SQLite quotes a damaged schema in its message
        return []
    except sqlite3.Error as error:
        if error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            raise OSError from None
        return []  # release 1 has no such table, and the scan tells of damage
