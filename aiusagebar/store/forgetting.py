"""Removes another machine's history. What this machine or a third one holds too stays, and becomes theirs."""

from aiusagebar.model.logs import ThreadUpdate
from aiusagebar.store import sharing
from aiusagebar.store.calls import CallWriter
from aiusagebar.store.sql import IN_LIST, Db, as_list
from aiusagebar.store.threads import ThreadWriter

_THEIRS = "IN (SELECT id FROM sources WHERE machine = :machine)"
# The source that takes over a call: the first other one that holds it, in the order of store/sharing.py.
_HEIR = """SELECT copies.{0} FROM copies JOIN sources ON sources.id = copies.source
    JOIN machines ON machines.id = machine WHERE copies.key = {1}.key AND {2} ORDER BY identity, thread LIMIT 1"""


def forget(db: Db, machine: int) -> tuple[set[int], dict[int, int]]:
    """Removes a machine, within the caller's transaction.

    Returns the threads whose sessions must be rebuilt, and the time from which each thread's sums are outdated.
    """
    threads, calls, values = ThreadWriter(db), CallWriter(db), {"machine": machine}
    held = f"""SELECT number FROM threads WHERE source {_THEIRS}
        UNION SELECT thread FROM thread_versions WHERE machine = :machine"""
    numbers = [number for (number,) in db.execute(held, values)]
    for (thread,) in db.execute(f"SELECT DISTINCT thread FROM calls WHERE source {_THEIRS}", values).fetchall():
        calls.note_change(thread, 0)
    _hand_over_calls(db, calls, values)

    merger, gone = sharing.VersionMerger(db, machine, threads, calls), []
    for number in numbers:
        if rest := {holder: each for holder, each in sharing.versions(db, number).items() if holder != machine}:
            merger.combine(number, rest)
        else:
            merger.clear(number)
            gone.append(number)
    _unlink(db, threads, gone)
    for number in gone:
        _remove_or_pass_on(db, number)

    db.execute(f"DELETE FROM usage WHERE source {_THEIRS}", values)
    db.execute(f"DELETE FROM payers WHERE source {_THEIRS}", values)
    for table in ("thread_versions", "machine_facts", "projects", "sources"):
        db.execute(f"DELETE FROM {table} WHERE machine = :machine", values)
    db.execute("DELETE FROM repos WHERE id NOT IN (SELECT repo FROM projects WHERE repo IS NOT NULL)")
    db.execute("DELETE FROM machines WHERE id = :machine", values)
    left = {number for (number,) in db.execute("SELECT number FROM threads")}
    return threads.touched & left, {thread: since for thread, since in calls.changed.items() if thread in left}


def _hand_over_calls(db: Db, calls: CallWriter, values: dict[str, int]) -> None:
    db.execute(f"DELETE FROM copies WHERE source {_THEIRS}", values)
    for table in ("claims", "calls"):
        heir = _HEIR.format("source", table, f"copies.thread = {table}.thread")
        db.execute(f"UPDATE {table} SET source = ({heir}) WHERE source {_THEIRS} AND EXISTS ({heir})", values)
    contested = db.execute(f"DELETE FROM claims WHERE source {_THEIRS} RETURNING key", values).fetchall()
    for (key,) in set(contested):
        calls.reassign(key)
    # A tool whose calls have aliases makes no claims.
    thread, source = (_HEIR.format(column, "calls", "true") for column in ("thread", "source"))
    move = f"""UPDATE calls SET thread = ({thread}), source = ({source})
        WHERE source {_THEIRS} AND key IN (SELECT key FROM copies) RETURNING thread"""
    for (heir_thread,) in db.execute(move, values).fetchall():
        calls.note_change(heir_thread, 0)
    db.execute(f"DELETE FROM aliases WHERE key IN (SELECT key FROM calls WHERE source {_THEIRS})", values)
    db.execute(f"DELETE FROM calls WHERE source {_THEIRS}", values)


def _unlink(db: Db, threads: ThreadWriter, gone: list[int]) -> None:
    """Finds other parents for the children that these threads had by a link: the next best, or what their logs say."""
    db.execute(f"DELETE FROM links WHERE thread {IN_LIST}", (as_list(gone),))
    orphan = f"""UPDATE threads SET parent = NULL, parent_rank = 0 WHERE parent {IN_LIST} AND parent_link IS NOT NULL
        RETURNING tool, source, id, parent_link, log"""
    for tool, source, child, link, log in db.execute(orphan, (as_list(gone),)).fetchall():
        threads.merge(tool, source, ThreadUpdate(child, parent_link=link), 0)
        db.execute("UPDATE logs SET stamp = 0, offset = 0 WHERE number = ?", (log,))


def _remove_or_pass_on(db: Db, thread: int) -> None:
    """Deletes an emptied thread, or moves it to another source that still refers to it, as a parent for example."""
    for table in ("sessions", "summaries"):
        db.execute(f"DELETE FROM {table} WHERE root = ?", (thread,))
    users = """SELECT source FROM threads WHERE parent = :thread
        UNION ALL SELECT source FROM calls WHERE thread = :thread
        UNION ALL SELECT source FROM claims WHERE thread = :thread"""
    if heir := db.execute(f"SELECT min(source) FROM ({users})", {"thread": thread}).fetchone()[0]:
        db.execute("UPDATE threads SET source = ? WHERE number = ?", (heir, thread))
        return
    db.execute("DELETE FROM threads WHERE number = ?", (thread,))
    for table in ("outdated", "thread_changes", "copies"):
        db.execute(f"DELETE FROM {table} WHERE thread = ?", (thread,))
