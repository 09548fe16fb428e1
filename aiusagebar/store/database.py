"""Opens the store, and turns SQLite's failures into problems that a user can act on."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import msgspec

from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.store import aside, schema
from aiusagebar.system.files import create_private, write_failure

T = TypeVar("T")
Db = sqlite3.Connection
# A list of numbers as one parameter, however long.
IN_LIST = "IN (SELECT value FROM json_each(?))"
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class DamageError(sqlite3.DatabaseError):
    """A value that we cannot have written. SQLite checks the form of its pages, not what they hold."""

    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


def as_list(values: Any) -> str:
    return msgspec.json.encode(values).decode()


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


class Store:
    """One connection, for one thread at a time."""

    def __init__(self, path: str, wait_seconds: float = 60) -> None:
        self.path, self._wait_seconds = path, wait_seconds
        self._db: Db | None = None
        self._inode = 0
        self.set_aside: Problem | None = None

    @property
    def db(self) -> Db:
        while self._db is None:
            if aside.has_note(self.path):
                self._rescue()
            self._db = self._open()
            if aside.has_note(self.path):  # another process has just set the store aside
                self.close()
        return self._db

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None

    def attempt(self, work: Callable[[], T]) -> T:
        """Run `work`; if the store turns out to be damaged, set it aside and run it again."""
        try:
            try:
                if self._db is not None and (self._replaced() or _version(self._db) != schema.VERSION):
                    self.close()
                return work()
            except sqlite3.DatabaseError as error:
                if _code(error) not in _DAMAGE and not str(error).startswith("Could not decode to UTF-8"):
                    raise
                self._set_damaged_aside()
                return work()
        except sqlite3.DatabaseError as error:
            raise self._failure(error) from None

    @contextmanager
    def writing(self) -> Iterator[Db]:
        with _transaction(self.db, "BEGIN IMMEDIATE") as db:
            yield db

    @contextmanager
    def reading(self) -> Iterator[Db]:
        """Several queries that see the same moment."""
        with _transaction(self.db, "BEGIN") as db:
            yield db

    @contextmanager
    def lock(self, name: str, wait: bool = True) -> Iterator[bool]:
        """Whether this process now holds the lock. It is an SQLite file: portable, and freed by a crash."""
        path = os.path.join(os.path.dirname(self.path), "locks", name)
        create_private(path)
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as holder:
            while True:
                try:
                    holder.execute("PRAGMA journal_mode = OFF")
                    holder.execute("BEGIN IMMEDIATE")
                    held = True
                except sqlite3.OperationalError as error:
                    if _code(error) != sqlite3.SQLITE_BUSY:
                        raise
                    held = False
                if held or not wait:
                    break
                time.sleep(0.05)  # not SQLite's own wait, which Ctrl-C cannot end
            yield held

    def changes(self) -> tuple[int, int, int]:
        """Differs whenever any process has written."""
        return self.db.execute("PRAGMA data_version").fetchone()[0], self.db.total_changes, self._inode

    def _replaced(self) -> bool:
        return not os.path.exists(self.path) or os.stat(self.path).st_ino != self._inode

    def _open(self) -> Db:
        create_private(self.path)
        self._inode = os.stat(self.path).st_ino
        db = sqlite3.connect(self.path, timeout=self._wait_seconds, isolation_level=None, check_same_thread=False)
        try:
            if _version(db) != schema.VERSION:
                self._migrate(db)
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("PRAGMA temp_store = MEMORY")
            db.execute("PRAGMA journal_size_limit = 8000000")
        except BaseException:
            db.close()
            raise
        return db

    def _migrate(self, db: Db) -> None:
        if _version(db) > schema.VERSION:
            raise ProblemError(Code.STORE_NEWER, path=self.path)
        with self.lock("schema"):  # the change to WAL does not wait its turn as other writes do
            db.execute("PRAGMA journal_mode = WAL")
            for version in range(_version(db), schema.VERSION):
                db.executescript(
                    f"BEGIN IMMEDIATE; {schema.MIGRATIONS[version]} PRAGMA user_version = {version + 1}; COMMIT"
                )

    @contextmanager
    def _rescuing(self) -> Iterator[None]:
        self.close()
        with self.lock("rescue"):
            try:
                yield
            except OSError as error:
                raise write_failure(error, os.path.dirname(self.path)) from None

    def _set_damaged_aside(self) -> None:
        with self._rescuing():
            if not self._replaced():  # or another process got there first
                aside.set_aside(self.path)

    def _rescue(self) -> None:
        """Before anything else is written, as rows keep their numbers. If it is cut short, the next process does it."""
        from aiusagebar.store.rescue import rescue

        with self._rescuing():
            if kept := aside.awaiting_rescue(self.path):
                with closing(self._open()) as db, _transaction(db, "BEGIN IMMEDIATE"):
                    if get_meta(db, "set_aside") is None:
                        rescue(kept, db)
                        set_meta(db, "set_aside", kept)
                self.set_aside = Problem(Code.STORE_SET_ASIDE, path=kept)
            aside.remove_note(self.path)

    def _failure(self, error: sqlite3.Error) -> ProblemError:
        codes = {sqlite3.SQLITE_FULL: Code.DISK_FULL, sqlite3.SQLITE_BUSY: Code.STORE_BUSY}
        code = codes.get(_code(error), Code.CANNOT_WRITE)
        if code is Code.CANNOT_WRITE and _code(error) in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
            import shutil

            if shutil.disk_usage(os.path.dirname(self.path)).free < 1 << 20:
                code = Code.DISK_FULL
        self.close()
        return ProblemError(code, str(error), os.path.dirname(self.path))


def _version(db: Db) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def _transaction(db: Db, begin: str) -> Iterator[Db]:
    if db.in_transaction:
        yield db
        return
    db.execute(begin)
    try:
        yield db
        db.commit()
    finally:
        db.rollback()


def get_meta(db: Db, key: str) -> Any:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def set_meta(db: Db, key: str, value: object) -> None:
    db.execute("REPLACE INTO meta VALUES (?, ?)", (key, value))


def erase_history(store: Store) -> None:
    with store.writing() as db:
        for table in (*schema.HISTORY_TABLES, *schema.DERIVED_TABLES, "logs"):
            if table not in ("accounts", "polls"):  # a 429's wait still binds
                db.execute(f"DELETE FROM {table}")
    store.db.execute("VACUUM")  # so that no erased title lingers in a free page
    store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
