"""Saves other machines' readings, and remembers which those are, so that they are not exported as this one's."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import asdict

from aiusagebar.model.export import Limits, Readings, WindowShape
from aiusagebar.model.figures import CLOCK_TOLERANCE
from aiusagebar.model.limits import EVERY_SCOPE, LimitReport, Window
from aiusagebar.model.time import DAY, LATEST
from aiusagebar.store import readings
from aiusagebar.store.accounts_elsewhere import Match
from aiusagebar.store.polls import poll_state, save_poll_state
from aiusagebar.store.reports import save_second_hand
from aiusagebar.store.sql import Db


def _window(shape: WindowShape, used: float, resets_at: int | None) -> Window:
    return Window(used_percent=used, resets_at=resets_at, **asdict(shape))


def save_readings(db: Db, match: Match, record: Readings, now: int) -> None:
    reports = [
        LimitReport(first, max(first, last), (_window(record.window, used, resets_at),), None, match.sign_in)
        for first, last, used, resets_at in record.runs
    ]
    _save(db, match, reports, now)


def save_limits(db: Db, match: Match, record: Limits, now: int) -> None:
    """Saves another machine's current limits. If they are as good as a poll, the next poll here is postponed."""
    reports = [
        LimitReport(at, at, (_window(shape, used, resets_at),), None, match.sign_in)
        for shape, at, used, resets_at in record.figures
    ]
    _save(db, match, reports, now)
    is_latest = all(at <= now + CLOCK_TOLERANCE for _, at, _, _ in record.figures) and max(
        (each.last_at for each in reports), default=0
    ) >= max((at for _, at in readings.known_windows(db, match.account, match.sign_in)), default=0)
    lists = [LimitReport(at, at, (), scope, match.sign_in) for scope, at in record.listings.items()]
    if is_latest:
        _save(db, match, lists, now)
    if record.plan:
        save = f"INSERT OR {'REPLACE' if is_latest else 'IGNORE'} INTO plans (account, sign_in, plan) VALUES (?, ?, ?)"
        db.execute(save, (match.account, match.sign_in, record.plan))
    heard_at, state = min(now, record.listings.get(EVERY_SCOPE, 0)), poll_state(db, match.account)
    # Only a poll sets or clears a refusal, and only a matching sign-in proves that the account is the same.
    is_sure = record.account.sign_in and record.account.sign_in == match.sign_in and not record.is_refused
    needs_poll = readings.refusal_of(db, match.account) or readings.doubts(db, match.account)
    if is_latest and is_sure and not needs_poll and heard_at > state.relayed_at:
        state.relayed_at = heard_at
        save_poll_state(db, match.account, state)


def _save(db: Db, match: Match, reports: list[LimitReport], now: int) -> None:
    if reports:
        with _noted_as_imported(db, match, min(each.first_at for each in reports), max(e.last_at for e in reports)):
            save_second_hand(db, match.account, reports, now)


@contextmanager
def _noted_as_imported(db: Db, match: Match, first: int, last: int) -> Iterator[None]:
    """Marks as imported the readings that the block adds or extends between these times."""
    # A reading can lengthen a run that began before it.
    query = f"""SELECT account, sign_in, label, first_at, used_percent, last_at FROM readings
        WHERE account = ?1 AND sign_in = ?2 AND label IN (SELECT label FROM windows WHERE account = ?1)
        AND first_at BETWEEN ?3 - {32 * DAY} AND ?4 AND last_at >= ?3"""
    values = (match.account, match.sign_in, first, min(last, LATEST))
    before = set(db.execute(query, values))
    yield
    ended_at = {row[:-1]: row[-1] for row in before}
    db.executemany(
        """INSERT INTO imported_readings (account, sign_in, label, first_at, used_percent, last_at, own_until)
           VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET last_at = excluded.last_at,
           own_until = iif(excluded.own_until > last_at, excluded.own_until, own_until)""",
        [(*row, ended_at.get(row[:-1])) for row in set(db.execute(query, values)) - before],
    )
