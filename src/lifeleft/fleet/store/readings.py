"""Ready values, such as a wireless sensor's overall levels, kept by the column in blocks of rows."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lifeleft.errors import ConflictError
from lifeleft.fleet.store.database import File
from lifeleft.fleet.wording import time_in_words

BLOCK_ROWS = 256  # each new row rewrites its block, and each block costs about 100 bytes


class Readings(NamedTuple):
    times_s: np.ndarray
    """Rising."""
    columns: dict[str, np.ndarray]
    """By an indicator's key or a condition's name; NaN where a row lacks it."""

    def take(self, rows: np.ndarray | slice) -> "Readings":
        return Readings(self.times_s[rows], {name: values[rows] for name, values in self.columns.items()})

    def between(self, first_s: float, last_s: float) -> "Readings":
        """Both ends included."""
        return self.take(slice(self.times_s.searchsorted(first_s), self.times_s.searchsorted(last_s, "right")))


NONE = Readings(np.empty(0), {})


def joined(parts: Sequence[Readings]) -> Readings:
    """A row for each time. Where two parts give the same value, the later part's stands."""
    if len(parts := [part for part in parts if len(part.times_s)]) < 2:
        return parts[0] if parts else NONE
    times_s = np.unique(np.concatenate([part.times_s for part in parts]))
    columns: dict[str, np.ndarray] = {}
    for part in parts:
        rows = times_s.searchsorted(part.times_s)
        for name, values in part.columns.items():
            if name not in columns:
                columns[name] = np.full(len(times_s), np.nan)
            columns[name][rows] = np.where(np.isnan(values), columns[name][rows], values)
    return Readings(times_s, columns)


def differing(one: Readings, other: Readings) -> np.ndarray:
    """The times at which only one has a row, or at which their rows differ."""
    shared, here, there = np.intersect1d(one.times_s, other.times_s, assume_unique=True, return_indices=True)
    same, missing = np.ones(len(shared), bool), np.full(len(shared), np.nan)
    for name in {*one.columns, *other.columns}:
        left = one.columns[name][here] if name in one.columns else missing
        right = other.columns[name][there] if name in other.columns else missing
        same &= (left == right) | (np.isnan(left) & np.isnan(right))
    return np.setdiff1d(np.union1d(one.times_s, other.times_s), shared[same], assume_unique=True)


def _decoded(blocks: Sequence[tuple[str, bytes]]) -> Readings:
    parts = []
    for listed, cells in blocks:
        names = json.loads(listed)
        times_s, *columns = np.frombuffer(cells, "<f8").reshape(1 + len(names), -1)
        parts.append(Readings(times_s, dict(zip(names, columns, strict=True))))
    return joined(parts)


def read(
    file: File, asset: int, first_s: float = -np.inf, last_s: float = np.inf, *, watched: bool, most: int | None = None
) -> Readings:
    """From one time to another, both included; the first `most` of them."""
    blocks = file.rows(
        "SELECT names, cells FROM readings WHERE asset = ? AND watched = ? AND last_s >= ? AND first_s <= ?"
        " ORDER BY last_s LIMIT ?",
        *(asset, watched, first_s, last_s, 2 + 2 * most // BLOCK_ROWS if most else -1),
    )
    return _decoded(blocks).between(first_s, last_s).take(slice(most))


def _take_out(file: File, asset: int, first_s: float, last_s: float, watched: bool) -> Readings:
    """Delete and return the blocks that reach into a span, and the one on each side, which may have room."""
    own = "asset = ?1 AND watched = ?2"
    before = f"coalesce((SELECT max(last_s) FROM readings WHERE {own} AND last_s < ?3), ?3)"
    after = f"coalesce((SELECT min(last_s) FROM readings WHERE {own} AND last_s >= ?4), ?4)"
    chosen = f"FROM readings WHERE {own} AND last_s BETWEEN {before} AND {after}"
    if blocks := file.rows(f"SELECT names, cells {chosen}", asset, watched, first_s, last_s):
        file.run(f"DELETE {chosen}", asset, watched, first_s, last_s)
    return _decoded(blocks)


def _put_in(file: File, asset: int, rows: Readings, watched: bool) -> None:
    """Only the last block may be less than half full, which `read` counts on."""
    columns = {name: values for name, values in rows.columns.items() if not np.isnan(values).all()}
    cells, names = np.array([rows.times_s, *columns.values()], "<f8"), json.dumps(list(columns))
    count = -(-len(rows.times_s) // BLOCK_ROWS)
    blocks = np.array_split(cells, count, axis=1) if count > 1 else [cells] * count
    file.run_for_each(
        "INSERT INTO readings VALUES (?, ?, ?, ?, ?, ?)",
        [(asset, watched, block[0, 0], block[0, -1], names, block.tobytes()) for block in blocks],
    )


def add(file: File, asset: int, new: Readings, *, watched: bool = False) -> np.ndarray:
    """Inside a transaction. A row may add columns to one that is held. Returns the times that gained a value."""
    held = _take_out(file, asset, new.times_s[0], new.times_s[-1], watched)
    merged = joined([held, new])
    _put_in(file, asset, merged, watched)
    if len(merged.times_s) == len(held.times_s) + len(new.times_s):
        return new.times_s
    if (contested := differing(merged, joined([new, held]))).size:
        raise ConflictError(
            f"other values are stored at {time_in_words(contested[0])}; withdraw them, or give each row its own time"
        )
    return differing(merged, held)


def replace(file: File, asset: int, first_s: float, last_s: float, new: Readings, *, watched: bool) -> np.ndarray:
    """Inside a transaction: `new` for all from one time to another. Returns the times that changed."""
    held = _take_out(file, asset, first_s, last_s, watched)
    merged = joined([held.take((held.times_s < first_s) | (held.times_s > last_s)), new])
    _put_in(file, asset, merged, watched)
    return differing(merged, held)


def rename(file: File, asset: int, new_names: Mapping[str, str]) -> None:
    """Inside a transaction. A column whose new name is taken keeps its own."""
    for (listed,) in file.rows("SELECT DISTINCT names FROM readings WHERE asset = ?", asset):
        names = json.loads(listed)
        renamed = [name if new_names.get(name, name) in names else new_names[name] for name in names]
        file.run("UPDATE readings SET names = ? WHERE asset = ? AND names = ?", json.dumps(renamed), asset, listed)
