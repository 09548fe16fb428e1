"""Backs the history up into a file of the user's choice, and restores it from one."""

import os

from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.model.time import day_of
from aiusagebar.monitor.core import Monitor
from aiusagebar.store import backups, restoring
from aiusagebar.system.files import write_failure


def back_up(monitor: Monitor, path: str) -> str:
    """Writes a backup and returns its path. It may replace an earlier backup, but no other file."""
    host = monitor.host
    if path.endswith(os.sep):
        try:
            os.makedirs(path, 0o700, exist_ok=True)
        except OSError as error:
            raise write_failure(error, path) from None
    if os.path.isdir(path):
        path = os.path.join(path, f"aiusagebar-{day_of(host.now(), host.zone)}.sqlite")
    is_the_store = os.path.realpath(path).startswith(os.path.realpath(host.store_path))
    if is_the_store or (os.path.exists(path) and not backups.may_replace(path)):
        raise ProblemError(Code.FILE_EXISTS, path=path)
    monitor.store.write_backup(os.path.realpath(path))
    return path


def restore(monitor: Monitor, path: str) -> str:
    """Restores the history from a backup, and returns the file in which the replaced history is kept."""
    return monitor.store.restore(path, monitor.host.now())


def lost_corrections(monitor: Monitor, replaced: str) -> int:
    """Counts the user's payer corrections that the replaced history has and the restored one lacks."""
    return restoring.lost_corrections(monitor.store.db, replaced)
