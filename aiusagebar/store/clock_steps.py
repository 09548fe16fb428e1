"""Repairs the times of the current figures after the clock has stepped back.

Past readings keep their times, since it may be the present clock that is wrong.
"""

from aiusagebar.model.figures import CLOCK_TOLERANCE, Doubt
from aiusagebar.store.sql import Db, get_meta, set_meta

# Every time that decides which figures are current, apart from `cleared_at`.
_TIMES = {"windows": "at", "listings": "at", "refusals": "at", "sign_ins": "since"}
_TIMES_FROM = " UNION ".join(f"SELECT {column} FROM {table} WHERE {column} >= ?1" for table, column in _TIMES.items())


def _times_from(db: Db, start: int) -> list[int]:
    cleared = {get_meta(db, "cleared_at") or 0}
    return sorted({at for (at,) in db.execute(_TIMES_FROM, (start,))} | {at for at in cleared if at >= start})


def has_stepped_back(db: Db, now: int) -> bool:
    return bool(_times_from(db, now + CLOCK_TOLERANCE + 1))


def redate_future_times(db: Db, now: int) -> None:
    """Moves future times to just before now, keeping their order, so that new figures replace them."""
    times = _times_from(db, now)
    if not times or (times == [now] and get_meta(db, "cleared_at") != now):
        return
    db.execute(
        "INSERT OR IGNORE INTO doubts SELECT account, sign_in, label, ? FROM windows WHERE at > ?",
        (Doubt.UNDATED, now + CLOCK_TOLERANCE),
    )
    moves = {at: now - len(times) + index for index, at in enumerate(times)}
    for table, column in _TIMES.items():
        db.executemany(f"UPDATE OR REPLACE {table} SET {column} = ?2 WHERE {column} = ?1", moves.items())
    if (cleared := get_meta(db, "cleared_at")) in moves:
        set_meta(db, "cleared_at", moves[cleared])
