"""Keeping recordings, and reading them back as a history."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lifeleft.data.history import History, new_log
from lifeleft.data.indicators import Indicator
from lifeleft.data.quantities import indicator_of
from lifeleft.data.recording import Recording
from lifeleft.data.signals import Source, Waveform, acceleration_waveform
from lifeleft.data.times import CALENDAR_S
from lifeleft.errors import ConflictError
from lifeleft.fleet.database import Database

CONDITIONS = ("rpm", "load_n", "temperature_c", "meter_s")


class Arrival(NamedTuple):
    """A recording on its way in, in g."""

    recording: Recording
    waveform: Waveform | None
    digest: bytes
    timed: bool
    """False if its time is only that of its arrival."""

    @classmethod
    def of(cls, recording: Recording, *, timed: bool = True) -> "Arrival":
        waveform = None if recording.features else acceleration_waveform(recording())
        content = waveform.values.data if waveform else _features(recording).encode()
        return cls(recording, waveform, hashlib.sha256(content).digest()[:16], timed)


def _features(recording: Recording) -> str:
    return json.dumps({each.key: value for each, value in recording.indicators().items()}, sort_keys=True)


def _indicator(key: str) -> Indicator | None:
    return Indicator.from_key(key) if "|" in key else (indicator_of(key) or [None])[0]


def add(database: Database, asset: int, arrival: Arrival, received_s: float, *, replace: bool = False) -> bool:
    """Inside a transaction. False if it is held already. `replace` lets it take the place of another at its time."""
    recording, waveform, digest, timed = arrival
    run, time_s = database.connection.execute, recording.time_s
    if not timed and run("SELECT 1 FROM recordings WHERE asset = ? AND digest = ?", (asset, digest)).fetchone():
        return False
    near = "SELECT time_s, digest, waveform FROM recordings WHERE asset = ? AND time_s {} ? ORDER BY time_s {} LIMIT 1"
    other = (
        run(near.format("<=", "DESC"), (asset, time_s)).fetchone()
        or run(near.format(">", ""), (asset, time_s)).fetchone()
    )
    if other and (other["waveform"] is None) != (waveform is None):
        raise ConflictError("an asset takes waveforms or features, and this one has the other kind")
    if other and (other["time_s"] > CALENDAR_S) != (time_s > CALENDAR_S):
        raise ConflictError(
            "an asset's recordings all have dates or all have elapsed times, and this one has the other kind"
        )
    if other and other["time_s"] == time_s:
        if other["digest"] == digest:
            return False
        if not replace:
            raise ConflictError("another recording is stored at this time; give each its own")
        run("DELETE FROM waveforms WHERE id = ?", (other["waveform"],))
    stored = None
    if waveform:
        parts = waveform.rate_hz, json.dumps(waveform.channels), waveform.values.astype("<f4", copy=False).data
        stored = run("INSERT INTO waveforms VALUES (NULL, ?, ?, ?)", parts).lastrowid
    facts = (
        *(getattr(recording, name) for name in CONDITIONS),
        None if waveform else _features(recording),
        stored,
    )
    run(
        "INSERT OR REPLACE INTO recordings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (asset, time_s, received_s, digest, *facts),
    )
    return True


@dataclass(frozen=True)
class _Stored:
    """A waveform that stays in the store until it is called for. A worker opens the store for itself."""

    store: Database | Path
    number: int

    def __call__(self) -> tuple[Waveform]:
        database = self.store if isinstance(self.store, Database) else _opened(self.store)
        rate_hz, channels, samples = database.rows(
            "SELECT rate_hz, channels, samples FROM waveforms WHERE id = ?", self.number
        )[0]
        names = tuple(json.loads(channels))
        return (Waveform(np.frombuffer(samples, "<f4").reshape(len(names), -1), rate_hz, names),)

    def __reduce__(self) -> tuple[type, tuple[Path, int]]:
        return _Stored, (
            self.store.path.absolute().parent if isinstance(self.store, Database) else self.store,
            self.number,
        )


_opened = lru_cache(maxsize=1)(Database)


def history(
    database: Database, asset: int, name: str, after_s: float = -np.inf, until_s: float = np.inf, most: int = -1
) -> History | None:
    """The first `most` recordings after one time, up to and including another."""
    query = (
        f"SELECT time_s, {', '.join(CONDITIONS)}, features, waveform FROM recordings WHERE asset = ? AND time_s > ? "
        "AND time_s <= ? ORDER BY time_s LIMIT ?"
    )
    if not (rows := database.rows(query, asset, after_s, until_s, most)):
        return None
    times, *conditions, features, waveforms = zip(*rows, strict=True)
    log = new_log(times, **{key: np.array(values, float) for key, values in zip(CONDITIONS, conditions, strict=True)})
    sources: list[Source] = [_Stored(database, number) for number in waveforms if number is not None]
    parsed = [] if sources else json.loads(f"[{','.join(features)}]")
    table = {
        indicator: np.array([each.get(key) for each in parsed], float)
        for key in dict.fromkeys(key for each in parsed for key in each)
        if (indicator := _indicator(key))
    }
    return History(name, log, sources, table=table, clock="calendar" if times[0] > CALENDAR_S else "elapsed")
