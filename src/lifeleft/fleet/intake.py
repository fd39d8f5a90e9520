"""From a file, raw samples or JSON to arrivals, and a whole fleet's arrivals into the store."""

import gc
import json
import math
import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lifeleft.data.history import CONDITIONS, History
from lifeleft.data.options import ReadOptions
from lifeleft.data.quantities import meaning_of
from lifeleft.data.recording import Recording
from lifeleft.data.times import CALENDAR_S, stamp
from lifeleft.errors import InputError, StoreError
from lifeleft.fleet.arrivals import Arrival, Receipt
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.setups import found_in_upload
from lifeleft.fleet.store.recordings import Capture
from lifeleft.reading import formats
from lifeleft.reading.dates import parse_dates
from lifeleft.reading.discovery import forget_files, in_file
from lifeleft.reading.tables import with_conditions

SAMPLE_TYPES = {"float32": "<f4", "float64": "<f8", "int16": "<i2", "int32": "<i4"}
MAX_JSON_BYTES = 4 * 2**20
_AHEAD_S = 2 * 86400  # a time without a zone is kept as written, so it can lie some hours ahead
_HELD_S = 0.04  # the longest that a fleet's table holds the store; a request may need it several times
_VALUES_FILE = "values.csv"
_WRAPPERS = ("data", "features", "fields", "payload", "values")


class Sent(NamedTuple):
    """What a sender says of its upload."""

    time_s: float | None = None
    conditions: Mapping[str, float] = {}


def any_time_of(text: str | float, options: ReadOptions) -> float:
    """Seconds, or a date and time."""
    try:
        time_s = float(text)
    except ValueError:
        time_s = float(parse_dates(pl.Series([text]), options.date_order, options.timezone)[0])
    if not math.isfinite(time_s):
        raise InputError(f"the time {text!r} is unreadable; give seconds since 1970, or 2024-01-31T14:00:00Z")
    return time_s


def time_of(text: str | float, options: ReadOptions) -> float:
    """Of something that has happened. A number may also be seconds on an asset's own clock."""
    time_s = any_time_of(text, options)
    try:
        dated = float(text) > CALENDAR_S
    except ValueError:
        dated = True
    _check_times(time_s, time_s, dated=dated)
    return time_s


def _check_times(first_s: float, last_s: float, *, dated: bool) -> None:
    if last_s > time.time() + _AHEAD_S:
        raise InputError(f"the time {last_s:.0f} is in the future; give seconds since 1970, or 2024-01-31T14:00:00Z")
    if first_s < -CALENDAR_S:
        raise InputError(f"the time {first_s:.0f} is too long ago; give seconds since 1970, or 2024-01-31T14:00:00Z")
    if dated and first_s <= CALENDAR_S:
        raise InputError(f'it is dated {stamp(first_s)}, as by a clock that was never set; give the right "time"')


def from_samples(body: bytes, kind: str, channels: int, options: ReadOptions, sent: Sent) -> Arrival:
    """Little-endian numbers, the channels interleaved."""
    if len(body) % (np.dtype(SAMPLE_TYPES[kind]).itemsize * channels):
        raise InputError(f"{len(body)} bytes are no whole number of {kind} samples in {channels} channels")
    values = np.frombuffer(body, SAMPLE_TYPES[kind]).reshape(-1, channels).T
    if options.sensitivity:
        values = values / options.sensitivity
    signals = Recording(0, values, rate_hz=options.rate_hz, unit="g" if options.sensitivity else options.unit or "g")()
    conditions = tuple(sent.conditions.get(name, math.nan) for name in CONDITIONS)
    timed = sent.time_s is not None
    return Arrival([Capture(time.time() if sent.time_s is None else sent.time_s, signals, conditions)], timed=timed)


def from_json(body: bytes, options: ReadOptions, sent: Sent) -> dict[str, Arrival]:
    """An object of overall values, or a list of them. The keys mean what a table's columns do."""
    example = 'send an object such as {"time": "2024-01-31T14:00:00Z", "velocity_rms": 2.1}, or a list of them'
    if len(body) > MAX_JSON_BYTES:
        raise InputError(f"JSON is limited to {MAX_JSON_BYTES >> 20} MB; send so much as a CSV file")
    try:
        listed = parsed if isinstance(parsed := json.loads(body), list) else [parsed]
        rows = [dict(_flattened(each)) for each in listed if isinstance(each, dict)]
    except (ValueError, RecursionError):
        raise InputError(f"it is not JSON; {example}") from None
    keys = dict.fromkeys(key for row in rows for key in row)
    if not keys or len(rows) < len(listed):
        raise InputError(f"it holds no values; {example}")
    # A table's only number is taken for its level, but a message's may be no more than the state of a battery.
    if not (options.columns or options.tags or any(meaning_of(key).is_vibration or key == "value" for key in keys)):
        raise InputError(
            f'none of its keys names a vibration level; {example}, or say which with the setting "columns"'
        )
    if len(keys) * len(rows) > MAX_JSON_BYTES:
        raise InputError(f"its objects do not share their keys; {example}")
    columns = {key: [_cell(row.get(key)) for row in rows] for key in keys}
    timed = any(meaning_of(key).kind == "time" for key in keys)
    if not timed:
        if len(rows) > 1:
            raise InputError(f'each object of a list needs a "time"; {example}')
        columns["time_s"] = [repr(time.time() if sent.time_s is None else sent.time_s)]
    try:
        text = pl.DataFrame(columns, dict.fromkeys(columns, pl.String)).write_csv()
        found = from_file(text.encode(), _VALUES_FILE, replace(options, decimal="point"), sent)
    except UnicodeError:
        raise InputError(f"it holds a broken character; {example}") from None
    except InputError as error:
        # The reader's advice to keep speeds and temperatures in a file of their own is of no use to a sender.
        cause = re.sub(r"; [^;]*--conditions", "; send speed and temperature together with a level", str(error))
        raise type(error)(cause.removeprefix(f"{_VALUES_FILE}: ")) from None
    return {name: each._replace(timed=timed or sent.time_s is not None) for name, each in found.items()}


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """{"x": {"rms": 1}} is x_rms. An object that only wraps the values adds nothing to their names."""
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flattened(value, prefix if key.lower() in _WRAPPERS else f"{prefix}{key}_")
        elif not isinstance(value, list):
            yield prefix + key, value


def _cell(value: Any) -> str | None:
    return None if value is None else str(int(value) if isinstance(value, bool) else value)


def from_file(body: bytes, file_name: str, options: ReadOptions, sent: Sent) -> dict[str, Arrival]:
    """By the name of each bearing that it holds, which is empty if it names none."""
    # The name gives the format and perhaps the time. It never gives the place.
    plain = re.sub(r"[^A-Za-z0-9.+-]", "_", re.split(r"[/\\]", file_name)[-1]).strip(".")[-120:]
    if formats.suffix_of(plain) not in formats.READERS or not plain:
        raise InputError(f"{file_name!r} is of no format that is read: {' '.join(formats.READERS)}")
    try:
        with tempfile.TemporaryDirectory(prefix="lifeleft-", ignore_cleanup_errors=True) as folder:
            (path := Path(folder, plain)).write_bytes(body)
            try:
                return _arrivals_in(path, options, sent)
            except InputError as error:
                refusal = type(error)(str(error).replace(str(path), plain))
            # Windows deletes no file that is mapped, and the error's traceback may be in a cycle that holds it so.
            gc.collect(1)
    except OSError as error:
        raise StoreError(f"the upload cannot be unpacked ({error.strerror}); check the disk's free space") from None
    raise refusal


def _arrivals_in(path: Path, options: ReadOptions, sent: Sent) -> dict[str, Arrival]:
    histories = [history for _, history, _ in in_file(path, options)]
    try:
        if len(histories) > 1 and sent.time_s is not None:
            raise InputError(f'{path}: it holds {len(histories)} bearings, each with its own times; leave "time" out')
        return {history.name.removeprefix(":"): _arrival(history, path, options, sent) for history in histories}
    finally:
        if sum(len(history.sources) for history in histories) > 1:  # the reader keeps a file of several open
            forget_files()


def _arrival(history: History, path: Path, options: ReadOptions, sent: Sent) -> Arrival:
    """A recording's time is the one sent, else the file's own, else its number times the interval, else now."""
    if history.clock == "order":
        raise InputError(f'{path}: the time between its recordings is not known; give the asset an "interval"')
    log, timed = history.log.copy(), True
    if sent.time_s is not None:
        log["time_s"] = log["time_s"] - log["time_s"][0] + sent.time_s
    elif history.clock == "elapsed" and not history.table and not history.outcome:
        if (numbers := re.findall(r"\d+", path.stem)) and options.interval_s:
            log["time_s"] += (int(numbers[-1][:18]) - 1) * options.interval_s
        elif len(history) == 1:
            log["time_s"], timed = time.time(), False
    _check_times(log["time_s"][0], log["time_s"][-1], dated=history.clock == "calendar" and sent.time_s is None)
    if options.conditions:
        log = with_conditions(replace(history, log=log), options, history.name).log
    for name, value in sent.conditions.items():
        log[name] = value
    arrival = Arrival.of(replace(history, log=log))
    return arrival._replace(timed=timed, found=found_in_upload(history, options))


def only(arrivals: Mapping[str, Arrival]) -> Arrival:
    """For an upload that was sent to one asset."""
    if len(arrivals) > 1:
        raise InputError(f"it holds {len(arrivals)} bearings; post it to /api/recordings, which takes a whole fleet")
    return next(iter(arrivals.values()))


def accept_all(fleet: Fleet, arrivals: Mapping[str, Arrival]) -> dict[str, Receipt | InputError]:
    """Each bearing is stored whole or refused by itself. Other writers get their turn in between."""
    if "" in arrivals:
        raise InputError('it names no bearing; add a "bearing" column, or post it to /api/assets/NAME/recordings')
    outcomes: dict[str, Receipt | InputError] = {}
    waiting = list(arrivals.items())[::-1]
    while waiting:
        with fleet.database.transaction():
            until_s = time.monotonic() + _HELD_S
            while waiting and time.monotonic() < until_s:
                name, arrival = waiting.pop()
                try:
                    outcomes[name] = fleet.accept(name, arrival)
                except InputError as error:
                    outcomes[name] = error
        time.sleep(0.002)  # Python's locks are not fair, so without this the lock would be taken again at once
    return outcomes


def refusal_of(outcomes: Mapping[str, Receipt | InputError]) -> InputError | None:
    """One error for all the bearings that were refused."""
    if not (refused := {name: each for name, each in outcomes.items() if isinstance(each, InputError)}):
        return None
    causes = "; ".join(f"{name}: {error}" for name, error in list(refused.items())[:5])
    kind = type(next(iter(refused.values())))
    return kind(f"{len(refused)} of its {len(outcomes)} bearings were refused, and the rest are stored. {causes}")
