"""Reads how large a thread's context was at each of its calls."""

from msgspec import Struct

from aiusagebar.model.usage import AFTER_COMPACTION, ASIDE
from aiusagebar.store.sql import Db


class ContextSize(Struct, frozen=True, gc=False):
    at: int
    tokens: int  # all of the call's input, cached or not
    cached: int
    after_compaction: bool


def sizes(db: Db, thread: int) -> list[ContextSize]:
    """Returns the context's size at each call, in order. Side requests have their own context, and are left out."""
    rows = db.execute(
        f"""SELECT at, input + cache_write + cache_read AS tokens, cache_read, flags & {AFTER_COMPACTION}
            FROM calls WHERE thread = ? AND NOT flags & {ASIDE} ORDER BY at, position, tokens, key""",
        (thread,),
    )
    return [ContextSize(at, tokens, cached, bool(compacted)) for at, tokens, cached, compacted in rows]
