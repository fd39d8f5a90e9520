"""All that is shown of one bearing. `workflows.reporting.sheet_of` gathers it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from lifeleft.data.history import Event
from lifeleft.data.indicators import BANDS, Indicator, Quantity
from lifeleft.diagnosis import Diagnosis
from lifeleft.forecast.results import Answer
from lifeleft.forecast.trends import Trend
from lifeleft.report.clock import Clock

OVERALL = ("level", "rms", "std", "")
"""The statistics that give the size of a whole signal. A temperature has no statistic."""


class Excerpt(NamedTuple):
    """A stretch of one channel's waveform."""

    quantity: str
    unit: str
    channel: str
    rate_hz: float
    start_s: float
    values: np.ndarray
    recorded_s: float
    """The length of the whole recording."""


class Amplitudes(NamedTuple):
    """One channel's spectrum in one recording: the RMS amplitude of each line."""

    time_s: float
    quantity: str
    unit: str
    channel: str
    frequencies_hz: np.ndarray
    values: np.ndarray


class Waterfall(NamedTuple):
    quantity: str
    unit: str
    times_s: np.ndarray
    frequencies_hz: np.ndarray
    level_db: np.ndarray
    """(time, frequency): the RMS in each band over all channels, relative to 1 `unit`. NaN where none was recorded."""


class Signals(NamedTuple):
    """The latest usable recording that has waveforms or spectra, and earlier ones to set against it."""

    time_s: float
    rpm: float | None
    top_hz: float
    """The highest frequency that it covers."""
    waveform: Excerpt | None
    velocity: Sequence[Amplitudes]
    """By channel, the roughest first."""
    velocity_over_time: Sequence[Amplitudes]
    """Of the roughest channel, the oldest first."""
    spectra: Sequence[Amplitudes]
    """Over the whole range, in the quantity that was measured: the first recording's if it is another, and its own."""
    waterfall: Waterfall | None


class Reading(NamedTuple):
    """An indicator at the last usable recording that has it."""

    time_s: float
    value: float
    baseline: float
    """NaN if it has none."""
    alarm: int


@dataclass(frozen=True, eq=False)
class Sheet:
    """With only an answer, it is of a bearing that has no recording."""

    answer: Answer
    table: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The forecast's: a row for each recording."""
    clock: Clock = Clock()
    machine: str | None = None
    trends: Sequence[Trend] = ()
    rpm: np.ndarray = field(default_factory=lambda: np.empty(0))
    events: Sequence[Event] = ()
    signals: Signals | None = None
    diagnosis: Diagnosis | None = None
    validation: str = ""
    unit_assumed: bool = False
    """Whether its waveforms or spectra named no unit, and were taken to be in g."""
    truth: bool = False
    """Whether the last usable recording is known to be the failure."""

    @cached_property
    def times_s(self) -> np.ndarray:
        return self.table["time_s"].to_numpy() if len(self.table) else np.empty(0)

    @cached_property
    def usable(self) -> np.ndarray:
        return (self.table["state"] != "unusable").to_numpy() if len(self.table) else np.empty(0, bool)

    @cached_property
    def readings(self) -> dict[Indicator, Reading]:
        found = {}
        for trend in self.trends:
            if (rows := np.flatnonzero(self.usable & np.isfinite(trend.values))).size:
                columns = (self.times_s, trend.values, trend.baseline, trend.alarm)
                found[trend.indicator] = Reading(*(column[rows[-1]].item() for column in columns))
        return found

    @cached_property
    def main(self) -> Trend | None:
        """That which the action rests on: the answer's own indicator, unless it is the machine that needs seeing to."""
        named = [each for each in self.trends if each.indicator.label.strip() == self.answer.indicator]
        levels = [each for each in self.trends if each.indicator.statistic in OVERALL]
        first = next(iter([*named, *levels, *self.trends]), None)
        if self.answer.action != "inspect_machine":
            return first
        read = [(each, self.readings[each.indicator]) for each in self.trends if each.indicator in self.readings]
        if alarmed := [(each, now) for each, now in read if now.alarm and now.baseline > 0]:
            return max(alarmed, key=lambda pair: (pair[1].alarm, pair[1].value / pair[1].baseline))[0]
        return self.highest(Quantity.VELOCITY) or first

    def highest(self, quantity: Quantity) -> Trend | None:
        """Of a quantity's overall levels, that of the direction where it is now highest. A judged one comes first."""
        levels = [
            (each, self.readings[each.indicator])
            for each in self.trends
            if each.indicator in self.readings
            and each.indicator.quantity == quantity
            and each.indicator.statistic in OVERALL
        ]
        return max(levels, key=lambda pair: (pair[1].baseline > 0, pair[1].value))[0] if levels else None

    def label(self, indicator: Indicator) -> str:
        """Its label; of a band, with where it ends in these recordings."""
        label = " ".join(indicator.label.split())
        if not (self.signals and indicator.statistic in BANDS):
            return label
        low_hz, high_hz = BANDS[indicator.statistic]
        high_hz = min(high_hz, round(self.signals.top_hz)) if self.signals.top_hz > low_hz else high_hz
        return label.replace(f"in the band from {low_hz:,} Hz", f"at {low_hz:,} to {high_hz:,} Hz", 1)
