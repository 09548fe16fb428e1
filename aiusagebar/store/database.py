"""Opens the store, migrates and rescues it, and turns SQLite's failures into problems that a user can act on."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from typing import Any, TypeVar, TypeVarTuple

from aiusagebar.model.payers import Evidence
from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.store import locks, migrations
from aiusagebar.store.migrations import CURRENT, VERSION, version_of
from aiusagebar.store.sql import DamageError, Db, StaleCacheError, closed_on_error, error_code, is_damage, transaction
from aiusagebar.store.thread_memory import RememberingDb
from aiusagebar.system.files import create_private, write_failure

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
_MOST_CACHED = 32
SCAN_PATIENCE_SECONDS = 10  # how long to wait for a scan that makes no progress
# A long job pauses between transactions to let others write. SQLite retries a busy store every 0.1 seconds.
WRITE_PAUSE_SECONDS = 0.11
# Files beside the store that mean that a rescue is half done.
_UNFINISHED_RESCUE = (".rescued", ".to-rescue")
# SQLite's errors that come from the disk or from permissions, and not from a statement.
_FILE_ERRORS = (
    sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_PROTOCOL,
)  # fmt: skip
# These outlast an erase: a 429's wait still applies, and the user's payer corrections count as settings.
_NEVER_ERASED = ("meta", "machines", "sources", "accounts", "account_state", "polls", "payers")


class Store:
    """The connection to the history, for one thread at a time.

    `rebuild` fills the derived tables. Without it the store is neither migrated nor rescued, since that is too slow
    for a status line, and only the limits can be read from a store of the previous format.
    """

    def __init__(self, path: str, rebuild: Callable[[Db], None] | None = None, wait_seconds: float = 10) -> None:
        self.path, self._rebuild, self._wait_seconds = path, rebuild, wait_seconds
        self._db: Db | None = None
        self._inode = self._version = 0
        self.is_snapshot = False
        self.remembers_threads = False  # worth setting, before the first use, in a process that stays open
        self.set_aside: Problem | None = None
        self._cache: dict[object, Any] = {}
        self._cached_at: object = None  # the value of `changes` for which the cache is valid

    @property
    def db(self) -> Db:
        while self._db is None:
            if self._rescue_is_unfinished():
                self._rescue(damaged=False)
            self._db = self._open()
            if self._rescue_is_unfinished() or self._replaced():  # another process is just replacing the store
                self.close()
        return self._db

    @property
    def is_current(self) -> bool:
        """Whether the store has the current format. It can be older only if `rebuild` was not given."""
        return version_of(self.db) == VERSION

    def close(self) -> None:
        self._cache.clear()
        if self._db is not None:
            self._db.close()
            self._db = None

    def attempt(self, work: Callable[[], T]) -> T:
        """Runs `work`. If the store turns out to be damaged, it is repaired and `work` runs again."""
        try:
            if self.is_snapshot:
                return self._rebuilding_if_stale(work)
            try:
                if self._db is not None and (self._replaced() or version_of(self._db) != self._version):
                    self.close()
                return self._rebuilding_if_stale(work)
            except sqlite3.DatabaseError as error:
                if not is_damage(error) or self._rebuild is None:
                    raise
                self._rescue(damaged=True)
                return work()
        except sqlite3.DatabaseError as error:
            raise self._failure(error) from None

    def _rebuilding_if_stale(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except StaleCacheError:
            if self._rebuild is None:
                raise ProblemError(Code.STORE_DAMAGED) from None
            with self.writing() as db:
                self._rebuild(db)
            return work()

    @contextmanager
    def writing(self) -> Iterator[Db]:
        try:
            with transaction(self.db) as db:
                yield db
        finally:
            self._cache.clear()  # a rollback does not show in `changes`

    def reading(self) -> AbstractContextManager[Db]:
        """Lets several queries see the same moment."""
        return transaction(self.db, "BEGIN")

    def lock(self, name: str, wait: bool | float = True) -> AbstractContextManager[bool]:
        """See `locks.lock`."""
        return nullcontext(True) if self.is_snapshot else locks.lock(self.path, name, wait)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keeps scans out. It waits for one that is under way, unless that has stopped."""
        with self.lock("scan", SCAN_PATIENCE_SECONDS) as held:
            if not held:
                raise ProblemError(Code.SCAN_STUCK, str(self.holder("scan")))
            yield

    def holder(self, name: str) -> int | None:
        return locks.holder(self.path, name)

    def has_stalled(self, name: str) -> bool:
        return locks.seconds_since_progress(self.path, name) >= SCAN_PATIENCE_SECONDS - 1

    def note_progress(self, name: str) -> None:
        locks.note_progress(self.path, name)

    def use_snapshot(self, empty: bool = False) -> None:
        """Goes on with a checked copy in memory, for when the store can be read but not written. Nothing is saved."""
        from aiusagebar.store import backups

        self.close()
        try:
            with closed_on_error(backups.in_memory("" if empty else self.path)) as db:
                if version_of(db) > VERSION:
                    raise ProblemError(Code.STORE_NEWER, path=self.path)
                backups.check(db)
                if not empty:
                    self._refuse_if_emptied(db)
                with transaction(db):
                    self._create_or_upgrade(db)
        except sqlite3.DatabaseError as error:
            raise self._failure(error) from None
        self._db, self.is_snapshot = db, True

    def examine(self) -> list[Problem]:
        """Returns the store's problems, without changing its file. It then works on a snapshot, which may be empty."""
        problems = []
        try:
            self.use_snapshot()
        except ProblemError as error:
            problems.append(error.problem)
            self.use_snapshot(empty=True)
        return problems

    def changes(self) -> tuple[int, int, int]:
        """Returns a value that differs whenever any process has written."""
        return self.db.execute("PRAGMA data_version").fetchone()[0], self.db.total_changes, self._inode

    def remembered(self, read: Callable[[Db, *Arguments], T], *arguments: *Arguments) -> T:
        """Returns a query's result, cached until the next write. The caller must not modify it."""
        if (changes := self.changes()) != self._cached_at:
            self._cache, self._cached_at = {}, changes
        if (read, arguments) not in self._cache:
            if len(self._cache) >= _MOST_CACHED:
                del self._cache[next(iter(self._cache))]
            self._cache[read, arguments] = read(self.db, *arguments)
        answer: T = self._cache[read, arguments]
        return answer

    def back_up_daily(self, now: int) -> None:
        from aiusagebar.store.backup_paths import daily_path

        if not (self.is_snapshot or os.path.exists(daily_path(self.path, now))):
            from aiusagebar.store import backups

            with suppress(OSError, ProblemError):  # no reason to fail a report; doctor tells of a missing backup
                backups.back_up_daily(self.db, self.path, now)

    def write_backup(self, target: str) -> None:
        from pathlib import Path

        from aiusagebar.store import backups

        with self._file_errors(target):
            backups.write_copy(self.db, Path(target))

    def restore(self, backup: str, now: int) -> str:
        """Replaces the history with a backup's, once that has been checked. Returns where the old history is kept."""
        from aiusagebar.store import restoring

        with self._file_errors(), closing(restoring.checked_copy(backup)) as restored:
            with transaction(restored):
                self._create_or_upgrade(restored)
            with self.exclusive():
                return restoring.put_in_place(self.attempt(self._checked_db), self.path, restored, now)

    def _checked_db(self) -> Db:
        from aiusagebar.store import backups

        backups.check(self.db)
        return self.db

    def erase_history(self) -> None:
        from aiusagebar.store import backups

        with self._file_errors():
            backups.erase(self.path)
        with self.writing() as db:
            for table in (*CURRENT.HISTORY_TABLES, *CURRENT.DERIVED_TABLES):
                if table not in _NEVER_ERASED:
                    db.execute(f"DELETE FROM {table}")
            db.execute("DELETE FROM payers WHERE evidence NOT IN (?, ?)", (Evidence.USER, Evidence.SETTINGS))
            db.execute("DELETE FROM meta WHERE key = 'set_aside'")
            db.execute("UPDATE machines SET cursor = NULL")
        self.db.execute("VACUUM")  # so that no erased title lingers in a free page
        self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _replaced(self) -> bool:
        return not os.path.exists(self.path) or os.stat(self.path).st_ino != self._inode

    def _open(self) -> Db:
        if not os.path.exists(self.path):
            from aiusagebar.store import backups

            backups.retire(self.path)
        create_private(self.path)
        self._inode = os.stat(self.path).st_ino
        self._make_side_files_writable()
        kind = RememberingDb if self.remembers_threads else Db
        db = sqlite3.connect(
            self.path, timeout=self._wait_seconds, isolation_level=None, check_same_thread=False, factory=kind
        )
        with closed_on_error(db):
            db.execute("PRAGMA temp_store = MEMORY")
            if version_of(db) != VERSION:
                self._bring_up_to_date(db)
            self._version = version_of(db)
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("PRAGMA journal_size_limit = 8000000")
            if isinstance(db, RememberingDb):
                db.start_remembering()
        return db

    def _make_side_files_writable(self) -> None:
        """Repairs the -wal and -shm files, which stay read-only after a read-only store is made writable again."""
        for side in (f"{self.path}-wal", f"{self.path}-shm"):
            if not os.access(side, os.W_OK) and os.access(self.path, os.W_OK):
                with suppress(OSError):
                    os.chmod(side, 0o600)

    def _bring_up_to_date(self, db: Db) -> None:
        if version_of(db) > VERSION:
            raise ProblemError(Code.STORE_NEWER, path=self.path)
        if self._rebuild is None and version_of(db):
            with transaction(db, "BEGIN"):
                if version_of(db) != VERSION:
                    CURRENT.borrow_tables(db)
            return
        from aiusagebar.store import backups

        with self.lock("schema"), self._file_errors():  # switching to WAL ignores SQLite's busy timeout
            self._refuse_if_emptied(db)
            db.execute("PRAGMA journal_mode = WAL")
            with transaction(db):
                if 0 < (version := version_of(db)) < VERSION:
                    backups.before_migration(self.path, version)
                self._create_or_upgrade(db)
            db.execute("PRAGMA wal_checkpoint(PASSIVE)")  # the old pages go now, not at some later write

    def _refuse_if_emptied(self, db: Db) -> None:
        """Raises DamageError for a store cut to zero bytes, which differs from a new one only in having backups."""
        from aiusagebar.store import backups

        if version_of(db) == 0 and os.path.exists(self.path) and backups.daily_backups(self.path):
            raise DamageError

    def _create_or_upgrade(self, db: Db) -> None:
        if version_of(db) == 0:
            migrations.create(db)
        elif version_of(db) < VERSION and self._rebuild:
            migrations.upgrade(db)
            self._rebuild(db)

    def _rescue_is_unfinished(self) -> bool:
        return any(os.path.exists(self.path + suffix) for suffix in _UNFINISHED_RESCUE)

    def _rescue(self, damaged: bool) -> None:
        from aiusagebar.store import rescue

        self.close()
        with self.lock("rescue"), self._file_errors():
            # Another process may have got there first.
            if damaged and self._rebuild and not (self._replaced() or self._rescue_is_unfinished()):
                rescue.prepare(self.path, self._rebuild)
            if kept := rescue.finish(self.path):
                self.set_aside = Problem(Code.STORE_SET_ASIDE, path=kept)

    @contextmanager
    def _file_errors(self, path: str | None = None) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise write_failure(error, path or os.path.dirname(self.path)) from None

    def _failure(self, error: sqlite3.Error) -> ProblemError:
        import shutil

        folder, code = os.path.dirname(self.path), error_code(error)
        self.close()
        if is_damage(error):
            return ProblemError(Code.STORE_DAMAGED, str(error), folder)
        if code == sqlite3.SQLITE_BUSY:
            with suppress(ProblemError, sqlite3.Error), self.lock("scan", wait=False) as is_free:
                if not is_free:
                    return ProblemError(Code.STORE_BUSY, str(self.holder("scan")), folder)
            return ProblemError(Code.STORE_BUSY, path=folder)
        if code not in _FILE_ERRORS:
            return ProblemError(Code.STORE_FAILED, str(error), folder)
        may_be_full = code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
        is_full = code == sqlite3.SQLITE_FULL or (may_be_full and shutil.disk_usage(folder).free < 1 << 20)
        return ProblemError(Code.DISK_FULL if is_full else Code.CANNOT_WRITE, str(error), folder)
