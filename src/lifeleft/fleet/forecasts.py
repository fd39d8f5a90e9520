"""Forecast rows and monitor states. A checkpoint says that all up to its time has been forecast."""

from typing import NamedTuple

import numpy as np
import polars as pl

from lifeleft.fleet.database import Database
from lifeleft.forecast.results import QUANTILES

_COLUMNS = (
    "time_s",
    "age_s",
    "health",
    "state",
    *QUANTILES,
    "failure_chance",
    "level_g",
    "baseline_g",
    "fraction",
    "reason",
)
_SCHEMA = {name: pl.String if name in ("state", "reason") else pl.Float64 for name in _COLUMNS}
_LASTING_EVERY, _RECENT = 1000, 3  # so a late arrival replays at most about 1,000 recordings before its own


class Checkpoint(NamedTuple):
    time_s: float = -np.inf
    total: int = 0
    """Recordings so far."""
    monitor: str | None = None


def latest(database: Database, asset: int) -> Checkpoint:
    found = database.rows(
        "SELECT time_s, count, monitor FROM checkpoints WHERE asset = ? ORDER BY time_s DESC LIMIT 1", asset
    )
    return Checkpoint(*found[0]) if found else Checkpoint()


def save(database: Database, asset: int, table: pl.DataFrame | None, before: Checkpoint, after: Checkpoint) -> None:
    with database.transaction() as connection:
        if table is not None:
            names = [name for name in _COLUMNS if name in table.columns]
            query = (
                f"INSERT OR REPLACE INTO forecasts (asset, {', '.join(names)}) VALUES ({asset:d}{', ?' * len(names)})"
            )
            connection.executemany(query, zip(*(table[name].to_list() for name in names), strict=True))
        lasting = after.total // _LASTING_EVERY > before.total // _LASTING_EVERY
        connection.execute(
            "INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?)",
            (asset, after.time_s, after.total, lasting, after.monitor),
        )
        connection.execute(
            "DELETE FROM checkpoints WHERE asset = ?1 AND NOT lasting"
            " AND time_s = (SELECT time_s FROM checkpoints WHERE asset = ?1 ORDER BY time_s DESC LIMIT 1 OFFSET ?2)",
            (asset, _RECENT),
        )


def rewind(database: Database, asset: int, time_s: float) -> None:
    """Inside a transaction: forget what was worked out from this time on."""
    run = database.connection.execute
    if run("DELETE FROM checkpoints WHERE asset = ? AND time_s >= ?", (asset, time_s)).rowcount:
        run("DELETE FROM forecasts WHERE asset = ? AND time_s > ?", (asset, latest(database, asset).time_s))
    run("UPDATE standings SET due = 1 WHERE asset = ? AND NOT due", (asset,))


def table(database: Database, asset: int, after_s: float = -np.inf) -> pl.DataFrame:
    rows = database.rows(
        f"SELECT {', '.join(_COLUMNS)} FROM forecasts WHERE asset = ? AND time_s > ? ORDER BY time_s", asset, after_s
    )
    return pl.DataFrame(dict(zip(_COLUMNS, zip(*rows, strict=True), strict=True)) if rows else None, _SCHEMA)
