"""Remembers the figures that status lines have given, by their checksums."""

from collections.abc import Sequence
from zlib import crc32

import msgspec

from aiusagebar.model.limits import Window
from aiusagebar.store.accounts import get_state, set_state
from aiusagebar.store.readings import sign_in_of
from aiusagebar.store.sql import Db

# Enough that a busy terminal's checksums do not displace an idle one's within a window or two.
_MOST_REMEMBERED = 300
# Checksums are stored, so what goes into them must not change.
_CHECKSUM_FIELDS = ("minutes", "used_percent", "resets_at", "scope", "account_wide", "order")


def _checksum(db: Db, account: int, windows: Sequence[Window]) -> str:
    figures = [{name: getattr(window, name) for name in _CHECKSUM_FIELDS} for window in windows]
    return f"{crc32(msgspec.json.encode([sign_in_of(db, account), figures])):08x}"


def _seen(db: Db, account: int) -> list[str]:
    return str(get_state(db, account, "status_lines") or "").split()


def was_seen(db: Db, account: int, windows: Sequence[Window]) -> bool:
    return _checksum(db, account, windows) in _seen(db, account)


def note_seen(db: Db, account: int, windows: Sequence[Window]) -> None:
    seen = [*_seen(db, account), _checksum(db, account, windows)]
    set_state(db, account, "status_lines", " ".join(seen[-_MOST_REMEMBERED:]))
