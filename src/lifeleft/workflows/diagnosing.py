"""Diagnosing a history from its latest usable recordings."""

import numpy as np

from lifeleft.data.history import History
from lifeleft.diagnosis import Diagnosis, diagnose_waveforms
from lifeleft.errors import InputError
from lifeleft.features.extraction import measure
from lifeleft.forecast.model import Model
from lifeleft.forecast.monitor import Monitor

DIAGNOSED_RECORDINGS = 5
_LOOKED_BACK = 64


def diagnosis_of(history: History, usable: np.ndarray) -> Diagnosis | None:
    """From the latest usable recordings, if their speed and the geometry are known."""
    rows = np.flatnonzero(usable & (history.log["rpm"] > 0))[-DIAGNOSED_RECORDINGS:]
    if not (history.sources and history.asset.geometry and rows.size):
        return None
    return diagnose_waveforms(
        [(history.waveform(row), history.log["rpm"][row]) for row in rows], history.asset.geometry
    )


def diagnose(history: History) -> Diagnosis:
    """Which part is failing, from a recording or from the latest usable ones of a history."""
    if not history.sources:
        raise InputError(f"{history.name} is a feature table, and a diagnosis needs waveforms")
    if not history.asset.geometry:
        raise InputError(f"{history.name}: its geometry is not known; give --bearing or --geometry")
    latest = history[-_LOOKED_BACK:]
    if not (latest.log["rpm"] > 0).any():
        raise InputError(f"{history.name}: its speed is not known; give --rpm")
    usable = Monitor(Model()).advance(latest, measure(latest)).usable
    return diagnosis_of(latest, usable) or Diagnosis(
        "inconclusive", "no recording is usable", np.nanmax(latest.log["rpm"]), None
    )
