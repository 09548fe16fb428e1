"""Vendors' figures, filed under the sign-in to which they belong."""

from bisect import bisect_right
from collections.abc import Iterable

from msgspec import Struct

from aiusagebar.model.limits import (
    EVERY_SCOPE,
    FIVE_HOURS,
    SAME_RESET,
    BlockReason,
    LimitReport,
    Reading,
    Refusal,
    Window,
    length_label,
    same_reset,
)
from aiusagebar.store.sql import Db, get_meta, set_meta

_NOT_YET_KNOWN = ""


class _Run(Struct, gc=False):
    """A window that read the same from one time to another."""

    first_at: int
    last_at: int
    window: Window


def sign_in_of(db: Db, account: int) -> str:
    row = db.execute(
        "SELECT sign_in FROM sign_ins WHERE account = ? ORDER BY since DESC LIMIT 1", (account,)
    ).fetchone()
    return str(row[0]) if row else _NOT_YET_KNOWN


def note_sign_in(db: Db, account: int, sign_in: str, now: int) -> bool:
    """Whether it replaces another."""
    before = sign_in_of(db, account)
    if before == sign_in:
        return False
    if before == _NOT_YET_KNOWN:
        for table in ("readings", "windows", "listings", "alerts", "refusals", "doubts"):
            db.execute(
                f"UPDATE OR REPLACE {table} SET sign_in = ? WHERE account = ? AND sign_in = ''", (sign_in, account)
            )
    db.execute(
        "INSERT INTO sign_ins SELECT ?1, max(?2, coalesce(max(since) + 1, 0)), ?3 FROM sign_ins WHERE account = ?1",
        (account, now if before else 0, sign_in),
    )
    return before != _NOT_YET_KNOWN


def save(db: Db, account: int, reports: Iterable[LimitReport]) -> None:
    changes = db.execute("SELECT since, sign_in FROM sign_ins WHERE account = ? ORDER BY since", (account,)).fetchall()
    times = [since for since, _ in changes]
    runs: dict[tuple[str, int | None, str], list[_Run]] = {}
    listings: dict[tuple[str, str], int] = {}
    for report in sorted(reports, key=lambda report: report.first_at):
        sign_in = report.sign_in or (changes[bisect_right(times, report.last_at) - 1][1] if changes else _NOT_YET_KNOWN)
        if report.covers is not None and report.last_at > listings.get((sign_in, report.covers), 0):
            listings[sign_in, report.covers] = report.last_at
        if report.plan:
            db.execute("REPLACE INTO plans (account, sign_in, plan) VALUES (?, ?, ?)", (account, sign_in, report.plan))
        if report.covers == EVERY_SCOPE:
            _save_refusal(db, account, sign_in, report)
        for window in report.windows:
            series = runs.setdefault((sign_in, window.minutes, window.scope), [])
            if series and series[-1].window == window:
                series[-1].last_at = max(series[-1].last_at, report.last_at)
            else:
                series.append(_Run(report.first_at, report.last_at, window))
    for (sign_in, _, _), series in runs.items():
        _save_series(db, (account, sign_in, series[0].window.label), series)
    db.executemany(
        "INSERT INTO listings VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET at = max(at, excluded.at)",
        [(account, *key, at) for key, at in listings.items()],
    )


def _save_refusal(db: Db, account: int, sign_in: str, report: LimitReport) -> None:
    db.execute("DELETE FROM refusals WHERE account = ? AND sign_in = ?", (account, sign_in))
    if report.refusal:
        db.execute("INSERT INTO refusals VALUES (?, ?, ?, ?)", (account, sign_in, report.refusal, report.last_at))


def refusal_of(db: Db, account: int) -> Refusal | None:
    query = "SELECT reason, at FROM refusals WHERE account = ? AND sign_in = ?"
    row = db.execute(query, (account, sign_in_of(db, account))).fetchone()
    return Refusal(BlockReason(row[0]), row[1]) if row else None


def _save_series(db: Db, key: tuple[int, str, str], series: list[_Run]) -> None:
    head = series[0]
    before = db.execute(
        """SELECT first_at, used_percent, resets_at FROM readings
           WHERE account = ? AND sign_in = ? AND label = ? AND first_at <= ? ORDER BY first_at DESC LIMIT 1""",
        (*key, head.first_at),
    ).fetchone()
    if before and before[1] == head.window.used_percent and same_reset(before[2], head.window.resets_at):
        head.first_at = before[0]
    db.executemany(
        """INSERT INTO readings VALUES (?, ?, ?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET last_at = max(last_at, excluded.last_at)""",
        [(*key, run.first_at, run.window.used_percent, run.last_at, run.window.resets_at) for run in series],
    )
    newest = max(reversed(series), key=lambda run: run.last_at)
    window = newest.window
    db.execute(
        """REPLACE INTO windows SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10
           WHERE NOT EXISTS (SELECT 1 FROM windows WHERE account = ?1 AND sign_in = ?2 AND label = ?3 AND at > ?4)""",
        (
            *key,
            newest.last_at,
            window.minutes,
            window.used_percent,
            window.resets_at,
            window.scope,
            window.account_wide,
            window.order,
        ),
    )


def pull_back(db: Db, account: int, now: int) -> None:
    """After the clock has stepped back, figures from the future must not outrank those that follow."""
    for table in ("windows", "listings"):
        db.execute(f"UPDATE {table} SET at = ?2 - 1 WHERE account = ?1 AND at > ?2 + {SAME_RESET}", (account, now))


def known_windows(db: Db, account: int, sign_in: str | None = None) -> list[tuple[Window, int]]:
    """Each window ever reported for a sign-in, by default the present one, as it last read, and when."""
    rows = db.execute(
        """SELECT at, minutes, used_percent, resets_at, scope, account_wide, scope_order FROM windows
           WHERE account = ? AND sign_in = ? ORDER BY scope_order, scope, minutes""",
        (account, sign_in or sign_in_of(db, account)),
    )
    return [(Window(row[1], row[2], row[3], row[4], bool(row[5]), row[6]), row[0]) for row in rows]


def former_windows(db: Db, account: int) -> list[Window]:
    """Those of the sign-in before the present one."""
    query = "SELECT sign_in FROM sign_ins WHERE account = ? ORDER BY since DESC LIMIT 1 OFFSET 1"
    row = db.execute(query, (account,)).fetchone()
    return [window for window, _ in known_windows(db, account, row[0])] if row else []


def current_windows(db: Db, account: int) -> tuple[list[tuple[Window, int]], bool]:
    """Those that the vendor has not dropped since; and whether it has said which there are."""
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


def series(db: Db, account: int, label: str, since: int) -> list[Reading]:
    rows = db.execute(
        """SELECT first_at, last_at, used_percent, resets_at FROM readings
           WHERE account = ?1 AND sign_in = ?2 AND label = ?3 AND last_at >= ?4 AND first_at >= coalesce(
               (SELECT max(first_at) FROM readings
                WHERE account = ?1 AND sign_in = ?2 AND label = ?3 AND first_at < ?4), 0)""",
        (account, sign_in_of(db, account), label, since),
    )
    readings = [Reading(at, used, resets) for first, last, used, resets in rows for at in {first, last}]
    return sorted(readings, key=lambda reading: (reading.at, reading.used_percent))


def five_hour_resets(db: Db, account: int, since: int) -> list[int]:
    """Returns the known ends of five-hour windows, in order, each once."""
    query = """SELECT DISTINCT resets_at FROM readings
        WHERE account = ? AND sign_in = ? AND label = ? AND first_at >= ? AND resets_at IS NOT NULL ORDER BY 1"""
    resets: list[int] = []
    for (reset,) in db.execute(query, (account, sign_in_of(db, account), length_label(FIVE_HOURS), since)):
        if not resets or reset - resets[-1] > SAME_RESET:
            resets.append(reset)
    return resets
