"""Rates, and sums of calls per quarter of an hour, from which every report is made."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal

from msgspec.structs import astuple

from aiusagebar.model.threads import ThreadUsage
from aiusagebar.model.time import SLOT, Period
from aiusagebar.model.usage import Rate, Slot, SlotUsage, Usage
from aiusagebar.store.database import IN_LIST, Db, as_list

_SUMS = ", ".join(f"sum({name})" for name in Usage.__struct_fields__)


def rated_models(db: Db) -> set[tuple[str, str]]:
    return set(db.execute("SELECT model, speed FROM rates"))


def rates(db: Db) -> dict[tuple[str, str], list[Rate]]:
    found: dict[tuple[str, str], list[Rate]] = {}
    for model, speed, *rate in db.execute("SELECT * FROM rates"):
        found.setdefault((model, speed), []).append(Rate(*rate))
    return found


def save_rates(db: Db, new: Mapping[tuple[str, str], list[Rate]]) -> None:
    rows = [key + astuple(rate) for key, each in new.items() for rate in each]
    db.executemany(f"REPLACE INTO rates VALUES ({', '.join('?' * 13)})", rows)


def drop_rates(db: Db) -> None:
    db.execute("DELETE FROM rates")


def all_threads(db: Db) -> list[int]:
    return [number for (number,) in db.execute("SELECT number FROM threads")]


def replace_sums(
    db: Db, sessions: Mapping[int, int], changed: Mapping[int, int], sums: Iterable[tuple[int, int, SlotUsage]]
) -> None:
    """`sessions` has each thread's root; `sums` has thread, account and sum from each `changed` thread's slot on."""
    query = f"SELECT DISTINCT thread, session FROM usage WHERE thread {IN_LIST}"
    filed = db.execute(query, (as_list(list(sessions)),)).fetchall()
    db.executemany(
        "UPDATE usage SET session = ? WHERE thread = ?",
        [(sessions[thread], thread) for thread, session in filed if sessions[thread] != session],
    )
    delete = "DELETE FROM usage INDEXED BY usage_by_thread WHERE thread = ? AND slot >= ? RETURNING slot"
    outdated = [(thread, changed[thread] // SLOT) for thread, _ in filed if thread in changed]
    emptied = {slot for each in outdated for (slot,) in db.execute(delete, each)}
    rows = [
        (each.first_at // SLOT, thread, part, account, sessions[thread], *astuple(each)[:-1], *astuple(each.usage))
        for part, (thread, account, each) in enumerate(sums)
    ]
    db.executemany(f"INSERT INTO usage VALUES ({', '.join('?' * 17)})", rows)
    _sum_by_model(db, emptied.union([row[0] for row in rows]))


def _sum_by_model(db: Db, slots: Collection[int]) -> None:
    given = (as_list(list(slots)),)
    db.execute(f"DELETE FROM model_usage WHERE slot {IN_LIST}", given)
    db.execute(
        f"""INSERT INTO model_usage SELECT slot, account, model, min(first_at), max(last_at), {_SUMS}
            FROM usage WHERE slot {IN_LIST} GROUP BY 1, 2, 3""",
        given,
    )


def thread_totals(db: Db, threads: Collection[int]) -> dict[int, ThreadUsage]:
    query = f"SELECT thread, min(first_at), max(last_at), {_SUMS} FROM usage WHERE thread {IN_LIST} GROUP BY thread"
    return {
        row[0]: ThreadUsage(row[1], row[2], Usage(*row[3:])) for row in db.execute(query, (as_list(list(threads)),))
    }


def _within(period: Period, accounts: Collection[int]) -> str:
    """The slots that begin in the period. Only integers are written into the query."""
    first, end = -(-period.start // SLOT), -(-period.end // SLOT)
    return f"slot >= {first:d} AND slot < {end:d} AND account IN ({', '.join(f'{n:d}' for n in accounts)})"


def _around(period: Period) -> Period:
    return Period(period.start - period.start % SLOT, period.end)


def grouped(
    db: Db, period: Period, accounts: Collection[int], by: Literal["model", "session"]
) -> list[tuple[Any, int, Usage]]:
    """Key, account and sums."""
    table = "model_usage" if by == "model" else "usage"
    query = f"SELECT {by}, account, {_SUMS} FROM {table} WHERE {_within(period, accounts)} GROUP BY 1, 2"
    return [(row[0], row[1], Usage(*row[2:])) for row in db.execute(query)]


def total(db: Db, period: Period, accounts: Collection[int]) -> Usage | None:
    """None if there were no calls."""
    row = db.execute(f"SELECT {_SUMS} FROM model_usage WHERE {_within(period, accounts)}").fetchone()
    return Usage(*row) if row[0] else None


def extent(db: Db, period: Period, accounts: Collection[int]) -> Period | None:
    """From the first call to the last."""
    ends = [
        db.execute(f"SELECT slot FROM usage WHERE {_within(period, accounts)} ORDER BY slot {order} LIMIT 1").fetchone()
        for order in ("ASC", "DESC")
    ]
    return Period(ends[0][0] * SLOT, (ends[1][0] + 1) * SLOT) if ends[0] else None


def slots(db: Db, account: int, period: Period, models: Collection[str] | None = None) -> list[Slot]:
    of_models, given = (f"AND model {IN_LIST}", [as_list(list(models))]) if models is not None else ("", [])
    query = f"""SELECT min(first_at), max(last_at), sum(weighted) FROM model_usage
        WHERE {_within(_around(period), [account])} {of_models} GROUP BY slot"""
    return [Slot(*row) for row in db.execute(query, given)]


def slots_by_model(db: Db, account: int, period: Period) -> dict[str, list[Slot]]:
    query = f"""SELECT model, min(first_at), max(last_at), sum(weighted) FROM model_usage
        WHERE {_within(_around(period), [account])} GROUP BY slot, model ORDER BY slot"""
    found: dict[str, list[Slot]] = {}
    for model, *slot in db.execute(query):
        found.setdefault(model, []).append(Slot(*slot))
    return found


def last_call_at(db: Db, account: int, since: int, models: Collection[str] | None = None) -> int:
    """0 if there has been none since then."""
    of_models, given = (f"AND model {IN_LIST}", [as_list(list(models))]) if models is not None else ("", [])
    query = f"""SELECT max(last_at) FROM usage WHERE {_within(_around(Period(since)), [account])} {of_models}
        GROUP BY slot ORDER BY slot DESC LIMIT 1"""
    row = db.execute(query, given).fetchone()
    return int(row[0]) if row else 0


def busy_threads(db: Db, account: int, period: Period) -> dict[int, int]:
    """Each with its session."""
    return dict(db.execute(f"SELECT thread, session FROM usage WHERE {_within(_around(period), [account])}"))


def slot_weights(db: Db, account: int, period: Period, by: Literal["thread", "session"]) -> list[float]:
    """What each thread or session used in each quarter of an hour in which it was busy, smallest first."""
    query = f"SELECT sum(weighted) FROM usage WHERE {_within(period, [account])} GROUP BY slot, {by} ORDER BY 1"
    return [weight for (weight,) in db.execute(query)]
