"""The diagnosis that `predict` adds to an answer, without reading a whole life for it."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lifeleft.data.history import History
from lifeleft.diagnosis.watching import FIRST_READINGS
from lifeleft.forecast.results import Forecast
from lifeleft.workflows.diagnosing import DIAGNOSED_RECORDINGS, diagnosis_of
from lifeleft.workflows.prediction import with_fault

_LATEST_KEPT = 3 * DIAGNOSED_RECORDINGS  # some may have no speed


class Witnesses(NamedTuple):
    """The times of the usable waveforms and spectra that a diagnosis reads."""

    first_s: list[float]
    """The first since the life or its baseline began."""
    latest_s: list[float]

    def after(self, forecast: Forecast) -> "Witnesses":
        log = forecast.history.log
        times_s = log["time_s"][forecast.usable & _has_signals(forecast.history)]
        renewals_s = log["time_s"][log["rebaselined"] | log["sensor_changed"]]
        first_s = times_s[times_s >= renewals_s[-1]] if renewals_s.size else np.append(self.first_s, times_s)
        latest_s = np.append(self.latest_s, times_s)
        return Witnesses(first_s[:FIRST_READINGS].tolist(), latest_s[-_LATEST_KEPT:].tolist())

    def heard(self, forecast: Forecast, read: Callable[[float, float], History | None]) -> Forecast:
        """For a forecast of only the latest batch. `read` gives the life from one time to another."""
        if not self.latest_s:
            return forecast
        history, earlier_s = forecast.history, [each for each in self.first_s if each < self.latest_s[0]]
        if min(self.latest_s + earlier_s) < history.log["time_s"][0]:
            spans = [(each[0], each[-1]) for each in (earlier_s, self.latest_s) if each]
            parts = [part for span in spans if (part := read(*span)) and part.sources] or [history]
            log, sources = np.concatenate([part.log for part in parts]), [s for part in parts for s in part.sources]
            history = replace(history, log=log, sources=sources, table={})
        return _with_diagnosis(forecast, history, np.isin(history.log["time_s"], earlier_s + self.latest_s))


def diagnosed(forecast: Forecast) -> Forecast:
    """For a forecast of a whole life."""
    return _with_diagnosis(forecast, forecast.history, forecast.usable)


def _with_diagnosis(forecast: Forecast, history: History, usable: np.ndarray) -> Forecast:
    diagnosis = diagnosis_of(history, usable & _has_signals(history))
    return replace(forecast, answer=with_fault(forecast.answer, diagnosis), diagnosis=diagnosis)


def _has_signals(history: History) -> np.ndarray:
    return np.array([source is not None for source in history.sources] or np.zeros(len(history)), bool)
