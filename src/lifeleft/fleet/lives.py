"""From what the store holds of an asset to the histories of its bearings, with their measurements."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from lifeleft.data import events
from lifeleft.data.history import CONDITIONS, History, new_log
from lifeleft.data.indicators import Indicator
from lifeleft.data.keywords import ReadingOptions
from lifeleft.data.signals import Source
from lifeleft.data.times import CALENDAR_S
from lifeleft.features.extraction import Measurements, measure, unreadable
from lifeleft.features.sets import FeatureSet
from lifeleft.fleet.setups import Setup
from lifeleft.fleet.store import assets, opening, readings, recordings
from lifeleft.fleet.store.assets import Entry
from lifeleft.fleet.store.database import Database
from lifeleft.fleet.store.raw import StoredSource
from lifeleft.fleet.store.recordings import Held

# A batch is as much as takes some tens of milliseconds, so that one long replay holds up nothing else.
BATCH_READINGS, BATCH_RECORDINGS, BATCH_MEASURED = 32_768, 4096, 256


class Part(NamedTuple):
    """Some of a life's recordings."""

    history: History
    held: list[Held]
    """Those that have, or had, waveforms or spectra."""
    whole: bool
    """Whether it reaches the life's end."""
    life: events.Life


class Measured(NamedTuple):
    measurements: Measurements
    fresh: list[Held]
    """Those that had to be measured from their raw, and are worth saving."""
    layout: str | None


def read_part(
    database: Database,
    entry: Entry,
    setup: Setup,
    life: events.Life,
    marks: Sequence[events.Event],
    after_s: float = -np.inf,
    *,
    batch: bool = False,
) -> Part | None:
    """The recordings of one life that come after a time; with `batch`, only the first so many."""
    first_s, last_s = float(np.nextafter(max(after_s, life.after_s), np.inf)), life.until_s
    with database.lock:
        if not (span := recordings.span(database, entry.id)):
            return None
        held = recordings.read(database, entry.id, first_s, last_s, BATCH_RECORDINGS if batch else None)
        most = BATCH_READINGS if batch else None
        ready = [readings.read(database, entry.id, first_s, last_s, watched=each, most=most) for each in (False, True)]
    if batch:
        stale = [each for each in held if each.stale]
        ends = [each.times_s[-1] for each in ready if len(each.times_s) == BATCH_READINGS]
        ends += [each.time_s for each in held[BATCH_RECORDINGS - 1 :] + stale[BATCH_MEASURED - 1 : BATCH_MEASURED]]
        last_s = min([last_s, *ends])
        held = [each for each in held if each.time_s <= last_s]
    rows = readings.joined([*(each.between(first_s, last_s) for each in ready), _conditions_of(held)])
    if not len(rows.times_s):
        return None
    whole = last_s >= min(life.until_s, span[1])
    history = setup.applied(_history(database, entry.name, rows, held), first_life=span[0] > life.after_s)
    marks = [each for each in marks if each.time_s > after_s and (whole or each.time_s <= last_s)]
    return Part(events.life_history(history, life, marks) or history, held, whole, life)


def _conditions_of(held: Sequence[Held]) -> readings.Readings:
    columns = np.array([each.conditions for each in held], float).reshape(len(held), len(CONDITIONS)).T
    return readings.Readings(np.array([each.time_s for each in held]), dict(zip(CONDITIONS, columns, strict=True)))


def _history(database: Database, name: str, rows: readings.Readings, held: Sequence[Held]) -> History:
    sources: list[Source | None] = [None] * len(rows.times_s) if held else []
    for row, each in zip(rows.times_s.searchsorted([each.time_s for each in held]).tolist(), held, strict=True):
        if each.raw or each.damage:
            sources[row] = StoredSource(database, each.raw, each.damage)
    return History(
        name,
        new_log(rows.times_s, **{key: values for key, values in rows.columns.items() if key in CONDITIONS}),
        sources if any(sources) else (),
        table={Indicator.from_key(key): values for key, values in rows.columns.items() if key not in CONDITIONS},
        clock="calendar" if rows.times_s[-1] > CALENDAR_S else "elapsed",
    )


def measured(database: Database, part: Part, feature_set: FeatureSet | None = None) -> Measured:
    """What `measure` would give, taken from the store but for the recordings that are new or stale."""
    history, held = part.history, list(part.held)
    if not held:
        return Measured(measure(history, feature_set), [], None)
    rows = history.log["time_s"].searchsorted([each.time_s for each in held])
    fresh: list[Held] = []
    layout = None
    if stale := [number for number, each in enumerate(held) if each.stale]:
        sources = [history.sources[row] for row in rows[stale]]
        new = replace(history, log=history.log[rows[stale]], sources=sources, table={})
        fresh, layout = recordings.with_measurements([held[number] for number in stale], _measure(new, feature_set))
        for number, each in zip(stale, fresh, strict=True):
            held[number] = each
    stored = recordings.measurements_of(database, held, layout)
    return Measured(_beside_ready_values(stored, rows, history), fresh, layout)


def save(database: Database, asset: int, found: Measured) -> None:
    """Inside a transaction."""
    if found.layout:
        recordings.save_measurements(database, asset, found.fresh, found.layout)


def _measure(history: History, feature_set: FeatureSet | None) -> Measurements:
    """`measure` needs one recording that can be read, and a batch may be nothing but damaged files."""
    if any(isinstance(source, StoredSource) and source.number for source in history.sources):
        return measure(history, feature_set)
    return replace(unreadable(len(history)), indicators=dict(history.table))


def _beside_ready_values(stored: Measurements, rows: np.ndarray, history: History) -> Measurements:
    if len(rows) == len(history) and not history.table:
        return stored
    facts = np.zeros(len(history), stored.recordings.dtype)
    facts[rows] = stored.recordings
    indicators = {each: np.full(len(history), np.nan) for each in (*stored.indicators, *history.table)}
    for each, values in stored.indicators.items():
        indicators[each][rows] = values
    for each, values in history.table.items():
        np.copyto(indicators[each], values, where=~np.isnan(values))
    return replace(stored, recordings=facts, indicators=indicators)


def parts_of(database: Database, entry: Entry, setup: Setup, marks: Sequence[events.Event]) -> list[Part]:
    """Each of an asset's lives that has recordings, whole."""
    return [part for life in events.lives_of(marks) if (part := read_part(database, entry, setup, life, marks))]


def as_indicators(database: Database, part: Part) -> History:
    """The life as a table of its indicators, which needs no raw."""
    return replace(part.history, sources=(), table=measured(database, part).measurements.indicators)


def all_lives(database: Database, defaults: Mapping[str, Any], *, raw: bool = True) -> list[History]:
    """With `raw`, a life keeps its waveforms unless some have been thinned."""
    histories = []
    for entry in assets.everyone(database):
        setup = Setup.parse(entry.settings_json, entry.found_json, defaults)
        histories += events.numbered(
            [
                part.history
                if raw and all(each.raw or each.damage for each in part.held)
                else as_indicators(database, part)
                for part in parts_of(database, entry, setup, assets.events(database, entry.id))
            ]
        )
    return histories


def read_store(folder: str | os.PathLike[str], **defaults: Unpack[ReadingOptions]) -> list[History]:
    """Every life in a service's store, with the outcome that its events give. The service may be running.

    Parameters
    ----------
    folder : path
        The store, as given to `serve --store`. One of an earlier format is read without being changed.
    **defaults
        Reading options, such as `rpm` or `bearing`, for the assets whose own settings leave them open.

    Returns
    -------
    list of History
        A life whose raw waveforms have been thinned comes as a table of its indicators.
    """
    return all_lives(opening.for_reading(Path(folder)), defaults)
