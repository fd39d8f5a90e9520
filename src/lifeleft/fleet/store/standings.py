"""What has been worked out for each asset: its answer, and the monitor states from which to go on."""

import json
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lifeleft.fleet.store.assets import Entry
from lifeleft.fleet.store.database import Database

_LASTING_EVERY, _RECENT = 10_000, 3  # so a late arrival replays at most about 10,000 recordings before its own
_JSON_COLUMNS = ("answer", "rhythm", "deliveries", "passed", "told", "acknowledged", "shelved")


class Checkpoint(NamedTuple):
    """All of the current life up to its time has been through the monitor."""

    time_s: float = -np.inf
    total: int = 0
    """Recordings so far."""
    recent: str | None = None
    """What the follower remembers of them, as JSON."""
    monitor: str | None = None


class Row(NamedTuple):
    entry: Entry
    due: bool
    received_s: float | None
    problem: str | None
    answer: dict[str, Any] | None
    rhythm: list[Any] | None
    deliveries: list[Any] | None
    passed: list[Any] | None
    """The states that it went through since it was last told of."""
    told: dict[str, Any] | None
    acknowledged: dict[str, Any] | None
    shelved: dict[str, Any] | None


def rows(database: Database, chosen: Sequence[int] | None = None) -> list[Row]:
    """As committed. They come as one text, since each row fetched would wait its turn with every busy thread."""
    columns = f"id, name, settings, found, place, folder, due, received_s, problem, {', '.join(_JSON_COLUMNS)}"
    query = f"SELECT json_group_array(json_array({columns})) FROM assets JOIN standings ON id = asset"
    if chosen is None:
        listed = database.committed.value(query)
    else:
        listed = database.committed.value(f"{query} WHERE id IN (SELECT value FROM json_each(?))", json.dumps(chosen))
    return [
        Row(Entry._make(row[:6]), bool(row[6]), row[7], row[8], *(text and json.loads(text) for text in row[9:]))
        for row in json.loads(listed)
    ]


def get(database: Database, asset: int, column: str) -> Any:
    found = database.value(f"SELECT {column} FROM standings WHERE asset = ?", asset)
    return json.loads(found) if found and column in _JSON_COLUMNS else found


def put(database: Database, asset: int, **columns: Any) -> None:
    """Inside a transaction."""
    values = (json.dumps(v) if name in _JSON_COLUMNS and v is not None else v for name, v in columns.items())
    database.run(f"UPDATE standings SET {' = ?, '.join(columns)} = ? WHERE asset = ?", *values, asset)
    database.touch(asset)


def due(database: Database) -> list[int]:
    return list(json.loads(database.committed.value("SELECT json_group_array(asset) FROM standings WHERE due")))


def woken(database: Database, now_s: float) -> list[tuple[int, float]]:
    """The assets with an event whose time has come since they were forecast, and that time."""
    return database.committed.rows("SELECT asset, wake_s FROM standings WHERE wake_s <= ?", now_s)


def checkpoint_before(database: Database, asset: int, time_s: float) -> Checkpoint:
    query = "SELECT time_s, count, recent, monitor FROM checkpoints WHERE asset = ? AND time_s < ?"
    for at_s, total, recent, monitor in database.rows(f"{query} ORDER BY time_s DESC LIMIT 1", asset, time_s):
        return Checkpoint(at_s, total, recent, zlib.decompress(monitor).decode())
    return Checkpoint()


def save_checkpoint(database: Database, asset: int, before: Checkpoint, after: Checkpoint) -> None:
    lasting = after.total // _LASTING_EVERY > before.total // _LASTING_EVERY
    database.run(
        "INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?, ?)",
        *(asset, after.time_s, after.total, lasting, after.recent, zlib.compress((after.monitor or "").encode(), 1)),
    )
    database.run(
        "DELETE FROM checkpoints WHERE asset = ?1 AND NOT lasting"
        " AND time_s = (SELECT time_s FROM checkpoints WHERE asset = ?1 ORDER BY time_s DESC LIMIT 1 OFFSET ?2)",
        *(asset, _RECENT),
    )


def rewind(database: Database, asset: int, time_s: float, **columns: Any) -> None:
    """Inside a transaction: forget what was worked out from this time on."""
    database.run("DELETE FROM checkpoints WHERE asset = ? AND time_s >= ?", asset, time_s)
    put(database, asset, due=True, **columns)


def bases(database: Database, asset: int) -> tuple[str, str]:
    return database.rows("SELECT basis, measured_as FROM standings WHERE asset = ?", asset)[0]
