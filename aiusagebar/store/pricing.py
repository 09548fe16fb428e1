"""Rates, and the one place where a call gets its price and its payer."""

from collections.abc import Collection, Mapping

from msgspec.structs import astuple

from aiusagebar.model.time import SLOT, Period
from aiusagebar.model.usage import WEIGHT_DOLLARS, PricedCall, PriceKey, Rate
from aiusagebar.store.payers import DECIDING_RULE
from aiusagebar.store.sql import IN_LIST, Db, as_list

ALL_INPUT = "(calls.input + calls.cache_write + calls.cache_read)"
# A long context changes the price of the whole request.
RATE = f"""CROSS JOIN rates ON rates.model = calls.model AND rates.speed = calls.speed
        AND rates.region = calls.region AND rates.since <= calls.at AND rates.until > calls.at
        AND {ALL_INPUT} > rates.above AND {ALL_INPUT} <= rates.up_to"""
_RATE_AND_PAYER = f"{RATE} CROSS JOIN payers ON payers.id = {DECIDING_RULE}"
# In millionths of a dollar.
FRESH_DOLLARS = """(calls.input * rates.input + (calls.cache_write - calls.cache_write_1h) * rates.cache_write
    + calls.cache_write_1h * rates.cache_write_1h)"""
# These are in weighted tokens.
_FRESH = f"{FRESH_DOLLARS} / {WEIGHT_DOLLARS}"
WEIGHTED = f"({_FRESH} + (calls.cache_read * rates.cache_read + calls.output * rates.output) / {WEIGHT_DOLLARS})"
_FEES = f"calls.searches * rates.search * {1e6 / WEIGHT_DOLLARS}"
PRICED = f"iif(priced, {WEIGHTED} + {_FEES}, 0)"

_SUM_CALLS = f"""INSERT INTO usage (slot, thread, part, session, source, rule, payer, model, branch, first_at, last_at,
        calls, input, cache_write, cache_read, output, weighted, priced_weighted, unpriced_calls, approximate_calls)
    SELECT at / {SLOT}, thread, min(key), :session, calls.source, payers.id, payer, calls.model, branch,
        min(at), max(at), count(*), sum(calls.input), sum(calls.cache_write), sum(calls.cache_read), sum(calls.output),
        sum({WEIGHTED}), total({PRICED}), sum(NOT priced), sum(approximate)
    FROM calls {_RATE_AND_PAYER} WHERE thread = :thread AND at >= :slot * {SLOT}
    GROUP BY 1, payers.id, calls.model, branch"""


def rated(db: Db) -> set[PriceKey]:
    """Returns each model, speed and region that has a rate."""
    return set(db.execute("SELECT model, speed, region FROM rates"))


def rated_models(db: Db) -> list[str]:
    return [model for (model,) in db.execute("SELECT DISTINCT model FROM rates ORDER BY model")]


def rates_of(db: Db, model: str) -> list[Rate]:
    """Returns a model's standard rates, if it has been used."""
    query = f"SELECT {', '.join(Rate.__struct_fields__)} FROM rates WHERE model = ? AND speed = '' AND region = ''"
    return [Rate(*row) for row in db.execute(query, (model,))]


def save_rates(db: Db, new: Mapping[PriceKey, list[Rate]]) -> None:
    names = ("model", "speed", "region", *Rate.__struct_fields__)
    rows = [key + astuple(rate) for key, each in new.items() for rate in each]
    db.executemany(f"REPLACE INTO rates ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})", rows)


def replace_rates(db: Db, new: Mapping[PriceKey, list[Rate]]) -> None:
    """Replaces all rates, and marks every thread's sums as outdated."""
    db.execute("DELETE FROM rates")
    save_rates(db, new)
    db.execute("REPLACE INTO outdated (thread, since) SELECT number, 0 FROM threads")


def has_outdated(db: Db) -> bool:
    return db.execute("SELECT 1 FROM outdated").fetchone() is not None


def take_outdated(db: Db, most: int) -> dict[int, int]:
    """Removes some threads from the outdated ones, and returns each with the time from which it is outdated."""
    some = "SELECT thread FROM outdated ORDER BY thread LIMIT ?"
    return dict(db.execute(f"DELETE FROM outdated WHERE thread IN ({some}) RETURNING thread, since", (most,)))


def replace_sums(db: Db, sessions: Mapping[int, int], changed: Mapping[int, int]) -> None:
    """Sums the calls of each `changed` thread again, from its time on. `sessions` has each thread's root."""
    find = f"SELECT DISTINCT thread, session FROM usage WHERE thread {IN_LIST}"
    filed = db.execute(find, (as_list(sessions),)).fetchall()
    db.executemany(
        "UPDATE usage SET session = ? WHERE thread = ?",
        [(sessions[thread], thread) for thread, session in filed if sessions[thread] != session],
    )
    db.executemany(
        "DELETE FROM usage INDEXED BY usage_by_thread WHERE thread = ? AND slot >= ?",
        [(thread, changed[thread] // SLOT) for thread, _ in filed if thread in changed],
    )
    db.executemany(
        _SUM_CALLS,
        [
            {"thread": thread, "session": sessions[thread], "slot": since // SLOT}
            for thread, since in sorted(changed.items())
            if thread in sessions
        ],
    )


def priced_calls(db: Db, threads: Collection[int], payer: int, period: Period) -> list[PricedCall]:
    """Returns a payer's calls by these threads in the period, and each thread's last one before it, in order."""
    rows = db.execute(
        f"""SELECT at, thread, calls.model, {WEIGHTED}, flags, calls.input, calls.cache_write, calls.cache_read,
                calls.output, {_FRESH}, rates.cache_read / {WEIGHT_DOLLARS}
            FROM json_each(:threads) AS wanted CROSS JOIN calls ON thread = wanted.value {_RATE_AND_PAYER}
            WHERE payer = :payer AND at < :end AND at >= coalesce(
                (SELECT max(at) FROM calls WHERE thread = wanted.value AND at < :start), 0)
            -- Of a thread's calls in one millisecond, the later has the later event, or else the longer context.
            ORDER BY at, thread, position, {ALL_INPUT}, calls.key""",
        {"threads": as_list(threads), "payer": payer, "start": period.start, "end": period.end},
    )
    return [PricedCall(*row) for row in rows]
