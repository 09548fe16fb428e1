"""Reads vendors' figures, which are filed under the sign-in to which they belong."""

from operator import attrgetter

from aiusagebar.model.figures import Doubt, fits_among
from aiusagebar.model.limits import (
    EVERY_SCOPE,
    FIVE_HOURS,
    SAME_RESET,
    BlockReason,
    Reading,
    Refusal,
    Window,
    length_label,
)
from aiusagebar.store.clock_steps import redate_future_times
from aiusagebar.store.sql import Db, get_meta, set_meta

NOT_YET_KNOWN = ""
_BY_SIGN_IN = ("readings", "imported_readings", "windows", "listings", "plans", "alerts", "refusals", "doubts")
WITH_IMPORTED = """readings
    LEFT JOIN imported_readings AS imported USING (account, sign_in, label, first_at, used_percent)"""
# For a row of WITH_IMPORTED: when this machine itself last saw the figure; null if only others have.
OWN_UNTIL = "iif(readings.last_at > coalesce(imported.last_at, -1), readings.last_at, own_until)"


def sign_in_of(db: Db, account: int) -> str:
    row = db.execute(
        "SELECT sign_in FROM sign_ins WHERE account = ? ORDER BY since DESC LIMIT 1", (account,)
    ).fetchone()
    return str(row[0]) if row else NOT_YET_KNOWN


def sign_in_changes(db: Db, account: int) -> list[tuple[int, str]]:
    """Returns each of the account's sign-ins with the time at which it began, the oldest first."""
    return db.execute("SELECT since, sign_in FROM sign_ins WHERE account = ? ORDER BY since", (account,)).fetchall()


def note_sign_in(db: Db, account: int, sign_in: str, now: int) -> bool:
    """Records who is signed in, and returns whether that replaces another sign-in.

    The first sign-in to be known takes over all that was saved without one.
    """
    before = sign_in_of(db, account)
    if before == sign_in:
        return False
    if before == NOT_YET_KNOWN:
        for table in _BY_SIGN_IN:
            db.execute(
                f"UPDATE OR REPLACE {table} SET sign_in = ? WHERE account = ? AND sign_in = ''", (sign_in, account)
            )
    db.execute(
        "INSERT INTO sign_ins SELECT ?1, max(?2, coalesce(max(since) + 1, 0)), ?3 FROM sign_ins WHERE account = ?1",
        (account, now if before else 0, sign_in),
    )
    return before != NOT_YET_KNOWN


def refusal_of(db: Db, account: int) -> Refusal | None:
    query = "SELECT reason, at FROM refusals WHERE account = ? AND sign_in = ?"
    row = db.execute(query, (account, sign_in_of(db, account))).fetchone()
    return Refusal(BlockReason(row[0]), row[1]) if row else None


def doubts(db: Db, account: int, sign_in: str | None = None) -> dict[str, Doubt]:
    """Returns, by label, why some windows' figures may not be the vendor's latest."""
    query = "SELECT label, doubt FROM doubts WHERE account = ? AND sign_in = ?"
    return {label: Doubt(doubt) for label, doubt in db.execute(query, (account, sign_in or sign_in_of(db, account)))}


def known_windows(db: Db, account: int, sign_in: str | None = None) -> list[tuple[Window, int]]:
    """Returns each window ever reported for a sign-in (by default the present one), with its last reading's time."""
    rows = db.execute(
        """SELECT at, minutes, used_percent, resets_at, scope, account_wide, scope_order, name, by_calendar,
               has_overage
           FROM windows LEFT JOIN window_names USING (account, label)
           WHERE account = ? AND sign_in = ? ORDER BY scope_order, scope, minutes""",
        (account, sign_in or sign_in_of(db, account)),
    )
    return [
        (Window(minutes, used, resets_at, scope, bool(wide), order, name or "", bool(by_calendar), bool(overage)), at)
        for at, minutes, used, resets_at, scope, wide, order, name, by_calendar, overage in rows
    ]


def former_windows(db: Db, account: int) -> list[Window]:
    """Returns the windows of the sign-in before the present one."""
    query = "SELECT sign_in FROM sign_ins WHERE account = ? ORDER BY since DESC LIMIT 1 OFFSET 1"
    row = db.execute(query, (account,)).fetchone()
    return [window for window, _ in known_windows(db, account, row[0])] if row else []


def current_windows(db: Db, account: int) -> tuple[list[tuple[Window, int]], bool]:
    """Returns the windows that the vendor still reports, with their times, and whether it has given a full list."""
    cleared = get_meta(db, "cleared_at") or 0
    query = "SELECT scope, at FROM listings WHERE account = ? AND sign_in = ? AND at > ?"
    listed = dict(db.execute(query, (account, sign_in_of(db, account), cleared)))
    floor = max(cleared + 1, listed.get(EVERY_SCOPE, 0))
    current = [
        (window, at)
        for window, at in known_windows(db, account)
        if at >= floor and (window.minutes is None or at >= listed.get(window.scope, 0))
    ]
    return current, EVERY_SCOPE in listed or "" in listed


def clear_current(db: Db, now: int) -> None:
    redate_future_times(db, now)
    set_meta(db, "cleared_at", now)
    db.execute("DELETE FROM plans")
    db.execute("DELETE FROM refusals")
    db.execute("UPDATE account_state SET cache_stamp = NULL")


def plan_of(db: Db, account: int) -> str | None:
    query = "SELECT plan FROM plans WHERE account = ? AND sign_in = ?"
    row = db.execute(query, (account, sign_in_of(db, account))).fetchone()
    return str(row[0]) if row else None


def last_reading_at(db: Db, account: int) -> int:
    """Returns when the vendor last reported a limit for any of the account's sign-ins; 0 if it never has."""
    return int(db.execute("SELECT coalesce(max(at), 0) FROM windows WHERE account = ?", (account,)).fetchone()[0])


def first_reading_at(db: Db, account: int, since: int) -> int | None:
    query = "SELECT min(first_at) FROM readings WHERE account = ? AND first_at >= ?"
    return db.execute(query, (account, since)).fetchone()[0]  # type: ignore[no-any-return]


def series(db: Db, account: int, label: str, since: int) -> list[Reading]:
    """Returns a window's readings since a time. An imported one is left out if it conflicts with this machine's."""
    rows = db.execute(
        f"""SELECT first_at, readings.last_at, used_percent, resets_at, {OWN_UNTIL} FROM {WITH_IMPORTED}
           WHERE account = ?1 AND sign_in = ?2 AND label = ?3 AND readings.last_at >= ?4 AND first_at >= coalesce(
               (SELECT max(first_at) FROM readings
                WHERE account = ?1 AND sign_in = ?2 AND label = ?3 AND first_at < ?4), 0)""",
        (account, sign_in_of(db, account), label, since),
    )
    own, imported = list[Reading](), list[Reading]()
    for first, last, used, resets, own_until in rows:
        for at in {first, last}:
            (own if at <= (own_until or -1) else imported).append(Reading(at, used, resets))
    in_order = attrgetter("at", "used_percent")
    own.sort(key=in_order)
    return sorted(own + [each for each in imported if fits_among(each, own)], key=in_order)


def five_hour_resets(db: Db, account: int, since: int) -> list[int]:
    """Returns the known ends of five-hour windows, in order, each once."""
    query = """SELECT DISTINCT resets_at FROM readings
        WHERE account = ? AND sign_in = ? AND label = ? AND first_at >= ? AND resets_at IS NOT NULL ORDER BY 1"""
    resets: list[int] = []
    for (reset,) in db.execute(query, (account, sign_in_of(db, account), length_label(FIVE_HOURS), since)):
        if not resets or reset - resets[-1] > SAME_RESET:
            resets.append(reset)
    return resets
