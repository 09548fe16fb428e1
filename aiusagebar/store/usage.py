"""Reads the sums of calls by quarter of an hour, from which every report is made."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

from aiusagebar.model.query import Query
from aiusagebar.model.threads import ThreadUsage
from aiusagebar.model.time import SLOT, Period
from aiusagebar.model.usage import Slot, Usage
from aiusagebar.store.query import COLUMNS, Column, where
from aiusagebar.store.sql import IN_LIST, Db, as_list
from aiusagebar.store.thread_memory import by_thread

_SUMS = ", ".join(f"sum({name}) AS {name}" for name in Usage.__struct_fields__)
_OF_SESSION = (COLUMNS["project"], COLUMNS["repo"])


def paid_by(payer: int, period: Period, models: Sequence[str] | None = None) -> Query:
    """Returns the query for one payer's calls, from the start of the quarter of an hour in which the period begins."""
    whole = Period(period.start - period.start % SLOT, period.end)
    return Query(period=whole, payers=(payer,), models=None if models is None else tuple(models))


def grouped(
    db: Db, query: Query, by: Sequence[Column], spans: Sequence[Period] | None = None
) -> list[tuple[tuple[Any, ...], Usage]]:
    """Returns the sums for each combination of these columns' values.

    With `spans`, the sums are also divided among those, and each combination ends with the index of its span.
    """
    condition, values = where(query)
    keys, rows = [COLUMNS[column] for column in by], "usage"
    if spans is not None:
        values["spans"] = as_list((each.start // SLOT, each.end // SLOT) for each in spans)
        keys.append("span.key")
        rows = """json_each(:spans) AS span CROSS JOIN usage
            ON slot >= json_extract(span.value, '$[0]') AND slot < json_extract(span.value, '$[1]')"""
        condition = f"({condition}) IS TRUE"  # keeps SQLite from seeking by the whole period for each span
    rows = f"{rows} WHERE {condition}"
    if any(key in _OF_SESSION for key in keys):  # these are looked up once for each session, not for each row
        others = {key: f"key_{number}" for number, key in enumerate(keys) if key not in _OF_SESSION}
        rows = f"({_sums_by(['session', *(f'{key} AS {name}' for key, name in others.items())], rows)})"
        keys = [others.get(key, key) for key in keys]
    return [(row[: len(keys)], Usage(*row[len(keys) :])) for row in db.execute(_sums_by(keys, rows), values)]


def _sums_by(keys: Sequence[str], rows: str) -> str:
    groups = ", ".join(str(number + 1) for number in range(len(keys)))
    return f"SELECT {', '.join(keys)}, {_SUMS} FROM {rows} GROUP BY {groups}"


def total(db: Db, query: Query) -> Usage | None:
    """Returns the sum of the matching calls, or None if there are none."""
    condition, values = where(query)
    row = db.execute(f"SELECT {_SUMS} FROM usage WHERE {condition}", values).fetchone()
    return Usage(*row) if row[0] else None


def has_more_calls(db: Db, query: Query, limit: int) -> bool:
    """Takes the same time however long the history is."""
    condition, values = where(query)
    some = f"SELECT total(calls) FROM (SELECT calls FROM usage WHERE {condition} LIMIT {limit + 1:d})"
    return bool(db.execute(some, values).fetchone()[0] > limit)


def distinct(db: Db, query: Query, column: Column) -> list[Any]:
    condition, values = where(query)
    rows = db.execute(f"SELECT DISTINCT {COLUMNS[column]} FROM usage WHERE {condition}", values)
    return sorted(value for (value,) in rows if value is not None)


def extent(db: Db, query: Query) -> Period | None:
    """Returns the quarters of an hour from the first call to the last."""
    condition, values = where(query)
    first, last = (
        db.execute(f"SELECT slot FROM usage WHERE {condition} ORDER BY slot {order} LIMIT 1", values).fetchone()
        for order in ("ASC", "DESC")
    )
    return Period(first[0] * SLOT, (last[0] + 1) * SLOT) if first else None


def extents_by_rule(db: Db, query: Query) -> dict[int, Period]:
    """Returns the times of the first and the last call that each payer rule covers."""
    condition, values = where(query)
    rows = db.execute(f"SELECT rule, min(first_at), max(last_at) FROM usage WHERE {condition} GROUP BY rule", values)
    return {rule: Period(first, last + 1) for rule, first, last in rows}


def slots(db: Db, query: Query) -> list[Slot]:
    condition, values = where(query)
    sums = f"SELECT min(first_at), max(last_at), sum(weighted) FROM usage WHERE {condition} GROUP BY slot"
    return [Slot(*row) for row in db.execute(sums, values)]


def slots_by_model(db: Db, query: Query) -> dict[str, list[Slot]]:
    condition, values = where(query)
    sums = f"""SELECT model, min(first_at), max(last_at), sum(weighted) FROM usage WHERE {condition}
        GROUP BY slot, model ORDER BY slot"""
    found: dict[str, list[Slot]] = {}
    for model, *slot in db.execute(sums, values):
        found.setdefault(model, []).append(Slot(*slot))
    return found


def last_call_at(db: Db, query: Query) -> int:
    """Returns the time of the last matching call, or 0 if there is none."""
    condition, values = where(query)
    newest = f"SELECT max(last_at) FROM usage WHERE {condition} GROUP BY slot ORDER BY slot DESC LIMIT 1"
    row = db.execute(newest, values).fetchone()
    return int(row[0]) if row else 0


def busy_threads(db: Db, query: Query) -> dict[int, int]:
    """Returns each thread that made a call, with its session."""
    condition, values = where(query)
    return dict(db.execute(f"SELECT thread, session FROM usage WHERE {condition}", values))


def slot_weights(db: Db, query: Query, by: Literal["thread", "session"]) -> list[float]:
    """Returns what each thread or session used in each quarter of an hour in which it was busy, smallest first."""
    condition, values = where(query)
    sums = f"SELECT sum(weighted) FROM usage WHERE {condition} GROUP BY slot, {by} ORDER BY 1"
    return [weight for (weight,) in db.execute(sums, values)]


def thread_totals(db: Db, threads: Collection[int]) -> dict[int, ThreadUsage]:
    return by_thread(db, _thread_totals, threads)


def _thread_totals(db: Db, threads: Collection[int]) -> dict[int, ThreadUsage]:
    # Not DISTINCT branches: SQLite would make a table for each thread.
    sums = f"""SELECT thread, min(first_at), max(last_at), group_concat(branch, char(10)), {_SUMS}
        FROM usage WHERE thread {IN_LIST} GROUP BY thread"""
    rows = db.execute(sums, (as_list(threads),))
    return {row[0]: ThreadUsage(row[1], row[2], Usage(*row[4:]), row[3]) for row in rows}
