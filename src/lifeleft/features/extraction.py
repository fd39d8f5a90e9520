"""Measuring a history a batch at a time, so that memory does not grow with its raw size."""

import warnings
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np

from lifeleft import parallel, progress
from lifeleft.data.geometry import fault_orders
from lifeleft.data.history import History
from lifeleft.data.indicators import Quantity
from lifeleft.data.signals import Signal, Source, Spectrum, Waveform, acceleration_waveform
from lifeleft.errors import DamagedFileError, InputError, LifeleftWarning, about
from lifeleft.features import cache, quality
from lifeleft.features.levels import Columns, spectrum_levels, waveform_levels
from lifeleft.features.sets import CustomFeatures, FeatureSet
from lifeleft.features.signatures import line_indicators
from lifeleft.features.spectra import differentiated, live_channels

Orders = Mapping[str, float]

_BATCH_SAMPLES = 2**18
_NO_ROWS = np.empty((0, 0))

# glibc gives freed memory back to the system beyond twice the largest block that it has yet freed (see mallopt(3)), so
# every batch would fault its arrays in anew, for a fifth of its time. This block is never touched and takes no memory.
np.empty(2**24, np.uint8)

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
    signals, orders = history.first_signals(), fault_orders(history.asset.geometry, history.asset.orders)
    if len(history) == 1:
        whole = _measure_alike([signals], history.log["rpm"].tolist(), orders, feature_set)
    else:
        whole = _measure_all(history, signals, orders, feature_set)
    for reason in whole.skipped[:10]:
        warnings.warn(f"skipped {reason}", LifeleftWarning, stacklevel=2)
    ready = {
        each: np.where(np.isnan(values), whole.indicators.get(each, np.nan), values)
        for each, values in history.table.items()
    }
    return replace(whole, indicators=whole.indicators | ready)


def _measure_all(
    history: History, first: Sequence[Signal], orders: Orders, feature_set: FeatureSet | None
) -> Measurements:
    size = max(1, _BATCH_SAMPLES // max(1, sum(signal.values.size for signal in first)))
    recordings = list(zip(history.sources, history.log["rpm"].tolist(), strict=True))
    batches = [recordings[start : start + size] for start in range(0, len(history), size)]
    parts, work = [], partial(_measure_batch, feature_set, history.name, orders)
    with progress.task(f"Measuring {history.name}", len(history)) as advance:
        for part in parallel.map(work, batches, processes=bool(feature_set)):
            parts.append(part)
            advance(len(part.recordings))
    if feature_set:
        cache.prune()
    return joined(parts)


def unreadable(count: int, reasons: Sequence[str] = ()) -> Measurements:
    """Of recordings whose files are all damaged."""
    recordings = np.zeros(count, MEASURED)
    recordings["flags"] = quality.Flag.DAMAGED
    return Measurements(recordings, {}, _NO_ROWS, tuple(reasons))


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


def _measure_batch(
    feature_set: FeatureSet | None, name: str, orders: Orders, batch: Sequence[tuple[Source | None, float]]
) -> Measurements:
    loaded = [(_load(source, feature_set, name), rpm) for source, rpm in batch]
    parts = []
    for _, run in groupby(loaded, lambda each: each[0] if isinstance(each[0], str) else list(map(_layout, each[0]))):
        alike, rpms = zip(*run, strict=True)
        parts.append(_measure_alike(list(alike), rpms, orders, feature_set))
    return joined(parts)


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


def _measure_alike(loaded: list, rpms: Sequence[float], orders: Orders, feature_set: FeatureSet | None) -> Measurements:
    """Recordings whose signals have the same layouts."""
    recordings, first = np.zeros(len(loaded), MEASURED), loaded[0]
    if isinstance(first, str):
        return unreadable(len(loaded), loaded)
    rows, main = _NO_ROWS, acceleration_waveform(first)
    levels: list[Columns] = []
    live: list[list[Signal]] = [[] for _ in loaded]
    # Where two signals give the same indicator, that of the wider span stands, and of those the waveform's.
    for place in sorted(range(len(first)), key=lambda n: (_top_hz(first[n]), isinstance(first[n], Waveform))):
        signal, alike = first[place], [signals[place] for signals in loaded]
        recordings["setup"] = zlib.crc32(f"{_top_hz(signal):.1e}".encode())
        recordings["samples"] = signal.values.shape[1]
        if isinstance(signal, Spectrum):
            each = [spectrum_levels(spectrum) for spectrum in alike]
            levels.append({name: np.concatenate([found[name] for found in each]) for name in each[0]})
        else:
            stack = np.stack([waveform.values for waveform in alike])
            flags, alive = quality.checked(stack)
            recordings["flags"] |= flags
            if feature_set and main and signal is main:
                rows = _feature_rows(feature_set, signal, stack)
                recordings["windows"] = len(rows) // len(loaded)
            columns, alike = _measure_waveforms(alike, stack, alive)
            levels.append(columns)
        for signals, one in zip(live, alike, strict=True):
            signals.append(one)
    return Measurements(recordings, _with_lines(levels, live, rpms, orders), rows)


def _measure_waveforms(alike: list[Waveform], stack: np.ndarray, alive: np.ndarray) -> tuple[Columns, list[Waveform]]:
    """Their levels, and the waveforms as their lines are sought in: live channels, of acceleration for velocity."""
    like = alike[0]
    columns = waveform_levels(stack, like.rate_hz, like.channels, like.quantity, alive)
    if like.quantity == Quantity.VELOCITY:  # it shows the machine; its derivative shows the bearing
        stack = differentiated(stack, like.rate_hz)
        columns = {each: values for each, values in columns.items() if each.statistic in ("rms", "peak")}
        columns |= waveform_levels(stack, like.rate_hz, like.channels, Quantity.ACCELERATION, alive)
    return columns, [live_channels(*each) for each in zip(alike, stack, alive, strict=True)]


def _with_lines(levels: list[Columns], live: list[list[Signal]], rpms: Sequence[float], orders: Orders) -> Columns:
    """The levels of each signal, rid of the machine's lines, and the indicators that the lines give."""
    lines: Columns = {}
    for row, (values, ceilings) in enumerate(line_indicators(live, rpms, orders)):
        for indicator, value in values.items():
            if indicator not in lines:
                lines[indicator] = np.full(len(live), np.nan)
            lines[indicator][row] = value
        for place, ceiling in ceilings.items():
            for indicator in ceiling.keys() & levels[place].keys():
                levels[place][indicator][row] = min(levels[place][indicator][row], ceiling[indicator])
    return {indicator: values for columns in (*levels, lines) for indicator, values in columns.items()}


def _feature_rows(feature_set: FeatureSet, like: Waveform, stack: np.ndarray) -> np.ndarray:
    stack = np.stack([feature_set.fitted(like._replace(values=values)) for values in stack])
    compute = partial(feature_set.rows, stack)
    if isinstance(feature_set, CustomFeatures):  # nothing tells when the function has changed
        rows = compute()
    else:
        rows = cache.cached(cache.folder() / f"{cache.key_of(feature_set, stack)}.npy", compute)
    return rows.reshape(-1, rows.shape[2])
