"""The store's two SQLite files, and transactions that are on the disk when they end."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lifeleft.errors import StoreError
from lifeleft.fleet.store import schema

_SWEPT_AT_ONCE = 500


class File:
    """One connection, which threads take in turn."""

    def __init__(self, path: Path) -> None:
        self.path, self.lock = path, threading.RLock()
        try:
            self.connection = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        except sqlite3.DatabaseError as error:
            raise self.explained(error) from None

    def explained(self, error: sqlite3.DatabaseError) -> Exception:
        if isinstance(error, sqlite3.OperationalError):
            return StoreError(f"{self.path}: {error}; nothing was changed. Check the disk's free space and rights")
        if type(error) is sqlite3.DatabaseError:
            return StoreError(f"{self.path}: it is damaged or is no lifeleft store ({error}); restore a backup")
        return error

    def rows(self, query: str, *values: Any) -> list[Any]:
        with self.lock:
            try:
                return self.connection.execute(query, values).fetchall()
            except sqlite3.DatabaseError as error:
                raise self.explained(error) from None

    def value(self, query: str, *values: Any) -> Any:
        return found[0][0] if (found := self.rows(query, *values)) else None

    def run(self, statement: str, *values: Any) -> int:
        """Returns the number of rows changed."""
        return self.run_for_each(statement, [values])

    def run_for_each(self, statement: str, rows: Iterable[Sequence[Any]]) -> int:
        with self.lock:
            try:
                return self.connection.executemany(statement, rows).rowcount
            except sqlite3.DatabaseError as error:
                raise self.explained(error) from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Inside another, it is undone by itself but reaches the disk with the outer one."""
        with self.lock:
            inner = self.connection.in_transaction
            self.rows("SAVEPOINT inner" if inner else "BEGIN IMMEDIATE")
            try:
                yield
                self.rows("RELEASE inner" if inner else "COMMIT")
            except BaseException:
                if self.connection.in_transaction:  # on a full disk SQLite may have rolled back already
                    for statement in ("ROLLBACK TO inner", "RELEASE inner") if inner else ("ROLLBACK",):
                        self.rows(statement)
                raise

    def make_durable(self) -> None:
        self.rows("PRAGMA journal_mode = WAL")
        self.rows("PRAGMA synchronous = FULL")

    def close(self) -> None:
        with self.lock:
            self.connection.close()


def format_of(folder: Path) -> int:
    """Of the store in a folder; 0 if there is none. A foreign or newer one is refused."""
    if not (path := folder / schema.FILE_NAME).is_file():
        return 0
    file = File(path)
    try:
        if not file.value("SELECT count(*) FROM sqlite_master"):
            return 0
        if file.value("PRAGMA application_id") != schema.APPLICATION_ID:
            raise StoreError(f"{path}: it is no lifeleft store; choose another --store")
        if (found := file.value("PRAGMA user_version")) > schema.FORMAT:
            raise StoreError(
                f"{path}: it has store format {found} and this release reads {schema.FORMAT}; upgrade lifeleft"
            )
        return int(found)
    finally:
        file.close()


def open_raw(folder: Path) -> File:
    raw = File(folder / schema.RAW_FILE_NAME)
    raw.rows("PRAGMA auto_vacuum = INCREMENTAL")  # so that what is thinned is given back to the disk
    raw.make_durable()
    raw.rows(schema.RAW_TABLE)
    return raw


class Database(File):
    """A store of the present format. `store.opening` makes or migrates one."""

    def __init__(self, folder: Path) -> None:
        if not (folder / schema.RAW_FILE_NAME).is_file():
            raise StoreError(f"{folder}: its {schema.RAW_FILE_NAME} is missing; put it back, or restore a backup")
        super().__init__(folder / schema.FILE_NAME)
        self.raw = File(folder / schema.RAW_FILE_NAME)
        self.committed = File(self.path)
        """For reading without waiting for a long write."""
        for file in (self, self.raw):
            file.rows("PRAGMA synchronous = FULL")
        self._waiting = True
        self._raw_written: list[int] = []
        self._changing: set[int] = set()
        self._changed: set[int] = set()

    @contextmanager
    def transaction(self, *, redoable: bool = False) -> Iterator[None]:
        """Raw reaches the disk first, and `recordings.recover` deals with what a crash leaves between the two files.

        A `redoable` one does not wait for store.sqlite to reach the disk. It outlasts a kill, and after a power cut
        it is worked out again: forecasts from the recordings, and a recording from its raw.
        """
        with self.lock:
            outermost, kept = not self.connection.in_transaction, len(self._raw_written)
            try:
                if outermost and redoable:
                    self._wait_for_disk(False)
                with super().transaction():
                    yield
                    if outermost and self._raw_written:
                        self.run("UPDATE last_raw SET id = ?", self._raw_written[-1])
                    if outermost and self.raw.connection.in_transaction:
                        self.raw.rows("COMMIT")
            except BaseException:
                undone, self._raw_written[kept:] = self._raw_written[kept:], []
                if outermost and self.raw.connection.in_transaction:
                    self.raw.rows("ROLLBACK")
                elif undone:
                    self.raw.run_for_each("DELETE FROM raw WHERE id = ?", [(number,) for number in undone])
                raise
            finally:
                if outermost and redoable:
                    self._wait_for_disk(True)
            if outermost:
                self._raw_written.clear()
                self._changed.update(self._changing)
                self._changing.clear()

    def _wait_for_disk(self, waiting: bool) -> None:
        self.rows("PRAGMA synchronous = FULL" if waiting else "PRAGMA synchronous = NORMAL")
        self._waiting = waiting

    def keep_raw(self, content: bytes, redo: object = None) -> int:
        """Inside a transaction. Returns its number."""
        with self.raw.lock:
            if not self.raw.connection.in_transaction:
                self.raw.rows("BEGIN IMMEDIATE")
            values = None if self._waiting else json.dumps(redo), content
            self._raw_written.append(self.raw.value("INSERT INTO raw VALUES (NULL, ?, ?) RETURNING id", *values))
        return self._raw_written[-1]

    def read_raw(self, number: int) -> bytes | None:
        return self.raw.value("SELECT content FROM raw WHERE id = ?", number)

    def sweep(self) -> bool:
        """Delete some of the raw that no recording refers to any more, and say whether there was any."""
        if not (numbers := self.committed.rows("SELECT raw FROM discarded LIMIT ?", _SWEPT_AT_ONCE)):
            return False
        with self.lock, self.raw.lock:
            with self.raw.transaction():
                self.raw.run_for_each("DELETE FROM raw WHERE id = ?", numbers)
            with self.transaction():
                self.run_for_each("DELETE FROM discarded WHERE raw = ?", numbers)
            self.raw.connection.executescript("PRAGMA incremental_vacuum")  # execute() would free only one page
        return True

    def touch(self, asset: int) -> None:
        """Inside a transaction: note that an asset or its standing changes."""
        self._changing.add(asset)

    def take_touched(self) -> list[int]:
        """The assets whose changes have been committed since the last call."""
        return [self._changed.pop() for _ in range(len(self._changed))]

    def close(self) -> None:
        self.committed.close()
        self.raw.close()
        super().close()
