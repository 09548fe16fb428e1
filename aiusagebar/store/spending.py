"""The queries that budgets need. They stay fast however large the history grows."""

import os
from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from aiusagebar.model.logs import LogState
from aiusagebar.model.query import Query
from aiusagebar.model.time import SLOT, Period
from aiusagebar.model.usage import ASIDE, Call, PriceKey, Rate
from aiusagebar.store import pricing
from aiusagebar.store.payers import DECIDING_RULE
from aiusagebar.store.query import REPO, where
from aiusagebar.store.sql import IN_LIST, Db, as_list

_COUNTS = ("input", "cache_write", "cache_write_1h", "cache_read", "output", "searches")


class Spent(Struct, frozen=True):
    weighted: float = 0
    priced_weighted: float = 0

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(self.weighted + other.weighted, self.priced_weighted + other.priced_weighted)


class KnownThread(Struct, frozen=True):
    number: int
    id: str
    agent_type: str | None
    log: str | None
    state: LogState | None


class LastCall(Struct, frozen=True):
    at: int
    model: str
    branch: str
    payer: int | None  # None if no rule covers its provider yet


def thread_number(db: Db, tool: str, thread: str) -> int | None:
    row = db.execute("SELECT number FROM threads WHERE id = ? AND tool = ?", (thread, tool)).fetchone()
    return row[0] if row else None


def known_threads(db: Db, top: int, with_descendants: bool) -> list[KnownThread]:
    """Returns a thread, and its descendants if asked, each with how far its log has been read."""
    rows = db.execute(
        f"""WITH RECURSIVE family(member) AS (
                SELECT :top UNION SELECT number FROM family JOIN threads ON parent = member WHERE :below)
            SELECT member, id, agent_type, path, {", ".join(LogState.__struct_fields__)}
            FROM family CROSS JOIN threads ON threads.number = member LEFT JOIN logs ON logs.number = log""",
        {"top": top, "below": with_descendants},
    )
    return [
        KnownThread(number, id_, kind, path and os.fsdecode(path), LogState(*state) if path else None)
        for number, id_, kind, path, *state in rows
    ]


def id_and_repo(db: Db, root: int) -> tuple[str, str | None]:
    query = f"SELECT id, {REPO} FROM threads LEFT JOIN sessions ON root = number WHERE number = ?"
    return db.execute(query, (root,)).fetchone()  # type: ignore[no-any-return]


def ids_above(db: Db, thread: int) -> list[str]:
    """Returns the ids of a thread's parent, that one's parent and so on."""
    query = """WITH RECURSIVE line(member) AS (
            SELECT :own UNION SELECT parent FROM threads JOIN line ON number = member)
        SELECT id FROM line CROSS JOIN threads ON number = member WHERE member != :own"""
    return [id_ for (id_,) in db.execute(query, {"own": thread})]


def has_text(db: Db, root: int, folded: str) -> bool:
    query = "SELECT 1 FROM summaries WHERE root = ? AND instr(search_text, ?)"
    return db.execute(query, (root, folded)).fetchone() is not None


def last_call(db: Db, thread: int) -> LastCall | None:
    query = f"""SELECT at, model, branch, (SELECT payer FROM payers WHERE id = {DECIDING_RULE})
        FROM calls WHERE thread = ? AND NOT flags & {ASIDE} ORDER BY at DESC LIMIT 1"""
    row = db.execute(query, (thread,)).fetchone()
    return LastCall(*row) if row else None


def of_threads(db: Db, query: Query, threads: Collection[int]) -> Spent:
    condition, values = where(query)
    sums = f"""SELECT total(weighted), total(priced_weighted) FROM usage INDEXED BY usage_by_thread
        WHERE thread IN (SELECT value FROM json_each(:threads)) AND {condition}"""
    return Spent(*db.execute(sums, values | {"threads": as_list(threads)}).fetchone())


def in_period(db: Db, query: Query) -> Spent:
    """Returns what was spent in the query's period, which may begin in the middle of a quarter of an hour."""
    condition, values = where(query)
    whole = Spent(
        *db.execute(f"SELECT total(weighted), total(priced_weighted) FROM usage WHERE {condition}", values).fetchone()
    )
    start, slot_start = query.period.start, query.period.start // SLOT * SLOT
    if start == slot_start:
        return whole
    condition, values = where(replace(query, period=Period(slot_start, slot_start + 1)))
    edge = f"""SELECT total({pricing.WEIGHTED}), total({pricing.PRICED})
        FROM (SELECT thread AS busy, model AS busy_model, branch AS busy_branch, rule FROM usage WHERE {condition})
        CROSS JOIN calls ON thread = busy AND at >= :since AND at < :until AND calls.model = busy_model
            AND branch = busy_branch {pricing.RATE}
        WHERE rule = {DECIDING_RULE}"""
    return whole + Spent(*db.execute(edge, values | {"since": start, "until": slot_start + SLOT}).fetchone())


def price_unsaved(
    db: Db, source: int, calls: Sequence[Call], new_rates: Mapping[PriceKey, list[Rate]]
) -> dict[int, tuple[int | None, Spent]]:
    """Returns, by key, the payer of each of these calls and what it adds to the history's sums. Nothing is saved."""
    if new_rates:  # a temporary table hides the store's own from this connection alone
        db.execute("CREATE TEMP TABLE IF NOT EXISTS rates AS SELECT * FROM main.rates")
        pricing.save_rates(db, new_rates)
    known = f"SELECT key, {', '.join(_COUNTS)} FROM calls WHERE key {IN_LIST}"
    stored = {key: counts for key, *counts in db.execute(known, (as_list(call.key for call in calls),))}
    added = [
        replace(
            call,
            **{
                name: max(0, getattr(call, name) - count) for name, count in zip(_COUNTS, stored[call.key], strict=True)
            },
        )
        if call.key in stored
        else call
        for call in calls
    ]
    fields = ", ".join(
        f"json_extract(value, '$[{index}]') AS {name}" for index, name in enumerate(Call.__struct_fields__)
    )
    priced = f"""SELECT calls.key, (SELECT payer FROM payers WHERE id = {DECIDING_RULE}),
            {pricing.WEIGHTED}, {pricing.PRICED}
        FROM (SELECT ? AS source, {fields} FROM json_each(?)) AS calls {pricing.RATE}"""
    return {key: (payer, Spent(*sums)) for key, payer, *sums in db.execute(priced, (source, as_list(added)))}
