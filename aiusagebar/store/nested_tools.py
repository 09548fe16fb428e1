"""Counts once a call that two tools both log, because one ran the other."""

from collections.abc import Iterator

from aiusagebar.model.events import TIME_SHIFT
from aiusagebar.model.logs import SAME_CALLS, ThreadUpdate
from aiusagebar.store.sql import Db

_OUTER_THREADS = f"""SELECT links.thread, number FROM threads
    JOIN links ON link = '{SAME_CALLS} ' || tool || ' ' || id WHERE number = ?"""
# The two logs share no call ids. Calls are matched by their input counts, which grow with each call of a thread.
_CALLS = """SELECT input, cache_write, cache_read, key, at, model, speed, cache_write_1h, output
    FROM calls WHERE thread = ? ORDER BY at"""
# The tool that made the request knows its model and its price better.
_CORRECT = "UPDATE calls SET model = ?, speed = ?, cache_write_1h = ?, output = max(output, ?) WHERE key = ?"
_HIDE_TIME = f"""UPDATE threads SET copied_until = max(copied_until,
    (SELECT (last_at + 1) << {TIME_SHIFT} FROM threads WHERE number = :outer_thread)) WHERE number = :inner_thread"""


def merge(db: Db, thread: int, update: ThreadUpdate) -> Iterator[tuple[int, int]]:
    """Gives such calls, and their time, to the thread that ran the other tool. `thread` may be either of the two.

    Yields each thread that this changes, with the time from which its sums must be rebuilt.
    """
    pairs = db.execute(_OUTER_THREADS, (thread,)).fetchall()
    find = "SELECT ?, number FROM threads WHERE tool = ? AND id = ?"
    for link, _ in update.offered_links:
        if link.startswith(f"{SAME_CALLS} ") and len(words := link.split(" ", 2)) == 3:
            pairs += db.execute(find, (thread, *words[1:]))
    for outer, inner in pairs:
        kept = {row[:3]: row[3:5] for row in db.execute(_CALLS, (outer,))}
        for row in db.execute(_CALLS, (inner,)).fetchall():
            if twin := kept.pop(row[:3], None):
                db.execute(_CORRECT, (*row[5:], twin[0]))
                db.execute("DELETE FROM calls WHERE key = ?", (row[3],))
                yield outer, twin[1]
        db.execute(_HIDE_TIME, {"outer_thread": outer, "inner_thread": inner})
        yield inner, 0
