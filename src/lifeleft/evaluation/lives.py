"""A published bearing's whole life, as the rows that the papers work on."""

from dataclasses import dataclass

import numpy as np

from lifeleft.data.history import History
from lifeleft.data.indicators import UNITS, Indicator, Quantity
from lifeleft.features.extraction import measure
from lifeleft.features.sets import FeatureSet


@dataclass(frozen=True)
class Life:
    """As in the papers, every recording that can be read counts."""

    history: History
    rows: np.ndarray
    recordings: np.ndarray
    """For each row, the number of the recording that it is a window of."""
    rms: np.ndarray
    """For each row, the RMS of that recording's first channel."""

    @classmethod
    def of(cls, history: History, features: FeatureSet) -> "Life":
        found = measure(history, features)
        recordings = np.repeat(np.arange(len(history)), found.recordings["windows"])
        first = history.first_waveform().channels[0]
        rms = found.indicators[Indicator(Quantity.ACCELERATION, "rms", first, UNITS[Quantity.ACCELERATION])]
        return cls(history, found.rows, recordings, np.nan_to_num(rms[recordings]))

    @property
    def minutes(self) -> float:
        """The length of the life, in which each recording stands for the usual interval."""
        return len(self.history) * float(np.median(np.diff(self.history.log["time_s"]))) / 60
