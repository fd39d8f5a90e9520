"""Recordings that hold waveforms or spectra, and the indicators that were measured from them."""

import hashlib
import json
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from lifeleft.data.history import CONDITIONS
from lifeleft.data.indicators import Indicator
from lifeleft.data.signals import Signal
from lifeleft.errors import ConflictError
from lifeleft.features.extraction import MEASURED, Measurements, joined
from lifeleft.fleet.store import raw, standings
from lifeleft.fleet.store.database import Database
from lifeleft.fleet.wording import time_in_words

_REPEATS_LOOKED_BACK = 1000  # recordings, for one that is sent again with no time
_SPAN = "asset = ? AND time_s BETWEEN ? AND ?"
_ENDS = """SELECT
    (SELECT min(time_s) FROM recordings WHERE asset = ?1),
    (SELECT max(time_s) FROM recordings WHERE asset = ?1),
    (SELECT first_s FROM readings WHERE asset = ?1 AND watched = 0 ORDER BY last_s LIMIT 1),
    (SELECT first_s FROM readings WHERE asset = ?1 AND watched = 1 ORDER BY last_s LIMIT 1),
    (SELECT max(last_s) FROM readings WHERE asset = ?1 AND watched = 0),
    (SELECT max(last_s) FROM readings WHERE asset = ?1 AND watched = 1)"""


class Capture(NamedTuple):
    """A recording on its way in."""

    time_s: float
    signals: tuple[Signal, ...]
    conditions: tuple[float, ...]
    """In the order of `CONDITIONS`."""
    damage: str | None = None
    """Why a file in the watched folder cannot be read. It then has no signals."""
    file: str | None = None
    signature: str | None = None
    """Of a file in the watched folder and how it is read."""


class Held(NamedTuple):
    time_s: float
    raw: int | None
    damage: str | None
    stale: bool
    layout: int | None
    measured: bytes | None
    features: bytes | None
    conditions: tuple[float | None, ...]


class Origin(NamedTuple):
    time_s: float
    digest: bytes
    file: str | None
    signature: str | None


def add(database: Database, asset: int, capture: Capture, *, replace: bool = False) -> bool:
    """Inside a transaction. False if it is held already. Other channels at the same time join those that are held."""
    digest = raw.digest_of(capture.signals)
    query = f"SELECT digest, raw, {', '.join(CONDITIONS)} FROM recordings WHERE asset = ? AND time_s = ?"
    for held_digest, number, *conditions in database.rows(query, asset, capture.time_s):
        if not replace:
            if held_digest == digest or not (signals := _together(database, number, capture)):
                return False
            known = np.fmax(np.array(conditions, float), capture.conditions)
            capture, digest = (
                capture._replace(signals=signals, conditions=tuple(known.tolist())),
                raw.digest_of(signals),
            )
        withdraw(database, asset, capture.time_s, capture.time_s)
    redo = asset, capture.time_s, capture.conditions
    number = database.keep_raw(raw.encode(capture.signals), redo) if capture.signals else None
    database.run(
        f"INSERT INTO recordings (asset, time_s, digest, raw, damage, file, signature, {', '.join(CONDITIONS)})"
        f" VALUES (?, ?, ?, ?, ?, ?, ?{', ?' * len(CONDITIONS)})",
        *(asset, capture.time_s, digest, number, capture.damage, capture.file, capture.signature, *capture.conditions),
    )
    return True


def _together(database: Database, number: int | None, capture: Capture) -> tuple[Signal, ...]:
    """The held signals and the new ones; nothing if none is new."""

    def places(signals: Sequence[Signal]) -> set[tuple[object, ...]]:
        return {(type(each), each.quantity, channel) for each in signals for channel in each.channels}

    held = raw.StoredSource(database, number)() if number else ()
    digests = {raw.digest_of([each]) for each in held}
    new = [each for each in capture.signals if raw.digest_of([each]) not in digests]
    if not held or places(held) & places(new):
        raise ConflictError(
            f"another recording is stored at this time ({time_in_words(capture.time_s)}); withdraw it, or give each "
            "its own"
        )
    return (*held, *new) if new else ()


def recover(database: Database) -> None:
    """After a crash, raw may be on the disk without its recording. What may have been acknowledged is stored again."""
    unclaimed = database.raw.rows("SELECT id, redo FROM raw WHERE id > ?", database.value("SELECT id FROM last_raw"))
    with database.transaction():
        for number, redo in unclaimed:
            database.run("INSERT OR IGNORE INTO discarded VALUES (?)", number)
            database.run("UPDATE last_raw SET id = ?", number)
            if redo:
                asset, time_s, conditions = json.loads(redo)
                add(database, asset, Capture(time_s, raw.StoredSource(database, number)(), conditions), replace=True)
                standings.rewind(database, asset, time_s)


def is_recent_repeat(database: Database, asset: int, capture: Capture) -> bool:
    recent = "SELECT digest FROM recordings WHERE asset = ? ORDER BY time_s DESC LIMIT ?"
    digest = raw.digest_of(capture.signals)
    return bool(database.value(f"SELECT 1 FROM ({recent}) WHERE digest = ?", asset, _REPEATS_LOOKED_BACK, digest))


def withdraw(database: Database, asset: int, first_s: float, last_s: float) -> list[float]:
    """Both ends included. Returns their times."""
    times = database.rows(f"SELECT time_s FROM recordings WHERE {_SPAN}", asset, first_s, last_s)
    database.run(f"DELETE FROM recordings WHERE {_SPAN}", asset, first_s, last_s)
    return [time_s for (time_s,) in times]


def span(database: Database, asset: int) -> tuple[float, float] | None:
    """The first and last time of all that an asset holds, ready values too."""
    times = [each for each in database.rows(_ENDS, asset)[0] if each is not None]
    return (min(times), max(times)) if times else None


def read(database: Database, asset: int, first_s: float, last_s: float, most: int | None = None) -> list[Held]:
    rows = database.rows(
        f"SELECT {', '.join((*Held._fields[:-1], *CONDITIONS))} FROM recordings WHERE {_SPAN} ORDER BY time_s LIMIT ?",
        *(asset, first_s, last_s, most or -1),
    )
    return [Held._make((*row[: -len(CONDITIONS)], row[-len(CONDITIONS) :])) for row in rows]


def origins(database: Database, asset: int) -> list[Origin]:
    query = "SELECT time_s, digest, file, signature FROM recordings WHERE asset = ? ORDER BY time_s"
    return [Origin._make(row) for row in database.rows(query, asset)]


def release(database: Database, asset: int, times_s: Sequence[float]) -> None:
    """Their files were tidied away, and the watched folder no longer speaks for them."""
    statement = "UPDATE recordings SET signature = NULL WHERE asset = ? AND time_s = ?"
    database.run_for_each(statement, [(asset, time_s) for time_s in times_s])


def damage(database: Database, asset: int) -> list[str]:
    """Why the latest of its damaged files in the watched folder cannot be read."""
    query = "SELECT damage FROM recordings WHERE asset = ? AND damage > '' AND signature > '' ORDER BY time_s DESC"
    return [cause for (cause,) in database.rows(f"{query} LIMIT 10", asset)]


def raw_times(database: Database, asset: int, before_s: float) -> np.ndarray:
    """Of the recordings whose raw is still kept."""
    query = "SELECT time_s FROM recordings WHERE asset = ? AND time_s < ? AND raw IS NOT NULL ORDER BY time_s"
    return np.array(database.rows(query, asset, before_s), float).reshape(-1)


def drop_raw(database: Database, asset: int, times_s: Sequence[float]) -> int:
    """Only of those that have been measured."""
    statement = "UPDATE recordings SET raw = NULL WHERE asset = ? AND time_s = ? AND NOT stale"
    return database.run_for_each(statement, [(asset, time_s) for time_s in times_s])


def rewrite_raw(database: Database, asset: int, time_s: float, signals: Sequence[Signal]) -> None:
    database.run(
        "UPDATE recordings SET raw = ?, digest = ?, stale = 1 WHERE asset = ? AND time_s = ?",
        *(database.keep_raw(raw.encode(signals)), raw.digest_of(signals), asset, time_s),
    )


def measure_again(database: Database, asset: int, first_s: float = -np.inf, last_s: float = np.inf) -> None:
    """Those whose raw has been thinned keep the indicators that they have."""
    database.run(f"UPDATE recordings SET stale = 1 WHERE {_SPAN} AND raw IS NOT NULL", asset, first_s, last_s)


def forget_features(database: Database, asset: int) -> None:
    """Another network reads other feature rows."""
    database.run("UPDATE recordings SET features = NULL WHERE asset = ? AND features IS NOT NULL", asset)


def with_measurements(held: Sequence[Held], measurements: Measurements) -> tuple[list[Held], str]:
    """Each with its own share of the measurements, and the names of the layout that they are in."""
    facts, fields = measurements.recordings, MEASURED.names or ()
    names = json.dumps([fields, [each.key for each in measurements.indicators]])
    cells = np.array([*(facts[name] for name in fields), *measurements.indicators.values()], "<f8").T.copy()
    layout = _number_of(names)
    features = [None] * len(held)
    if len(measurements.rows):
        parts = np.split(measurements.rows.astype("<f8"), facts["windows"].cumsum()[:-1])
        features = [part.tobytes() or None for part in parts]  # type: ignore[misc]
    return [
        Held(each.time_s, each.raw, each.damage, False, layout, row.tobytes(), rows, each.conditions)
        for each, row, rows in zip(held, cells, features, strict=True)
    ], names


def _number_of(names: str) -> int:
    return int.from_bytes(hashlib.sha256(names.encode()).digest()[:6])


def save_measurements(database: Database, asset: int, held: Sequence[Held], names: str) -> None:
    database.run("INSERT OR IGNORE INTO layouts VALUES (?, ?)", _number_of(names), names)
    database.run_for_each(
        "UPDATE recordings SET stale = 0, layout = ?, measured = ?, features = ?"
        " WHERE asset = ? AND time_s = ? AND raw IS ?",
        [(each.layout, each.measured, each.features, asset, each.time_s, each.raw) for each in held],
    )


def measurements_of(database: Database, held: Sequence[Held], new_names: str | None = None) -> Measurements:
    """What was stored of them. `new_names` is a layout that may not have been saved."""
    layouts, parts = {_number_of(new_names): new_names} if new_names else {}, []
    for layout, group in groupby(held, lambda each: each.layout or 0):
        alike = list(group)
        if layout not in layouts:
            layouts[layout] = database.value("SELECT names FROM layouts WHERE id = ?", layout)
        fields, keys = json.loads(layouts[layout])
        cells = (
            np.frombuffer(b"".join([each.measured or b"" for each in alike]), "<f8").reshape(len(alike), -1).T.copy()
        )
        facts = np.zeros(len(alike), MEASURED)
        for name, values in zip(fields, cells, strict=False):
            if name in (MEASURED.names or ()):
                facts[name] = values
        facts["windows"] *= [each.features is not None for each in alike]
        rows = np.frombuffer(b"".join([each.features or b"" for each in alike]), "<f8")
        parts.append(
            Measurements(
                facts,
                dict(zip(map(Indicator.from_key, keys), cells[len(fields) :], strict=True)),
                rows.reshape(facts["windows"].sum(), -1) if rows.size else np.empty((0, 0)),
                tuple(each.damage for each in alike if each.damage),
            )
        )
    return joined(parts)
