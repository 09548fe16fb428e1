"""Poll deadlines and raised alerts, which all processes share."""

import msgspec

from aiusagebar.model.accounts import PollState
from aiusagebar.model.alerts import Alert
from aiusagebar.model.limits import SAME_RESET
from aiusagebar.model.problems import Code
from aiusagebar.store.readings import sign_in_of
from aiusagebar.store.sql import Db, decode_or_none


def poll_state(db: Db, account: int) -> PollState:
    row = db.execute("SELECT state FROM polls WHERE account = ?", (account,)).fetchone()
    return (decode_or_none(row[0], PollState) if row else None) or PollState()


def save_poll_state(db: Db, account: int, state: PollState) -> None:
    db.execute("REPLACE INTO polls VALUES (?, ?)", (account, msgspec.json.encode(state).decode()))


def raise_once(db: Db, key: str, alert: Alert) -> bool:
    """Saves an alert unless its window already has one with this key, and returns whether it did."""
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
    return [alert for (text,) in rows if (alert := decode_or_none(text, Alert))]


def forget_poll(db: Db, account: int) -> None:
    """Resets an account's poll state, except for the wait after a 429."""
    old = poll_state(db, account)
    waiting = old.problem if old.problem and old.problem.code is Code.RATE_LIMITED else None
    kept = PollState(blocked_until=old.blocked_until, rate_limits=old.rate_limits, problem=waiting)
    save_poll_state(db, account, kept)


def forget_polls(db: Db) -> None:
    for (account,) in db.execute("SELECT account FROM polls").fetchall():
        forget_poll(db, account)
