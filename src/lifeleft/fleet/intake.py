"""From a file or raw samples to recordings that the store can take."""

import math
import re
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lifeleft.data.options import ReadOptions
from lifeleft.data.recording import Recording
from lifeleft.data.times import CALENDAR_S
from lifeleft.errors import InputError
from lifeleft.fleet.recordings import Arrival
from lifeleft.reading.dates import parse_dates
from lifeleft.reading.discovery import in_file
from lifeleft.reading.tables import with_conditions

SAMPLE_TYPES = {"float32": "<f4", "float64": "<f8", "int16": "<i2", "int32": "<i4"}
_AHEAD_S = 2 * 86400  # a time without a zone is kept as written, so it can lie some hours ahead


def time_of(text: str | float) -> float:
    """Seconds, or a date and time."""
    try:
        time_s = float(text)
    except ValueError:
        time_s = float(parse_dates(pl.Series([text]), None)[0])
    if not -CALENDAR_S < time_s < time.time() + _AHEAD_S:
        raise InputError(
            f"the time {text!r} is unreadable or in the future; give seconds since 1970, or 2024-01-31T14:00:00Z"
        )
    return time_s


def _arrival(recording: Recording, time_s: float | None, facts: dict[str, float]) -> Arrival:
    if not all(map(math.isfinite, facts.values())):
        raise InputError("a speed, load, temperature or meter reading must be a finite number")
    changes: dict[str, Any] = {"time_s": time.time() if time_s is None else time_of(time_s), **facts}
    return Arrival.of(replace(recording, **changes), timed=time_s is not None)


def from_samples(
    body: bytes, kind: str, channels: int, options: ReadOptions, time_s: float | None, facts: dict[str, float]
) -> list[Arrival]:
    """Little-endian numbers, the channels interleaved."""
    if len(body) % (np.dtype(SAMPLE_TYPES[kind]).itemsize * channels):
        raise InputError(f"{len(body)} bytes are no whole number of {kind} samples in {channels} channels")
    values = np.frombuffer(body, SAMPLE_TYPES[kind]).reshape(-1, channels).T
    if options.sensitivity:
        values = values / options.sensitivity
    unit = "g" if options.sensitivity else options.unit or "g"
    return [_arrival(Recording(0, values, rate_hz=options.rate_hz, unit=unit), time_s, facts)]


def from_file(
    path: Path, options: ReadOptions, time_s: float | None = None, facts: dict[str, float] | None = None
) -> list[Arrival]:
    """A recording's time is the one given, else the file's own, else its number times the interval, else unknown."""
    (_, history, _), *others = in_file(path, options)
    if others:
        raise InputError(f"{path}: it holds {len(others) + 1} bearings; send each asset its own")
    times = history.log["time_s"]
    if history.clock == "order":
        raise InputError(f"{path}: the time between its recordings is not known; set the asset's interval")
    numbers = re.findall(r"\d+", path.stem)
    if time_s is not None:
        times = times - times[0] + time_s
    elif history.clock == "elapsed" and not history.table and not history.outcome and numbers and options.interval_s:
        times = times + (int(numbers[-1][:18]) - 1) * options.interval_s
    elif history.clock == "elapsed" and len(history) == 1 and not history.table and not history.outcome:
        return [_arrival(next(iter(history)), None, facts or {})]
    log = history.log.copy()
    log["time_s"] = times
    return [_arrival(each, each.time_s, facts or {}) for each in with_conditions(replace(history, log=log), options)]
