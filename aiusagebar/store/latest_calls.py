"""Reads the context size, branch and payer of each thread's latest call."""

from collections.abc import Collection

from msgspec import Struct

from aiusagebar.model.usage import ASIDE
from aiusagebar.store.payers import DECIDING_RULE
from aiusagebar.store.sql import Db, as_list
from aiusagebar.store.thread_memory import by_thread


class LatestCall(Struct, frozen=True, gc=False):
    context: int  # all of its input, cached or not
    branch: str
    payer: int | None


def latest_calls(db: Db, threads: Collection[int]) -> dict[int, LatestCall]:
    """Returns each thread's latest call. Side requests have their own context, and are left out."""
    return by_thread(db, _latest_calls, threads)


def _latest_calls(db: Db, threads: Collection[int]) -> dict[int, LatestCall]:
    query = f"""SELECT thread, input + cache_write + cache_read, branch,
            (SELECT payer FROM payers WHERE id = {DECIDING_RULE})
        FROM json_each(?) AS wanted CROSS JOIN calls ON calls.key = (
            SELECT key FROM calls WHERE thread = wanted.value AND NOT flags & {ASIDE}
            ORDER BY at DESC, position DESC LIMIT 1)"""
    return {row[0]: LatestCall(*row[1:]) for row in db.execute(query, (as_list(threads),))}
