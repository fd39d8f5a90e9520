"""The SQLite file: its format, and transactions that are on the disk when they end."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lifeleft.errors import StoreError

FORMAT = 1
FILE_NAME = "store.sqlite"
_APPLICATION_ID = int.from_bytes(b"LIFE")

_SCHEMA = f"""
BEGIN;
-- What users gave.
CREATE TABLE assets (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, settings TEXT NOT NULL);
CREATE TABLE recordings (
    asset INTEGER NOT NULL, time_s REAL NOT NULL, received_s REAL NOT NULL, digest BLOB NOT NULL,
    rpm REAL, load_n REAL, temperature_c REAL, meter_s REAL, features TEXT, waveform INTEGER,
    PRIMARY KEY (asset, time_s)
) WITHOUT ROWID;
CREATE INDEX recordings_by_digest ON recordings (asset, digest);
CREATE TABLE waveforms (id INTEGER PRIMARY KEY, rate_hz REAL NOT NULL, channels TEXT NOT NULL, samples BLOB NOT NULL);
CREATE TABLE events (
    asset INTEGER NOT NULL, time_s REAL NOT NULL, kind TEXT NOT NULL, PRIMARY KEY (asset, time_s, kind)
);
CREATE TABLE models (name TEXT PRIMARY KEY, content BLOB NOT NULL);
-- What has been read from the watched folder, and told to the webhook.
CREATE TABLE files (path TEXT PRIMARY KEY, signature TEXT NOT NULL, problem TEXT) WITHOUT ROWID;
CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, payload TEXT NOT NULL);
CREATE TABLE standings (
    asset INTEGER PRIMARY KEY, basis TEXT NOT NULL DEFAULT '', answer TEXT, problem TEXT,
    told_state TEXT, told_s REAL NOT NULL DEFAULT -9e999, spacing_s REAL, due INTEGER NOT NULL DEFAULT 0
);
-- What a replay of the recordings gives again.
CREATE TABLE forecasts (
    asset INTEGER NOT NULL, time_s REAL NOT NULL, age_s REAL, health REAL, state TEXT,
    rul_s_p05 REAL, rul_s_p25 REAL, rul_s_p50 REAL, rul_s_p75 REAL, rul_s_p95 REAL,
    failure_chance REAL, level_g REAL, baseline_g REAL, fraction REAL, reason TEXT,
    PRIMARY KEY (asset, time_s)
) WITHOUT ROWID;
CREATE TABLE checkpoints (
    asset INTEGER NOT NULL, time_s REAL NOT NULL, count INTEGER NOT NULL, lasting INTEGER NOT NULL, monitor TEXT,
    PRIMARY KEY (asset, time_s)
);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Database:
    """One connection, which threads take in turn."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.path, self.lock = folder / FILE_NAME, threading.RLock()
        if not (create or self.path.is_file()):
            raise StoreError(f"{folder}: there is no store in it; lifeleft serve makes one")
        with self._explained():
            self.connection = sqlite3.connect(self.path, timeout=30, isolation_level=None, check_same_thread=False)
            self.connection.row_factory = sqlite3.Row
        try:
            self._check_format(create)
        except StoreError:
            self.close()
            raise

    def _check_format(self, create: bool) -> None:
        if create and not self.value("SELECT count(*) FROM sqlite_master"):
            with self._explained():
                self.connection.executescript(_SCHEMA)
        if self.value("PRAGMA application_id") != _APPLICATION_ID:
            raise StoreError(f"{self.path}: it is no lifeleft store; choose another --store")
        if (found := self.value("PRAGMA user_version")) > FORMAT:
            raise StoreError(
                f"{self.path}: it has store format {found} and this release reads {FORMAT}; upgrade lifeleft"
            )
        if create:
            self.rows("PRAGMA journal_mode = WAL")
            self.rows("PRAGMA synchronous = FULL")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise StoreError(
                f"{self.path}: {error}; nothing was changed. Check the disk's free space and rights"
            ) from None
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:
                raise
            raise StoreError(
                f"{self.path}: it is damaged or is no lifeleft store ({error}); restore a backup"
            ) from None

    def rows(self, query: str, *values: Any) -> list[sqlite3.Row]:
        with self.lock, self._explained():
            return self.connection.execute(query, values).fetchall()

    def value(self, query: str, *values: Any) -> Any:
        return found[0][0] if (found := self.rows(query, *values)) else None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. Inside another, it is undone by itself but reaches the disk with the outer one."""
        with self.lock, self._explained():
            inner = self.connection.in_transaction
            self.connection.execute("SAVEPOINT inner" if inner else "BEGIN IMMEDIATE")
            try:
                yield self.connection
                self.connection.execute("RELEASE inner" if inner else "COMMIT")
            except BaseException:
                if self.connection.in_transaction:  # on a full disk SQLite may have rolled back already
                    for statement in ("ROLLBACK TO inner", "RELEASE inner") if inner else ("ROLLBACK",):
                        self.connection.execute(statement)
                raise

    def close(self) -> None:
        with self.lock:
            self.connection.close()
