"""Reads threads' calls with their prices, for advice to replay."""

from collections.abc import Mapping
from itertools import groupby
from operator import itemgetter

from aiusagebar.model.advice import Chain, ReplayCall, ThreadStart
from aiusagebar.model.query import Query
from aiusagebar.model.usage import ASIDE
from aiusagebar.store.payers import DECIDING_RULE
from aiusagebar.store.pricing import FRESH_DOLLARS, RATE
from aiusagebar.store.query import REPO, where, where_calls
from aiusagebar.store.sql import IN_LIST, Db, as_list
from aiusagebar.store.usage import busy_threads

_FRESH = "calls.input + calls.cache_write"
_IN_ORDER = f"at, position, {_FRESH} + calls.cache_read, calls.key"


def thread_starts(db: Db, query: Query) -> dict[int, ThreadStart]:
    """Returns the start of each thread that has a call which passes the query."""
    condition, values = where(query)
    rows = db.execute(
        f"""SELECT number, session, tool, {REPO}, coalesce(agent_type, ''), copied_until > 0, (
                SELECT {_FRESH} + cache_read FROM calls WHERE calls.thread = number AND NOT flags & {ASIDE}
                ORDER BY at LIMIT 1)
            FROM (SELECT DISTINCT thread, session FROM usage WHERE {condition})
            CROSS JOIN threads ON number = thread LEFT JOIN sessions ON root = session""",
        values,
    )
    return {
        thread: ThreadStart(session, thread != session, tool, repo, agent_type, context, bool(is_fork))
        for thread, session, tool, repo, agent_type, is_fork, context in rows
        if context is not None
    }


def chains(db: Db, query: Query, starts: Mapping[int, ThreadStart]) -> list[Chain]:
    """Returns the threads that match the query, each with its calls up to the period's end, without side requests."""
    threads = as_list(sorted(busy_threads(db, query).keys() & starts.keys()))
    ends: dict[int, list[int]] = {}
    for parent, last_at in db.execute(f"SELECT parent, last_at FROM threads WHERE parent {IN_LIST}", (threads,)):
        ends.setdefault(parent, []).append(last_at)
    passes, values = where_calls(query)
    rows = db.execute(
        f"""SELECT thread, at, calls.model, payer, flags, used_tool, calls.input, calls.cache_write,
                calls.cache_write_1h, calls.cache_read, priced AND {passes},
                coalesce({FRESH_DOLLARS} / ({_FRESH}), rates.cache_write) / 1e6, rates.cache_read / 1e6,
                rates.output / 1e6, rates.cache_write_1h / 1e6, calls.output, {_FRESH}, calls.cache_read
            FROM calls {RATE} CROSS JOIN payers ON payers.id = {DECIDING_RULE}
            WHERE thread IN (SELECT value FROM json_each(:threads)) AND at < :end AND NOT flags & {ASIDE}
            ORDER BY thread, {_IN_ORDER}""",
        values | {"threads": threads},
    )
    return [
        Chain(starts[thread], [ReplayCall(*row[1:]) for row in own], ends.get(thread, []))
        for thread, own in groupby(rows, itemgetter(0))
    ]
