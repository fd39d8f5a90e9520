"""Recordings on their way into the store, whichever way they came."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from lifeleft.data.history import CONDITIONS, History
from lifeleft.fleet.store import readings
from lifeleft.fleet.store.readings import Readings
from lifeleft.fleet.store.recordings import Capture


class Arrival(NamedTuple):
    """Of one asset."""

    captures: Sequence[Capture] = ()
    """Those with waveforms or spectra, in time order."""
    readings: Readings = readings.NONE
    """Those with ready values."""
    timed: bool = True
    """False if its time is only that of its arrival."""
    found: Mapping[str, Any] | None = None
    """What its file says of the bearing."""

    @classmethod
    def of(cls, history: History) -> "Arrival":
        captures = [
            Capture(float(history.log["time_s"][row]), source(), conditions_at(history, row))
            for row, source in enumerate(history.sources)
            if source
        ]
        return cls(captures, readings_of(history))

    def at(self, time_s: float) -> "Arrival":
        """A lone recording, at another time."""
        rows = self.readings._replace(times_s=np.full(len(self.readings.times_s), time_s))
        return self._replace(captures=[each._replace(time_s=time_s) for each in self.captures], readings=rows)

    @property
    def span(self) -> tuple[float, float]:
        """Its first and last time."""
        ends = [each.time_s for each in (*self.captures[:1], *self.captures[-1:])]
        ends += self.readings.times_s[[0, -1]].tolist() if len(self.readings.times_s) else []
        return min(ends), max(ends)

    @property
    def size(self) -> int:
        """How many recordings it has."""
        if self.captures and len(self.readings.times_s):
            return len(np.union1d(self.readings.times_s, [each.time_s for each in self.captures]))
        return len(self.captures) + len(self.readings.times_s)


class Receipt(NamedTuple):
    stored: int
    duplicates: int
    time_s: float
    """Of its last recording."""


def conditions_at(history: History, row: int) -> tuple[float, ...]:
    return tuple(history.log[list(CONDITIONS)][row].item())


def readings_of(history: History) -> Readings:
    """The rows that have ready values, or have no waveform or spectrum."""
    columns = {each.key: values for each, values in history.table.items()}
    rows = Readings(history.log["time_s"], columns | {name: history.log[name] for name in CONDITIONS})
    if not history.sources:
        return rows
    wanted = [[source is None for source in history.sources], *(~np.isnan(values) for values in columns.values())]
    return rows.take(np.any(wanted, axis=0))
