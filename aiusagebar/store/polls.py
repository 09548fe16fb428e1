"""Poll deadlines and raised alerts, which all processes share."""

from typing import TypeVar

import msgspec

from aiusagebar.model.accounts import PollState
from aiusagebar.model.alerts import Alert
from aiusagebar.model.limits import SAME_RESET
from aiusagebar.model.problems import Code
from aiusagebar.store.readings import sign_in_of
from aiusagebar.store.sql import Db

T = TypeVar("T")


def _decoded(text: str, kind: type[T]) -> T | None:
    """None if it is damaged: neither is worth setting the whole store aside for."""
    try:
        return msgspec.json.decode(text, type=kind)
    except (ValueError, TypeError):
        return None


def poll_state(db: Db, account: int) -> PollState:
    row = db.execute("SELECT state FROM polls WHERE account = ?", (account,)).fetchone()
    return (_decoded(row[0], PollState) if row else None) or PollState()


def save_poll_state(db: Db, account: int, state: PollState) -> None:
    db.execute("REPLACE INTO polls VALUES (?, ?)", (account, msgspec.json.encode(state).decode()))


def raise_once(db: Db, key: str, alert: Alert) -> bool:
    """Whether this is the first such alert for its window."""
    added = db.execute(
        f"""INSERT INTO alerts SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE NOT EXISTS (
                SELECT 1 FROM alerts WHERE account = ?1 AND sign_in = ?2 AND key = ?3
                    AND abs(resets_at - ?4) <= {SAME_RESET})""",
        (
            alert.account,
            sign_in_of(db, alert.account),
            key,
            alert.window.resets_at or 0,
            alert.at,
            msgspec.json.encode(alert).decode(),
        ),
    )
    return added.rowcount == 1


def alerts_since(db: Db, account: int, since: int) -> list[Alert]:
    query = "SELECT alert FROM alerts WHERE at >= ? AND account = ? AND sign_in = ? ORDER BY at, rowid"
    rows = db.execute(query, (since, account, sign_in_of(db, account)))
    return [alert for (text,) in rows if (alert := _decoded(text, Alert))]


def forget_poll(db: Db, account: int) -> None:
    """All but a 429's wait."""
    old = poll_state(db, account)
    waiting = old.problem if old.problem and old.problem.code is Code.RATE_LIMITED else None
    kept = PollState(blocked_until=old.blocked_until, rate_limits=old.rate_limits, problem=waiting)
    save_poll_state(db, account, kept)


def forget_polls(db: Db) -> None:
    for (account,) in db.execute("SELECT account FROM polls").fetchall():
        forget_poll(db, account)
