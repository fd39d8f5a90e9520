"""Measuring a history a batch at a time, so that memory does not grow with its raw size."""

import warnings
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby

import numpy as np

from lifeleft import parallel, progress
from lifeleft.data.history import History
from lifeleft.data.signals import Signal, Source, Spectrum, Waveform, acceleration_waveform
from lifeleft.errors import DamagedFileError, InputError, LifeleftWarning, about
from lifeleft.features import cache, quality
from lifeleft.features.levels import Columns, spectrum_levels, waveform_levels
from lifeleft.features.sets import CustomFeatures, FeatureSet
from lifeleft.features.vitals import vitals_of

_BATCH_SAMPLES = 2**18
_NO_ROWS = np.empty((0, 0))

MEASURED = np.dtype([("setup", "f8"), ("samples", "f8"), ("windows", "i8"), ("flags", "u1")], align=True)
"""For each recording. `setup` is a number for the span of frequencies that it covers, 0 for ready values: levels
compare only where it is equal. `flags` are of `quality.Flag`."""


@dataclass(frozen=True)
class Measurements:
    """All that is kept of some recordings. Verdicts and forecasts are made from this alone."""

    recordings: np.ndarray
    """A `MEASURED` row for each."""
    indicators: Columns
    """A value for each recording, NaN where it gives none."""
    rows: np.ndarray
    """The feature rows of all recordings in turn, if a feature set was given."""
    skipped: tuple[str, ...] = ()
    """Why each damaged file could not be read."""

    @cached_property
    def vitals(self) -> np.ndarray:
        return vitals_of(self.indicators, len(self.recordings))

    def rows_of(self, chosen: np.ndarray) -> np.ndarray:
        return self.rows[np.repeat(chosen, self.recordings["windows"])]


def measure(history: History, feature_set: FeatureSet | None = None) -> Measurements:
    """The indicators and quality flags of every recording, and its rows in a prepared feature set."""
    if feature_set:
        first = history.first_waveform()
        with about(history.name):
            feature_set.check(first)
    if not history.sources:
        return Measurements(np.zeros(len(history), MEASURED), dict(history.table), _NO_ROWS)
    signals = history.first_signals()
    whole = _measure_alike([signals], feature_set) if len(history) == 1 else _measure_all(history, signals, feature_set)
    for reason in whole.skipped[:10]:
        warnings.warn(f"skipped {reason}", LifeleftWarning, stacklevel=2)
    ready = {
        each: np.where(np.isnan(values), whole.indicators.get(each, np.nan), values)
        for each, values in history.table.items()
    }
    return replace(whole, indicators=whole.indicators | ready)


def _measure_all(history: History, first: Sequence[Signal], feature_set: FeatureSet | None) -> Measurements:
    size = max(1, _BATCH_SAMPLES // max(1, sum(signal.values.size for signal in first)))
    batches = [history.sources[start : start + size] for start in range(0, len(history), size)]
    parts, work = [], partial(_measure_batch, feature_set, history.name)
    with progress.task(f"Measuring {history.name}", len(history)) as advance:
        for part in parallel.map(work, batches, processes=bool(feature_set)):
            parts.append(part)
            advance(len(part.recordings))
    if feature_set:
        cache.prune()
    return joined(parts)


def joined(parts: Sequence[Measurements]) -> Measurements:
    """One after another."""
    if len(parts) == 1:
        return parts[0]
    recordings = np.concatenate([part.recordings for part in parts])
    indicators: Columns = {}
    start = 0
    for part in parts:
        for indicator, values in part.indicators.items():
            if indicator not in indicators:
                indicators[indicator] = np.full(len(recordings), np.nan)
            indicators[indicator][start : start + len(values)] = values
        start += len(part.recordings)
    rows = np.concatenate([part.rows for part in parts if len(part.rows)] or [_NO_ROWS])
    return Measurements(recordings, indicators, rows, tuple(reason for part in parts for reason in part.skipped))


def _measure_batch(feature_set: FeatureSet | None, name: str, sources: Sequence[Source | None]) -> Measurements:
    loaded = [_load(source, feature_set, name) for source in sources]
    runs = groupby(loaded, lambda each: each if isinstance(each, str) else [_layout(signal) for signal in each])
    return joined([_measure_alike(list(alike), feature_set) for _, alike in runs])


def _layout(signal: Signal) -> tuple[object, ...]:
    """What signals must share to be measured as one array."""
    return type(signal), signal.values.shape, _top_hz(signal), signal.channels, signal.quantity


def _top_hz(signal: Signal) -> float:
    return float(signal.frequencies_hz[-1]) if isinstance(signal, Spectrum) else signal.rate_hz / 2


def _load(source: Source | None, feature_set: FeatureSet | None, name: str) -> Sequence[Signal] | str:
    """The recording's signals, or why it is skipped."""
    try:
        signals = source() if source else ()
    except DamagedFileError as error:
        return str(error)
    try:
        if feature_set and (waveform := acceleration_waveform(signals)):
            feature_set.check(waveform)
    except InputError as error:
        return f"{getattr(source, 'path', name)}: {error}"
    return signals


def _measure_alike(loaded: list, feature_set: FeatureSet | None) -> Measurements:
    """Recordings whose signals have the same layouts."""
    recordings, first = np.zeros(len(loaded), MEASURED), loaded[0]
    if isinstance(first, str):
        recordings["flags"] = quality.Flag.DAMAGED
        return Measurements(recordings, {}, _NO_ROWS, tuple(loaded))
    indicators: Columns = {}
    rows, main = _NO_ROWS, acceleration_waveform(first)
    # Where two signals give the same indicator, that of the wider span stands, and of those the waveform's.
    for place in sorted(range(len(first)), key=lambda n: (_top_hz(first[n]), isinstance(first[n], Waveform))):
        signal = first[place]
        recordings["setup"] = zlib.crc32(f"{_top_hz(signal):.1e}".encode())
        recordings["samples"] = signal.values.shape[1]
        if isinstance(signal, Spectrum):
            each = [spectrum_levels(signals[place]) for signals in loaded]
            indicators |= {name: np.concatenate([levels[name] for levels in each]) for name in each[0]}
            continue
        stack = np.stack([signals[place].values for signals in loaded])
        flags, alive = quality.checked(stack)
        recordings["flags"] |= flags
        indicators |= waveform_levels(stack, signal.rate_hz, signal.channels, signal.quantity, alive)
        if feature_set and main and signal is main:
            rows = _feature_rows(feature_set, signal, stack)
            recordings["windows"] = len(rows) // len(loaded)
    return Measurements(recordings, indicators, rows)


def _feature_rows(feature_set: FeatureSet, like: Waveform, stack: np.ndarray) -> np.ndarray:
    stack = np.stack([feature_set.fitted(like._replace(values=values)) for values in stack])
    compute = partial(feature_set.rows, stack)
    if isinstance(feature_set, CustomFeatures):  # nothing tells when the function has changed
        rows = compute()
    else:
        rows = cache.cached(cache.folder() / f"{cache.key_of(feature_set, stack)}.npy", compute)
    return rows.reshape(-1, rows.shape[2])
