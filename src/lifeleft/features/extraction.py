"""Measuring a history a batch at a time, so that memory does not grow with its raw size."""

import warnings
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np

from lifeleft import parallel, progress
from lifeleft.data.history import History, Source
from lifeleft.data.recording import Waveform
from lifeleft.errors import DamagedFileError, InputError, LifeleftWarning, about
from lifeleft.features import cache, quality
from lifeleft.features.sets import CustomFeatures, FeatureSet
from lifeleft.features.vitals import VITALS, table_vitals, waveform_vitals

_BATCH_SAMPLES = 2**18

MEASURED = np.dtype(
    [("vitals", "f8", len(VITALS)), ("setup", "f8"), ("samples", "f8"), ("windows", "i8"), ("flags", "u1")], align=True
)
"""For each recording. `setup` is a number for its rate and live channels: levels compare only where it is equal."""


@dataclass(frozen=True)
class Measurements:
    recordings: np.ndarray
    rows: np.ndarray
    """The feature rows of all recordings in turn, if a feature set was given."""
    skipped: tuple[str, ...] = ()
    """Why each damaged file could not be read."""

    @property
    def vitals(self) -> np.ndarray:
        return self.recordings["vitals"]

    def rows_of(self, chosen: np.ndarray) -> np.ndarray:
        return self.rows[np.repeat(chosen, self.recordings["windows"])]


def measure(history: History, feature_set: FeatureSet | None = None) -> Measurements:
    """The vitals and quality flags of every recording, and its rows in a prepared feature set."""
    if history.table and feature_set is None:
        recordings = np.zeros(len(history), MEASURED)
        recordings["vitals"] = table_vitals(history.table)
        recordings["flags"] = np.isnan(recordings["vitals"][:, 0]) * quality.Flag.GAPS
        return Measurements(recordings, np.empty((0, 0)))
    first_waveform = history.first_waveform()
    if feature_set:
        with about(history.name):
            feature_set.check(first_waveform)
    if len(history) == 1:
        return _measure_alike([first_waveform], feature_set)
    size = max(1, _BATCH_SAMPLES // first_waveform.values.size)
    batches = [history.sources[first : first + size] for first in range(0, len(history), size)]
    parts = []
    with progress.task(f"Measuring {history.name}", len(history)) as advance:
        for part in parallel.map(
            partial(_measure_batch, feature_set, history.name), batches, processes=bool(feature_set)
        ):
            parts.append(part)
            advance(len(part.recordings))
    if feature_set:
        cache.prune()
    whole = _joined(parts)
    for reason in whole.skipped[:10]:
        warnings.warn(f"skipped {reason}", LifeleftWarning, stacklevel=2)
    return whole


def _joined(parts: Sequence[Measurements]) -> Measurements:
    if len(parts) == 1:
        return parts[0]
    return Measurements(
        np.concatenate([part.recordings for part in parts]),
        np.concatenate([part.rows for part in parts if len(part.rows)] or [np.empty((0, 0))]),
        tuple(reason for part in parts for reason in part.skipped),
    )


def _measure_batch(feature_set: FeatureSet | None, name: str, sources: Sequence[Source]) -> Measurements:
    loaded = [_load(source, feature_set, name) for source in sources]
    runs = groupby(loaded, lambda each: each if isinstance(each, str) else (each.values.shape, *each[1:]))
    return _joined([_measure_alike(list(alike), feature_set) for _, alike in runs])


def _load(source: Source, feature_set: FeatureSet | None, name: str) -> Waveform | str:
    """The waveform, or why it is skipped."""
    try:
        waveform = source()
    except DamagedFileError as error:
        return str(error)
    try:
        if feature_set:
            feature_set.check(waveform)
    except InputError as error:
        return f"{getattr(source, 'path', name)}: {error}"
    return waveform


def _measure_alike(waveforms: list, feature_set: FeatureSet | None) -> Measurements:
    recordings, first = np.zeros(len(waveforms), MEASURED), waveforms[0]
    if isinstance(first, str):
        recordings["vitals"], recordings["flags"] = np.nan, quality.Flag.DAMAGED
        return Measurements(recordings, np.empty((0, 0)), tuple(waveforms))
    stack = np.stack([waveform.values for waveform in waveforms])
    recordings["flags"], alive = quality.checked(stack)
    recordings["vitals"] = waveform_vitals(stack, first.rate_hz, alive)
    recordings["samples"] = stack.shape[2]
    recordings["setup"] = [zlib.crc32(f"{first.rate_hz:.1e}".encode() + live.tobytes()) for live in alive]
    if feature_set is None:
        return Measurements(recordings, np.empty((0, 0)))
    stack = np.stack([feature_set.fitted(first._replace(values=values)) for values in stack])
    compute = partial(feature_set.rows, stack)
    if isinstance(feature_set, CustomFeatures):  # nothing tells when the function has changed
        rows = compute()
    else:
        rows = cache.cached(cache.folder() / f"{cache.key_of(feature_set, stack)}.npy", compute)
    recordings["windows"] = rows.shape[1]
    return Measurements(recordings, rows.reshape(-1, rows.shape[2]))
